package events

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// finish words the estimates and draws the curves. It then moves the second estimand's effects
// out of the findings and into the result, so that the checks judge each outcome once.
func finish(found *study.Findings, plain *study.Design) {
	s := found.Study
	if s.Rerun {
		setAside(found)
		return
	}
	for k, o := range s.Spec.Outcome {
		r := survivalOf(found, k)
		found.Result.Survival = append(found.Result.Survival, r)
		found.Sections = append(found.Sections, section(s, o, found.Evidence.([]evidence)[k].data, r))
		time := "time"
		if unit := unitOf(s, o); unit != "" {
			time = unit + "s"
		}
		for j := range found.Estimates {
			if e := &found.Estimates[j]; e.Outcome == o.Name && e.Estimand == interpret.RMST {
				e.EffectOn = fmt.Sprintf("the mean %s free of %s %s", time, o.Name, within(s, o))
			} else if e.Outcome == o.Name {
				e.EffectOn = fmt.Sprintf("the risk of %s %s", o.Name, within(s, o))
			}
		}
	}
	if plain.Finish != nil {
		finishAsRates(found, plain)
	}
	setAside(found)
}

func setAside(found *study.Findings) {
	half := len(found.Effects) / 2
	found.Result.Estimates = found.Estimates[half:]
	for k := range found.Result.Estimates {
		found.Result.Estimates[k].Aside = true
	}
	found.Effects, found.Intervals = found.Effects[:half], found.Intervals[:half]
	found.Estimates = found.Estimates[:half:half]
}

// finishAsRates lets the plain design conclude from the first estimand, as from outcomes that nothing adjusts.
func finishAsRates(found *study.Findings, plain *study.Design) {
	rates, first := *found, found.Estimates[0].Estimand
	rates.Study.Spec.Estimand, rates.Study.X = string(estimators.ATE), nil
	rates.Study.Outcomes = num.Map(len(found.Study.Outcomes), func(k int) study.Outcome {
		name, data := found.Study.Outcomes[k].Name, found.Evidence.([]evidence)[k].data
		y := observed(data, found.Study.Spec.Horizon, first)
		return study.Outcome{Name: name, Y: table.Numbers(name, y)}
	})
	rates.Estimates = slices.Clone(found.Estimates)
	for k, e := range rates.Estimates {
		rates.Estimates[k].Primary = e.Primary && e.Estimand == first
	}
	plain.Finish(&rates)
	found.Result, found.Sections, found.Notes = rates.Result, rates.Sections, rates.Notes
}

func survivalOf(found *study.Findings, k int) result.Survival {
	s, first := found.Study, found.Evidence.([]evidence)[k]
	r := result.Survival{Outcome: s.Outcomes[k].Name, Horizon: result.Number(s.Spec.Horizon), Curves: first.curves}
	for _, end := range first.ends {
		r.Steps = append(r.Steps, result.Number(end))
	}
	for j, arm := range s.Treatment.Compared {
		pooled := infer.Pool(num.Map(len(found.Splits), func(split int) estimators.Interval {
			return found.Splits[split].([]evidence)[k].logRatios[j]
		}), s.Spec.Level)
		ratio := func(log float64) result.Number { return result.Number(math.Exp(log)) }
		r.HazardRatios = append(r.HazardRatios, result.HazardRatio{
			Arm: s.Treatment.Arms[arm], Estimate: ratio(pooled.Estimate),
			CILow: ratio(pooled.Low), CIHigh: ratio(pooled.High), PValue: result.Number(pooled.PValue),
			Weighted: s.Primary().Name != arms.Difference && s.Treatment.Shares == nil,
		})
	}
	return r
}

func section(s study.Study, o spec.Outcome, f survival.FollowUp, r result.Survival) result.Section {
	text := fmt.Sprintf("Each curve is the share that would have had the event by each time, had everyone been in "+
		"that arm, by %s. The gap between them at the right edge is the effect on the risk, "+
		"and the area between them is the effect on the time free of the event.", s.Primary().Name)
	if !s.Adjusts() {
		text = strings.Replace(text, "would have had the event by each time, had everyone been in that arm",
			"had the event by each time in one arm", 1)
	}
	if slices.Contains(f.Exit, survival.Competing) {
		text += fmt.Sprintf(" Other events compete with %s: a row that has one can no longer have it, and counts as "+
			"free of it. So an arm can lower this risk by raising theirs. Study each with its own `cause`.", o.Name)
	}
	return result.Section{
		ID: "risk-over-time", Title: "The risk of " + o.Name + " over time",
		Blocks: []result.Block{
			{Text: text}, {Figure: curvesFigure(s, o, r)}, {Table: atRiskTable(s, f)},
			{Text: aboutRatios(s, f, r)}, {Table: ratiosTable(s, r)},
		},
	}
}

func curvesFigure(s study.Study, o spec.Outcome, r result.Survival) *result.Figure {
	axis := cmp.Or(o.Time, "Time since "+o.Start)
	if unit := unitOf(s, o); unit != "" {
		axis = "Time, in " + unit + "s"
	}
	figure := &result.Figure{
		Name: s.PerOutcome("risk", o.Name), Title: "Risk of " + o.Name + ", by arm", Layout: result.Plane,
		Caption: fmt.Sprintf("The darker ribbon is the %s interval at each time, and the lighter band holds for "+
			"all of a curve's points at once. Ribbons can overlap where the difference is clear.",
			num.Percent(s.Spec.Level)),
		X: result.Axis{Label: axis, Min: new(result.Number(0)), Max: &r.Horizon},
		Y: result.Axis{Label: "Risk of " + o.Name, Min: new(result.Number(0)), Percent: true},
	}
	if s.Spec.Crossfit.Repeats > 1 {
		figure.Caption += " The curves are those of the first split."
	}
	if s.Spec.Bootstrap > 0 {
		figure.Caption += " The ribbons, and the hazard ratio's interval, do not come from the bootstrap."
	}
	for k, curve := range r.Curves {
		zero := new(result.Number(0))
		points := []result.Point{{Low: zero, High: zero, BandLow: zero, BandHigh: zero}}
		for _, p := range curve.Points {
			points = append(points, result.Point{
				X: p.Time, Y: p.Estimate, Low: &p.CILow, High: &p.CIHigh, BandLow: &p.BandLow, BandHigh: &p.BandHigh,
			})
		}
		figure.Series = append(figure.Series,
			result.Series{Name: armName(s, studied(s)[k]), Mark: result.Line, Points: points})
	}
	return figure
}

// A fate counts what became of an arm's rows by the horizon.
type fate struct{ cause, competing, censored, followed int }

func fateOf(f survival.FollowUp, units []int32, horizon float64) (count fate) {
	for _, i := range units {
		switch exit := f.Exit[i]; {
		case f.Time[i] > horizon || f.Time[i] == horizon && exit == survival.Censored:
			count.followed++
		case exit == survival.Cause:
			count.cause++
		case exit == survival.Competing:
			count.competing++
		default:
			count.censored++
		}
	}
	return count
}

func atRiskTable(s study.Study, f survival.FollowUp) *result.Table {
	const parts = 4
	times := num.Map(parts+1, func(j int) float64 { return s.Spec.Horizon * float64(j) / parts })
	t := &result.Table{
		Caption: "The rows still at risk at each time, and how the others had left by the horizon, unweighted.",
		Columns: []string{"Arm"},
	}
	for _, time := range times {
		t.Columns = append(t.Columns, "At "+strconv.FormatFloat(time, 'g', 6, 64))
	}
	t.Columns = append(t.Columns, "Had the event", "Censored")
	competes := slices.Contains(f.Exit, survival.Competing)
	if competes {
		t.Columns = append(t.Columns, "Had another")
	}
	for _, arm := range studied(s) {
		members := membersOf(s, nil, arm)
		counts := num.Map(len(times), func(j int) float64 { return float64(atRisk(f, members, times[j])) })
		left := fateOf(f, members, s.Spec.Horizon)
		counts = append(counts, float64(left.cause), float64(left.censored), float64(left.competing))
		t.Rows = append(t.Rows, study.Row(armName(s, arm), counts[:len(t.Columns)-1]...))
	}
	return t
}

func aboutRatios(s study.Study, f survival.FollowUp, r result.Survival) string {
	weights, hazard := "with no adjustment", "hazard"
	if r.HazardRatios[0].Weighted {
		weights = "weighted by the inverse of each row's chance of its arm"
	}
	if slices.Contains(f.Exit, survival.Competing) {
		hazard = "cause-specific hazard"
	}
	return fmt.Sprintf("For those who must report one, the %s ratio comes from a Cox model of %s alone up to the "+
		"horizon, %s, with Breslow's rule for ties and a robust variance. Prefer the risks: a hazard ratio compares "+
		"the rows that are left at each time, which the treatment itself selects, and this one does not allow for "+
		"censoring that depends on the covariates.", hazard, s.Spec.Treatment, weights)
}

func ratiosTable(s study.Study, r result.Survival) *result.Table {
	t := &result.Table{Columns: []string{"Arm", "Hazard ratio", num.Percent(s.Spec.Level) + " interval"}}
	for k, h := range r.HazardRatios {
		ratio, span := "n/a", "an arm has no event while the other is followed"
		if num.Finite(float64(h.Estimate)) {
			ratio = num.Format(float64(h.Estimate))
			span = num.Format(float64(h.CILow)) + " to " + num.Format(float64(h.CIHigh))
		}
		t.Rows = append(t.Rows,
			[]result.Value{result.Text(armName(s, s.Treatment.Compared[k])), result.Text(ratio), result.Text(span)})
	}
	return t
}
