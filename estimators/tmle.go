package estimators

import (
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
)

// TMLE is the targeted maximum likelihood estimate (van der Laan and Rubin,
// 2006). With the outcome scaled to its observed range, it moves each arm's Q on
// the logit scale along that arm's weight, A/G or (1-A)/(1-G) for the ATE, until
// the weighted residuals sum to zero. It is as robust as [AIPTW], has its
// influence at the new Q, and stays within the outcome's range. A prediction
// outside that range starts from the nearer end.
func TMLE(s Sample, p Predictions, o Options) (Effect, error) {
	treated, control, err := arms(s, p, o.Estimand, recipe{model: true, residual: true})
	if err != nil {
		return Effect{}, fmt.Errorf("tmle: %w", err)
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, i := range s.all() {
		if y := s.Y[i]; !math.IsNaN(y) {
			low, high = min(low, y), max(high, y)
		}
	}
	if low < high {
		p.Q1, p.Q0 = treated.fluctuate(low, high), control.fluctuate(low, high)
	}
	p.Correction, o.Normalize = nil, false
	effect, err := AIPTW(s, p, o)
	if err != nil {
		return Effect{}, fmt.Errorf("tmle: %w", err)
	}
	return effect, nil
}

func (a arm) fluctuate(low, high float64) []float64 {
	const edge = 1e-9 // keeps the logit finite
	q := make([]float64, len(a.Y))
	for _, i := range a.all() {
		q[i] = num.Logit(num.Clamp((a.q[i]-low)/(high-low), edge, 1-edge))
	}
	step := solveDecreasing(func(step float64) (score, slope float64) {
		for _, i := range a.all() {
			if r := a.weight(i).v; r != 0 {
				w, p := num.Weight(a.W, i), num.Sigmoid(q[i]+step*r)
				score += w * r * ((a.Y[i]-low)/(high-low) - p)
				slope -= w * r * r * p * (1 - p)
			}
		}
		return score, slope
	})
	for _, i := range a.all() {
		q[i] = low + (high-low)*num.Sigmoid(q[i]+step*a.tilt(i).v)
	}
	return q
}

// solveDecreasing finds the root of a decreasing function by Newton's method
// from zero, and bisects whenever a step leaves the bracket known so far.
func solveDecreasing(f func(x float64) (value, slope float64)) float64 {
	const reach = 1e3 // far enough to take any logit to its limit
	x, left, right := 0.0, -reach, reach
	for range 100 {
		value, slope := f(x)
		if value == 0 {
			break
		}
		if value > 0 {
			left = x
		} else {
			right = x
		}
		next := x - value/slope
		if math.Abs(next-x) <= 1e-13*math.Abs(x) {
			break
		}
		if !(left < next && next < right) {
			next = (left + right) / 2
		}
		x = next
	}
	return x
}
