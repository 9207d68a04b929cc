// Package confound measures how strong a hidden confounder must be to explain
// an effect away: the Austen plot of Veitch and Zaveri (2020), and the
// robustness value and bounds of Chernozhukov, Cinelli, Newey, Sharma and
// Syrgkanis (2022). Both are for the ate and the att.
package confound

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// A Fit is a binary treatment and an outcome with their out-of-fold predictions.
type Fit struct {
	A, G      []float64
	Y, Q0, Q1 []float64
	W         []float64 // nil for equal weights
	Stands    []float64 // where outcomes are lost, the rows that each stands for: 0 if it is lost itself
	OnTreated bool      // the att rather than the ate
	Clip      float64   // the least G for the curve, which divides by it even for the att
}

// Mirrored returns the fit with its arms swapped, whose att is minus the original's atc.
func (f Fit) Mirrored() Fit {
	flip := func(x []float64) []float64 { return num.Map(len(x), func(i int) float64 { return 1 - x[i] }) }
	f.A, f.G, f.Q0, f.Q1 = flip(f.A), flip(f.G), f.Q1, f.Q0
	return f
}

func (f Fit) squaredError(i int) float64 {
	stands := num.Weight(f.Stands, i)
	if stands == 0 {
		return 0
	}
	miss := f.Y[i] - f.A[i]*f.Q1[i] - (1-f.A[i])*f.Q0[i]
	return stands * miss * miss
}

func (f Fit) mean(of func(i int) float64) float64 { return num.MeanOf(len(f.A), f.W, of) }

// Moments are what a fit leaves unexplained.
type Moments struct {
	Outcome   float64 // σ², the outcome's mean squared error
	Treatment float64 // the mean of g(1-g)
	Riesz     float64 // ν², the mean square of the weights
	// PlainRiesz says that the debiased ν² was not positive, so the plain mean square stands in.
	PlainRiesz bool
}

// A term is one row's share of each moment, and of the plain mean square of the weights.
type term struct{ outcome, treatment, riesz, plain float64 }

// terms returns the function that gives each row's term.
func (f Fit) terms() func(i int) term {
	p := num.Mean(f.A, f.W)
	return func(i int) term {
		a, g := f.A[i], f.G[i]
		var r, applied float64 // the representer, and the estimand's functional applied to it
		if f.OnTreated {
			r, applied = (a-(1-a)*g/(1-g))/p, a/(p*p*(1-g))
		} else {
			r, applied = a/g-(1-a)/(1-g), 1/g+1/(1-g)
		}
		return term{f.squaredError(i), g * (1 - g), 2*applied - r*r, r * r}
	}
}

// Moments reduces the fit to what bounds and benchmarks need.
func (f Fit) Moments() Moments {
	at := f.terms()
	m := Moments{
		Outcome:   f.mean(func(i int) float64 { return at(i).outcome }),
		Treatment: f.mean(func(i int) float64 { return at(i).treatment }),
		Riesz:     f.mean(func(i int) float64 { return at(i).riesz }),
	}
	if m.Riesz <= 0 {
		m.Riesz, m.PlainRiesz = f.mean(func(i int) float64 { return at(i).plain }), true
	}
	return m
}

// RobustnessValue is the share of the unexplained variation, in both outcome
// and treatment, that a hidden confounder must explain to cause that much bias.
func (m Moments) RobustnessValue(bias float64) float64 {
	if bias == 0 {
		return 0
	}
	// This is (√(C²+4C) - C)/2 for C = bias²/(σ²ν²), in a form that holds as C grows without bound.
	return 2 / (1 + math.Sqrt(1+4*m.Outcome*m.Riesz/(bias*bias)))
}

// BiasBound is the most bias that a hidden confounder could cause, if it explained as much more
// of the outcome and of the weights as a group does. From a gain of 1 in the weights there is no bound.
func (m Moments) BiasBound(s Strength) float64 {
	if s.Weights >= 1 {
		return math.Inf(1)
	}
	return math.Sqrt(m.Outcome * m.Riesz * s.Outcome * s.Weights / (1 - s.Weights))
}
