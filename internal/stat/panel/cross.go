package panel

import (
	"errors"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

var errWeights = errors.New("a weight is infinite, or a group has none in one period: " +
	"keep every G strictly between 0 and 1")

// Sections are two repeated cross-sections: different units before and after.
// The estimators are those of Sant'Anna and Zhao (2020), and assume that the
// mix of units in each group is the same in both.
type Sections struct {
	estimators.Sample           // A marks the group that is treated after
	After             []float64 // 1 in the later period and 0 in the earlier
}

// SectionPredictions are the predictions for every unit of both periods.
type SectionPredictions struct {
	G []float64
	Q [4][]float64 // the outcome of group a in period t, at 2t+a
	// Correction is as in [estimators.Predictions].
	Correction func(gradient SectionPredictions) (estimators.Estimate, error)
}

// A term is a weighted mean of y·Y + q·Q over one group, in one period or both.
// Controls are weighted by their odds of being treated where odds is true.
type term struct {
	sign          float64
	group, period int // a period of -1 is both
	odds          bool
	y             float64
	q             [4]float64
}

func both(terms func(t int, sign float64) []term) []term {
	return slices.Concat(terms(1, 1), terms(0, -1))
}

func only(k int, c float64) (q [4]float64) {
	q[k] = c
	return q
}

// AIPTW is consistent if either G or the controls' Q is, and efficient if all are.
func (s Sections) AIPTW(p SectionPredictions) (estimators.Estimate, error) {
	return s.sum(p, both(func(t int, sign float64) []term {
		gap := only(2*t+1, 1)
		gap[2*t] = -1
		return []term{
			{sign: sign, group: 1, period: -1, q: gap},
			{sign: sign, group: 1, period: t, y: 1, q: only(2*t+1, -1)},
			{sign: -sign, period: t, odds: true, y: 1, q: only(2*t, -1)},
		}
	}))
}

// Outcome takes from the treated's change the change that the controls' Q predicts for them.
// Without a Correction it borrows the variance of AIPTW.
func (s Sections) Outcome(p SectionPredictions) (estimators.Estimate, error) {
	e, err := s.sum(p, both(func(t int, sign float64) []term {
		return []term{{sign: sign, group: 1, period: t, y: 1}, {sign: -sign, group: 1, period: -1, q: only(2*t, 1)}}
	}))
	if err != nil || p.Correction != nil {
		return e, err
	}
	borrowed, err := s.AIPTW(p)
	borrowed.Value, borrowed.Basis = e.Value, estimators.Approximate
	return borrowed, err
}

func fourMeans(odds bool) []term {
	return both(func(t int, sign float64) []term {
		return []term{{sign: sign, group: 1, period: t, y: 1}, {sign: -sign, period: t, odds: odds, y: 1}}
	})
}

// Difference is the difference in differences of the four means.
func (s Sections) Difference() (estimators.Estimate, error) {
	return s.sum(SectionPredictions{}, fourMeans(false))
}

// Hajek is [Sections.Difference] with the controls weighted by their odds.
func (s Sections) Hajek(p SectionPredictions) (estimators.Estimate, error) {
	e, err := s.sum(p, fourMeans(true))
	if p.Correction == nil {
		e.Basis = estimators.Approximate
	}
	return e, err
}

// IPTW is Abadie's (2005) estimator, whose weights are never normalised.
func (s Sections) IPTW(p SectionPredictions) (estimators.Estimate, error) {
	n := len(s.Y)
	var total estimators.Estimate
	treated, gradient := estimators.Mean(s.A, s.W, s.Units), make([]float64, n)
	for t, sign := range []float64{-1, 1} {
		in, score, mass := make([]float64, n), make([]float64, n), 0.0
		s.each(func(i int) {
			if s.After[i] == float64(t) {
				in[i], score[i] = 1, s.Y[i]
				mass += num.Weight(s.W, i)
				if s.A[i] == 0 {
					score[i] *= -p.G[i] / (1 - p.G[i])
				}
			}
		})
		s.each(func(i int) {
			if in[i] == 1 && s.A[i] == 0 {
				gradient[i] = -sign * num.Weight(s.W, i) * s.Y[i] / ((1 - p.G[i]) * (1 - p.G[i]) * mass * treated.Value)
			}
		})
		periodMean := estimators.Mean(score, s.W, s.Units).Over(estimators.Mean(in, s.W, s.Units))
		total = total.Plus(periodMean.Over(treated).Scale(sign))
	}
	if p.Correction == nil {
		total.Basis = estimators.Approximate
	}
	return corrected(total, p, SectionPredictions{G: gradient})
}

func (s Sections) each(visit func(i int)) {
	for _, i := range s.Units {
		visit(int(i))
	}
	for i := 0; s.Units == nil && i < len(s.Y); i++ {
		visit(i)
	}
}

func (s Sections) sum(p SectionPredictions, terms []term) (estimators.Estimate, error) {
	var total estimators.Estimate
	var gradient SectionPredictions
	for _, t := range terms {
		total = total.Plus(s.mean(p, t, &gradient))
	}
	return corrected(total, p, gradient)
}

// mean estimates one term, and adds its derivatives to gradient.
func (s Sections) mean(p SectionPredictions, t term, gradient *SectionPredictions) estimators.Estimate {
	var units []int32
	var w, x []float64
	s.each(func(i int) {
		if s.A[i] != float64(t.group) || t.period >= 0 && s.After[i] != float64(t.period) {
			return
		}
		weight, value := num.Weight(s.W, i), t.y*s.Y[i]
		if t.odds {
			weight *= p.G[i] / (1 - p.G[i])
		}
		for k, c := range t.q {
			if c != 0 {
				value += c * p.Q[k][i]
			}
		}
		units, w, x = append(units, int32(i)), append(w, weight), append(x, value)
	})
	mean, mass := num.Mean(x, w), num.Sum(w)
	add := func(to *[]float64, f func(j int, i int32) float64) {
		if *to == nil {
			*to = make([]float64, len(s.Y))
		}
		for j, i := range units {
			(*to)[i] += t.sign * f(j, i) / mass
		}
	}
	for k, c := range t.q {
		if c != 0 && p.Correction != nil {
			add(&gradient.Q[k], func(j int, _ int32) float64 { return c * w[j] })
		}
	}
	if t.odds && p.Correction != nil {
		add(&gradient.G, func(j int, i int32) float64 {
			return num.Weight(s.W, i) * (x[j] - mean) / ((1 - p.G[i]) * (1 - p.G[i]))
		})
	}
	influence := num.Map(len(units), func(j int) float64 { return t.sign * w[j] * (x[j] - mean) / mass })
	return estimators.New(t.sign*mean, units, influence)
}

func corrected(e estimators.Estimate, p, gradient SectionPredictions) (estimators.Estimate, error) {
	if !num.Finite(e.Value) {
		return e, errWeights
	}
	if p.Correction == nil {
		return e, nil
	}
	correction, err := p.Correction(gradient)
	correction.Basis = estimators.Sandwich
	return e.Plus(correction), err
}
