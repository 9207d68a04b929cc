package policy

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// A course is a way to treat: the chance that it gives a row an action.
type course func(i, action int) float64

func following(action func(i int) int) course {
	return func(i, a int) float64 { return num.Indicator(action(i) == a) }
}

func always(action int) course { return following(func(int) int { return action }) }

// mean estimates the mean of f over some of the rows.
func (p problem) mean(rows []int32, f func(i int) float64) estimators.Estimate {
	return estimators.Mean(num.Map(len(p.base), f), p.study.Weights.Values(), rows)
}

// gainOf estimates what a course gains over treating no one.
func (p problem) gainOf(c course, rows []int32) estimators.Estimate {
	return p.mean(rows, func(i int) (total float64) {
		for a, gain := range p.gain {
			total += c(i, a+1) * gain[i]
		}
		return total
	})
}

// share estimates how many of the held-out rows a course gives an action.
func (p problem) share(c course, action int) estimators.Estimate {
	return p.mean(p.value, func(i int) float64 { return c(i, action) })
}

// valueOf is the mean outcome after the cost. It rests on the rows that were treated as the course would treat them.
func (p problem) valueOf(c course) result.Interval {
	sides := p.study.Outcomes[0].Sides(nil, slices.Clone(p.inverse))
	for i, action := range p.taken {
		sides.Weight[i] *= c(i, action)
	}
	if slices.ContainsFunc(p.arms, func(a arm) bool { return a.cost != 0 }) {
		sides.Share = 1 // The value may then leave the outcome's range.
	}
	e := p.mean(p.value, func(i int) float64 { return p.base[i] }).Plus(p.gainOf(c, p.value).Scale(p.sign()))
	return decide.InferFrom(e, sides, p.study.Sampling(), p.study.Spec.Level).Interval
}

// over is one course's gain over another, in some rows.
func (p problem) over(c, other course, rows []int32) result.Interval {
	return p.contrast(p.gainOf(c, rows).Minus(p.gainOf(other, rows)), c, other, rows)
}

// overRandom is a course's gain over giving each arm to as many rows by lot.
func (p problem) overRandom(c course) result.Interval {
	e, shares := p.gainOf(c, p.value), make([]float64, len(p.arms)+1)
	for action := range shares {
		share := p.share(c, action)
		shares[action] = share.Value
		if action > 0 {
			e = e.Minus(p.gainOf(always(action), p.value).Times(share))
		}
	}
	return p.contrast(e, c, func(_, action int) float64 { return shares[max(action, 0)] }, p.value)
}

// contrast is the interval of a gain, which rests on the rows that two courses treat differently.
func (p problem) contrast(e estimators.Estimate, c, other course, rows []int32) result.Interval {
	sides := infer.Contrast(p.study.Outcomes[0].Y.Values(), p.inverse, func(i int) float64 {
		return p.sign() * (c(i, p.taken[i]) - other(i, p.taken[i]))
	})
	sides.Share = p.mean(rows, func(i int) (apart float64) {
		for action := range len(p.arms) + 1 {
			apart += math.Abs(c(i, action)-other(i, action)) / 2
		}
		return apart
	}).Value
	return decide.InferFrom(e, sides, p.study.Sampling(), p.study.Spec.Level).Interval
}

// worth values a course on the held-out rows, beside one that gives every row the same arm.
func (p problem) worth(c course, toAll int) Worth {
	w := Worth{
		Value:        p.valueOf(c),
		GainOverNone: p.over(c, always(0), p.value), GainOverAll: p.over(c, always(toAll), p.value),
		GainOverRandom: p.overRandom(c),
	}
	w.ShareTreated = result.Number(p.mean(p.value, func(i int) float64 { return 1 - c(i, 0) }).Value)
	for a, arm := range p.arms {
		share := p.share(c, a+1).Value
		w.Shares, w.Spent = append(w.Shares, result.Number(share)), w.Spent+result.Number(share*arm.cost)
	}
	return w
}

// bestArm returns the action that gains most in those of the choosing rows that keep accepts.
func (p problem) bestArm(keep func(i int) bool) int {
	gains := make([]float64, len(p.arms))
	for _, i := range p.choose {
		for a := 0; a < len(gains) && keep(int(i)); a++ {
			gains[a] += num.Weight(p.study.Weights.Values(), i) * p.gain[a][i]
		}
	}
	return 1 + slices.Index(gains, slices.Max(gains))
}
