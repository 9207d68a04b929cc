package did

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

const noPast = "It needs an outcome seen in at least two periods before treatment."

var pretrendCheck = study.Check{
	Name: "pretrend", Limits: study.Limits{Warn: 0.05, Fail: 0.01, Below: true}, Run: judgePretrends, Absent: noPast,
}

// A pretrend is the test that an outcome's cells before treatment are all zero.
type pretrend struct {
	trend
	p       float64
	method  string // how they were tested, to complete "by ..."
	finding string // what the test was and found, with a verb for its p-value
}

// before returns the events before the base period.
func (t trend) before(anticipation int) []event {
	return slices.DeleteFunc(slices.Clone(t.events), func(e event) bool { return e.lag >= -1-anticipation })
}

func effectsOf(events []event) []int {
	return num.Map(len(events), func(k int) int { return events[k].effect })
}

// measureDrift settles whether the placebos' covariance can be estimated, and finds what stands in for it.
func (g grid) measureDrift(a study.Analysis, t *trend, byLag []panel.Average) {
	const unitsForEach = 5 // of a cohort's placebos
	s, p := a.Study, panelOf(a.Study)
	placebos := map[int32]int{}
	for _, c := range g.cells {
		placebos[c.Cohort] += int(num.Indicator(c.Placebo()))
	}
	t.rough = len(t.placebos) > study.MostJoint ||
		slices.ContainsFunc(t.placebos, func(k int) bool { return a.Effects[k].Unrelated })
	strain := 0.0
	for k, c := range g.cells {
		units := g.censuses[k].smallerSide()
		if c.Placebo() {
			t.rough = t.rough || units < unitsForEach*placebos[c.Cohort]
			strain += float64(placebos[c.Cohort]) / float64(max(1, units-1))
		}
	}
	q := float64(len(t.placebos))
	if g.noise != nil {
		t.waldDF = q * q / strain
	}
	if slope := g.sizes.Slope(g.cells, g.effects, !p.WholeBaseline); len(slope.Shares) > 1 {
		interval, _ := g.infer(s, slope)
		t.slope = &interval
	}
	if s.Spec.Sensitivity.Off || !t.rough && !p.WholeBaseline && !a.Effects[t.overall].Unrelated {
		return
	}
	leads := slices.Clone(byLag[:len(t.before(p.Anticipation))])
	if !p.WholeBaseline || len(leads) == 1 {
		leads = append(leads, panel.Average{Key: -1 - p.Anticipation})
	}
	for k, later := range leads[1:] {
		step := 1 / float64(later.Key-leads[k].Key)
		if p.WholeBaseline && later.Shares == nil {
			step *= 2 // Of two periods, each is half their difference from their mean.
		}
		shares := slices.Concat(panel.Scaled(later.Shares, step), panel.Scaled(leads[k].Shares, -step))
		drift, _ := g.infer(s, g.sizes.Sum(shares, g.effects))
		t.drifts = append(t.drifts, drift)
	}
}

// testPretrend uses Wald's test of the cells. Where their covariance cannot be estimated that test
// rejects far too often, and two others stand in: of a steady drift, and of the event study's largest departure.
func testPretrend(found *study.Findings, t trend) pretrend {
	if !t.rough {
		family := found.Joint(t.placebos)
		if t.waldDF > 0 {
			family.DF = min(t.waldDF, cmp.Or(family.DF, t.waldDF))
		}
		if test := family.AllZero(); !math.IsNaN(test.PValue) {
			return pretrend{t, test.PValue, "a joint Wald test", "joint p = %s"}
		}
	}
	p := panelOf(found.Study)
	test := pretrend{trend: t, p: math.NaN(), method: "the largest of their averages by event time"}
	leads := t.before(p.Anticipation)
	for k, adjusted := range found.Holm(effectsOf(leads)) {
		if adjusted < test.p || math.IsNaN(test.p) {
			test.p = adjusted
			test.finding = fmt.Sprintf("the largest departure is at event time %s, with %s; corrected for %s, p = %%s",
				num.Format(p.EventTime(leads[k].lag)), num.Counted(leads[k].treated, "treated unit"),
				num.Counted(len(leads), "event time"))
		}
	}
	if t.slope != nil && !math.IsNaN(t.slope.PValue) {
		test.method = "the stronger of a test for a steady drift and " + test.method
		if t.slope.PValue < test.p {
			test.p = t.slope.PValue
			test.finding = fmt.Sprintf("a steady drift of %s a period; corrected p = %%s", num.Format(t.slope.Estimate))
		}
		test.p = min(1, 2*test.p)
	}
	test.method += ", with Bonferroni's correction (the groups are too small for a joint test of so many)"
	return test
}

// judgePretrends judges the test that the groups moved in parallel before
// treatment. With several outcomes it takes the least p-value, times their number.
func judgePretrends(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	if cohorts, beside := c.Evidence.(*study.Findings); beside {
		c.Findings = *cohorts
	}
	e, hasCells := c.Evidence.(*evidence)
	if !hasCells {
		return study.Skipped(noPast), nil
	}
	tests := slices.DeleteFunc(slices.Clone(e.pretrends), func(t pretrend) bool { return math.IsNaN(t.p) })
	if len(tests) == 0 {
		return study.Skipped(noPast), nil
	}
	worst := slices.MinFunc(tests, func(a, b pretrend) int { return cmp.Compare(a.p, b.p) })
	p := min(1, worst.p*float64(len(tests)))
	finding := fmt.Sprintf(worst.finding, num.Format(p))
	v := l.Judge(p,
		fmt.Sprintf("Before treatment, the treated and the controls were already drifting apart in %s (%s).",
			worst.outcome, finding),
		"Look at the event study. Adjust for what drives the trends, "+
			"or set `anticipation` if the drift comes just before adoption.")
	v.Section = eventSection
	if v.Status == result.Pass {
		v.Message = fmt.Sprintf("No drift between the treated and the controls shows before treatment (%s). "+
			"That does not prove that trends stay parallel after it.", finding)
	}
	for _, t := range e.pretrends {
		for _, k := range t.placebos {
			cell := c.Estimates[k]
			v.Placebos = append(v.Placebos, result.Placebo{
				Kind: "pretrend", Name: cell.By.String(), Outcome: cell.Outcome, By: cell.By,
				Interval: cell.Interval, PValue: cell.PValue, Passed: !(cell.CILow > 0 || cell.CIHigh < 0),
			})
		}
	}
	return v, nil
}
