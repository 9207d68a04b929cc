package interrupted

import (
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A noise is a part that lingers, by a factor of rho in each period, plus one that does not.
// Share is the first's part of each period's new variance.
type noise struct{ rho, share float64 }

// noises are the kinds that a forecast averages over, from none that lingers to all but a random walk.
var noises = func() []noise {
	all := []noise{{0, 1}}
	for _, rho := range []float64{0.2, 0.4, 0.55, 0.7, 0.8, 0.87, 0.92, 0.96, 0.985, 0.9995} {
		for _, share := range []float64{1, 0.6, 0.25, 0.07, 0.015} {
			all = append(all, noise{rho, share})
		}
	}
	return all
}()

// over returns what is left of the lingering part after so many periods, and the variance that they add to it.
func (n noise) over(periods float64) (left, added float64) {
	left = math.Pow(n.rho, periods)
	return left, n.share * (1 - left*left) / (1 - n.rho*n.rho)
}

// A regression is generalised least squares on the past, under one kind of noise.
type regression struct {
	noise
	solver       *num.Solver
	coefficients []float64
	// state is the lingering part of each term, and last of the outcome, at the end of the past.
	state         []float64
	uncertainty   float64 // of the state, in units of scale
	scale         float64
	logLikelihood float64 // restricted
}

// regress whitens the terms and, last among the columns, the outcome with Kalman's filter.
func regress(n noise, places []float64, columns [][]float64) regression {
	k := len(columns) - 1
	r := regression{noise: n, state: make([]float64, k+1), uncertainty: n.share / (1 - n.rho*n.rho)}
	gram, cross, surprise := make([]float64, k*k), make([]float64, k+1), make([]float64, k+1)
	logDet := 0.0
	for p, place := range places {
		left, added := 1.0, 0.0
		if p > 0 {
			left, added = n.over(place - places[p-1])
		}
		prior := left*left*r.uncertainty + added
		variance := prior + 1 - n.share
		for j, column := range columns {
			surprise[j] = column[p] - left*r.state[j]
			r.state[j] = left*r.state[j] + prior/variance*surprise[j]
		}
		r.uncertainty, logDet = prior*(1-prior/variance), logDet+math.Log(variance)
		for i, v := range surprise {
			cross[i] += v / variance * surprise[k]
			if i < k {
				row, weighted := gram[i*k:i*k+i+1], v/variance
				for j := range row {
					row[j] += weighted * surprise[j]
				}
			}
		}
	}
	r.solver = num.NewSolver(gram, k)
	r.coefficients = r.solver.Solve(cross[:k])
	df := float64(len(places) - k)
	r.scale = (cross[k] - num.Dot(r.coefficients, cross)) / df
	r.logLikelihood = -(logDet + r.solver.LogDet() + df*math.Log(r.scale)) / 2
	if !(r.scale*df > 1e-12*cross[k]) || r.solver.Rank() < k {
		r.logLikelihood = math.Inf(-1)
	}
	return r
}

// A forecast is the regressions on the periods before its start, with the weight that the past gives each.
type forecast struct {
	places      []float64
	columns     [][]float64 // the terms, and last the outcome
	start       int
	regressions []regression
	weights     []float64
}

var errNoNoise = errors.New("the model fits its past exactly, so nothing shows how far chance moves it")

func newForecast(places []float64, terms []term, y []float64, start int) (forecast, error) {
	const negligible = 1e-6
	f := forecast{places: places, start: start}
	for _, t := range independent(terms, start) {
		f.columns = append(f.columns, t.values)
	}
	f.columns = append(f.columns, fromFirst(y))
	all := num.Map(len(noises), func(j int) regression { return regress(noises[j], places[:start], f.columns) })
	best := slices.Max(num.Map(len(all), func(j int) float64 { return all[j].logLikelihood }))
	if !num.Finite(all[0].logLikelihood) {
		return f, errNoNoise
	}
	for _, r := range all {
		if w := math.Exp(r.logLikelihood - best); w > negligible {
			f.regressions, f.weights = append(f.regressions, r), append(f.weights, w)
		}
	}
	return f, nil
}

func (f forecast) df() float64 { return float64(f.start - len(f.columns) + 1) }

// gap returns the outcome less its forecast, averaged over the periods from one up to another, and its variance.
func (f forecast) gap(from, to int) (mean, variance float64) {
	k, count := len(f.columns)-1, float64(to-from)
	means := num.Map(k+1, func(j int) float64 { return num.Mean(f.columns[j][from:to], nil) })
	gaps, variances := make([]float64, len(f.weights)), make([]float64, len(f.weights))
	for m, r := range f.regressions {
		// Going backward, reach is how much a shock to the lingering part moves the mean.
		reach, fresh := 0.0, (1-r.share)/count
		for p := to - 1; p >= from; p-- {
			previous := p - 1
			if p == from {
				previous = f.start - 1
			}
			left, added := r.over(f.places[p] - f.places[previous])
			reach += 1 / count
			fresh, reach = fresh+added*reach*reach, left*reach
		}
		x := num.Map(k+1, func(j int) float64 { return means[j] - reach*r.state[j] })
		gaps[m] = x[k] - num.Dot(r.coefficients, x)
		variances[m] = r.scale * (fresh + reach*reach*r.uncertainty + num.Dot(r.solver.Solve(x[:k]), x))
	}
	mean = num.Mean(gaps, f.weights)
	return mean, num.MeanOf(len(gaps), f.weights, func(m int) float64 {
		return variances[m] + (gaps[m]-mean)*(gaps[m]-mean)
	})
}

// residual is the outcome less the terms' part of it, in a period of the past.
func (f forecast) residual(p int) float64 {
	x := num.Map(len(f.columns), func(j int) float64 { return f.columns[j][p] })
	return num.MeanOf(len(f.weights), f.weights, func(m int) float64 {
		return x[len(x)-1] - num.Dot(f.regressions[m].coefficients, x)
	})
}
