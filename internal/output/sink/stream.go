package sink

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Stream writes one table, a block of rows at a time. The first block fixes the columns.
type Stream interface {
	Add(block *table.Table) error
	Close() error
}

type csvStream struct {
	out   *csv.Writer
	begun bool
}

// NewCSV returns the [Stream] that [CSV] writes through.
func NewCSV(w io.Writer) Stream { return &csvStream{out: csv.NewWriter(w)} }

func (s *csvStream) Add(t *table.Table) error {
	if !s.begun {
		if err := s.out.Write(t.Names()); err != nil {
			return err
		}
	}
	s.begun = true
	columns := t.Columns()
	record := make([]string, len(columns))
	for i := range t.Len() {
		for j, c := range columns {
			record[j] = c.Text(i)
		}
		if err := s.out.Write(record); err != nil {
			return err
		}
	}
	return nil
}

func (s *csvStream) Close() error {
	s.out.Flush()
	return s.out.Error()
}

type parquetStream struct {
	w     io.Writer
	whole []string
	out   parquetWriter
	kinds []parquet.Kind
}

// NewParquet returns a [Stream] in which any cell may be missing. The columns named as whole are stored
// as integers if the first block's all are, and otherwise as text. So are all but numbers.
func NewParquet(w io.Writer, whole ...string) Stream { return &parquetStream{w: w, whole: whole} }

func (s *parquetStream) begin(t *table.Table) {
	schema := orderedGroup{parquet.Group{}, t.Names()}
	for _, c := range t.Columns() {
		whole := slices.Contains(s.whole, c.Name())
		node, _ := storage(c, whole)
		if whole && c.Kind() == table.Number && !slices.ContainsFunc(num.Map(c.Len(), c.Text), isNoInteger) {
			node = parquet.Int(64)
		}
		schema.Group[c.Name()], s.kinds = parquet.Optional(node), append(s.kinds, node.Type().Kind())
	}
	s.out.Writer = parquet.NewWriter(s.w, parquet.NewSchema("rows", schema))
}

func isNoInteger(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return text != "" && (err != nil || strconv.FormatInt(n, 10) != text)
}

func (s *parquetStream) Add(t *table.Table) error {
	if s.out.Writer == nil {
		s.begin(t)
	}
	cells := make([]parquet.Value, t.Len())
	for j, c := range t.Columns() {
		for i, v := range c.Values() {
			switch s.kinds[j] {
			case parquet.Double:
				cells[i] = parquet.DoubleValue(v)
			case parquet.Int64:
				n, err := strconv.ParseInt(c.Text(i), 10, 64)
				if err != nil && !math.IsNaN(v) {
					return fault.New("%q holds whole numbers at first, and then %.60q", c.Name(), c.Text(i)).
						Try("write a .csv file")
				}
				cells[i] = parquet.Int64Value(n)
			default:
				cells[i] = parquet.ByteArrayValue([]byte(c.Text(i)))
			}
		}
		markGaps(cells, c.Values(), j)
		if _, err := s.out.ColumnWriters()[j].WriteRowValues(cells); err != nil {
			return err
		}
	}
	return s.out.Flush()
}

func (s *parquetStream) Close() error { return s.out.Close() }
