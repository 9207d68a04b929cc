package query

import (
	"bufio"
	"errors"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// spelled returns a field of strings that input/source reads as "numbers", or as "any" mix of numbers and text.
func spelled(name, holds string) arrow.Field {
	about := arrow.NewMetadata([]string{"causal.spelled"}, []string{holds})
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true, Metadata: about}
}

// A rowReader appends the next row's cells to the columns. It returns about how many bytes of text they hold,
// or false after the last row.
type rowReader func(columns []array.Builder) (bytes int, more bool, err error)

// writeRows writes an Arrow stream, holding one batch of it at a time.
func writeRows(file string, fields []arrow.Field, next rowReader) error {
	const batchBytes = 4 << 20
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	defer f.Close()
	schema, buffered := arrow.NewSchema(fields, nil), bufio.NewWriterSize(f, 1<<16)
	stream := ipc.NewWriter(buffered, ipc.WithSchema(schema))
	batch := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for held, more := 0, true; more; {
		var bytes int
		if bytes, more, err = next(batch.Fields()); err != nil {
			return err
		}
		held += bytes + 8*len(fields)
		if held < batchBytes && more {
			continue
		}
		held = 0
		if err := stream.Write(batch.NewRecord()); err != nil {
			return err
		}
	}
	return errors.Join(stream.Close(), buffered.Flush(), f.Close())
}
