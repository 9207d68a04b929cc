package stack

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// edge keeps the log odds of a probability finite.
const edge = 1e-4

// mostStretch bounds the share by which a blend's spread may grow.
const mostStretch = 0.1

// A Stretch moves a blend's predictions away from their mean. Probabilities move as log odds.
type Stretch struct {
	binary           bool
	unit, centre, by float64
	low, high        float64 // the least and the greatest target
}

// A Part is some of the rows, such as an arm's, with their blend.
type Part struct {
	Rows []int32
	Blend
}

// Stretches returns what undoes some of each part's shrinkage. The parts differ only in their means.
//
// The best prediction keeps only a share of the truth's variation: 1 less its
// error's variance over the truth's (Spearman, 1904). What it leaves out is a
// share of every confounder's effect. The error is not seen, but the members'
// disagreement is a part of it (Krogh and Vedelsby, 1995). So it is taken to be
// strength times that, and at most the whole of the residuals' variance.
func Stretches(ev Evidence, parts []Part, strength float64) []Stretch {
	stretches := make([]Stretch, len(parts))
	if strength == 0 || len(ev.Rows) == 0 || ev.Members == 1 {
		return stretches
	}
	s := Stretch{binary: ev.Binary, unit: ev.unit(), low: math.Inf(1), high: math.Inf(-1)}
	for _, i := range ev.Rows {
		s.low, s.high = min(s.low, ev.Y[i]), max(s.high, ev.Y[i])
	}
	var total squares
	centres := num.Map(len(parts), func(k int) float64 { return total.add(ev, parts[k], s) })
	if ev.Binary {
		total.residual = math.Inf(1) // It is not on the scale of log odds.
	}
	s.by = min(mostStretch, min(strength*total.disagreement, total.residual)/total.spread)
	for k, centre := range centres {
		s.centre = centre
		if num.Finite(centre) {
			stretches[k] = s
		}
	}
	return stretches
}

// squares are weighted sums of squares: of the members about the blend, of the
// target about the blend, and of the blend about each part's mean.
type squares struct{ disagreement, residual, spread float64 }

// add counts a part's rows on the scale of s, and returns the blend's mean there.
func (t *squares) add(ev Evidence, p Part, s Stretch) (centre float64) {
	scores, w := make([]float64, len(p.Rows)), make([]float64, len(p.Rows))
	for j, i := range p.Rows {
		blended := 0.0
		for k, share := range p.Shares {
			blended += share * ev.Predicted(k, i)
		}
		scores[j], w[j] = s.score(blended), num.Weight(ev.W, i)
		miss := (ev.Y[i] - blended) / s.unit
		t.residual += w[j] * miss * miss
		if ev.Binary {
			w[j] *= max(0, blended*(1-blended))
		}
		for k, share := range p.Shares {
			apart := s.score(ev.Predicted(k, i)) - scores[j]
			t.disagreement += w[j] * share * apart * apart
		}
	}
	if mass := num.Sum(w); mass > 0 {
		t.spread += mass * num.Variance(scores, w)
	}
	return num.Mean(scores, w)
}

func (s Stretch) score(v float64) float64 {
	if s.binary {
		return num.Logit(num.Clamp(v, edge, 1-edge))
	}
	return v / s.unit
}

// Apply stretches predictions in place, and returns them.
func (s Stretch) Apply(values []float64) []float64 {
	if !(s.by > 0) {
		return values
	}
	for i, v := range values {
		move := s.by * (s.score(v) - s.centre)
		if s.binary {
			values[i] = num.Sigmoid(num.Logit(num.Clamp(v, 0, 1)) + move)
		} else {
			// Spending, say, is not to be stretched below zero.
			values[i] = num.Clamp(v+move*s.unit, min(v, s.low), max(v, s.high))
		}
	}
	return values
}
