package terms

import (
	"math"

	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

// A Target puts a regression's target and weights on a scale that suits single
// precision. A model of it predicts a score: the log odds of a binary target,
// or a continuous one in standard deviations from its mean.
type Target struct {
	Constant bool    // every training row has the same value
	Start    float64 // the best constant score

	data            learn.Data
	mean, spread    float64
	unit            float64 // scales the weights to mean 1
	lowest, highest float64
}

// NewTarget learns the scale from the training rows of d.
func NewTarget(d learn.Data) Target {
	y, w := num.Take(d.Y, d.Train), num.Take(d.W, d.Train)
	t := Target{data: d, unit: 1, lowest: y[0], highest: y[0], mean: y[0]}
	for _, v := range y {
		t.lowest, t.highest = min(t.lowest, v), max(t.highest, v)
	}
	if w != nil {
		t.unit = 1 / num.Mean(w, nil)
	}
	reach := t.highest - t.lowest
	if t.Constant = reach == 0; t.Constant {
		return t
	}
	t.mean = num.Mean(y, w)
	t.spread = reach * math.Sqrt(num.MeanOf(len(y), w, func(k int) float64 { z := (y[k] - t.mean) / reach; return z * z }))
	if d.Binary {
		t.Start = num.Clamp(num.Logit(t.mean), -surest, surest)
	}
	return t
}

// surest bounds a score of log odds.
const surest = 30

// Row returns a row's target and weight on the working scale.
func (t *Target) Row(i int32) (y, w float64) {
	y, w = t.data.Y[i], num.Weight(t.data.W, i)*t.unit
	if !t.data.Binary {
		y = (y - t.mean) / t.spread
	}
	return y, w
}

// Mean returns what a score predicts on the working scale.
func (t *Target) Mean(score float64) float64 {
	if t.data.Binary {
		return num.Sigmoid(num.Clamp(score, -surest, surest))
	}
	return score
}

// Deviance returns the squared error of a score, or twice its log loss.
func (t *Target) Deviance(y, score float64) float64 {
	if t.data.Binary {
		against := score * (1 - 2*y)
		return 2 * (max(against, 0) + math.Log1p(math.Exp(-math.Abs(against))))
	}
	return (y - score) * (y - score)
}

// Value returns what a score predicts in the target's own units.
func (t *Target) Value(score float64) float64 {
	if t.data.Binary {
		return t.Mean(score)
	}
	return t.mean + t.spread*score
}

// Tame keeps a score within reach of the targets seen, for models that can extrapolate wildly.
func (t *Target) Tame(score float64) float64 {
	if t.data.Binary {
		return score
	}
	margin := (t.highest - t.lowest) / 2
	return num.Clamp(score, (t.lowest-margin-t.mean)/t.spread, (t.highest+margin-t.mean)/t.spread)
}

// Flat answers q with the target's mean.
func (t *Target) Flat(q learn.Query) learn.Output {
	return learn.Output{Values: num.Map(len(q.At), func(int) []float64 { return num.Filled(len(q.Rows), t.mean) })}
}

// Unit returns the size of a score of 1, in the target's units or in log odds.
func (t *Target) Unit() float64 {
	if t.data.Binary {
		return 1
	}
	return t.spread
}
