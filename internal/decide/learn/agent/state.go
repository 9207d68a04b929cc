package agent

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
)

// An Encoder turns the columns of a state into a network's inputs. It works in two stages, so that a model
// of the world can make states too. A raw state has one number for each column: a standard score, or the
// place of a level (-1 for one unknown), or NaN for a gap. The inputs spell those out.
type Encoder []Column

// A Column is what the log showed of one part of the state.
type Column struct {
	Name   string     `json:"name"`
	Type   table.Kind `json:"type"`
	Levels []string   `json:"levels,omitempty"`
	Centre float64    `json:"centre,omitempty"`
	Scale  float64    `json:"scale,omitempty"`
	// Knots are standard scores, from the least to the greatest. A ramp runs from each to the next.
	Knots  []float32 `json:"knots,omitempty"`
	Listed bool      `json:"listed,omitempty"` // the knots are all the values that there were
	Gaps   bool      `json:"gaps,omitempty"`
}

const (
	mostListed = 24  // values of a number that each get a knot
	mostInputs = 500 // as for the linear methods
)

// NewEncoder describes the columns.
func NewEncoder(columns []*table.Column) (Encoder, error) {
	var e Encoder
	ramps := max(1, min(6, 48/len(columns)))
	for _, c := range columns {
		column := Column{Name: c.Name(), Type: c.Kind(), Gaps: c.Missing() > 0}
		if c.Kind() == table.Category || c.Missing() == c.Len() {
			column.Type, column.Levels = table.Category, decide.LevelsOf(c).Names
		} else {
			column.measure(c.Values(), ramps)
		}
		if e = append(e, column); e.Width() > mostInputs {
			return nil, fault.New("with %q the state makes %s features, and the limit is %d",
				c.Name(), num.Count(e.Width()), mostInputs).
				Try("leave out columns with many levels, such as identifiers")
		}
	}
	return e, nil
}

// measure places the knots at quantiles, and next to an end at which values pile up, such as an empty shelf.
func (c *Column) measure(values []float64, ramps int) {
	sorted := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(sorted)
	distinct := slices.Compact(slices.Clone(sorted))
	c.Centre, c.Scale = sorted[0], 1
	if len(distinct) > 1 { // A few wild values must not squeeze the rest together.
		low, high := num.Quantile(sorted, 0.005), num.Quantile(sorted, 0.995)
		tame := num.Map(len(sorted), func(i int) float64 { return num.Clamp(sorted[i], low, high) })
		if low == high {
			tame = sorted
		}
		c.Centre, c.Scale = num.Mean(tame, nil), max(1e-100, math.Sqrt(num.Variance(tame, nil)))
	}
	knots := distinct
	if c.Listed = len(distinct) <= min(mostListed, 4*ramps); !c.Listed {
		last, pile := len(sorted)-1, max(1, len(sorted)/500)
		knots = num.Map(ramps+1, func(k int) float64 { return sorted[k*last/ramps] })
		if sorted[pile] == sorted[0] {
			knots = append(knots, distinct[1])
		}
		if sorted[last-pile] == sorted[last] {
			knots = append(knots, distinct[len(distinct)-2])
		}
		slices.Sort(knots)
	}
	c.Knots = slices.Compact(num.Map(len(knots), func(k int) float32 { return c.score(knots[k]) }))
}

func (c *Column) score(value float64) float32 {
	return float32(num.Clamp((value-c.Centre)/c.Scale, -1e6, 1e6))
}

// Value returns the number that a standard score stands for.
func (c *Column) Value(score float32) float64 { return c.Centre + c.Scale*float64(score) }

// IsNumber reports whether the column is not a category.
func (c *Column) IsNumber() bool { return c.Type != table.Category }

// Clamp moves a standard score into the log's range.
func (c *Column) Clamp(score float32) float32 {
	return min(max(score, c.Knots[0]), c.Knots[len(c.Knots)-1])
}

// Width returns the number of inputs that the column makes.
func (c *Column) Width() int {
	width := len(c.Levels)
	if c.IsNumber() {
		width = 1
	}
	if len(c.Knots) > 2 {
		width = len(c.Knots)
	}
	if c.Gaps {
		width++
	}
	return width
}

// Fill writes the inputs for a raw value into x, which is zero.
func (c *Column) Fill(x []float32, raw float32) {
	const bend = 3 // standard scores beyond it grow as a logarithm
	switch {
	case IsGap(raw) && c.Gaps:
		x[c.Width()-1] = 1
	case IsGap(raw) && c.IsNumber():
		c.Fill(x, 0)
	case c.IsNumber():
		raw = c.Clamp(raw)
		x[0] = raw
		if raw > bend || raw < -bend {
			x[0] = float32(math.Copysign(bend+math.Log1p(math.Abs(float64(raw))-bend), float64(raw)))
		}
		for k := 1; k < len(c.Knots) && len(c.Knots) > 2; k++ {
			switch low, high := c.Knots[k-1], c.Knots[k]; {
			case raw >= high:
				x[k] = 0.5
			case raw <= low:
				x[k] = -0.5
			default:
				x[k] = (raw-low)/(high-low) - 0.5
			}
		}
	case raw >= 0:
		x[int(raw)] = 1
	}
}

// IsGap reports whether a raw value is missing.
func IsGap(raw float32) bool { return math.IsNaN(float64(raw)) }

// Outside reports whether a raw value is beyond the log's range, or a level or gap that the log lacks.
func (c *Column) Outside(raw float32) bool {
	switch {
	case IsGap(raw):
		return !c.Gaps
	case c.IsNumber():
		return c.Clamp(raw) != raw
	}
	return raw < 0
}

// Width returns the number of inputs.
func (e Encoder) Width() (width int) {
	for j := range e {
		width += e[j].Width()
	}
	return width
}

// Names returns the columns' names.
func (e Encoder) Names() []string { return num.Map(len(e), func(j int) string { return e[j].Name }) }

// Plain returns the encoder with no ramps: one input for each number, level and gap.
func (e Encoder) Plain() Encoder {
	plain := slices.Clone(e)
	for j, c := range plain {
		if len(c.Knots) > 2 {
			plain[j].Knots, plain[j].Listed = []float32{c.Knots[0], c.Knots[len(c.Knots)-1]}, false
		}
	}
	return plain
}

// Raw returns the raw state of each row of the columns, which are in the encoder's order.
func (e Encoder) Raw(columns []*table.Column) vec.Matrix {
	raw := vec.New(columns[0].Len(), len(e))
	for j, column := range columns {
		c := &e[j]
		read := func(i int) float32 { return c.score(column.Values()[i]) }
		if !c.IsNumber() {
			levels := decide.LevelsOf(column)
			places := num.Map(len(levels.Names), func(k int) int { return slices.Index(c.Levels, levels.Names[k]) })
			read = func(i int) float32 { return float32(places[levels.Of[i]]) }
		}
		for i, v := range column.Values() {
			raw.Row(i)[j] = float32(math.NaN())
			if !math.IsNaN(v) {
				raw.Row(i)[j] = read(i)
			}
		}
	}
	return raw
}

// Inputs spells raw states out.
func (e Encoder) Inputs(raw vec.Matrix) vec.Matrix {
	x, first := vec.New(raw.Rows, e.Width()), 0
	for j := range e {
		for i := range raw.Rows {
			e[j].Fill(x.Row(i)[first:], raw.Data[i*raw.Down+j])
		}
		first += e[j].Width()
	}
	return x
}
