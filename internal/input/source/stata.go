package source

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
)

// Stata's storage types, as release 117 numbers them. Types up to 2045 are strings of that length.
const (
	stataLongString = 32768
	stataDouble     = 65526
	stataFloat      = 65527
	stataLong       = 65528
	stataInt        = 65529
	stataByte       = 65530
)

// A stataPart is a .dta file.
type stataPart struct {
	shape     layout
	file      *file
	release   int
	order     binary.ByteOrder
	variables []stataVariable
	width     int   // of a row, in bytes
	data      int64 // where the rows start
	strings   int64 // where the long strings start; 0 if there are none
	labels    int64 // where the value labels start
}

type stataVariable struct {
	kind, offset, size int
	format, labelSet   string
}

func (p *stataPart) layout() *layout { return &p.shape }

func (p *stataPart) decode(ctx context.Context, fr *frame) error {
	first, err := fr.extend(p.shape.rows)
	if err != nil {
		return err
	}
	var long map[[2]uint64][]byte
	for j, v := range fr.fields {
		if v != nil && p.variables[j].kind == stataLongString && long == nil {
			long = p.longStrings()
		}
	}
	data := bufio.NewReader(io.NewSectionReader(p.file, p.data, p.file.size))
	batch := max(1, 4*chunkSize/p.width)
	buffer := make([]byte, min(batch, p.shape.rows)*p.width)
	for at := first; at < fr.rows; at += batch {
		rows := min(batch, fr.rows-at)
		if _, err := io.ReadFull(data, buffer[:rows*p.width]); err != nil {
			return err
		}
		if err := num.For(ctx, len(fr.fields), func(_ context.Context, j int) error {
			if v, variable := fr.fields[j], p.variables[j]; v != nil {
				for i := range rows {
					stored := buffer[i*p.width+variable.offset:][:variable.size]
					v.values[at+i] = p.value(fr, v, variable.kind, stored, long)
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	labels := p.valueLabels()
	for j, v := range fr.fields {
		if v != nil {
			v.single = v.single || p.variables[j].kind == stataFloat
			v.declare(p.interpret(fr, v, v.values[first:], p.variables[j], labels[p.variables[j].labelSet]), p.file)
		}
	}
	return nil
}

// value reads one cell. Each numeric type keeps its largest values for the missing codes.
func (p *stataPart) value(fr *frame, v *vector, kind int, b []byte, long map[[2]uint64][]byte) float64 {
	var value, largest float64
	switch kind {
	case stataByte:
		value, largest = float64(int8(b[0])), 100
	case stataInt:
		value, largest = float64(int16(p.order.Uint16(b))), 32740
	case stataLong:
		value, largest = float64(int32(p.order.Uint32(b))), 2147483620
	case stataFloat:
		value, largest = float64(math.Float32frombits(p.order.Uint32(b))), float64(math.Float32frombits(0x7effffff))
	case stataDouble:
		value, largest = math.Float64frombits(p.order.Uint64(b)), math.Float64frombits(0x7fdfffffffffffff)
	case stataLongString:
		split := [...]int{4, 2, 3}[p.release-117] // the bytes that name the variable; the rest name the row
		return v.word(long[[2]uint64{p.unsigned(b[:split]), p.unsigned(b[split:])}])
	default:
		b = untilZero(b)
		if p.release < 118 {
			b = []byte(fr.toUTF8(string(b)))
		}
		return v.word(b)
	}
	if value <= largest {
		return value + 0
	}
	return gap
}

func untilZero(b []byte) []byte {
	text, _, _ := bytes.Cut(b, []byte{0})
	return text
}

// interpret applies a variable's date format or value labels, and says what it then holds.
func (p *stataPart) interpret(
	fr *frame, v *vector, values []float64, variable stataVariable, labels map[float64]string,
) content {
	const epoch = 3653 // days from 1960 to 1970
	format := strings.TrimLeft(variable.format, "%-")
	switch {
	case variable.kind < stataDouble:
		return texts
	case strings.HasPrefix(format, "td") || strings.HasPrefix(format, "d"):
		for i := range values {
			values[i] = measured(values[i] - epoch)
		}
		return dates
	case strings.HasPrefix(format, "tc") || strings.HasPrefix(format, "tC"):
		for i, ms := range values {
			if !math.IsNaN(ms) {
				values[i] = cell.Days(int64(ms)-epoch*cell.SecondsPerDay*1e3, 1e3)
			}
		}
		return dates
	case len(format) > 1 && format[0] == 't' && strings.ContainsAny(format[1:2], "wmqh"):
		fr.note("%q is read as Stata stores %%%s: a count of periods since 1960.", v.name, format[:2])
		v.labelPeriods(values, format[1], p.file)
	case len(labels) > 0:
		return applyLabels(fr, v, values, labels)
	}
	return numbers
}
