package did_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

var fewRuns = flag.Int("runs", 10, "the runs of each simulation with few units")

// A small world has few treated units or few controls, and no effect.
type small struct {
	treated, controls, before, after int

	stagger int     // periods between one treated unit's adoption and the next's
	memory  float64 // the noise's correlation with that of the period before
	unequal float64 // the spread of the logarithm of each unit's noise
	louder  float64 // added to that logarithm in the treated
	gaps    float64 // the share of rows lost
	drift   float64 // of the treated, in each period
	people  int     // rows for each unit and period, beyond one
	keys    []string
}

// draw has each unit's weight in w, and its covariate in x.
func (w small) draw(seed num.Seed) *table.Table {
	random := seed.Rand()
	level := 5 * num.Indicator(!slices.Equal(w.keys, []string{"unit:"})) // Rows sampled afresh share none.
	var all rows
	var weights []float64
	for u := range w.treated + w.controls {
		treated := num.Indicator(u < w.treated)
		cohort := treated * float64(w.before+1+u*w.stagger)
		size := math.Exp(w.unequal*random.NormFloat64() + w.louder*treated)
		x, weight, shock := random.NormFloat64(), math.Exp(random.NormFloat64()), random.NormFloat64()
		for p := 1.0; p <= float64(w.before+w.after); p++ {
			shock = w.memory*shock + math.Sqrt(1-w.memory*w.memory)*random.NormFloat64()
			if random.Float64() < w.gaps && p != cohort-1 {
				continue
			}
			for range w.people + 1 {
				own := float64(min(w.people, 1)) * random.NormFloat64()
				y := level*x + 3*math.Sin(p) + treated*w.drift*p + size*(shock+own)
				all, weights = append(all, row{float64(u), p, cohort, x, y}), append(weights, weight)
			}
		}
	}
	return all.table(table.Numbers("w", weights))
}

// rates are shares of runs, and the mean half-width of the overall interval over the root of its mean squared error.
type rates struct{ overall, parts, band, warns, fails, width float64 }

func (w small) rates(t *testing.T, runs int) (r rates) {
	var squares float64
	for seed := range num.Seed(runs) {
		found := run(t, w.draw(seed.For(t.Name())), w.keys...)
		overall, status := found.Estimates[0], checkOf(found, "pretrend").Status
		var parts []float64
		band := 1.0
		for _, e := range found.Estimates {
			if e.Primary {
				parts = append(parts, holds(e, 0))
			}
			if _, isEvent := e.By["event_time"]; isEvent && e.Primary {
				band *= num.Indicator(e.BandLow != nil && *e.BandLow <= 0 && 0 <= *e.BandHigh)
			}
		}
		r.overall, r.parts, r.band = r.overall+holds(overall, 0), r.parts+num.Mean(parts, nil), r.band+band
		r.warns += num.Indicator(status == result.Warn || status == result.Fail)
		r.fails += num.Indicator(status == result.Fail)
		r.width += float64(overall.CIHigh - overall.Estimate)
		squares += float64(overall.Estimate * overall.Estimate)
	}
	n := float64(runs)
	r = rates{r.overall / n, r.parts / n, r.band / n, r.warns / n, r.fails / n, r.width / math.Sqrt(squares*n)}
	t.Logf("%+.3v", r)
	return r
}

func TestFewUnitsGetHonestIntervals(t *testing.T) {
	slow.Test(t)
	weighted, whole := []string{"weights: w"}, []string{"baseline: all"}
	clustered, sampled := []string{"unit:", "cluster: unit"}, []string{"unit:"}
	adjusted, notYet := []string{"covariates: [x]", "crossfit: {folds: 1}"}, []string{"controls: not_yet"}
	worlds := map[string]small{
		"daily":            {treated: 3, controls: 57, before: 90, after: 28, memory: 0.6, unequal: 0.5},
		"whole baseline":   {treated: 3, controls: 37, before: 20, after: 6, memory: 0.5, gaps: 0.1, keys: whole},
		"loud":             {treated: 2, controls: 40, before: 8, after: 4, memory: 0.5, unequal: 1, louder: 1.5},
		"loud and short":   {treated: 3, controls: 40, before: 3, after: 3, louder: 1},
		"one, short":       {treated: 1, controls: 26, before: 3, after: 3, unequal: 0.5},
		"weighted":         {treated: 5, controls: 30, before: 8, after: 4, memory: 0.8, keys: weighted},
		"two controls":     {treated: 30, controls: 2, before: 8, after: 4, memory: 0.5, unequal: 0.5},
		"three and three":  {treated: 3, controls: 3, before: 8, after: 4, memory: 0.5, unequal: 0.5},
		"staggered":        {treated: 5, controls: 30, before: 6, after: 6, stagger: 1, unequal: 0.5, keys: weighted},
		"not yet":          {treated: 8, controls: 2, before: 6, after: 8, stagger: 1, keys: notYet},
		"all adopt":        {treated: 12, before: 6, after: 10, stagger: 1, keys: notYet},
		"gaps":             {treated: 3, controls: 40, before: 8, after: 4, memory: 0.5, gaps: 0.2},
		"covariates":       {treated: 3, controls: 40, before: 6, after: 2, memory: 0.5, keys: adjusted},
		"clusters":         {treated: 2, controls: 20, before: 6, after: 3, unequal: 0.5, people: 4, keys: clustered},
		"clusters, twice":  {treated: 1, controls: 20, before: 1, after: 1, people: 4, keys: clustered},
		"rows":             {treated: 3, controls: 30, before: 3, after: 2, keys: sampled},
		"twenty and sixty": {treated: 20, controls: 60, before: 4, after: 2, memory: 0.5},
	}
	for _, treated := range []int{1, 2, 5, 10} {
		w := small{treated: treated, controls: 40, before: 10, after: 4, memory: 0.9, unequal: 0.7}
		worlds[fmt.Sprint(treated, " treated")] = w
	}
	for name, w := range worlds {
		t.Run(name, func(t *testing.T) {
			r, slack := w.rates(t, *fewRuns), 3*math.Sqrt(0.05/float64(*fewRuns))
			if !near.AtLeast(min(r.overall, r.parts, r.band), 0.93-slack) ||
				!near.AtMost(r.warns, 0.07+slack) || !near.AtMost(r.fails, 0.01+slack/2) {
				t.Fail()
			}
		})
	}
}

func TestThreeUnitsShowADrift(t *testing.T) {
	w := small{treated: 3, controls: 57, before: 90, after: 28, memory: 0.6, drift: 0.04}
	if r := w.rates(t, *fewRuns); !near.AtLeast(r.fails, 0.9) {
		t.Fail()
	}
}

// Two periods of cross-sections: the treated's 2 and 2 rows have variances 2 and 8, so their means have 1 and 4.
func TestSmallGroupsGetTheirUnbiasedVariance(t *testing.T) {
	all := rows{{0, 1, 2, 0, 1}, {0, 1, 2, 0, 3}, {0, 2, 2, 0, 4}, {0, 2, 2, 0, 8}}
	for _, y := range []float64{0, 3, 6} { // 9 in each period, so 3 for each mean
		all = append(all, row{0, 1, 0, 0, y}, row{0, 2, 0, 0, y})
	}
	e := run(t, all.table(), "unit:").Estimates[0]
	near.Check(t, "the variance", e.Variance, 1+4+3+3, 1e-9)
	if e.VarianceMethod != "small_group" {
		t.Errorf("the method is %q", e.VarianceMethod)
	}
}

func TestTheWholeBaselineIsTheMeanOfThePeriodsBefore(t *testing.T) {
	r := run(t, tidy.table(), "baseline: all")
	want := (tidy.byHand(4, 1, 5, never) + tidy.byHand(4, 2, 5, never) + tidy.byHand(4, 3, 5, never)) / 3
	near.Check(t, "a cell", find(t, r, "cohort = 4, time = 5").Estimate, want, 1e-8)
	refused(t, "have no units", tidy.table(), "baseline: all", "unit:")

	// Without noise, gaps must not let the periods' effects into the baseline.
	exact := tidy.without(func(r row) bool { return r.period == 1 && r.x > 0 })
	y := exact.column("y", func(r row) float64 { return r.x + 9*r.period*r.period + effect(r.cohort, r.period) })
	cell := find(t, run(t, exact.table(y), "baseline: all"), "cohort = 4, time = 5")
	near.Check(t, "with gaps", cell.Estimate, result.Number(effect(4, 5)), 1e-5)

	daily := small{treated: 10, controls: 40, before: 30, after: 10}.draw(1)
	noted(t, run(t, daily), "`baseline: all`")
}

func TestTooManyComparisonsAreRefused(t *testing.T) {
	refused(t, "limits are 100,000", small{treated: 320, controls: 2, before: 1, after: 330, stagger: 1}.draw(1))
}

func TestTwoPeriodsWarnOfFewUnits(t *testing.T) {
	r := run(t, slices.Concat(draw(1, 2, 2, 0, 2), draw(2, 60, 2, 0, 0)[4:]).table())
	if c := checkOf(r, "clusters"); c.Status != result.Warn {
		t.Errorf("the check is %+v", c)
	}
}

func TestOnlyDoubtfullyFewUnitsDrawAWarning(t *testing.T) {
	for _, c := range []struct {
		treated, controls int
		warns             bool
	}{{3, 40, false}, {2, 40, true}, {1, 40, true}, {3, 9, true}} {
		data := small{treated: c.treated, controls: c.controls, before: 8, after: 3}.draw(1)
		for _, keys := range [][]string{nil, {"cluster: unit"}} {
			got := checkOf(run(t, data, keys...), "clusters")
			if (got.Advice != "") != c.warns || c.controls > 9 && got.Status == result.Fail {
				t.Errorf("%+v with %v: %+v", c, keys, got)
			}
		}
	}
}

// A lone unit's level is seen, so an effect d is d/(level − d) of what it would have been.
func TestALoneUnitsRelativeEffectAgreesWithItsInterval(t *testing.T) {
	all := slices.Concat(draw(1, 1, 8, 0, 7), draw(2, 60, 8, 0, 0)[8:])
	e := run(t, all.table(all.column("y", func(r row) float64 { return 40 + r.y }))).Estimates[0]
	near.Check(t, "the lower end", e.Relative.CILow, e.CILow/(*e.MeanTreated-e.CILow), 1e-6)
	near.Check(t, "the upper end", e.Relative.CIHigh, e.CIHigh/(*e.MeanTreated-e.CIHigh), 1e-6)
}

func TestTheReportGivesTwoWayFixedEffectsForOneCohort(t *testing.T) {
	all := draw(1, 60, 6, 0, 0, 4)
	want := "it is " + num.Format(twoWay(all, 6)) + "."
	if text := fmt.Sprint(run(t, all.table()).Sections); !strings.Contains(text, want) {
		t.Errorf("%q is not in %s", want, text)
	}
}
