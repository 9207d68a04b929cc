package linear

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/dense/fma"
)

// A slope is the deviance at some coefficients, then minus half its gradient and, if asked for, half its Hessian.
type slope []float64

func (m *model) slopeSize(curved bool) int {
	if curved {
		return 1 + m.width + m.width*m.width
	}
	return 1 + m.width
}

func (m *model) score(s slope) []float64   { return s[1 : 1+m.width] }
func (m *model) hessian(s slope) []float64 { return s[1+m.width:] }

// addSlope adds a block's part to the slope at the coefficients. If that has a Hessian, it overwrites the block.
func (f *fit) addSlope(s slope, b block) {
	b.combine(b.u, f.beta)
	if f.Binary {
		s[0] += f.logisticResiduals(b)
	} else {
		s[0] += f.residuals(b)
	}
	b.project(f.score(s), b.u)
	if f.curved {
		b.gram(f.hessian(s), b.v)
	}
}

// residuals turns the scores in b.u into weighted residuals, puts
// each row's curvature in b.v, and returns the block's deviance.
func (f *fit) residuals(b block) float64 {
	deviance := 0.0
	for j, i := range b.rows {
		w, r := f.weight(i), f.Y[i]-b.u[j]
		b.u[j], b.v[j] = w*r, w
		deviance += w * r * r
	}
	return deviance
}

// logisticResiduals is [fit.residuals] for log odds. It stays exact where a probability rounds to 1.
func (f *fit) logisticResiduals(b block) float64 {
	fma.Decay(b.v, b.u)
	// Equal weights let one logarithm serve the block: its factors are at most 2 each.
	loss, product := 0.0, 1.0
	u, v, y, weights := b.u[:len(b.rows)], b.v[:len(b.rows)], f.Y, f.W
	for j, i := range b.rows {
		w, sign, odds := num.Weight(weights, i)*f.unit, 2*y[i]-1, v[j]
		margin, likelier := sign*u[j], 1/(1+odds)
		misses := [2]float64{odds * likelier, likelier} // by the margin's sign, which no branch could predict
		u[j], v[j] = w*sign*misses[math.Float64bits(margin)>>63], w*misses[0]*likelier
		loss += w * (math.Abs(margin) - margin) / 2
		if weights == nil && odds > 1e-3 {
			product *= 1 + odds
		} else {
			loss += w * math.Log1p(odds)
		}
	}
	return 2 * (loss + math.Log(product))
}
