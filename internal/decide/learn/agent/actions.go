package agent

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
)

// Actions are what a policy chooses among. An action is known by its place: a whole
// number where they are discrete, and any number along the grid where they are continuous.
type Actions struct {
	Column string `json:"column"`
	// Names lists discrete actions.
	Names []string `json:"names,omitempty"`
	// Values are the actions that are numbers, in increasing order: each of the Names, or else a grid.
	Values []float64 `json:"values,omitempty"`
	Whole  bool      `json:"whole,omitempty"` // continuous, but every one logged was a whole number
}

// MostDiscrete is the number of distinct values above which an action is continuous.
const MostDiscrete = 50

const gridPoints = 31

// NewActions describes a column without gaps, and returns each row's place.
func NewActions(c *table.Column) (Actions, []float32) {
	levels := decide.LevelsOf(c)
	a, distinct := Actions{Column: c.Name()}, slices.Compact(slices.Sorted(slices.Values(c.Values())))
	if len(levels.Names) <= MostDiscrete {
		a.Names = levels.Names
		if c.Kind() == table.Number && len(distinct) == len(a.Names) && len(distinct) > 2 && c.Labels() == nil {
			a.Values = distinct
		}
		return a, num.Map(c.Len(), func(i int) float32 { return float32(levels.Of[i]) })
	}
	a.Whole = !slices.ContainsFunc(distinct, func(v float64) bool { return v != math.Floor(v) })
	// The grid is half way between even steps and quantiles, so that neither a long tail nor a peak takes all of it.
	last := len(distinct) - 1
	ranks := num.Map(len(distinct), func(k int) float64 {
		return (float64(k)/float64(last) + (distinct[k]-distinct[0])/(distinct[last]-distinct[0])) / 2
	})
	a.Values = num.Map(gridPoints, func(k int) float64 {
		return valueAt(distinct, placeOf(ranks, float64(k)/(gridPoints-1)))
	})
	return a, num.Map(c.Len(), func(i int) float32 { return float32(placeOf(a.Values, c.Values()[i])) })
}

// placeOf is the inverse of valueAt.
func placeOf(increasing []float64, value float64) float64 {
	k, found := slices.BinarySearch(increasing, value)
	if found || k == 0 || k == len(increasing) {
		return float64(min(k, len(increasing)-1))
	}
	return float64(k) - (increasing[k]-value)/(increasing[k]-increasing[k-1])
}

func valueAt(values []float64, place float64) float64 {
	k := int(place)
	if k == len(values)-1 {
		return values[k]
	}
	return values[k] + (place-float64(k))*(values[k+1]-values[k])
}

// Count returns the number of discrete actions, or of points in the grid.
func (a Actions) Count() int { return max(len(a.Names), len(a.Values)) }

// Rare returns the share below which the log is said to have hardly tried an action: a twenty-fifth of an even one.
func (a Actions) Rare() float64 { return 0.04 / float64(a.Count()) }

// Continuous reports whether any number in a range is an action.
func (a Actions) Continuous() bool { return a.Names == nil }

// Ordered reports whether the actions are numbers.
func (a Actions) Ordered() bool { return a.Values != nil }

// Value returns the number at a place, for ordered actions.
func (a Actions) Value(place float32) float64 {
	value := valueAt(a.Values, float64(place))
	if a.Whole {
		return math.Round(value)
	}
	return value
}

// Place returns the place that is nearest to a number, for ordered actions.
func (a Actions) Place(value float64) float32 {
	if a.Whole {
		value = math.Round(value)
	}
	place := placeOf(a.Values, value)
	if !a.Continuous() {
		place = math.Round(place)
	}
	return float32(place)
}

// Nearest returns the discrete action or the grid's point that is nearest to a place.
func Nearest(place float32) int { return int(place + 0.5) }

// At reads off, at a place, what is given for each discrete action or point of the grid.
func At(values []float32, place float32) float32 {
	k := int(place)
	if beyond := place - float32(k); beyond > 0 {
		return values[k] + float32(beyond*(values[k+1]-values[k]))
	}
	return values[k]
}

// Spread is the transpose of [At]: it adds an amount to the values on either side of a place.
func Spread(values []float32, place, amount float32) {
	k := int(place)
	if beyond := place - float32(k); beyond > 0 {
		values[k+1] += float32(beyond * amount)
		amount -= float32(beyond * amount)
	}
	values[k] += amount
}
