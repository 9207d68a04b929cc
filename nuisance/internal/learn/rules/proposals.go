package rules

import (
	"math"
	"slices"

	"github.com/causal/causal/nuisance/internal/learn/terms"
)

// The shares of the proposals.
const (
	armShare    = 0.08 // of terms, those that differ by arm
	pairShare   = 0.4  // of terms, other products
	linearShare = 0.2  // of factors
	stepShare   = 0.2  // of factors; the rest are hinges
)

// fresh draws a term to add: a factor alone, two of them, or one times a present term, or times an arm.
func (c *chain) fresh() terms.Term {
	t, u := terms.Term{c.factor(c.feature())}, c.random.Float64()
	var other terms.Term
	switch j, arms := c.pick(), c.sample.Encoder.Arm; {
	case u < armShare && arms > 0:
		other = terms.Of(c.random.IntN(arms))
		if j >= 0 && c.random.IntN(2) == 0 {
			t = c.terms[j]
		}
	case u < 1-pairShare:
		return t
	case j >= 0 && len(c.terms[j].Factors()) < 3 && c.random.IntN(2) == 0:
		other = c.terms[j]
	default:
		other = terms.Term{c.factor(c.feature())}
	}
	product, _ := t.Times(other)
	return distinct(product)
}

// distinct returns the term if no feature is in it twice, and otherwise its first factor.
func distinct(t terms.Term) terms.Term {
	factors := t.Factors()
	for k := 1; k < len(factors); k++ {
		if factors[k].Feature == factors[k-1].Feature {
			return terms.Term{factors[0]}
		}
	}
	return t
}

// feature draws one other than an arm. More often than not, it is one that is in use.
func (c *chain) feature() int32 {
	arms := c.sample.Encoder.Arm
	if j := c.pick(); j >= 0 && c.random.IntN(5) < 3 {
		factors := c.terms[j].Factors()
		if f := factors[c.random.IntN(len(factors))].Feature; int(f) >= arms {
			return f
		}
	}
	return int32(arms + c.random.IntN(c.sample.Encoder.Width()-arms))
}

// factor draws a shape and a cut for a feature.
func (c *chain) factor(feature int32) terms.Factor {
	return c.shaped(feature, c.random.IntN(len(c.sample.Glance(feature))), c.shape())
}

func (c *chain) shape() terms.Shape {
	switch u := c.random.Float64(); {
	case u < linearShare:
		return terms.Linear
	case u < linearShare+stepShare:
		return terms.Above + terms.Shape(c.random.IntN(2))
	}
	return terms.Rising + terms.Shape(c.random.IntN(2))
}

// shaped returns a factor that cuts a feature at a place among its sorted values, though never in the far tails.
func (c *chain) shaped(feature int32, place int, shape terms.Shape) terms.Factor {
	sorted := c.sample.Glance(feature)
	margin := len(sorted) / 40
	cut := sorted[min(max(place, margin), len(sorted)-1-margin)]
	low, high := sorted[0], sorted[len(sorted)-1]
	switch {
	case shape == terms.Linear || low == high:
		return terms.Factor{Shape: terms.Linear, Feature: feature}
	case cut == low:
		shape, cut = terms.Above, low
	case cut == high:
		shape, cut = terms.Below, high
	}
	return terms.Factor{Shape: shape, Feature: feature, Cut: cut}
}

// altered draws a term like t: with a cut moved, a shape changed, or a factor drawn anew.
func (c *chain) altered(t terms.Term) terms.Term {
	factors := t.Factors()
	k := c.random.IntN(len(factors))
	f := factors[k]
	if int(f.Feature) < c.sample.Encoder.Arm {
		return t
	}
	sorted := c.sample.Glance(f.Feature)
	place, _ := slices.BinarySearch(sorted, f.Cut)
	switch u := c.random.IntN(10); {
	case u < 6 && f.Shape != terms.Linear:
		reach := float64(len(sorted)) / []float64{8, 50}[c.random.IntN(2)]
		factors[k] = c.shaped(f.Feature, place+int(math.Round(reach*c.random.NormFloat64())), f.Shape)
	case u < 9:
		factors[k] = c.factor(f.Feature)
	default:
		factors[k] = c.factor(c.feature())
	}
	ordered, _ := t.Times(terms.Term{})
	return distinct(ordered)
}
