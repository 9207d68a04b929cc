package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// slightShift is a difference between lost rows and those like them, in standard deviations of the outcome,
// that could well arise unnoticed.
const slightShift = 0.2

// A tipping says how an effect moves if one arm's lost rows differ from the observed rows like them.
// The effect gains their difference times slope.
type tipping struct {
	result.LostRows
	name      string // of the arm, in a sentence
	effect    result.Estimate
	unit      unit
	slope     float64
	spread    float64 // the outcome's standard deviation
	low, high float64 // the shifts that the outcome allows
}

// judgeLost is the attrition check of a study that keeps the rows that lack an outcome.
func judgeLost(in study.Case, l study.Limits) study.Verdict {
	f := study.Skipped("")
	var tippings []tipping
	for _, o := range withGaps(in) {
		f = graver(f, judgeKept(in, o, l))
		tippings = append(tippings, tippingsOf(in, o)...)
	}
	if in.Study.Spec.Sensitivity.Off || len(tippings) == 0 {
		return f
	}
	f.Sections = []result.Section{lostSection(tippings)}
	f.Revise = func(r *result.Result) {
		r.LostRows = num.Map(len(tippings), func(k int) result.LostRows { return tippings[k].LostRows })
	}
	significant := slices.DeleteFunc(slices.Clone(tippings), func(t tipping) bool { return holdsZero(t.effect) })
	if len(significant) == 0 {
		return f
	}
	nearest := slices.MinFunc(significant, func(a, b tipping) int { return cmp.Compare(a.distance(), b.distance()) })
	f.Message += " " + nearest.describe()
	if nearest.distance() < slightShift && f.Status == result.Pass {
		f.Status = result.Warn
		f.Advice = "So small a difference could well arise. Find out why the outcomes are missing, " +
			"and follow up a sample of those rows if you can."
	}
	return f
}

// judgeKept judges how many rows lack an outcome, and how unevenly. Where the estimate allows for what the
// covariates tell of that, it only warns, unless the gaps may be zeros or the study states its own limit.
func judgeKept(in study.Case, o study.OutcomeFit, l study.Limits) study.Verdict {
	s, arms := in.Study, []loss{lossIn(o, 0), lossIn(o, 1)}
	overall := loss{had: arms[0].had + arms[1].had, lost: arms[0].lost + arms[1].lost}.rate()
	least, most, chance := plainestGap(arms, l.Warn)
	message := fmt.Sprintf("The outcome %s is missing in %s of the rows with %s = %s, "+
		"and %s of those with %[3]s = %[6]s. ",
		o.Name, percent(most.rate()), o.Assignment.Name, most.arm, percent(least.rate()), least.arm)
	advice := "The result holds only if nothing but the arm and the covariates ties who is lost to how they fared. " +
		"Find out why the outcomes are missing, and judge whether the lost rows could differ enough to matter."
	heavy, fail := study.Limits{Warn: 0.2, Fail: 0.5}, 2*chance
	if s.Adjusts() {
		message += "The estimate allows for what the covariates tell of who is lost."
		heavy.Fail, fail = study.Never, 1
	} else {
		message += "The estimate uses no covariates, so it is that of the other rows alone."
		advice += " Add covariates that predict who is lost, and use `aiptw`."
	}
	if study.GapsLookLikeZeros(s.Table.Column(o.Name)) {
		heavy.Fail = 0.5
		advice = fmt.Sprintf("The outcome is never 0, so its gaps may mean none: if so, %s. %s",
			study.FillWithZeros(o.Name), advice)
	}
	f := l.AtLeast(chance, fail).Judge(most.rate()-least.rate(), message, advice)
	if many := heavy.Judge(overall, message, advice); many.Status != result.Pass {
		return graver(f, many)
	}
	return f
}

// tippingsOf returns a tipping for each arm that loses a row.
func tippingsOf(in study.Case, o study.OutcomeFit) (tippings []tipping) {
	s, g := in.Study, o.Assignment
	k := slices.IndexFunc(in.Estimates, func(e result.Estimate) bool {
		return e.Primary && e.Outcome == o.Name && e.By.String() == g.By.String()
	})
	if k < 0 || !num.Finite(float64(in.Estimates[k].CIHigh-in.Estimates[k].CILow)) {
		return nil
	}
	e, sampling := in.Estimates[k], s.Weights.Values()
	weights, plain := g.Weights(sampling), e.Estimator == arms.Difference
	if plain {
		weights = sampling
	}
	lost := num.Map(len(o.Y), func(i int) float64 { return num.Indicator(math.IsNaN(o.Y[i])) })
	seen := num.Map(len(o.Y), func(i int) float64 { return num.Weight(sampling, i) * (1 - lost[i]) })
	for _, arm := range []int{1, 0} {
		w, l := inArm(g, arm, weights), lossIn(o, arm)
		share := num.Mean(lost, w)
		if share == 0 {
			continue
		}
		ofLost := num.Map(len(w), func(i int) float64 { return w[i] * lost[i] })
		assumed := num.Mean([][]float64{o.Q0, o.Q1}[arm], ofLost)
		if plain {
			assumed = num.Mean(o.Y, inArm(g, arm, seen))
		}
		t := tipping{
			name: armName(g, float64(arm)), effect: e, unit: unitOf(in, o.Name), slope: float64(2*arm-1) * share,
			spread: math.Sqrt(num.Variance(o.Y, seen)), low: math.Inf(-1), high: math.Inf(1),
		}
		if s.Table.Column(o.Name).Kind() == table.Binary {
			t.low, t.high = -assumed, 1-assumed
		}
		t.LostRows = result.LostRows{
			Outcome: o.Name, By: g.By, Arm: l.arm, Rows: l.lost,
			Share: result.Number(share), Assumed: result.Number(assumed),
			Shift: t.undoing(e.Estimate), ShiftInterval: t.undoing(max(e.CILow, 0) + min(e.CIHigh, 0)),
		}
		tippings = append(tippings, t)
	}
	return tippings
}

// undoing returns the shift that takes an amount off the effect, or NaN if the outcome does not allow it.
func (t tipping) undoing(amount result.Number) result.Number {
	shift := -float64(amount) / t.slope
	switch {
	case amount == 0:
		return 0
	case shift < t.low || shift > t.high:
		return result.Number(math.NaN())
	}
	return result.Number(shift)
}

// distance is the shift at which the interval reaches zero, in standard deviations.
func (t tipping) distance() float64 {
	if math.IsNaN(float64(t.ShiftInterval)) {
		return math.Inf(1)
	}
	return math.Abs(float64(t.ShiftInterval)) / t.spread
}

func (t tipping) describe() string {
	effect := qualified(t.Outcome, t.By)
	if math.IsInf(t.distance(), 1) {
		return fmt.Sprintf("No outcomes of one arm's lost rows could bring the interval for %s to zero.", effect)
	}
	direction := "higher"
	if t.ShiftInterval < 0 {
		direction = "lower"
	}
	return fmt.Sprintf("The interval for %s would reach zero if the lost rows with %s were %s %s than assumed "+
		"(%s standard deviations).", effect, t.name, t.unit.amount(max(t.ShiftInterval, -t.ShiftInterval)), direction,
		strconv.FormatFloat(t.distance(), 'f', 2, 64))
}

func lostSection(tippings []tipping) result.Section {
	const introduction = "The estimate assumes that rows without the outcome fared like the observed rows that " +
		"resemble them. The data cannot confirm this, but can show how wrong it would have to be. " +
		"Each shift is in one arm alone, and holds the interval's width fixed; the two arms' shifts add up."
	section := result.Section{ID: "lost-rows", Title: "The lost rows", Blocks: []result.Block{paragraph(introduction)}}
	section.Blocks = append(section.Blocks, tableBlock("The shift in the lost rows' mean that would undo the result.",
		[]string{
			"Outcome", "Arm", "Lost", "Assumed mean", "For the interval to hold zero", "For the estimate to be zero",
		},
		num.Map(len(tippings), func(k int) []result.Value { return tippings[k].row() })))
	for k := 0; k < len(tippings) && len(section.Blocks) < 2+mostFigures; {
		same := 1
		if k+1 < len(tippings) && sameEffect(tippings[k].effect, tippings[k+1].effect) {
			same++
		}
		section.Blocks = append(section.Blocks, tippingFigure(tippings[k:k+same]))
		k += same
	}
	return section
}

func (t tipping) row() []result.Value {
	cell := func(shift result.Number) result.Value {
		if math.IsNaN(float64(shift)) {
			return result.Text("not possible")
		}
		return t.unit.cell(shift)
	}
	assumed, interval := result.Num(float64(t.Assumed)), cell(t.ShiftInterval)
	if num.Finite(t.low) {
		assumed = result.Text(percent(float64(t.Assumed)))
	}
	if holdsZero(t.effect) {
		interval = result.Text("it already does")
	}
	return []result.Value{
		result.Text(qualified(t.Outcome, t.By)), result.Text(t.name), result.Num(float64(t.Rows)),
		assumed, interval, cell(t.Shift),
	}
}

// tippingFigure draws one effect against the shift in each arm, as far as two standard deviations.
func tippingFigure(tippings []tipping) result.Block {
	e, u := tippings[0].effect, tippings[0].unit
	figure := &result.Figure{
		Name: qualified("lost rows "+e.Outcome, e.By), Layout: result.Plane,
		Title:   qualified("The effect on "+e.Outcome+" if the lost rows differ", e.By),
		Caption: "Each line shifts one arm's lost rows. Its ribbon is the interval.",
		X:       result.Axis{Label: "Lost rows' mean, less the one assumed" + inUnits(u), Guides: []result.Number{0}},
		Y:       result.Axis{Label: "Effect" + inUnits(u), Guides: []result.Number{0}},
	}
	for _, t := range tippings {
		at := func(shift float64) result.Point {
			moved := func(x result.Number) float64 { return u.factor * (float64(x) + t.slope*shift) }
			return study.Whiskered(u.factor*shift, moved(e.Estimate), moved(e.CILow), moved(e.CIHigh))
		}
		points := []result.Point{at(max(t.low, -2*t.spread)), at(min(t.high, 2*t.spread))}
		figure.Series = append(figure.Series, result.Series{Name: t.name, Mark: result.Line, Points: points})
	}
	return result.Block{Figure: figure}
}

func inUnits(u unit) string {
	if u.long == "" {
		return ""
	}
	return "," + u.long
}
