package instrument

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
)

// Moments are each instrument's association b with the outcome and d with the
// treatment. At the true effect τ every b - τd has mean zero, however small d is.
type Moments struct{ family infer.Family }

// NewMoments pairs the associations, one of each for every instrument.
func NewMoments(outcome, treatment []estimators.Estimate, sampling infer.Sampling) Moments {
	return Moments{sampling.Family(slices.Concat(outcome, treatment)...)}
}

// PValue tests that the effect is tau.
func (m Moments) PValue(tau float64) float64 {
	f, n := m.family, len(m.family.Values)/2
	at := func(j, k int) float64 { return f.Covariance[j*2*n+k] }
	return infer.Family{
		Values: num.Map(n, func(j int) float64 { return f.Values[j] - tau*f.Values[n+j] }),
		Covariance: num.Map(n*n, func(jk int) float64 {
			j, k := jk/n, jk%n
			return at(j, k) - tau*(at(j, n+k)+at(n+j, k)) + tau*tau*at(n+j, n+k)
		}),
		DF: f.DF,
	}.AllZero().PValue
}

// A Piece is an interval, whose ends may be infinite.
type Piece struct{ Low, High float64 }

// AndersonRubin returns the effects that the test of Anderson and Rubin (1949)
// accepts, in order. The set covers the truth at the level however weak the
// instruments are; in return it may be unbounded, in pieces or, with several
// instruments that disagree, empty. Over repeated splits it accepts where the
// median p-value does. The usual interval only guides the search.
func AndersonRubin(splits []Moments, usual estimators.Interval, level float64) []Piece {
	if len(splits) == 1 && len(splits[0].family.Values) == 2 {
		return splits[0].fieller(level)
	}
	// With a strong instrument the test turns near the usual estimate, and with
	// a weak one near the slope of b's noise in d's.
	v, n := splits[0].family.Covariance, len(splits[0].family.Values)
	bb, bd, dd := v[0], v[n/2], v[n/2*(n+1)]
	grid := slices.Concat(
		spread(usual.Estimate, usual.StdError),
		spread(bd/dd, math.Sqrt(bb*dd-bd*bd)/dd),
		spread(0, 1),
	)
	slices.Sort(grid)
	return scan(grid, func(tau float64) bool {
		// A NaN, from too few clusters to tell, rejects nothing.
		return !(num.Median(num.Map(len(splits), func(s int) float64 { return splits[s].PValue(tau) })) < 1-level)
	})
}

// fieller solves (b - τd)² ≤ c²·var(b - τd), a quadratic in τ.
func (m Moments) fieller(level float64) []Piece {
	b, d, v := m.family.Values[0], m.family.Values[1], m.family.Covariance
	c := num.Critical(level, m.family.DF)
	square, half, constant := d*d-c*c*v[3], b*d-c*c*v[1], b*b-c*c*v[0]
	discriminant, inf := half*half-square*constant, math.Inf(1)
	if square <= 0 && discriminant <= 0 || math.IsNaN(discriminant) {
		return []Piece{{-inf, inf}}
	}
	if square == 0 && half > 0 {
		return []Piece{{constant / (2 * half), inf}}
	} else if square == 0 {
		return []Piece{{-inf, constant / (2 * half)}}
	}
	root := math.Sqrt(max(discriminant, 0))
	first, second := (half-root)/square, (half+root)/square
	if square > 0 {
		return []Piece{{first, second}}
	}
	return []Piece{{-inf, second}, {first, inf}}
}

// spread returns points over the whole line that are closest together near the centre.
func spread(centre, scale float64) []float64 {
	const steps = 500
	if !num.Finite(centre + scale) {
		return nil
	}
	return num.Map(steps+1, func(k int) float64 {
		angle := (math.Pi - 1e-9) * (float64(k)/steps - 0.5)
		return centre + scale*math.Tan(angle)
	})
}

// scan finds where accepts holds, by bisection between neighbours in grid that disagree.
func scan(grid []float64, accepts func(tau float64) bool) []Piece {
	var pieces []Piece
	inside := accepts(grid[0])
	if inside {
		pieces = append(pieces, Piece{math.Inf(-1), math.Inf(1)})
	}
	for k, next := range grid[1:] {
		if accepts(next) == inside {
			continue
		}
		low, high := num.Bisect(grid[k], next, 80, func(tau float64) bool { return accepts(tau) != inside })
		if inside {
			pieces[len(pieces)-1].High = low
		} else {
			pieces = append(pieces, Piece{high, math.Inf(1)})
		}
		inside = !inside
	}
	return pieces
}
