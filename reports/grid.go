package reports

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// A grid is a table whose cells are ready to print.
type grid struct {
	Caption string
	Columns []column
	Rows    [][]string
}

type column struct {
	Name    string
	Numeric bool // and so aligned to the right
}

// numeral matches numbers that were written as text: "−1.2", "<0.001", "12%", "0.4 to 1.9".
var numeral = regexp.MustCompile(`^(|n/a|[-−+<>]? ?[\d∞][\d,.e+-]*%?( to [-−+]?[\d∞][\d,.e+-]*%?)?( pp| ?×)?)$`)

var leadingHyphen = regexp.MustCompile(`(^| )-`)

func newGrid(t *result.Table) grid {
	g := grid{Caption: text.Clean(t.Caption), Rows: make([][]string, len(t.Rows))}
	for j, name := range t.Columns {
		values := make([]result.Value, len(t.Rows))
		for i, row := range t.Rows {
			if j < len(row) {
				values[i] = row[j]
			}
		}
		numeric := j > 0
		for i, cell := range formatColumn(values, j == 0) {
			g.Rows[i] = append(g.Rows[i], cell)
			numeric = numeric && numeral.MatchString(cell)
		}
		g.Columns = append(g.Columns, column{text.Clean(name), numeric})
	}
	return g
}

// formatColumn gives numbers of like size the same decimals, so that they line
// up, and others three significant digits each. Whole numbers that look like
// names (years, or a first column) get no commas.
func formatColumn(values []result.Value, first bool) []string {
	whole, years := true, true
	var sizes []float64
	for _, v := range values {
		if v.IsNumber && finite(v.Number) {
			x := float64(v.Number)
			whole, years = whole && x == math.Round(x), years && x >= 1900 && x <= 2100
			if x != 0 {
				sizes = append(sizes, math.Abs(x))
			}
		}
	}
	alike := len(sizes) > 0 && slices.Max(sizes) <= 300*slices.Min(sizes)
	shared := 0
	if alike && !whole {
		shared = max(decimalsFor(slices.Max(sizes), 3), decimalsFor(slices.Min(sizes), 2))
	}
	cells := make([]string, len(values))
	for i, v := range values {
		switch x := float64(v.Number); {
		case !v.IsNumber && !first && numeral.MatchString(v.Text):
			cells[i] = leadingHyphen.ReplaceAllString(v.Text, "$1−")
		case !v.IsNumber:
			cells[i] = text.Clean(v.Text)
		case whole && (first || years) && math.Abs(x) < 1e15:
			cells[i] = strconv.Itoa(int(x))
		case alike || whole:
			cells[i] = fixed(x, shared)
		case x == math.Round(x):
			cells[i] = fixed(x, 0)
		default:
			cells[i] = fixed(x, decimalsFor(x, 3))
		}
	}
	return cells
}

// A field is one column of a table that the report makes itself.
type field[T any] struct {
	name string
	cell func(T) string
}

// tabulate gives each item a row, and leaves out the fields that are empty throughout.
func tabulate[T any](caption string, items []T, fields ...field[T]) *result.Table {
	t := &result.Table{Caption: caption, Rows: make([][]result.Value, len(items))}
	for _, f := range fields {
		if !slices.ContainsFunc(items, func(item T) bool { return f.cell(item) != "" }) {
			continue
		}
		t.Columns = append(t.Columns, f.name)
		for i, item := range items {
			t.Rows[i] = append(t.Rows[i], result.Text(f.cell(item)))
		}
	}
	return t
}

// ifVaried empties a field that is the same for all items.
func ifVaried[T any](items []T, f field[T]) field[T] {
	if len(groupBy(items, f.cell)) < 2 {
		f.cell = func(T) string { return "" }
	}
	return f
}
