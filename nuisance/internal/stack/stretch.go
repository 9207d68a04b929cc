package stack

import (
	"math"

	"github.com/causal/causal/internal/num"
)

// mostStretch bounds the share by which a blend's spread may grow.
const mostStretch = 0.2

// Stretched is [Blend.Apply] with some of the blend's shrinkage undone.
//
// The best prediction keeps only a share of the truth's variation: 1 less its
// error's variance over the truth's (Spearman, 1904). What it leaves out is a
// share of every confounder's effect. The error is not seen, but the members'
// disagreement is a part of it (Krogh and Vedelsby, 1995). So the blend moves
// away from its mean by strength times that disagreement, over its own
// variance, both taken on the rows of ev. Probabilities move as log odds.
func (b Blend) Stretched(members [][]float64, ev Evidence, strength float64) []float64 {
	out := b.Apply(members)
	if strength == 0 || len(ev.Rows) == 0 {
		return out
	}
	unit := ev.unit()
	score := func(v float64) float64 { return v / unit }
	w := num.Take(ev.W, ev.Rows)
	if ev.Binary {
		const edge = 1e-4
		score = func(p float64) float64 { return num.Logit(num.Clamp(p, edge, 1-edge)) }
		w = num.Map(len(ev.Rows), func(j int) float64 { i := ev.Rows[j]; return num.Weight(ev.W, i) * out[i] * (1 - out[i]) })
	}
	scores := num.Map(len(ev.Rows), func(j int) float64 { return score(out[ev.Rows[j]]) })
	apart, disagreement := make([]float64, len(scores)), 0.0
	for k, share := range b.Shares {
		if share > 0 && share < 1 {
			for j, i := range ev.Rows {
				apart[j] = score(members[k][i]) - scores[j]
			}
			disagreement += share * num.Variance(apart, w)
		}
	}
	stretch := min(mostStretch, strength*disagreement/num.Variance(scores, w))
	if !(stretch > 0) {
		return out
	}
	centre := num.Mean(scores, w)
	low, high := ev.bounds()
	for i, v := range out {
		if move := stretch * (score(v) - centre); ev.Binary {
			out[i] = num.Sigmoid(num.Logit(v) + move)
		} else {
			// Spending, say, is not to be stretched below zero.
			out[i] = num.Clamp(v+move*unit, min(v, low), max(v, high))
		}
	}
	return out
}

// bounds returns the least and the greatest target.
func (ev Evidence) bounds() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, i := range ev.Rows {
		low, high = min(low, ev.Y[i]), max(high, ev.Y[i])
	}
	return low, high
}
