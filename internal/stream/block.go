package stream

import (
	"cmp"
	"maps"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A block is some rows as plain data.
type block struct {
	Positions []int32
	Columns   []column
}

type column struct {
	Name   string
	Kind   table.Kind
	Values []float64
	Levels []string
	Digits []string
	Labels map[string]table.Label
}

func pack(columns []*table.Column, positions []int32) block {
	return block{positions, num.Map(len(columns), func(j int) column {
		c := columns[j]
		packed := column{Name: c.Name(), Kind: c.Kind(), Values: c.Values(), Levels: c.Levels(), Labels: c.Labels()}
		if c.Spelled() {
			packed.Digits = num.Map(c.Len(), c.Text)
		}
		return packed
	})}
}

func (c column) unpack() *table.Column {
	var unpacked *table.Column
	switch {
	case c.Kind == table.Category:
		unpacked = table.Categories(c.Name, c.Values, c.Levels)
	case c.Kind == table.Date:
		unpacked = table.Dates(c.Name, c.Values)
	case c.Digits != nil:
		unpacked = table.Integers(c.Name, c.Digits)
	default:
		unpacked = table.Numbers(c.Name, c.Values)
	}
	return unpacked.Labeled(c.Labels)
}

func (b block) table() (*table.Table, error) {
	return table.New(num.Map(len(b.Columns), func(j int) *table.Column { return b.Columns[j].unpack() })...)
}

// append adds some rows of a later block's column. Levels are merged when it is unpacked.
func (c *column) append(later column, rows []int32) {
	values := num.Take(later.Values, rows)
	if c.Kind == "" || slices.ContainsFunc(values, num.Finite) {
		c.Name, c.Kind = later.Name, later.Kind
	}
	if later.Digits != nil || c.Digits != nil {
		c.Digits = append(c.digits(), num.Take(later.digits(), rows)...)
	}
	for _, v := range values {
		c.Values = append(c.Values, v+float64(len(c.Levels)))
	}
	c.Levels = append(c.Levels, later.Levels...)
	if c.Labels == nil && later.Labels != nil {
		c.Labels = map[string]table.Label{}
	}
	maps.Copy(c.Labels, later.Labels)
}

func (c column) digits() []string {
	if c.Digits != nil {
		return c.Digits
	}
	return num.Map(len(c.Values), table.Numbers("", c.Values).Text)
}

// gather makes one table of the rows at some positions, and empties the blocks as it goes.
func gather(blocks []block, positions []int32) (*table.Table, error) {
	rows := num.Map(len(blocks), func(k int) []int32 {
		own := blocks[k].Positions
		return num.Where(len(own), func(i int) bool { return num.Among(positions, own[i]) })
	})
	whole := block{Columns: make([]column, len(blocks[0].Columns))}
	for j := range whole.Columns {
		whole.Columns[j].Values = num.Large(len(positions))
		for k, b := range blocks {
			whole.Columns[j].append(b.Columns[j], rows[k])
			b.Columns[j] = column{}
		}
	}
	return whole.table()
}

func seedOf(s spec.Spec) num.Seed { return num.Seed(*cmp.Or(s.Crossfit.Seed, new(1))).For("sample") }

// lot gives a row its place in the draw, from 0 to 1. It depends on the row's position alone.
func lot(seed num.Seed, position int32) float64 {
	return float64(seed.At(int(position))>>11) / (1 << 53)
}

// draw returns about that share of a block's rows, or nothing if none is drawn.
func draw(s study.Study, share float64) []block {
	seed := seedOf(s.Spec)
	rows := num.Where(s.Len(), func(i int) bool { return lot(seed, s.Source[i]) < share })
	if len(rows) == 0 {
		return nil
	}
	return []block{pack(s.Table.Take(rows).Columns(), num.Take(s.Source, rows))}
}

// luckiest returns, in order, the positions of the n rows that come first in the draw, or nil if there are too few.
func luckiest(drawn []block, seed num.Seed, n int) (positions []int32) {
	for _, b := range drawn {
		positions = append(positions, b.Positions...)
	}
	if len(positions) < n {
		return nil
	}
	slices.SortFunc(positions, func(a, b int32) int {
		return cmp.Or(cmp.Compare(lot(seed, a), lot(seed, b)), int(a-b))
	})
	return slices.Sorted(slices.Values(positions[:n]))
}
