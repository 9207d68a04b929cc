package estimators

import (
	"errors"
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
)

var errWeights = errors.New("a weight is infinite, or all of an arm's are zero: keep every G strictly between 0 and 1")

// An arm estimates one arm's mean outcome in the estimand's population as
//
//	Σ d·Q / Σ d  +  Σ r(Y-Q) / Σ d
//
// where d says how much a unit counts in that population, and r, zero outside
// the arm, reweights the arm to resemble it. Each estimator keeps some of this:
// the first term alone, or the second with Q = 0, perhaps over Σ r. Where outcomes
// are lost, r is zero for those, and is divided by the chance of being observed.
type arm struct {
	Sample
	p      Predictions
	target target
	level  float64   // the arm's value of A
	q      []float64 // nil is zero
	seen   []float64 // the chance that Y is observed in the arm; nil is one
}

// A target is an [Estimand] in a form that is quick to compare for every unit.
type target uint8

const (
	everyone target = iota
	theTreated
	theControls
	theOverlap
)

var targets = map[Estimand]target{"": everyone, ATE: everyone, ATT: theTreated, ATC: theControls, ATO: theOverlap}

// A dual is a function of the propensities with its derivatives in G and G0.
type dual struct{ v, dG, dG0 float64 }

// A recipe says which of the arm's terms an estimator keeps.
type recipe struct{ model, residual, normalize bool }

// The methods called for every unit take a pointer, since an arm is too large to copy so often.
func (a *arm) propensities(i int) (g, g0 float64) {
	if a.p.G0 != nil {
		return a.p.G[i], a.p.G0[i]
	}
	return a.p.G[i], 1 - a.p.G[i]
}

// count returns d.
func (a *arm) count(i int) dual {
	switch a.target {
	case theTreated:
		return dual{v: num.Indicator(a.A[i] == 1)}
	case theControls:
		return dual{v: num.Indicator(a.A[i] == 0)}
	case theOverlap:
		g, g0 := a.propensities(i)
		both := g + g0
		return dual{g * g0 / both, g0 * g0 / (both * both), g * g / (both * both)}
	default:
		return dual{v: 1}
	}
}

// tilt returns the r that unit i would have if it were in the arm, and observed.
func (a *arm) tilt(i int) dual {
	own, other := a.propensities(i)
	if a.level == 0 {
		own, other = other, own
	}
	var r, dOwn, dOther float64
	switch {
	case a.target == everyone:
		r, dOwn = 1/own, -1/(own*own)
	case a.target == theOverlap:
		both := own + other
		r, dOwn, dOther = other/both, -other/(both*both), own/(both*both)
	case (a.target == theTreated) == (a.level == 1): // The arm is the population.
		r = 1
	default:
		r, dOwn, dOther = other/own, -other/(own*own), 1/own
	}
	if a.seen != nil {
		r, dOwn, dOther = r/a.seen[i], dOwn/a.seen[i], dOther/a.seen[i]
	}
	if a.level == 0 {
		return dual{r, dOther, dOwn}
	}
	return dual{r, dOwn, dOther}
}

// weight returns r. It has no branch, since the arms would mislead one.
func (a *arm) weight(i int) dual {
	either := [2]dual{1: a.tilt(i)}
	return either[int(a.shows(i))&1]
}

// shows is 1 if unit i is in the arm and has its outcome, and else 0.
func (a *arm) shows(i int) float64 {
	return num.Indicator(a.A[i] == a.level) * num.Indicator(!math.IsNaN(a.Y[i]))
}

// miss returns Y-Q, or zero for a lost outcome.
func (a *arm) miss(i int) float64 {
	if math.IsNaN(a.Y[i]) {
		return 0
	}
	return a.Y[i] - a.predicted(i)
}

func (a *arm) predicted(i int) float64 {
	if a.q == nil {
		return 0
	}
	return a.q[i]
}

func (a arm) mean(how recipe) (Estimate, error) {
	if a.target == theTreated && a.level == 1 && how.model && a.p.Q1 == nil {
		return a.Mean(a.level), nil
	}
	var model, residual Estimate
	if how.model {
		model = a.model()
	}
	scale, below := a.count, "count"
	if how.normalize {
		scale, below = a.weight, a.own("weight")
	}
	if how.residual {
		residual = a.residual(below, scale)
	}
	sum := model.plusInPlace(residual)
	if !num.Finite(sum.Value) {
		return Estimate{}, errWeights
	}
	if a.p.Correction == nil {
		return sum, nil
	}
	correction, err := a.p.Correction(a.gradient(how, scale, model.Value, residual.Value))
	correction.Basis = Sandwich
	return sum.Plus(correction), err
}

// own names a sum that each arm has.
func (a *arm) own(name string) string { return fmt.Sprint(name, " ", a.level) }

// population returns Σ d.
func (a *arm) population() float64 {
	return a.total("count", func(i int) float64 { return a.count(i).v })
}

// shown returns the weight of the arm's units that have their outcome.
func (a *arm) shown() float64 {
	return a.total(a.own("shown"), a.shows)
}

// model returns the first term of the arm's mean.
func (a *arm) model() Estimate {
	return a.ratio(fraction{a.own("model"), "count"}, func(i int) (b, d float64) {
		d = a.count(i).v
		return d * a.q[i], d
	})
}

// residual returns the second, over the named sum of scale.
func (a *arm) residual(below string, scale func(int) dual) Estimate {
	above := "miss"
	if a.q == nil {
		above = "weighted outcome"
	}
	return a.ratio(fraction{a.own(above), below}, func(i int) (b, d float64) {
		return a.weight(i).v * a.miss(i), scale(i).v
	})
}

// gradient differentiates the arm's mean, whose terms came to model and
// residual, with respect to every prediction.
func (a arm) gradient(how recipe, scale func(int) dual, model, residual float64) Predictions {
	n := len(a.Y)
	dQ, dG, dG0 := make([]float64, n), make([]float64, n), make([]float64, n)
	var dSeen []float64
	if how.residual && a.seen != nil {
		dSeen = make([]float64, n)
	}
	if how.model {
		below := a.population()
		for _, i := range a.all() {
			w, d := num.Weight(a.W, i)/below, a.count(i)
			dQ[i], dG[i], dG0[i] = w*d.v, w*d.dG*(a.q[i]-model), w*d.dG0*(a.q[i]-model)
		}
	}
	if how.residual {
		below := a.total("", func(i int) float64 { return scale(i).v })
		for _, i := range a.all() {
			w, r, d, miss := num.Weight(a.W, i)/below, a.weight(i), scale(i), a.miss(i)
			dQ[i] -= w * r.v
			dG[i] += w * (r.dG*miss - d.dG*residual)
			dG0[i] += w * (r.dG0*miss - d.dG0*residual)
			if dSeen != nil {
				dSeen[i] = -w * r.v / a.seen[i] * (miss - num.Indicator(how.normalize)*residual)
			}
		}
	}
	gradient := Predictions{Seen1: dSeen}
	if a.level == 0 {
		gradient = Predictions{Seen0: dSeen}
	}
	if how.residual || a.target == theOverlap {
		gradient.G, gradient.G0 = dG, dG0
	}
	if gradient.G != nil && a.p.G0 == nil {
		for i := range dG {
			dG[i] -= dG0[i]
		}
		gradient.G0 = nil
	}
	switch {
	case how.model && a.level == 0:
		gradient.Q0 = dQ
	case how.model && a.p.Q1 != nil:
		gradient.Q1 = dQ
	}
	return gradient
}

// arms checks the inputs that a recipe reads, and returns the treated and the control arm.
func arms(s Sample, p Predictions, estimand Estimand, how recipe) (treated, control arm, err error) {
	whose, known := targets[estimand]
	if !known {
		return treated, control, fmt.Errorf("unknown estimand %q", estimand)
	}
	treated = arm{Sample: s, p: p, target: whose, level: 1}
	control = arm{Sample: s, p: p, target: whose, level: 0}
	var reads, probabilities []vector
	gaps := p.Seen0 != nil || p.Seen1 != nil
	if how.model {
		treated.q, control.q = p.Q1, p.Q0
		if p.Q1 == nil && estimand == ATT && !gaps {
			treated.q = s.Y
		}
		reads = []vector{{"Q0", control.q}, {"Q1", treated.q}}
	}
	if how.residual || estimand == ATO {
		probabilities = []vector{{"G", p.G}}
		if p.G0 != nil {
			probabilities = append(probabilities, vector{"G0", p.G0})
		}
	}
	if gaps {
		treated.seen, control.seen = p.Seen1, p.Seen0
		probabilities = append(probabilities, vector{"Seen0", p.Seen0}, vector{"Seen1", p.Seen1})
	}
	if err := s.validateWithGaps(gaps, append(reads, probabilities...)...); err != nil {
		return treated, control, err
	}
	for _, v := range probabilities {
		for _, i := range s.all() {
			if v.values[i] < 0 || v.values[i] > 1 {
				return treated, control, fmt.Errorf("%s[%d] is %v, which is not a probability", v.name, i, v.values[i])
			}
		}
	}
	for _, a := range []*arm{&control, &treated} {
		if a.shown() == 0 {
			return treated, control, fmt.Errorf("no unit has A = %v", a.level)
		}
	}
	return treated, control, nil
}

// contrast applies mean to both arms.
func contrast(treated, control arm, mean func(arm) (Estimate, error)) (Effect, error) {
	one, err := mean(treated)
	if err != nil {
		return Effect{}, err
	}
	zero, err := mean(control)
	if err != nil {
		return Effect{}, err
	}
	return Effect{one.Minus(zero), one, zero}, nil
}
