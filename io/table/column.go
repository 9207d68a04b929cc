package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
)

// A Kind says what a column's values mean.
type Kind string

// The kinds of column.
const (
	Number      Kind = "number"
	Binary      Kind = "binary"      // numbers that are all 0 or 1
	Category    Kind = "category"    // indices into the column's levels
	Date        Kind = "date"        // days since 1970-01-01 UTC, with any time of day as a fraction
	Unsupported Kind = "unsupported" // no values
)

// A Column is a named vector in which NaN stands for a missing value.
// Constructors keep the slices they are given, which must not change afterwards.
type Column struct {
	name    string
	kind    Kind
	rows    int
	missing int
	values  []float64
	levels  []string
	digits  []string // every row's exact text, for numbers that a float64 cannot tell apart
	labels  map[string]Label

	utc, local []float64 // for times with a zone
	elsewhere  bool      // the times may be the midnights of an unknown zone

	hashOnce sync.Once
	hash     [32]byte
}

// Numbers returns a Number column, or a Binary one if every value present is 0 or 1.
func Numbers(name string, values []float64) *Column {
	c := newColumn(name, Number, values)
	if c.missing < c.rows && !slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v*(v-1)) > 0 }) {
		c.kind = Binary
	}
	return c
}

// Integers returns a Number column from decimal digits, with "" for missing.
// [Column.Text] and [Column.Groups] keep the values apart even beyond 2^53, and 007 from 7, or 2.10 from 2.1.
func Integers(name string, digits []string) *Column {
	c := Numbers(name, num.Map(len(digits), func(i int) float64 {
		v, err := strconv.ParseFloat(digits[i], 64)
		if err != nil {
			return math.NaN()
		}
		return v
	}))
	c.digits = digits
	return c
}

// Dates returns a Date column from days since 1970-01-01.
func Dates(name string, days []float64) *Column { return newColumn(name, Date, days) }

// Texts returns a Category column, with "" for missing.
func Texts(name string, texts []string) *Column {
	index := map[string]float64{"": math.NaN()}
	var levels []string
	codes := num.Map(len(texts), func(i int) float64 {
		code, seen := index[texts[i]]
		if !seen {
			code = float64(len(levels))
			index[texts[i]] = code
			levels = append(levels, texts[i])
		}
		return code
	})
	return Categories(name, codes, levels)
}

// Categories returns a Category column from indices into levels. It sorts the
// levels, merges equal ones and drops the unused, rewriting codes to match, so
// that the same texts give the same column however they were coded.
func Categories(name string, codes []float64, levels []string) *Column {
	used := make([]bool, len(levels))
	for _, code := range codes {
		if !math.IsNaN(code) {
			used[int(code)] = true
		}
	}
	order := num.Where(len(levels), func(l int) bool { return used[l] })
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(levels[a], levels[b]) })
	recode := make([]float64, len(levels))
	var sorted []string
	for _, l := range order {
		if len(sorted) == 0 || sorted[len(sorted)-1] != levels[l] {
			sorted = append(sorted, levels[l])
		}
		recode[l] = float64(len(sorted) - 1)
	}
	for i, code := range codes {
		if !math.IsNaN(code) {
			codes[i] = recode[int(code)]
		}
	}
	c := newColumn(name, Category, codes)
	c.levels = sorted
	return c
}

// Unreadable returns an Unsupported column, which only holds a place.
func Unreadable(name string, rows int) *Column {
	return &Column{name: name, kind: Unsupported, rows: rows}
}

func newColumn(name string, kind Kind, values []float64) *Column {
	c := &Column{name: name, kind: kind, rows: len(values), values: values}
	for _, v := range values {
		if math.IsNaN(v) {
			c.missing++
		}
	}
	return c
}

// Name returns the column's name.
func (c *Column) Name() string { return c.name }

// Kind returns what the values mean.
func (c *Column) Kind() Kind { return c.kind }

// Len returns the number of rows.
func (c *Column) Len() int { return c.rows }

// Missing returns the number of rows without a value.
func (c *Column) Missing() int { return c.missing }

// Values returns the column's own values, which the caller must not change.
// A nil column has nil values.
func (c *Column) Values() []float64 {
	if c == nil {
		return nil
	}
	return c.values
}

// Levels returns a Category's levels, which the caller must not change.
func (c *Column) Levels() []string { return c.levels }

// Text returns the value of row i as text, or "" if it is missing.
func (c *Column) Text(i int) string {
	if c.kind == Unsupported || math.IsNaN(c.values[i]) {
		return ""
	}
	switch {
	case c.digits != nil:
		return c.digits[i]
	case c.kind == Category:
		return c.levels[int(c.values[i])]
	case c.kind == Date:
		return cell.DateText(c.values[i])
	}
	return cell.NumberText(c.values[i])
}

// Renamed returns a column with the same contents under another name.
func (c *Column) Renamed(name string) *Column {
	return &Column{
		name: name, kind: c.kind, rows: c.rows, missing: c.missing,
		values: c.values, levels: c.levels, digits: c.digits, labels: c.labels, utc: c.utc, local: c.local,
		elsewhere: c.elsewhere,
	}
}

// Groups numbers the column's distinct values in increasing order. It returns
// each row's number, or -1 where it is missing, and the first row of each group.
func (c *Column) Groups() (codes, first []int32) {
	if low, span, dense := c.wholeRange(); dense {
		return c.denseGroups(low, span)
	}
	type key struct {
		value  float64
		digits string
	}
	keyOf := func(i int32) key {
		if c.digits != nil {
			return key{c.values[i], c.digits[i]}
		}
		return key{value: c.values[i]}
	}
	codes = make([]int32, len(c.values))
	index := map[key]int32{}
	for i, v := range c.values {
		switch {
		case math.IsNaN(v):
			codes[i] = -1
		case i > 0 && c.digits == nil && v == c.values[i-1]: // Sorted data comes in runs.
			codes[i] = codes[i-1]
		default:
			code, seen := index[keyOf(int32(i))]
			if !seen {
				code = int32(len(first))
				index[keyOf(int32(i))] = code
				first = append(first, int32(i))
			}
			codes[i] = code
		}
	}
	slices.SortFunc(first, func(a, b int32) int {
		x, y := keyOf(a), keyOf(b)
		return cmp.Or(cmp.Compare(x.value, y.value), cmp.Compare(x.digits, y.digits))
	})
	rank := make([]int32, len(first))
	for position, row := range first {
		rank[codes[row]] = int32(position)
	}
	for i, code := range codes {
		if code >= 0 {
			codes[i] = rank[code]
		}
	}
	return codes, first
}

// wholeRange reports whether the values are whole numbers, close enough together to index a slice.
func (c *Column) wholeRange() (low float64, span int, dense bool) {
	if c.kind == Binary && c.digits == nil {
		return 0, 2, true
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range c.values {
		if v-math.Floor(v) > 0 {
			return 0, 0, false
		}
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	if c.digits != nil || !(low <= high && high-low <= float64(2*len(c.values)+256)) {
		return 0, 0, false
	}
	return low, int(high-low) + 1, true
}

// denseGroups is [Column.Groups] without a map or a sort.
func (c *Column) denseGroups(low float64, span int) (codes, first []int32) {
	codes, place := make([]int32, len(c.values)), slices.Repeat([]int32{-1}, span)
	for i, v := range slices.Backward(c.values) {
		codes[i] = -1
		if !math.IsNaN(v) {
			codes[i] = int32(v - low)
			place[codes[i]] = int32(i)
		}
	}
	for k, row := range place {
		if row >= 0 {
			place[k], first = int32(len(first)), append(first, row)
		}
	}
	if len(first) == span {
		return codes, first
	}
	for i, code := range codes {
		if code >= 0 {
			codes[i] = place[code]
		}
	}
	return codes, first
}

// Take returns the given rows as a new column of the same kind, except that
// numbers left with only 0 and 1 become Binary. Nil rows or a nil column give c itself.
func (c *Column) Take(rows []int32) *Column {
	if rows == nil || c == nil {
		return c
	}
	values := num.Take(c.values, rows)
	var taken *Column
	switch c.kind {
	case Category:
		taken = Categories(c.name, values, c.levels)
	case Date:
		taken = Dates(c.name, values)
		taken.utc, taken.local, taken.elsewhere = num.Take(c.utc, rows), num.Take(c.local, rows), c.elsewhere
	case Unsupported:
		return Unreadable(c.name, len(rows))
	default:
		taken = Numbers(c.name, values)
		taken.digits = num.Take(c.digits, rows)
	}
	taken.labels = c.labels
	return taken
}
