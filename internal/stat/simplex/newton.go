package simplex

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// newton minimises the dual, Σ(1 − point·r)₊² + ridge·|r|², whose positive parts are the weights up to a factor.
// It reports false where those parts vanish into rounding, as when the origin is out of reach and the ridge slight.
func (p problem) newton(start []float64) (Solution, bool) {
	const mostSteps, vanishing, tolerance = 60, 1e-6, 1e-9
	n, m := len(p.points), len(p.points[0])
	r, hessian, counted := make([]float64, m), make([]float64, m*m), make([]bool, n)
	copy(r, start)
	for i := range m {
		hessian[i*m+i] = p.ridge
	}
	length := math.Sqrt(num.Median(p.squares))
	for range mostSteps {
		slack := num.Map(n, func(j int) float64 { return 1 - dot(p.points[j], r) })
		w := num.Map(n, func(j int) float64 { return max(0, slack[j]) })
		total, descent := num.Sum(w), p.mix(w)
		addScaled(descent, -p.ridge, r)
		if !(total > vanishing) {
			break
		}
		if math.Sqrt(dot(descent, descent)) <= tolerance*total*length {
			return Solution{normalised(w), r}, true
		}
		for j, point := range p.points {
			if sign := num.Indicator(w[j] > 0) - num.Indicator(counted[j]); sign != 0 {
				counted[j] = w[j] > 0
				for i, v := range point {
					addScaled(hessian[i*m:i*m+i+1], sign*v, point)
				}
			}
		}
		direction := num.NewSolver(hessian, m).Solve(descent)
		addScaled(r, p.stepLength(r, direction, slack), direction)
	}
	return Solution{}, false
}

// stepLength finds the dual's least value along a direction, up to the whole step, by bisecting its slope.
func (p problem) stepLength(r, direction, slack []float64) float64 {
	rates := num.Map(len(slack), func(j int) float64 { return dot(p.points[j], direction) })
	along, square := dot(r, direction), dot(direction, direction)
	_, high := num.Bisect(0, 1, 40, func(step float64) bool {
		slope := p.ridge * (along + step*square)
		for j, rate := range rates {
			if left := slack[j] - step*rate; left > 0 {
				slope -= rate * left
			}
		}
		return !(slope < 0)
	})
	return high
}
