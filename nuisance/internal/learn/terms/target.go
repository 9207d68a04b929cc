package terms

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

// A Link says how a model's score relates to the mean of its target.
type Link int8

// The links.
const (
	Identity Link = iota // the score is the mean, in standard deviations from the overall mean
	Logit                // the score is the log odds
	Log                  // the score is the log of the mean distance from the end of the target's short tail
)

// surest bounds a score of log odds.
const surest = 30

// A Target puts a regression's target and weights on a scale that suits single precision.
type Target struct {
	Link     Link
	Constant bool    // every training row has the same value
	Start    float64 // the best constant score
	Skew     float64
	Unit     float64 // the size, in the target's own units, of 1 on the working scale

	y, w            []float64
	mean, origin    float64
	lowest, highest float64
	perWeight       float64 // scales the weights to mean 1
}

// NewTarget learns the scale from the training rows of d.
func NewTarget(d learn.Data) Target {
	y, w := num.Take(d.Y, d.Train), num.Take(d.W, d.Train)
	t := Target{y: d.Y, w: d.W, perWeight: 1, Unit: 1, lowest: y[0], highest: y[0], mean: y[0]}
	for _, v := range y {
		t.lowest, t.highest = min(t.lowest, v), max(t.highest, v)
	}
	if w != nil {
		t.perWeight = 1 / num.Mean(w, nil)
	}
	reach := t.highest - t.lowest
	if t.Constant = reach == 0; t.Constant {
		return t
	}
	t.mean = num.Mean(y, w)
	if d.Binary {
		t.Link, t.Start = Logit, num.Clamp(num.Logit(t.mean), -surest, surest)
		return t
	}
	z := func(k int) float64 { return (y[k] - t.mean) / reach }
	spread := math.Sqrt(num.MeanOf(len(y), w, func(k int) float64 { return z(k) * z(k) }))
	t.Skew = num.MeanOf(len(y), w, func(k int) float64 { return z(k) * z(k) * z(k) }) / (spread * spread * spread)
	t.origin, t.Unit = t.mean, reach*spread
	return t
}

// Logged returns a continuous target under the [Log] link. Measuring from the
// target's own end keeps a fit the same when the target is shifted or negated.
func (t Target) Logged() Target {
	if t.Link != Identity || t.Constant {
		return t
	}
	t.Link, t.origin = Log, t.lowest
	if t.Skew < 0 {
		t.origin = t.highest
	}
	t.Unit = t.mean - t.origin
	return t
}

// Row returns a row's target and weight on the working scale.
func (t *Target) Row(i int32) (y, w float64) {
	return (t.y[i] - t.origin) / t.Unit, num.Weight(t.w, i) * t.perWeight
}

// Mean returns what a score predicts on the working scale.
func (t *Target) Mean(score float64) float64 {
	switch t.Link {
	case Logit:
		return num.Sigmoid(num.Clamp(score, -surest, surest))
	case Log:
		return math.Exp(min(score, surest))
	default:
		return score
	}
}

// Curvature returns half the deviance's second derivative at a score with that mean.
func (t *Target) Curvature(mean float64) float64 {
	const least = 1e-6
	switch t.Link {
	case Logit:
		return max(mean*(1-mean), least)
	case Log:
		return max(mean, least)
	default:
		return 1
	}
}

// Deviance returns the squared error of a score or twice its log loss, up to a constant.
func (t *Target) Deviance(y, score float64) float64 {
	switch t.Link {
	case Logit:
		against := score * (1 - 2*y)
		return 2 * (max(against, 0) + math.Log1p(math.Exp(-math.Abs(against))))
	case Log:
		return 2 * (math.Exp(score) - y*score)
	default:
		return (y - score) * (y - score)
	}
}

// Flat answers q with the target's mean.
func (t *Target) Flat(q learn.Query) learn.Output { return q.Flat(t.mean) }
