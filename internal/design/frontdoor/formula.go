package frontdoor

import (
	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// A Sample is the observed data, with each unit's level of the mediator from 0.
type Sample struct {
	estimators.Sample
	M []int32
}

// Predictions are each unit's out-of-fold predictions.
type Predictions struct {
	G []float64 // the probability of treatment
	// M[a][m] is the probability of level m in arm a, and Q[a][m] the outcome there.
	M, Q [2][][]float64
	// Shift is the probability of the unit's own level in the other arm, over that in its own.
	Shift []float64
}

// Response returns η(m) = Σ_a P(a|X)·Q(a,m,X): unit i's outcome with the mediator set to a level.
func (p Predictions) Response(level, i int) float64 {
	return (1-p.G[i])*p.Q[0][level][i] + p.G[i]*p.Q[1][level][i]
}

func (p Predictions) propensity(arm, i int) float64 { return [2]float64{1 - p.G[i], p.G[i]}[arm] }

// formula returns θ_a = Σ_m P(m|a,X)·η(m).
func (p Predictions) formula(arm, i int) (theta float64) {
	for level, chance := range p.M[arm] {
		theta += chance[i] * p.Response(level, i)
	}
	return theta
}

// AIPTW estimates each arm's mean outcome as the mean of
//
//	P(M|a,X)/P(M|A,X)·(Y - Q(A,M,X)) + [A=a]/P(a|X)·(η(M) - θ_a) + Σ_m P(m|a,X)·Q(A,m,X)
//
// (Fulcher, Shpitser, Marealle and Tchetgen Tchetgen, 2020). It is consistent if
// the mediator's model is, or if both of the others are.
func AIPTW(s Sample, p Predictions) estimators.Effect {
	return contrast(func(arm int) estimators.Estimate {
		return estimators.Mean(num.Map(len(s.Y), func(i int) (score float64) {
			own, m := int(s.A[i]), int(s.M[i])
			for level, chance := range p.M[arm] {
				score += chance[i] * p.Q[own][level][i]
			}
			residual := s.Y[i] - p.Q[own][m][i]
			if own != arm {
				return score + p.Shift[i]*residual
			}
			return score + residual + (p.Response(m, i)-p.formula(arm, i))/p.propensity(arm, i)
		}), s.W, s.Units)
	})
}

// Outcome estimates each arm's mean outcome as the mean of θ_a, and needs all
// three models to be consistent. The spread of θ_a leaves out the error of the
// fits, so it borrows the variance of efficient, the estimate by [AIPTW].
func Outcome(s Sample, p Predictions, efficient estimators.Effect) estimators.Effect {
	return contrast(func(arm int) estimators.Estimate {
		e := [2]estimators.Estimate{efficient.Control, efficient.Treated}[arm]
		terms := num.Map(len(s.Y), func(i int) float64 { return p.formula(arm, i) })
		e.Value = estimators.Mean(terms, s.W, s.Units).Value
		e.Basis = estimators.Approximate
		return e
	})
}

func contrast(mean func(arm int) estimators.Estimate) estimators.Effect {
	treated, control := mean(1), mean(0)
	return estimators.Effect{Estimate: treated.Minus(control), Treated: treated, Control: control}
}

// Gradient returns the derivative of an arm's mean by [AIPTW] with respect to
// every entry of p.M. It averages zero if the other two models are right.
// Otherwise the error of the mediator's model reaches the estimate through it.
func Gradient(s Sample, p Predictions, arm int) (gradient [2][][]float64) {
	n, units := len(s.Y), s.Units
	for a := range gradient {
		gradient[a] = num.Map(len(p.M[a]), func(int) []float64 { return make([]float64, n) })
	}
	if units == nil {
		units = num.Every(n)
	}
	total := num.Sum(num.Map(len(units), func(k int) float64 { return num.Weight(s.W, units[k]) }))
	for _, i := range units {
		own, m, w := int(s.A[i]), s.M[i], num.Weight(s.W, i)/total
		for level, d := range gradient[arm] {
			d[i] = w * p.Q[own][level][i]
			if own == arm {
				d[i] -= w * p.Response(level, int(i)) / p.propensity(arm, int(i))
			}
		}
		// A shift that was capped no longer moves with the model.
		if seen := p.M[own][m][i]; own != arm && p.Shift[i] == p.M[arm][m][i]/seen {
			pull := w * (s.Y[i] - p.Q[own][m][i]) / seen
			gradient[arm][m][i] += pull
			gradient[own][m][i] -= pull * p.Shift[i]
		}
	}
	return gradient
}
