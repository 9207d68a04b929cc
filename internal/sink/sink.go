// Package sink writes tables to files. The same table always gives the same bytes.
package sink

import (
	"encoding/csv"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
)

// CSV writes t with a header, and nothing in a missing value's place.
func CSV(w io.Writer, t *table.Table) error {
	out, columns := csv.NewWriter(w), t.Columns()
	if err := out.Write(t.Names()); err != nil {
		return err
	}
	record := make([]string, len(columns))
	for i := range t.Len() {
		for j, c := range columns {
			record[j] = c.Text(i)
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Parquet writes t. The columns named as whole are stored as integers, or as
// text where a value is not a whole number that a float64 holds exactly.
func Parquet(w io.Writer, t *table.Table, whole ...string) error {
	const groupRows = 1 << 17 // bounds what the writer holds in memory
	columns := t.Columns()
	schema := orderedGroup{parquet.Group{}, t.Names()}
	cells := make([]func(i int) parquet.Value, len(columns))
	for j, c := range columns {
		var node parquet.Node
		if node, cells[j] = storage(c, slices.Contains(whole, c.Name())); c.Missing() > 0 {
			node = parquet.Optional(node)
		}
		schema.Group[c.Name()] = node
	}
	out := parquet.NewWriter(w, parquet.NewSchema("rows", schema))
	batch := make([]parquet.Value, 0, 1024)
	for start := 0; start < t.Len(); start += groupRows {
		end := min(start+groupRows, t.Len())
		for j, column := range out.ColumnWriters() {
			values, present := columns[j].Values(), min(columns[j].Missing(), 1)
			for i := start; i < end; i++ {
				switch {
				case present == 0: // A required column's values need no levels.
					batch = append(batch, cells[j](i))
				case math.IsNaN(values[i]):
					batch = append(batch, parquet.NullValue().Level(0, 0, j))
				default:
					batch = append(batch, cells[j](i).Level(0, present, j))
				}
				if len(batch) == cap(batch) || i == end-1 {
					if _, err := column.WriteRowValues(batch); err != nil {
						return err
					}
					batch = batch[:0]
				}
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return out.Close()
}

// storage chooses a column's type in the file.
func storage(c *table.Column, whole bool) (parquet.Node, func(i int) parquet.Value) {
	values := c.Values()
	inexact := func(v float64) bool { return !math.IsNaN(v) && (v != math.Trunc(v) || math.Abs(v) >= 1<<53) }
	switch {
	case c.Kind() == table.Category || c.Kind() == table.Date || whole && slices.ContainsFunc(values, inexact):
		return parquet.Compressed(parquet.String(), &parquet.Snappy), func(i int) parquet.Value { return parquet.ByteArrayValue([]byte(c.Text(i))) }
	case whole:
		return parquet.Compressed(parquet.Int(64), &parquet.Snappy), func(i int) parquet.Value { return parquet.Int64Value(int64(values[i])) }
	}
	return parquet.Leaf(parquet.DoubleType), func(i int) parquet.Value { return parquet.DoubleValue(values[i]) }
}

// An orderedGroup keeps its columns in the table's order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	names []string
}

func (g orderedGroup) Fields() []parquet.Field {
	byName := map[string]parquet.Field{}
	for _, field := range g.Group.Fields() {
		byName[field.Name()] = field
	}
	return num.Map(len(g.names), func(j int) parquet.Field { return byName[g.names[j]] })
}
