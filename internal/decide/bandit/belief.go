// Package bandit shares the next batch among arms, by Thompson sampling or by
// upper confidence bounds, from a log of their rewards.
package bandit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/causal/causal/internal/base/num"
)

// A belief is the posterior of one arm's mean reward: Beta(a, b), or normal where a is zero.
type belief struct {
	mean, sd float64
	rows     float64 // how many rewards it is worth
	a, b     float64
}

func betaBelief(a, b float64) belief {
	mean := a / (a + b)
	return belief{mean: mean, sd: math.Sqrt(mean * (1 - mean) / (a + b + 1)), rows: a + b + 1, a: a, b: b}
}

func (b belief) cdf(x float64) float64 {
	// Past this count the beta's continued fraction converges too slowly, and its skew is under 0.01.
	const normalEnough = 5e4
	switch z := (x - b.mean) / b.sd; {
	case z < -8:
		return 0
	case b.a == 0 || min(b.a, b.b) > normalEnough:
		return math.Erfc(-z/math.Sqrt2) / 2
	}
	return mathext.RegIncBeta(b.a, b.b, num.Clamp(x, 0, 1))
}

// The number of points that each arm adds to the grid of chanceBest.
const (
	fineGrid   = 2001
	coarseGrid = 25
)

// chanceBest returns each arm's probability of having the highest mean, the
// integral of Π F_j over dF_k. The grid has points around every arm, so that a
// narrow belief beside a wide one is not stepped over.
func chanceBest(beliefs []belief, points int) []float64 {
	if a, b := beliefs[0], beliefs[1]; len(beliefs) == 2 && a.a == 0 {
		first := math.Erfc((b.mean-a.mean)/math.Hypot(a.sd, b.sd)/math.Sqrt2) / 2
		return []float64{first, 1 - first}
	}
	reach, least := min(10, math.Log(float64(points))+0.5), math.Inf(-1)
	grid := make([]float64, 0, points*len(beliefs)+1)
	for _, b := range beliefs {
		least = max(least, b.mean-reach*b.sd)
		for k := range points {
			grid = append(grid, b.mean+b.sd*reach*(2*float64(k)/float64(points-1)-1))
		}
	}
	slices.Sort(grid)
	start, _ := slices.BinarySearch(grid, least) // Below this, the largest mean does not lie.
	n := len(beliefs)
	chance, before, now, middle := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for _, x := range append(grid[start:], math.Inf(1)) {
		product := 1.0
		for k, b := range beliefs {
			now[k] = b.cdf(x)
			middle[k] = (before[k] + now[k]) / 2
			product *= middle[k]
		}
		for k := range beliefs {
			if product > 0 {
				chance[k] += max(0, now[k]-before[k]) * product / middle[k]
			}
		}
		before, now = now, before
	}
	total := num.Sum(chance)
	return num.Map(n, func(k int) float64 { return chance[k] / total })
}

// upperBounds shares a batch as if its rows were given out one by one, each to
// the arm with the highest mean + width·sd, and each narrowing that arm's sd as
// a reward would. The arms that get any end with equal bounds, found by bisection.
func upperBounds(beliefs []belief, width, batch float64) []float64 {
	low, high := math.Inf(-1), math.Inf(-1)
	for _, b := range beliefs {
		low, high = max(low, b.mean+width*b.sd*math.Sqrt(b.rows/(b.rows+batch))), max(high, b.mean+width*b.sd)
	}
	needs := make([]float64, len(beliefs))
	fill := func(bound float64) float64 {
		for k, b := range beliefs {
			ratio := width * b.sd / max(bound-b.mean, 1e-9*b.sd)
			needs[k] = b.rows * max(0, ratio*ratio-1)
		}
		return num.Sum(needs)
	}
	low, _ = num.Bisect(low, high, 50, func(bound float64) bool { return !(fill(bound) > batch) })
	total := fill(low)
	if total == 0 { // The batch is too small to narrow anything.
		return highestBound(beliefs, width)
	}
	return num.Map(len(needs), func(k int) float64 { return needs[k] / total })
}

// highestBound gives everything to the arm with the highest mean + width·sd, or evenly to those that tie.
func highestBound(beliefs []belief, width float64) []float64 {
	bounds := num.Map(len(beliefs), func(k int) float64 { return beliefs[k].mean + width*beliefs[k].sd })
	top := slices.Max(bounds)
	tied, shares := num.Where(len(bounds), func(k int) bool { return bounds[k] == top }), make([]float64, len(bounds))
	for _, k := range tied {
		shares[k] = 1 / float64(len(tied))
	}
	return shares
}

// floored raises shares to the floor, and takes what that costs from the others in proportion.
func floored(shares []float64, floor float64) []float64 {
	raised, scale := make([]bool, len(shares)), 1.0
	for changed := true; changed; {
		changed = false
		free, rest := 1.0, 0.0
		for k, share := range shares {
			if !raised[k] && scale*share < floor {
				raised[k], changed = true, true
			}
			if raised[k] {
				free -= floor
			} else {
				rest += share
			}
		}
		scale = free / rest
	}
	return num.Map(len(shares), func(k int) float64 {
		if raised[k] {
			return floor
		}
		return scale * shares[k]
	})
}
