package confound

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// A Strength is how much a group of covariates adds to a fit. None of it is below 0.
type Strength struct {
	Alpha, R2 float64 // its place on the Austen plot
	// Outcome and Weights are its gains in σ² and ν², for the bound. As in DoubleML, the first stops at 1.
	Outcome, Weights float64
}

// A Benchmark is a group's strength, with the same at a standard error less and more.
type Benchmark struct {
	Strength
	Least, Most Strength
}

// Compare measures a group of covariates from the fits, to the same rows, with it and without it.
func Compare(all, without Fit) Benchmark {
	with, lacking := all.terms(), without.terms()
	weights := func(t term) float64 { return t.riesz }
	if all.Moments().PlainRiesz || without.Moments().PlainRiesz { // Only like can be compared with like.
		weights = func(t term) float64 { return t.plain }
	}
	ratioOf := func(above, below func(int) term, part func(term) float64) ratio {
		return all.ratio(func(i int) float64 { return part(above(i)) }, func(i int) float64 { return part(below(i)) })
	}
	outcome := ratioOf(lacking, with, func(t term) float64 { return t.outcome })
	treatment := ratioOf(lacking, with, func(t term) float64 { return t.treatment })
	riesz := ratioOf(with, lacking, weights)
	at := func(errors float64) Strength {
		y := outcome.atLeastOne(errors)
		return Strength{
			Alpha: 1 - 1/treatment.atLeastOne(errors), R2: 1 - 1/y,
			Outcome: min(1, y-1), Weights: riesz.atLeastOne(errors) - 1,
		}
	}
	return Benchmark{at(0), at(-1), at(1)}
}

// A ratio is one mean over another, with its standard error.
type ratio struct{ value, stdError float64 }

func (f Fit) ratio(above, below func(i int) float64) ratio {
	base, total := f.mean(below), float64(len(f.A))
	value := f.mean(above) / base
	if f.W != nil {
		total = num.Sum(f.W)
	}
	spread := f.mean(func(i int) float64 {
		influence := (above(i) - value*below(i)) / base
		return num.Weight(f.W, i) * influence * influence
	})
	return ratio{value, math.Sqrt(spread / total)}
}

// atLeastOne moves the ratio by some standard errors. Two means of zero are equal.
func (r ratio) atLeastOne(errors float64) float64 {
	if moved := r.value + errors*r.stdError; moved > 1 {
		return moved
	}
	return 1
}
