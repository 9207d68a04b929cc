package policy

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// mostBins bounds the cuts that are tried on a column.
const mostBins = 32

// fewestRows is what a level needs for a rule to name it.
const fewestRows = 5

// A view puts the rows in ordered bins by one column. A cut sends the bins up to it one way.
type view struct {
	bin  []uint8 // by row
	bins int
	// test returns a cut as a rule's test, and whether passing it means lying above the cut.
	test func(cut int) (t Test, above bool)
}

// viewsOf returns the ways to cut a column, judged from the given rows alone.
func (d data) viewsOf(c *table.Column, rows []int32, bins int) []view {
	if c.Kind() == table.Category {
		return d.levelViews(c, rows)
	}
	values := c.Values()
	sorted := slices.DeleteFunc(num.Take(values, rows), math.IsNaN)
	slices.Sort(sorted)
	edges := edgesOf(sorted, bins, c.Kind() == table.Date)
	// A gap takes a bin below all values in one view, and joins the top bin in the other.
	build := func(gapsLow bool) view {
		shift := 0
		if gapsLow {
			shift = 1
		}
		v := view{bin: make([]uint8, len(values)), bins: len(edges) + 1 + shift}
		for _, i := range rows {
			if !math.IsNaN(values[i]) {
				b, _ := slices.BinarySearch(edges, values[i])
				v.bin[i] = uint8(b + shift)
			} else if !gapsLow {
				v.bin[i] = uint8(len(edges))
			}
		}
		v.test = func(cut int) (Test, bool) {
			t := Test{Column: c.Name(), Type: c.Kind(), Missing: gapsLow, Gaps: len(sorted) < len(rows)}
			if cut >= shift {
				t.AtMost = &edges[cut-shift]
				// With none seen, gaps follow the majority.
				t.Missing = gapsLow || !t.Gaps && sorted[len(sorted)/2] <= *t.AtMost
			}
			return t, false
		}
		return v
	}
	if len(sorted) < len(rows) {
		return []view{build(true), build(false)}
	}
	return []view{build(false)}
}

// edgesOf returns every value but the last where there are few, and otherwise round numbers near the quantiles.
func edgesOf(sorted []float64, bins int, whole bool) []float64 {
	distinct := slices.Compact(slices.Clone(sorted))
	if len(distinct) < bins {
		return distinct[:max(0, len(distinct)-1)]
	}
	steps := bins - 1
	at := func(position float64) float64 { return sorted[int(position/float64(steps)*float64(len(sorted)-1))] }
	return slices.Compact(num.Map(steps-1, func(k int) float64 {
		edge := roundest(at(float64(k)+0.6), at(float64(k)+1.4))
		if whole {
			return math.Floor(edge)
		}
		return edge
	}))
}

// roundest returns a number in [low, high] that takes few digits to write.
func roundest(low, high float64) float64 {
	if low <= 0 && 0 <= high {
		return 0
	}
	middle := (low + high) / 2
	top := int(math.Ceil(math.Log10(math.Abs(middle))))
	for power := top; power > top-15 && low < high; power-- {
		rounded := math.Round(middle/math.Pow10(power)) * math.Pow10(power)
		if power < 0 { // Dividing by an exact power of ten gives the nearest float to the decimal.
			rounded = math.Round(middle*math.Pow10(-power)) / math.Pow10(-power)
		}
		if low <= rounded && rounded <= high {
			return rounded
		}
	}
	return low
}

// levelViews orders a category's common levels by each arm's mean gain and, where
// they are few, also sets each apart. A rare or unseen level goes with the commonest.
func (d data) levelViews(c *table.Column, rows []int32) []view {
	const few = 8
	gap := int32(len(c.Levels())) // A gap is one more level.
	levelOf := func(i int32) int32 {
		if v := c.Values()[i]; !math.IsNaN(v) {
			return int32(v)
		}
		return gap
	}
	cells := d.newCells(int(gap) + 1)
	of := func(level int32) cell { return cells.at(int(level)) }
	for _, i := range rows {
		of(levelOf(i)).add(d.byRow.at(int(i)))
	}
	common := num.Where(cells.len(), func(l int) bool { return cells.at(l).rows() >= fewestRows })
	slices.SortStableFunc(common, func(a, b int32) int { return cmp.Compare(of(b).rows(), of(a).rows()) })
	if common = common[:min(len(common), mostBins)]; len(common) < 2 {
		return nil
	}
	build := func(bins int, place func(level int32) int) view {
		usual := place(common[0])
		binOf := slices.Repeat([]uint8{uint8(usual)}, cells.len())
		for _, level := range common {
			binOf[level] = uint8(place(level))
		}
		v := view{bin: make([]uint8, c.Len()), bins: bins}
		for _, i := range rows {
			v.bin[i] = binOf[levelOf(i)]
		}
		v.test = func(cut int) (Test, bool) {
			apart := func(level int) bool { return (int(binOf[level]) > cut) == (usual <= cut) }
			t := Test{Column: c.Name(), Type: c.Kind(), Missing: apart(int(gap)), Gaps: of(gap).rows() > 0}
			t.Levels = num.Take(c.Levels(), num.Where(int(gap), apart))
			others := num.Where(int(gap), func(l int) bool { return !apart(l) && slices.Contains(common, int32(l)) })
			t.Others = num.Take(c.Levels(), others)
			return t, usual <= cut
		}
		return v
	}
	var views []view
	var byGain []int32
	for a := 1; a < len(d.use); a++ {
		byGain = slices.SortedStableFunc(slices.Values(common), func(l, m int32) int {
			return cmp.Compare(of(l).gain(a)/of(l).weight(), of(m).gain(a)/of(m).weight())
		})
		views = append(views, build(len(byGain), func(level int32) int { return slices.Index(byGain, level) }))
	}
	for k := 1; k < len(byGain)-1 && len(byGain) <= few; k++ {
		views = append(views, build(2, func(level int32) int {
			if level == byGain[k] {
				return 0
			}
			return 1
		}))
	}
	return views
}
