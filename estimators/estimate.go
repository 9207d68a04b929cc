// Package estimators turns outcomes and out-of-fold predictions into effects.
//
// Start with [AIPTW] and [Infer]. An estimator neither fits nor clips: it
// returns an [Estimate], which carries each unit's influence. Estimates combine
// by sum, product and ratio, and Infer gives any of them a standard error.
package estimators

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A Basis says how far an estimate's variance can be trusted.
type Basis string

// The bases, from the firmest down. A combination of estimates has the last of theirs.
const (
	Influence    Basis = "influence"    // the efficient influence function
	Sandwich     Basis = "sandwich"     // counts the fitted coefficients of linear models
	Matching     Basis = "matching"     // Abadie and Imbens's formula
	Conservative Basis = "conservative" // treats the propensity as known, which as a rule overstates
	Approximate  Basis = "approximate"  // borrowed from another estimator, or leaves out a fit's error
)

var bases = []Basis{Influence, Sandwich, Matching, Conservative, Approximate}

// An Estimate is a value whose error is about the sum of its units' influence.
// Weights and 1/n are already folded in. The zero Estimate is the constant 0.
type Estimate struct {
	Value float64
	Basis Basis

	units []int32 // increasing; nil is 0, 1, 2, ...
	infl  []float64
}

// New returns the estimate with the given influence for each of units, which
// must increase. Nil units are 0, 1, 2 and so on. It keeps both slices.
func New(value float64, units []int32, influence []float64) Estimate {
	return Estimate{Value: value, Basis: Influence, units: units, infl: influence}
}

// Influence returns the estimate's units and their influence, as [New] takes
// them. The caller must not change either.
func (e Estimate) Influence() (units []int32, influence []float64) { return e.units, e.infl }

// Mean estimates the mean of x under the weights w over the given units.
// Nil weights are equal, and nil units are all of x.
func Mean(x, w []float64, units []int32) Estimate {
	return Sample{Y: x, W: w, Units: units}.ratio(fraction{}, func(i int) (b, d float64) { return x[i], 1 })
}

// Scale returns c·e.
func (e Estimate) Scale(c float64) Estimate { return combine(c*e.Value, c, e, 0, Estimate{}) }

// Plus returns e + f.
func (e Estimate) Plus(f Estimate) Estimate { return combine(e.Value+f.Value, 1, e, 1, f) }

// plusInPlace is [Estimate.Plus] for a caller that has no more use for e's influence.
func (e Estimate) plusInPlace(f Estimate) Estimate {
	if len(e.infl) != len(f.infl) || e.Basis != Influence || f.Basis != Influence || !slices.Equal(e.units, f.units) {
		return e.Plus(f)
	}
	return New(e.Value+f.Value, e.units, num.Added(e.infl, f.infl))
}

// Minus returns e - f.
func (e Estimate) Minus(f Estimate) Estimate { return combine(e.Value-f.Value, 1, e, -1, f) }

// Times returns e·f, with its influence by the delta method.
func (e Estimate) Times(f Estimate) Estimate {
	return combine(e.Value*f.Value, f.Value, e, e.Value, f)
}

// Over returns e/f, with its influence by the delta method.
func (e Estimate) Over(f Estimate) Estimate {
	ratio := e.Value / f.Value
	return combine(ratio, 1/f.Value, e, -ratio/f.Value, f)
}

// combine returns value with the influence of a·e + b·f.
func combine(value, a float64, e Estimate, b float64, f Estimate) Estimate {
	sum := Estimate{Value: value, Basis: bases[max(0, slices.Index(bases, e.Basis), slices.Index(bases, f.Basis))]}
	if len(e.infl) == 0 {
		a, e, b, f = b, f, a, e
	}
	if len(f.infl) == 0 || len(e.infl) == len(f.infl) && slices.Equal(e.units, f.units) {
		sum.units, sum.infl = e.units, num.Map(len(e.infl), func(k int) float64 { return a * e.infl[k] })
		for k, v := range f.infl {
			sum.infl[k] += b * v
		}
		return sum
	}
	size := max(len(e.infl), len(f.infl))
	sum.units, sum.infl = make([]int32, 0, size), make([]float64, 0, size)
	for j, k := 0, 0; j < len(e.infl) || k < len(f.infl); {
		unit, v := min(e.unit(j), f.unit(k)), 0.0
		if e.unit(j) == unit {
			v += a * e.infl[j]
			j++
		}
		if f.unit(k) == unit {
			v += b * f.infl[k]
			k++
		}
		sum.units, sum.infl = append(sum.units, unit), append(sum.infl, v)
	}
	if last := len(sum.units) - 1; int(sum.units[last]) == last {
		sum.units = nil
	}
	return sum
}

// unit returns the k-th unit, or one past any unit when there are fewer.
func (e Estimate) unit(k int) int32 {
	switch {
	case k >= len(e.infl):
		return 1<<31 - 1
	case e.units == nil:
		return int32(k)
	}
	return e.units[k]
}
