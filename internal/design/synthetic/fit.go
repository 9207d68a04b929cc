package synthetic

import (
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/stat/simplex"
)

// A cohort is the units that are treated from one period, and followed until another.
type cohort struct {
	units      []int32
	start, end int
}

// A plan says who is compared with whom.
type plan struct {
	cohorts  []cohort // by start
	controls []int32
}

func planOf(l *panel.Layout) (p plan) {
	for _, first := range l.Cohorts() {
		units := num.Where(len(l.First), func(u int) bool { return l.First[u] == first })
		if first == l.Never() {
			p.controls = units
		} else {
			p.cohorts = append(p.cohorts, cohort{units, int(first), len(l.Periods)})
		}
	}
	return p
}

func (p plan) treated() (count int) {
	for _, c := range p.cohorts {
		count += len(c.units)
	}
	return count
}

// without returns the plan less some controls, and the places of those that are left.
func (p plan) without(gone []int32) (plan, []int32) {
	kept := num.Where(len(p.controls), func(i int) bool { return !slices.Contains(gone, p.controls[i]) })
	return plan{p.cohorts, num.Take(p.controls, kept)}, kept
}

// A fit is one cohort's synthetic control.
type fit struct {
	cohort
	omega, lambda simplex.Solution // on the controls, and on the periods before the start
	path, gap     []float64        // the cohort's mean, and that less its counterfactual
	// misfit is the mean square of the gap before the start, and bias is what of it the effect inherits.
	misfit, bias float64
}

// A model is an estimator on one outcome.
type model struct {
	y         [][]float64 // by unit and period
	estimator string
	sigma     []float64 // for each cohort, the spread of the controls' steps before its start
}

var errNoNoise = errors.New("all controls take one and the same step in every period before treatment, " +
	"so nothing shows how far chance moves them")

func newModel(y [][]float64, estimator string, p plan) (model, error) {
	m := model{y: y, estimator: estimator}
	for _, c := range p.cohorts {
		var all []float64
		for _, u := range p.controls {
			all = append(all, steps(y[u][:c.start])...)
		}
		if slices.Min(all) == slices.Max(all) {
			return m, errNoNoise
		}
		m.sigma = append(m.sigma, math.Sqrt(spread(all)*float64(len(all))/float64(len(all)-1)))
	}
	return m, nil
}

// fit solves each cohort's weights. Near, if not nil, are the fits to more controls, of which these are the kept.
func (m model) fit(p plan, near []fit, kept []int32) ([]fit, error) {
	fits, donors := make([]fit, len(p.cohorts)), num.Take(m.y, p.controls)
	for k, c := range p.cohorts {
		f := &fits[k]
		f.cohort, f.path = c, mix(num.Take(m.y, c.units), equal(len(c.units)), c.end)
		if near != nil {
			f.lambda = near[k].lambda
			if f.lambda.Dual != nil {
				f.lambda.Dual = num.Take(f.lambda.Dual, kept)
			}
		}
		if err := f.weigh(m.estimator, donors, m.sigma[k]); err != nil {
			return nil, err
		}
		f.gap = f.rebased(num.Minus(f.path, mix(donors, f.omega.Weights, c.end)))
		f.misfit = spread(f.gap[:c.start])
		if m.estimator == sc {
			f.bias = num.Mean(f.gap[:c.start], nil)
			f.misfit += f.bias * f.bias
		}
	}
	return fits, nil
}

func (f *fit) weigh(estimator string, donors [][]float64, sigma float64) (err error) {
	const slight = 1e-12 // a ridge that only settles ties
	n, before := len(donors), f.start
	if estimator == difference {
		f.omega.Weights, f.lambda.Weights = equal(n), equal(before)
		return nil
	}
	misses := num.Map(n, func(i int) []float64 { return num.Minus(donors[i][:before], f.path) })
	if estimator == sc {
		f.lambda.Weights = make([]float64, before)
		f.omega, err = simplex.Nearest(misses, slight*sigma*sigma*float64(before), simplex.Solution{})
		return err
	}
	ridge := math.Sqrt(float64(len(f.units)*(f.end-before))) * sigma * sigma * float64(before)
	if f.omega, err = simplex.Nearest(centred(misses), ridge, simplex.Solution{}); err != nil {
		return err
	}
	after := num.Map(n, func(i int) float64 { return num.Mean(donors[i][before:f.end], nil) })
	misses = num.Map(before, func(t int) []float64 {
		return num.Map(n, func(i int) float64 { return donors[i][t] - after[i] })
	})
	f.lambda, err = simplex.Nearest(centred(misses), slight*sigma*sigma*float64(n), f.lambda)
	return err
}

// rebased returns a path less its mean under the weights on periods.
func (f fit) rebased(path []float64) []float64 {
	base := num.Dot(f.lambda.Weights, path)
	return num.Map(f.end, func(t int) float64 { return path[t] - base })
}

// noise is how far the cohort strays from its counterfactual before the start: from period to period, and between
// stretches like the one that is treated. A little of its own steps is added, since weights can fit a short past.
func (f fit) noise() float64 {
	const ownShare = 0.05
	length := f.stretch()
	sums := make([]float64, f.start+1)
	for t, g := range f.gap[:f.start] {
		sums[t+1] = sums[t] + g
	}
	drift := num.MeanOf(f.start-2*length+1, nil, func(t int) float64 {
		change := sums[t+2*length] - 2*sums[t+length] + sums[t]
		return change * change / float64(2*length)
	})
	return f.misfit + drift + ownShare*spread(steps(f.path[:f.start]))
}

// stretch is the number of treated periods, or a third of the earlier ones if that is less.
func (c cohort) stretch() int { return max(1, min(c.end-c.start, c.start/3)) }

func mix(paths [][]float64, weights []float64, periods int) []float64 {
	mixed := make([]float64, periods)
	for i, w := range weights {
		for t, v := range paths[i][:periods] {
			mixed[t] += w * v
		}
	}
	return mixed
}

func equal(n int) []float64 { return num.Filled(n, 1/float64(n)) }

func steps(path []float64) []float64 { return num.Minus(path[1:], path) }

// spread is the variance over the count.
func spread(x []float64) float64 {
	mean := num.Mean(x, nil)
	return num.MeanOf(len(x), nil, func(i int) float64 { return (x[i] - mean) * (x[i] - mean) })
}

// centred takes each point's mean from it, in place, which is what a free intercept does.
func centred(points [][]float64) [][]float64 {
	for _, point := range points {
		mean := num.Mean(point, nil)
		for i := range point {
			point[i] -= mean
		}
	}
	return points
}
