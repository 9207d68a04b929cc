package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

const arrowMagic = "ARROW1"

// An arrowPart is an Arrow IPC file, which is also Feather, or an Arrow stream.
type arrowPart struct {
	shape  layout
	file   *file
	isFile bool
	spells []string // see spelledKey
	disguise
}

// batches is what Arrow's readers of files and of streams share.
type batches interface {
	Schema() *arrow.Schema
	Read() (arrow.Record, error)
}

func openArrow(f *file, _ *reading) (part, error) {
	head, err := f.head(int64(len(arrowMagic)))
	if err != nil {
		return nil, err
	}
	if len(head) >= 4 && string(head[:4]) == "FEA1" {
		return nil, fault.New("this is Feather version 1, which causal does not read").At("%s", f.name).
			Try("write it again with a current pyarrow or R arrow")
	}
	p := &arrowPart{file: f, isFile: string(head) == arrowMagic}
	if p.shape.rows, err = checkArrow(f, p.isFile); err != nil {
		return nil, err
	}
	if p.disguise, err = disguiseArrow(f, p.isFile); err != nil {
		return nil, err
	}
	r, err := p.batches()
	if err != nil {
		return nil, err
	}
	p.spells = spelledFields(r.Schema())
	for _, field := range r.Schema().Fields() {
		p.shape.names = append(p.shape.names, field.Name)
	}
	return p, nil
}

func (p *arrowPart) batches() (batches, error) {
	data := io.NewSectionReader(patched{p.file, p.patches}, 0, p.file.size)
	allocator := ipc.WithAllocator(boundedAllocator{memory.NewGoAllocator(), p.file})
	if p.isFile {
		return ipc.NewFileReader(data, allocator)
	}
	return ipc.NewReader(bufio.NewReader(data), allocator)
}

// A boundedAllocator refuses the buffers that only a damaged file asks for. Arrow's allocators can only panic.
type boundedAllocator struct {
	memory.Allocator
	file *file
}

func (a boundedAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(a.check(size)) }

func (a boundedAllocator) Reallocate(size int, b []byte) []byte {
	return a.Allocator.Reallocate(a.check(size), b)
}

func (a boundedAllocator) check(size int) int {
	if a.file.checkExpansion(int64(size), a.file.size) != nil {
		panic(fmt.Sprintf("a buffer claims %d bytes", size))
	}
	return size
}

func (p *arrowPart) layout() *layout { return &p.shape }

func (p *arrowPart) decode(ctx context.Context, fr *frame) error {
	r, err := p.batches()
	if err != nil {
		return err
	}
	for {
		batch, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		first, err := fr.extend(int(batch.NumRows()))
		if err != nil {
			return err
		}
		if err := num.For(ctx, len(fr.fields), func(_ context.Context, j int) error {
			return p.file.guard(func() error { return p.decodeArray(batch.Column(j), j, fr.fields[j], first) })
		}); err != nil {
			return err
		}
	}
}

func (p *arrowPart) decodeArray(a arrow.Array, field int, v *vector, first int) error {
	if v == nil {
		return nil
	}
	into := v.values[first:]
	if a.Len() != len(into) {
		return fmt.Errorf("column %q has %d of its batch's %d rows", v.name, a.Len(), len(into))
	}
	fill := fillFromArrow
	if integers, disguised := p.fields[field]; disguised {
		fill = integers.fill
	}
	if _, isText := a.(*array.String); isText && p.spells[field] == "numbers" {
		fill = fillDecimals
	} else if isText && p.spells[field] == "any" {
		fill = fillUntyped
	}
	holds := fill(into, a, v)
	if a.NullN() < a.Len() {
		v.declare(holds, p.file)
	}
	return nil
}

func fillFromArrow(into []float64, a arrow.Array, v *vector) content {
	holds, value := arrowType(a, v)
	if holds == opaque {
		return opaque
	}
	hasNulls := a.NullN() > 0
	for i := range into {
		if hasNulls && a.IsNull(i) {
			into[i] = gap
		} else {
			into[i] = value(i)
		}
	}
	return holds
}

type valuer[T any] interface{ Value(int) T }

// A widenable is a type whose every value a float64 holds.
type widenable interface {
	int8 | int16 | int32 | uint8 | uint16 | uint32 | float32 | float64
}

func widen[T widenable](a valuer[T]) func(int) float64 {
	return func(i int) float64 { return measured(float64(a.Value(i))) }
}

// arrowType says what an array holds, and how to make a cell of v from each of its values.
func arrowType(a arrow.Array, v *vector) (content, func(i int) float64) {
	switch a := a.(type) {
	case *array.Null:
		return undeclared, func(int) float64 { return gap }
	case *array.Dictionary:
		dictionary := make([]float64, a.Dictionary().Len())
		holds := fillFromArrow(dictionary, a.Dictionary(), v)
		return holds, func(i int) float64 { return dictionary[a.GetValueIndex(i)] }
	case array.ExtensionArray:
		return arrowType(a.Storage(), v)
	case *array.Date32:
		return dates, func(i int) float64 { return cell.WholeDays(int32(a.Value(i))) }
	case *array.Date64:
		return dates, func(i int) float64 { return cell.Days(int64(a.Value(i)), 1e3) }
	case *array.Timestamp:
		v.declareZone(a.DataType())
		perSecond := int64(1e9 / a.DataType().(*arrow.TimestampType).Unit.Multiplier())
		return dates, func(i int) float64 { return cell.Days(int64(a.Value(i)), perSecond) }
	case valuer[string]:
		return texts, func(i int) float64 { return v.word([]byte(a.Value(i))) }
	case valuer[[]byte]:
		return texts, func(i int) float64 { return v.word(a.Value(i)) }
	}
	if value := arrowNumbers(a, v); value != nil {
		return numbers, value
	}
	return opaque, nil
}

func arrowNumbers(a arrow.Array, v *vector) func(i int) float64 {
	switch a := a.(type) {
	case *array.Float64:
		values := a.Float64Values()
		return func(i int) float64 { return measured(values[i]) }
	case *array.Float32:
		v.single = true
		return widen(a)
	case *array.Float16:
		v.half = true
		return func(i int) float64 { return halfFloat(a.Value(i).Uint16()) }
	case *array.Int8:
		return widen(a)
	case *array.Int16:
		return widen(a)
	case *array.Int32:
		return widen(a)
	case *array.Int64:
		return func(i int) float64 { return v.signed(a.Value(i)) }
	case *array.Uint8:
		return widen(a)
	case *array.Uint16:
		return widen(a)
	case *array.Uint32:
		return widen(a)
	case *array.Uint64:
		return func(i int) float64 { return v.unsigned(a.Value(i)) }
	case *array.Boolean:
		return func(i int) float64 { return num.Indicator(a.Value(i)) }
	case *array.Decimal128:
		scale := int(a.DataType().(*arrow.Decimal128Type).Scale)
		return func(i int) float64 { return v.wideDecimal(a.Value(i).BigInt(), scale) }
	case *array.Decimal256:
		scale := int(a.DataType().(*arrow.Decimal256Type).Scale)
		return func(i int) float64 { return v.wideDecimal(a.Value(i).BigInt(), scale) }
	}
	return nil
}
