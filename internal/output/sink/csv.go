package sink

import (
	"cmp"
	"encoding/csv"
	"io"

	"github.com/causal/causal/io/table"
)

// CSV writes t with a header, and nothing in a missing value's place.
func CSV(w io.Writer, t *table.Table) error {
	out := NewCSV(w)
	return cmp.Or(out.Add(t), out.Close())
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
