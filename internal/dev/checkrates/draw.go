package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A sample is one draw from a world.
type sample struct {
	random  *rand.Rand
	columns map[string][]float64
	truth   float64
}

const effect = 0.5 // on the outcome or, if that is 0 or 1, on its log odds

// hiddenLoading is the confounder's effect on the placebo outcome. It is set so
// that the placebo's estimate averages 5 standard errors.
const hiddenLoading = 0.305

func (s *sample) normals(n int) []float64 {
	return num.Map(n, func(int) float64 { return s.random.NormFloat64() })
}

func (s *sample) chance(p float64) float64 { return num.Indicator(s.random.Float64() < p) }

func (s *sample) table() (*table.Table, error) {
	names := slices.Sorted(maps.Keys(s.columns))
	return table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], s.columns[names[j]])
	})...)
}

func (w world) draw(random *rand.Rand) *sample {
	s := &sample{random: random, truth: effect}
	if w.periods > 0 {
		w.drawPanel(s)
	} else {
		w.drawRows(s)
	}
	if w.spoil != nil {
		w.spoil(s)
	}
	return s
}

func (w world) drawRows(s *sample) {
	n := cmp.Or(w.rows, 2000)
	x, hidden := w.drawCovariates(s, n), make([]float64, n)
	if w.hidden || w.instrument {
		hidden = s.normals(n)
	}
	z := num.Map(n, func(int) float64 { return s.chance(0.5) })
	a := num.Map(n, func(i int) float64 { return w.drawTreatment(s, x, i, hidden[i], z[i]) })
	site, shared := num.Map(n, func(i int) float64 { return float64(i % max(w.clusters, 1)) }), make([]float64, n)
	if w.clusters > 0 {
		shocks := s.normals(w.clusters)
		for i := range n {
			a[i], shared[i] = a[i%w.clusters], 0.3*shocks[i%w.clusters]
			if w.oneTreated {
				a[i] = num.Indicator(i%w.clusters == 0)
			}
		}
	}
	s.truth = 0
	y := num.Map(n, func(i int) float64 {
		mean := func(a float64) float64 { return w.meanOutcome(x, i, a, shared[i]+hidden[i]) }
		s.truth += (mean(1) - mean(0)) / float64(n)
		if s.chance(w.missing[int(num.Indicator(a[i] == 1))]) == 1 {
			return math.NaN()
		}
		return w.drawOutcome(s, mean(a[i]))
	})
	unaffected := num.Map(n, func(i int) float64 {
		return x[0][i] + 0.5*x[2][i] + hiddenLoading*hidden[i] + shared[i] + s.random.NormFloat64()
	})
	s.columns = map[string][]float64{
		"a": a, "y": y, "z": z, "site": site, "unaffected": unaffected, "weight": num.Filled(n, 1),
	}
	for j := range x {
		s.columns[fmt.Sprint("x", j+1)] = x[j]
	}
}

func (w world) drawCovariates(s *sample, n int) [][]float64 {
	factor := s.normals(n)
	return num.Map(max(w.covariates, 6), func(int) []float64 {
		x := s.normals(n)
		for i := range x {
			if w.correlated {
				x[i] = (x[i] + factor[i]) / math.Sqrt2
			}
			if w.skewedCovariates {
				x[i] = (math.Exp(x[i]) - 1.65) / 2.16 // of mean 0 and variance 1
			}
		}
		return x
	})
}

func (w world) drawTreatment(s *sample, x [][]float64, i int, hidden, z float64) float64 {
	score := (2*x[0][i] + 2*x[1][i] - x[2][i]) / 3
	switch {
	case w.treated > 0:
		return num.Indicator(i < w.treated)
	case w.randomised || w.clusters > 0:
		return s.chance(0.5)
	case w.dose:
		return score + s.random.NormFloat64()
	case w.instrument:
		score += 4 * (1 - w.weakness) * (z - 0.5)
	case w.curved:
		score = 0.7*x[0][i] + 0.8*(math.Abs(x[1][i])-0.8) + 0.7*math.Tanh(x[2][i]*x[3][i])
	}
	return s.chance(num.Sigmoid(w.offset + (0.7+w.spread)*score + hidden))
}

func (w world) meanOutcome(x [][]float64, i int, a, shift float64) float64 {
	mean := effect*a + shift + x[0][i] + 0.5*x[1][i] + 0.5*x[3][i]
	if w.curved {
		mean += 0.4*x[1][i]*x[1][i] + math.Sin(2*x[2][i]) + 0.3*a*x[0][i]
	}
	switch w.outcome {
	case rate:
		return num.Sigmoid(mean - 1.5)
	case rare:
		return num.Sigmoid(mean - 5.6)
	case spending:
		return num.Sigmoid(mean/2 - 2.5)
	}
	return mean
}

func (w world) drawOutcome(s *sample, mean float64) float64 {
	const spread = 1.25 // of the logarithm of what is spent
	switch w.outcome {
	case rate, rare:
		return s.chance(mean)
	case spending:
		return s.chance(mean) * math.Exp(spread*s.random.NormFloat64()-spread*spread/2)
	case skewed:
		return mean + math.Exp(s.random.NormFloat64())
	}
	return mean + s.random.NormFloat64()
}

// drawPanel gives each unit a level and each period a shock, and lets a unit's noise persist from one to the next.
func (w world) drawPanel(s *sample) {
	s.columns = map[string][]float64{}
	add := func(name string, v float64) { s.columns[name] = append(s.columns[name], v) }
	shocks := s.normals(w.periods)
	for unit, level := range s.normals(w.rows) {
		noise, treated := s.random.NormFloat64(), num.Indicator(unit < w.treated)
		for period, shock := range shocks {
			noise = 0.5*noise + math.Sqrt(0.75)*s.random.NormFloat64()
			a := treated * num.Indicator(3*period >= 2*w.periods)
			add("site", float64(unit))
			add("period", float64(period+1))
			add("a", a)
			add("y", level+shock+effect*a+w.drift*treated*float64(period)+noise)
		}
	}
}
