// Package simplex finds the weights, non-negative and summing to one, whose mix of some points is nearest the origin.
package simplex

import (
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
)

// A Solution is the weights, with what lets a like problem start from them.
type Solution struct {
	Weights []float64
	// Dual has an entry for each coordinate, or is nil if the weights were found without it.
	Dual []float64
}

// ErrStuck says that the search went in circles, which only rounding can cause.
var ErrStuck = errors.New("its weights did not converge")

// Nearest minimises |Σ w·point|² + ridge·Σw², to convergence. The start may be empty, and changes only the time taken.
//
// An active set of points serves while they are affinely independent. Where more points than coordinates share the
// weight, only the ridge tells their mixes apart, and however small it is, the dual problem is then well posed.
func Nearest(points [][]float64, ridge float64, start Solution) (Solution, error) {
	const slight, exact = 1e-6, 1e-9
	p := problem{points, ridge, num.Map(len(points), func(j int) float64 { return dot(points[j], points[j]) })}
	wide, typical := len(points) > len(points[0]), num.Median(p.squares)
	if wide && (start.Dual != nil || ridge > slight*typical) {
		if found, ok := p.newton(start.Dual); ok {
			return found, nil
		}
	}
	w, err := p.activeSet(start.Weights)
	if err != nil {
		return Solution{}, err
	}
	if x := p.mix(w); wide && dot(x, x) <= exact*typical {
		if found, ok := p.newton(nil); ok {
			return found, nil
		}
	}
	return Solution{Weights: w}, nil
}

type problem struct {
	points  [][]float64
	ridge   float64
	squares []float64 // of the points' lengths
}

func (p problem) mix(w []float64) []float64 {
	x := make([]float64, len(p.points[0]))
	for j, point := range p.points {
		if w[j] != 0 {
			addScaled(x, w[j], point)
		}
	}
	return x
}

// dot keeps four sums, in a fixed order, so that no addition waits for the last. y may be longer than x.
func dot(x, y []float64) float64 {
	var a, b, c, d float64
	i, y := 0, y[:len(x)]
	for ; i+8 <= len(x); i += 8 {
		u, v := (*[8]float64)(x[i:]), (*[8]float64)(y[i:])
		a, b = a+(u[0]*v[0]+u[4]*v[4]), b+(u[1]*v[1]+u[5]*v[5])
		c, d = c+(u[2]*v[2]+u[6]*v[6]), d+(u[3]*v[3]+u[7]*v[7])
	}
	return a + b + c + d + num.Dot(x[i:], y[i:])
}

// addScaled adds scale·x to sum. x may be longer.
func addScaled(sum []float64, scale float64, x []float64) {
	floats.AddScaled(sum, scale, x[:len(sum)])
}

func normalised(w []float64) []float64 {
	total := num.Sum(w)
	return num.Map(len(w), func(j int) float64 { return w[j] / total })
}
