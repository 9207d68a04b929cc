package power

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

const title = "How large must the experiment be?"

// A Result is a plan for each outcome.
type Result struct {
	decide.Report
	// Rows is the size at which the powers and the detectable effects hold, if there is one.
	Rows  int    `json:"rows,omitempty"`
	Plans []Plan `json:"plans"`
	// Guardrails are planned for a metric that does not move. Their effect is the margin, as a change in the metric.
	Guardrails []Plan `json:"guardrails,omitempty"`
}

// A Plan is for one outcome.
type Plan struct {
	Outcome  string        `json:"outcome"`
	Baseline result.Number `json:"baseline"`
	// SD is that of independent rows that would be as noisy, after clusters and covariates.
	SD                result.Number `json:"sd"`
	VarianceReduction result.Number `json:"variance_reduction"`
	Effect            result.Number `json:"effect"`
	OneLook           Reach         `json:"one_look"`
	Sequential        Reach         `json:"sequential"`
}

// A Reach is what one way of reading the experiment needs and can see. What was not asked is null.
type Reach struct {
	RowsNeeded result.Number `json:"rows_needed"`
	Power      result.Number `json:"power"`
	Detectable result.Number `json:"detectable_effect"`
}

func (t test) reach(effect float64, o Options) Reach {
	r := Reach{decide.None(), decide.None(), decide.None()}
	if o.Effect != "" {
		r.RowsNeeded = result.Number(t.rows(effect, o.Power))
	}
	if o.Rows > 0 {
		r.Detectable = result.Number(t.detectable(float64(o.Rows), o.Power))
	}
	if o.Effect != "" && o.Rows > 0 {
		r.Power = result.Number(t.power(float64(o.Rows), effect))
	}
	return r
}

// effectOn returns the effect to detect in an outcome's units, or NaN. With no sign it is in the direction hoped for.
func (o Options) effectOn(y noise, outcomes int) (float64, error) {
	effect, relative := parseEffect(o.Effect)
	if y.falls && !strings.HasPrefix(o.Effect, "+") {
		effect = -math.Abs(effect)
	}
	switch {
	case relative && !y.relative:
		return 0, fault.New("--effect is a percentage, but %s has no positive mean to take it of", y.name).
			Try("give the effect in its units")
	case relative:
		effect *= y.baseline
	case o.Effect != "" && outcomes > 1:
		return 0, fault.New("--effect is in one outcome's units, and there are %d", outcomes).
			Try("give a percentage, such as 2%%, or plan for one at a time")
	}
	if after := y.baseline + effect; y.rate && (after < 0 || after > 1) {
		return 0, fault.New("--effect would take %s from %s to %s, which is no rate",
			y.name, num.Format(y.baseline), num.Format(after)).
			Try("write 2 percentage points as 0.02, and 2%% of the rate as 2%%")
	}
	return effect, nil
}

// plan gives the goals their plans, and then the guardrails.
func (r *Result) plan(all []noise, o Options) error {
	r.Rows, r.Plans = o.Rows, []Plan{}
	if goals := slices.DeleteFunc(slices.Clone(all), func(y noise) bool { return !y.goal }); len(goals) > 0 {
		if err := r.planGoals(goals, o); err != nil {
			return err
		}
	}
	return r.planGuardrails(slices.DeleteFunc(all, func(y noise) bool { return y.margin == "" }), o)
}

func (y noise) planFor(effect float64) Plan {
	return Plan{
		Outcome: y.name, Baseline: result.Number(y.baseline), SD: result.Number(math.Sqrt(y.variance)),
		VarianceReduction: result.Number(y.removed), Effect: result.Number(effect),
	}
}

func (r *Result) planGoals(all []noise, o Options) error {
	shares := o.shares()
	effects := len(all) * (len(shares) - 1)
	t := result.Table{
		Caption: fmt.Sprintf("For a power of %s at a confidence of %s. Rows are of all arms together.",
			num.Percent(o.Power), num.Percent(o.Level)),
		Columns: []string{"Outcome", "Baseline", "Read", "Rows needed", "Power", "Smallest effect"},
	}
	var figures []result.Block
	for _, y := range all {
		effect, err := o.effectOn(y, len(all))
		if err != nil {
			return err
		}
		y.falls = effect < 0 || y.falls && !(effect > 0)
		once := test{y, shares[0], slices.Min(shares[1:]), (1 - o.Level) / float64(effects)}
		p := y.planFor(effect)
		p.OneLook, p.Sequential = once.reach(effect, o), once.atAnyLook().reach(effect, o)
		r.Plans = append(r.Plans, p)
		r.tell(p, y, o)
		for k, reach := range []Reach{p.OneLook, p.Sequential} {
			smallest := result.Num(reach.Detectable)
			if o.Rows > 0 {
				smallest = result.Text(y.word(reach.Detectable))
			}
			t.Rows = append(t.Rows, []result.Value{
				result.Text(y.name), result.Num(y.baseline), result.Text(readings[k]), result.Num(reach.RowsNeeded),
				decide.Percent(reach.Power), smallest,
			})
		}
		if around := cmp.Or(float64(o.Rows), float64(p.OneLook.RowsNeeded)); num.Finite(around) {
			figures = append(figures, once.figure(around, o.Power))
		}
	}
	if effects > 1 {
		r.Note("The %d effects share the chance of a false finding, and are planned for the smallest arm.", effects)
	}
	r.Note("With `sequential`, an effect can also show before the planned size, so its figures err on the safe side.")
	r.Show("plan", "The plan", append([]result.Block{{Table: o.trim(t)}}, figures...)...)
	return nil
}

// trim leaves out the columns that answer a question which was not put.
func (o Options) trim(t result.Table) *result.Table {
	unasked := map[string]bool{
		"Rows needed": o.Effect == "", "Power": o.Effect == "" || o.Rows == 0, "Smallest effect": o.Rows == 0,
	}
	kept := num.Where(len(t.Columns), func(j int) bool { return !unasked[t.Columns[j]] })
	t.Columns = num.Take(t.Columns, kept)
	for i, row := range t.Rows {
		t.Rows[i] = num.Take(row, kept)
	}
	return &t
}

var readings = []string{"once", "at any time"}

// word puts an effect in the outcome's units, and as a share of the baseline.
func (y noise) word(effect result.Number) string {
	x, unit := float64(effect), ""
	if math.IsNaN(x) {
		return "none"
	}
	shown := x
	if y.rate {
		shown, unit = 100*x, " percentage points"
	}
	if y.rate && num.Format(math.Abs(shown)) == "1" {
		unit = " percentage point"
	}
	words := num.Format(shown) + unit
	if y.relative {
		words += fmt.Sprintf(" (%s of the baseline)", num.Percent(math.Abs(x)/y.baseline))
	}
	return words
}

func (y noise) size(rows, perDay float64) string {
	if math.IsNaN(rows) {
		return "more rows than can be had"
	}
	words := num.Counted(int(rows), "row")
	if y.cluster > 0 {
		words += " in " + num.Counted(int(math.Ceil(rows/y.cluster)), "cluster")
	}
	if perDay > 0 {
		words += " (" + num.Counted(int(min(1e15, math.Ceil(rows/perDay))), "day") + ")"
	}
	return words
}

func (r *Result) tell(p Plan, y noise, o Options) {
	once, again, power := p.OneLook, p.Sequential, num.Percent(o.Power)
	if o.Effect != "" {
		r.Say("To detect an effect on %s of %s with a power of %s, the arms together need %s. "+
			"To read the results at any time, with `sequential`, plan for %s.", y.name, y.word(p.Effect), power,
			y.size(float64(once.RowsNeeded), o.PerDay), y.size(float64(again.RowsNeeded), o.PerDay))
	}
	if o.Rows > 0 {
		r.Say("With %s, the smallest effect on %s that has a power of %s is %s, or with `sequential` %s.",
			y.size(float64(o.Rows), o.PerDay), y.name, power, y.word(once.Detectable), y.word(again.Detectable))
	}
	if o.Effect != "" && o.Rows > 0 {
		r.Say("At that size, the effect asked about has a power of %s, or with `sequential` %s.",
			decide.Percent(once.Power), decide.Percent(again.Power))
	}
	if y.removed >= 0.005 {
		r.Note("Covariates remove %s of the variance of %s. Without them it would take %.3g times the rows.",
			num.Percent(y.removed), y.name, 1/(1-y.removed))
	}
	const fewestEvents = 25
	smallest := slices.Min(o.shares()) * cmp.Or(float64(o.Rows), float64(once.RowsNeeded))
	if y.rate && smallest*min(y.baseline, 1-y.baseline) < fewestEvents || smallest/max(1, y.cluster) < 20 {
		r.Note("At this size an arm has few events, rows or clusters for %s. A study then widens its interval, "+
			"so the power is less than is said here.", y.name)
	}
}

// figure draws the smallest detectable effect, from a quarter to four times a size.
func (t test) figure(around, power float64) result.Block {
	f := result.Figure{
		Name: "detectable-" + t.name, Title: "The smallest detectable effect on " + t.name, Layout: result.Plane,
		X: result.Axis{Label: "Rows in all arms", Guides: []result.Number{result.Number(around)}},
		Y: result.Axis{Label: "Size of the effect", Min: new(result.Number(0)), Percent: t.relative},
	}
	unit := 1.0
	if t.relative {
		unit, f.Y.Label = t.baseline, "Effect, as a share of the baseline"
	}
	for k, way := range []test{t, t.atAnyLook()} {
		series := result.Series{Name: "read " + readings[k], Mark: result.Line}
		for step := -16.0; step <= 16; step++ {
			rows := around * math.Exp2(step/8)
			if size := math.Abs(way.detectable(rows, power)) / unit; num.Finite(size) {
				series.Points = append(series.Points, result.Point{X: result.Number(rows), Y: result.Number(size)})
			}
		}
		f.Series = append(f.Series, series)
	}
	return result.Block{Figure: &f}
}
