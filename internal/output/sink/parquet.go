package sink

import (
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// Parquet writes t. The columns named as whole are stored as integers, or as
// text where a value is not a whole number that a float64 holds exactly.
func Parquet(w io.Writer, t *table.Table, whole ...string) error {
	out := parquetStream{w: w, whole: whole, gappy: func(c *table.Column) bool { return c.Missing() > 0 }}
	return out.finish(out.Add(t))
}

// ParquetBlocks is [Parquet] for the blocks that each yields, of which the first settles the columns' types.
// Those that may have gaps are named as whole.
func ParquetBlocks(w io.Writer, each func(yield func(*table.Table) error) error, whole ...string) error {
	out := parquetStream{w: w, whole: whole, packed: true}
	out.gappy = func(c *table.Column) bool { return slices.Contains(whole, c.Name()) }
	return out.finish(each(out.Add))
}

// NewParquet returns a [Stream] in which any cell may be missing. The columns named as whole are stored
// as integers if the first block's all are, and otherwise as text. So are all but numbers.
func NewParquet(w io.Writer, whole ...string) Stream {
	always := func(*table.Column) bool { return true }
	return &parquetStream{w: w, whole: whole, gappy: always, long: true, onePage: true}
}

type parquetStream struct {
	w       io.Writer
	whole   []string
	gappy   func(*table.Column) bool
	packed  bool // integers are stored as their differences, which saves a quarter of a large table's rows
	long    bool // an integer that a float64 cannot hold is stored as one all the same
	onePage bool // a column of a block is written at once, and so as one page

	out    *parquet.Writer //nolint:staticcheck // Its successor is for rows of a Go type, and these go by column.
	fields []parquet.Node
}

func (s *parquetStream) Close() error { return s.out.Close() }

func (s *parquetStream) finish(err error) error {
	if err != nil {
		return err
	}
	return s.Close()
}

// begin chooses each column's type in the file. Only text is worth compressing.
func (s *parquetStream) begin(t *table.Table) {
	schema := orderedGroup{parquet.Group{}, t.Names()}
	for _, c := range t.Columns() {
		var node parquet.Node
		switch whole := slices.Contains(s.whole, c.Name()); {
		case !whole && !isText(c):
			node = parquet.Leaf(parquet.DoubleType)
		case whole && !isSpelled(c) && !slices.ContainsFunc(c.Values(), isInexact),
			whole && s.long && spellsIntegers(c):
			node = parquet.Int(64)
			if s.packed {
				node = parquet.Encoded(node, &parquet.DeltaBinaryPacked)
			}
		default:
			node = parquet.Compressed(parquet.String(), &parquet.Snappy)
		}
		if s.gappy(c) {
			node = parquet.Optional(node)
		}
		schema.Group[c.Name()], s.fields = node, append(s.fields, node)
	}
	s.out = parquet.NewWriter(s.w, parquet.NewSchema("rows", schema))
}

func isText(c *table.Column) bool { return c.Kind() == table.Category || c.Kind() == table.Date }

// isSpelled reports whether a column's cells say more than its values.
func isSpelled(c *table.Column) bool { return isText(c) || c.Spelled() }

func isInexact(v float64) bool { return !math.IsNaN(v) && (v != math.Trunc(v) || math.Abs(v) >= 1<<53) }

func spellsIntegers(c *table.Column) bool {
	return c.Kind() == table.Number && !slices.ContainsFunc(num.Map(c.Len(), c.Text), isNoInteger)
}

func isNoInteger(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return text != "" && (err != nil || strconv.FormatInt(n, 10) != text)
}

func (s *parquetStream) Add(t *table.Table) error {
	const groupRows = 1 << 17 // bounds what the writer holds in memory
	if s.out == nil {
		s.begin(t)
	}
	batchRows := 1024
	if s.onePage {
		batchRows = t.Len()
	}
	columns, space := t.Columns(), make([]parquet.Value, batchRows)
	for start := 0; start < t.Len(); start += groupRows {
		end := min(start+groupRows, t.Len())
		for j, column := range s.out.ColumnWriters() {
			for from := start; from < end; from += len(space) {
				batch := space[:min(len(space), end-from)]
				if err := fill(batch, columns[j], from, s.fields[j].Type().Kind()); err != nil {
					return err
				}
				if s.fields[j].Optional() { // A required column's values need no levels.
					markGaps(batch, columns[j].Values()[from:], j)
				}
				if _, err := column.WriteRowValues(batch); err != nil {
					return err
				}
			}
		}
		if err := s.out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// fill writes the cells of the rows that start at from.
func fill(batch []parquet.Value, c *table.Column, from int, kind parquet.Kind) error {
	values, spelled := c.Values()[from:][:len(batch)], isSpelled(c)
	switch kind {
	case parquet.Double:
		for i, v := range values {
			batch[i] = parquet.DoubleValue(v)
		}
	case parquet.Int64:
		for i, v := range values {
			n := int64(v)
			if (spelled || float64(n) != v || n >= 1<<53 || n <= -1<<53) && !math.IsNaN(v) {
				var err error
				if n, err = strconv.ParseInt(c.Text(from+i), 10, 64); err != nil {
					return fault.New("%q holds whole numbers at first, and then %.60q", c.Name(), c.Text(from+i)).
						Try("write a .csv file")
				}
			}
			batch[i] = parquet.Int64Value(n)
		}
	default:
		for i := range batch {
			batch[i] = parquet.ByteArrayValue([]byte(c.Text(from + i)))
		}
	}
	return nil
}

func markGaps(batch []parquet.Value, values []float64, column int) {
	for i := range batch {
		if math.IsNaN(values[i]) {
			batch[i] = parquet.NullValue().Level(0, 0, column)
		} else {
			batch[i] = batch[i].Level(0, 1, column)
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
