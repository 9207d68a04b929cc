package estimators

import (
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
)

// Every estimator here is made of the sums in this file. Each has a name, by which
// a Sample that has a page finds it in place of adding up its own rows.

// total returns the weighted sum of f over the units.
func (s Sample) total(name string, f func(i int) float64) float64 {
	if s.page() != nil {
		return s.page().Total(name, f)
	}
	sum := 0.0
	for _, i := range s.all() {
		sum += num.Weight(s.W, i) * f(i)
	}
	return sum
}

// A fraction names the sums of a score's b and d.
type fraction struct{ above, below string }

// ratio estimates mean(b)/mean(d), the form of every estimator here. A unit's
// influence is w(b - τd)/Σwd.
func (s Sample) ratio(name fraction, score func(i int) (b, d float64)) Estimate {
	if s.page() != nil {
		above, below, centre := s.sums(name, score)
		tau := centre + above.Value/below.Value
		return combine(tau, 1/below.Value, above, (centre-tau)/below.Value, below)
	}
	infl, above, below, ones := make([]float64, s.size()), 0.0, 0.0, true
	for k, i := range s.all() {
		b, d := score(i)
		above += num.Weight(s.W, i) * b
		below += num.Weight(s.W, i) * d
		infl[k], ones = b, ones && d == 1
	}
	tau := above / below
	for k, i := range s.all() {
		d := 1.0
		if !ones { // Where every unit counts alike, as in the ATE, one call of the score is enough.
			_, d = score(i)
		}
		infl[k] = num.Weight(s.W, i) * (infl[k] - tau*d) / below
	}
	return New(tau, s.Units, infl)
}

// sums returns a page's weighted sums of b - centre·d and of d, with their gradients.
// The centre is the sample's ratio, so that little cancels from the products of their terms.
func (s Sample) sums(name fraction, score func(i int) (b, d float64)) (above, below Estimate, centre float64) {
	own := func() float64 {
		if ratio := (Sample{Y: s.Y, W: s.W, Units: s.Units}).ratio(name, score).Value; num.Finite(ratio) {
			return ratio
		}
		return 0
	}
	term := func(name string, f func(i int) float64) Estimate {
		sum, place := s.page().Term(name, f)
		return New(sum, []int32{place}, []float64{1})
	}
	both := name.above + " over " + name.below
	centre = s.page().Fixed(both, own)
	above = term(both, func(i int) float64 { b, d := score(i); return b - centre*d })
	return above, term(name.below, func(i int) float64 { _, d := score(i); return d }), centre
}

// excess returns zero, with the influence w(b - τd)/scale.
func (s Sample) excess(name fraction, score func(i int) (b, d float64), tau, scale float64) Estimate {
	if s.page() != nil {
		above, below, centre := s.sums(name, score)
		return combine(0, 1/scale, above, (centre-tau)/scale, below)
	}
	infl := make([]float64, s.size())
	for k, i := range s.all() {
		b, d := score(i)
		infl[k] = num.Weight(s.W, i) * (b - tau*d) / scale
	}
	return New(0, s.Units, infl)
}

// squares returns the sum of the units' squared influence on e.
func (s Sample) squares(e Estimate) float64 {
	if s.page() != nil {
		return s.page().Book().Squares(tally.GradientOf(e.Influence()))
	}
	return num.Dot(e.infl, e.infl)
}

// Mean estimates the mean of Y in the arm where A has the given value.
func (s Sample) Mean(arm float64) Estimate {
	name := fraction{fmt.Sprint("outcome ", arm), fmt.Sprint("members ", arm)}
	return s.ratio(name, func(i int) (b, d float64) { d = num.Indicator(s.A[i] == arm); return d * s.Y[i], d })
}
