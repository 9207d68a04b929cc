package stream

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A count is what the census finds in some rows.
type count struct {
	study.Census
	Kinds  load.Kinds // with the derived columns
	Notes  notes
	TextID bool // some ID is no whole number that a float64 holds
	// Columns names the Levels, for a message.
	Columns []string
}

// add counts the rows of a sifted block.
func (c *count) add(s study.Study) error {
	more := count{Kinds: load.KindsOf(load.Data{Table: s.Table})}
	more.Rows, more.Arms, more.Dropped = s.Len(), s.CountArms(nil), s.Dropped
	more.Columns = append([]string{s.Spec.Treatment}, s.Spec.By...)
	weights := s.Table.Column(s.Spec.Weights).Values()
	for _, name := range more.Columns {
		if !study.FewValues(s.Table.Column(name), study.MaxGroups) {
			return tooMany(name)
		}
		levels, of := levelsOf(s.Table.Column(name))
		for i, k := range of {
			levels[k].Rows++
			levels[k].Weight += num.Weight(weights, i)
		}
		more.Levels = append(more.Levels, levels)
	}
	if id := s.Table.Column(s.Spec.ID); id != nil {
		inexact := func(v float64) bool { return v-math.Floor(v) > 0 || math.Abs(v) >= 1<<53 }
		more.TextID = id.Spelled() || id.Kind() == table.Date || slices.ContainsFunc(id.Values(), inexact)
	}
	return c.join(more)
}

func tooMany(column string) error {
	return fault.New("%q has more than %d values, and a streamed table is summed by each", column, study.MaxGroups).
		Try("band it into a few groups with `derive`")
}

// levelsOf returns a column's levels, of which its gaps are one, and each row's.
func levelsOf(c *table.Column) (levels []study.Level, of []int32) {
	of, first := c.Groups()
	levels = num.Map(len(first), func(k int) study.Level {
		l := study.Level{Value: study.ValueAt(c, int(first[k]))}
		if c.Kind() != table.Category {
			l.Order = c.Values()[first[k]]
		}
		return l
	})
	if c.Missing() == 0 {
		return levels, of
	}
	for i, k := range of {
		if k < 0 {
			of[i] = int32(len(levels))
		}
	}
	return append(levels, study.Level{Value: study.MissingLevel, Missing: true}), of
}

func placeOf(levels []study.Level, l study.Level) int {
	name := l.Value.String()
	return slices.IndexFunc(levels, func(other study.Level) bool {
		return other.Value == l.Value && other.Missing == l.Missing ||
			other.Value.IsNumber != l.Value.IsNumber && other.Value.String() == name
	})
}

// join adds the count of later rows.
func (c *count) join(later count) error {
	if later.Columns == nil {
		return nil // Its part has no rows.
	}
	if c.Columns == nil {
		c.Columns, c.Kinds, c.Levels = later.Columns, load.Kinds{}, make([][]study.Level, len(later.Columns))
	}
	c.Rows, c.Arms, c.TextID = c.Rows+later.Rows, addCounts(c.Arms, later.Arms), c.TextID || later.TextID
	for _, d := range later.Dropped {
		k := slices.IndexFunc(c.Dropped, func(e result.Dropped) bool {
			return e.Reason == d.Reason && e.Detail == d.Detail
		})
		if k < 0 {
			k, c.Dropped = len(c.Dropped), append(c.Dropped, result.Dropped{Reason: d.Reason, Detail: d.Detail})
		}
		c.Dropped[k].Rows += d.Rows
		c.Dropped[k].Arms = addCounts(c.Dropped[k].Arms, d.Arms)
	}
	for j, levels := range later.Levels {
		for _, l := range levels {
			if k := placeOf(c.Levels[j], l); k < 0 {
				c.Levels[j] = append(c.Levels[j], l)
			} else {
				c.Levels[j][k].Rows += l.Rows
				c.Levels[j][k].Weight += l.Weight
			}
		}
		if len(c.Levels[j]) > study.MaxGroups+1 {
			return tooMany(c.Columns[j])
		}
	}
	c.Notes.join(later.Notes)
	return c.Kinds.Join(later.Kinds)
}

func addCounts(sum, more []result.Count) []result.Count {
	for _, n := range more {
		if k := slices.IndexFunc(sum, func(m result.Count) bool { return m.Arm == n.Arm }); k >= 0 {
			sum[k].Rows += n.Rows
		} else {
			sum = append(sum, n)
		}
	}
	return sum
}

// census puts the levels in the order that they would have in the whole table.
func (c *count) census() study.Census {
	for _, levels := range c.Levels {
		slices.SortFunc(levels, func(a, b study.Level) int {
			return cmp.Or(cmp.Compare(num.Indicator(a.Missing), num.Indicator(b.Missing)),
				cmp.Compare(a.Order, b.Order), cmp.Compare(a.Value.String(), b.Value.String()))
		})
	}
	byArm := func(a, b result.Count) int {
		x, _ := strconv.ParseFloat(a.Arm, 64)
		y, _ := strconv.ParseFloat(b.Arm, 64)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.Arm, b.Arm))
	}
	slices.SortFunc(c.Arms, byArm)
	for k, d := range c.Dropped {
		none := num.Map(len(c.Arms), func(arm int) result.Count { return result.Count{Arm: c.Arms[arm].Arm} })
		c.Dropped[k].Arms = slices.SortedFunc(slices.Values(addCounts(none, d.Arms)), byArm)
	}
	return c.Census
}
