// Package sink writes tables to files. The same table always gives the same bytes.
package sink

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// CSV writes t with a header, and nothing in a missing value's place.
func CSV(w io.Writer, t *table.Table) error {
	out := NewCSV(w)
	return cmp.Or(out.Add(t), out.Close())
}

// Parquet writes t. The columns named as whole are stored as integers, or as
// text where a value is not a whole number that a float64 holds exactly.
func Parquet(w io.Writer, t *table.Table, whole ...string) error {
	var out parquetWriter
	return out.finish(out.write(w, t, whole, func(c *table.Column) bool { return c.Missing() > 0 }))
}

// ParquetBlocks is [Parquet] for the blocks that each yields, of which the first settles the columns' types.
// Those that may have gaps are named as whole.
func ParquetBlocks(w io.Writer, each func(yield func(*table.Table) error) error, whole ...string) error {
	out := parquetWriter{packed: true}
	return out.finish(each(func(t *table.Table) error {
		return out.write(w, t, whole, func(c *table.Column) bool { return slices.Contains(whole, c.Name()) })
	}))
}

type parquetWriter struct {
	*parquet.Writer
	packed bool // integers are stored as their differences, which saves a quarter of a large table's rows
}

func (out *parquetWriter) finish(err error) error {
	if err != nil {
		return err
	}
	return out.Close()
}

func (out *parquetWriter) write(w io.Writer, t *table.Table, whole []string, gappy func(*table.Column) bool) error {
	const groupRows = 1 << 17 // bounds what the writer holds in memory
	columns := t.Columns()
	schema := orderedGroup{parquet.Group{}, t.Names()}
	fills := make([]fill, len(columns))
	for j, c := range columns {
		var node parquet.Node
		node, fills[j] = storage(c, slices.Contains(whole, c.Name()))
		if out.packed && node.Type().Kind() == parquet.Int64 {
			node = parquet.Encoded(node, &parquet.DeltaBinaryPacked)
		}
		if gappy(c) {
			node = parquet.Optional(node)
		}
		schema.Group[c.Name()] = node
	}
	if out.Writer == nil {
		out.Writer = parquet.NewWriter(w, parquet.NewSchema("rows", schema))
	}
	space := make([]parquet.Value, 1024)
	for start := 0; start < t.Len(); start += groupRows {
		end := min(start+groupRows, t.Len())
		for j, column := range out.ColumnWriters() {
			for from := start; from < end; from += len(space) {
				batch := space[:min(len(space), end-from)]
				fills[j](batch, from)
				if gappy(columns[j]) { // A required column's values need no levels.
					markGaps(batch, columns[j].Values()[from:], j)
				}
				if _, err := column.WriteRowValues(batch); err != nil {
					return err
				}
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// A fill writes the cells of the rows that start at from.
type fill func(batch []parquet.Value, from int)

func markGaps(batch []parquet.Value, values []float64, column int) {
	for i := range batch {
		if math.IsNaN(values[i]) {
			batch[i] = parquet.NullValue().Level(0, 0, column)
		} else {
			batch[i] = batch[i].Level(0, 1, column)
		}
	}
}

// storage chooses a column's type in the file. Only text is worth compressing.
func storage(c *table.Column, whole bool) (parquet.Node, fill) {
	values := c.Values()
	inexact := func(v float64) bool { return !math.IsNaN(v) && (v != math.Trunc(v) || math.Abs(v) >= 1<<53) }
	switch {
	case c.Kind() == table.Category, c.Kind() == table.Date,
		whole && (c.Spelled() || slices.ContainsFunc(values, inexact)):
		return parquet.Compressed(parquet.String(), &parquet.Snappy), func(batch []parquet.Value, from int) {
			for i := range batch {
				batch[i] = parquet.ByteArrayValue([]byte(c.Text(from + i)))
			}
		}
	case whole:
		return parquet.Int(64), func(batch []parquet.Value, from int) {
			for i, v := range values[from:][:len(batch)] {
				batch[i] = parquet.Int64Value(int64(v))
			}
		}
	}
	return parquet.Leaf(parquet.DoubleType), func(batch []parquet.Value, from int) {
		for i, v := range values[from:][:len(batch)] {
			batch[i] = parquet.DoubleValue(v)
		}
	}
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
