package task

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"unsafe"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// Numbers are stored as they lie in memory, which makes encoding a copy. Only
// the build that wrote an output, on the same family of processor, reads it.

var errDamaged = errors.New("damaged entry")

func bytesOf[T int32 | float64](x []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(T(0))))
}

func appendInt(data []byte, v int) []byte { return binary.AppendVarint(data, int64(v)) }

func appendText(data []byte, text string) []byte { return append(appendInt(data, len(text)), text...) }

func appendFloats(data []byte, x []float64) []byte {
	return append(appendInt(data, len(x)), bytesOf(x)...)
}

// A decoder reads what the append functions wrote. After a failure it reads zeros.
type decoder struct {
	data   []byte
	failed bool
}

func (d *decoder) int() int {
	v, n := binary.Varint(d.data)
	if n <= 0 {
		d.data, d.failed = nil, true
		return 0
	}
	d.data = d.data[n:]
	return int(v)
}

// count reads a number of items, each of which takes at least size bytes.
func (d *decoder) count(size int) int {
	n := d.int()
	if n < 0 || n > len(d.data)/size {
		d.data, d.failed = nil, true
		return 0
	}
	return n
}

func (d *decoder) text() string {
	n := d.count(1)
	text := string(d.data[:n])
	d.data = d.data[n:]
	return text
}

func (d *decoder) floats() []float64 {
	x := make([]float64, d.count(8))
	d.data = d.data[copy(bytesOf(x), d.data):]
	return x
}

func (d *decoder) finish() error {
	if d.failed || len(d.data) > 0 {
		return errDamaged
	}
	return nil
}

func encodeOutput(whole learn.Output) []byte {
	data := make([]byte, 0, sizeOf(whole))
	for _, out := range whole.Answers() {
		data = appendInt(data, len(out.Notes))
		for _, note := range out.Notes {
			data = appendText(appendInt(data, note.Column), note.Text)
		}
		data = appendInt(data, len(out.Values))
		for _, vector := range out.Values {
			data = appendFloats(data, vector)
		}
		var kept []byte
		if out.Scorer != nil { // It fails only on numbers that are not finite, as the predictions then are.
			kept, _ = json.Marshal(out.Scorer)
		}
		data = append(appendInt(data, len(kept)), kept...)
	}
	return data
}

// sizeOf returns about how many bytes an output takes, encoded or not.
func sizeOf(whole learn.Output) (size int64) {
	for _, out := range whole.Answers() {
		size += 200 + out.Scorer.Bytes()
		for _, vector := range out.Values {
			size += 8 * int64(len(vector))
		}
	}
	return size
}

// decodeOutput fails unless data has the shape of an answer to t.
func decodeOutput(data []byte, t Task) (out learn.Output, err error) {
	d, whole := decoder{data: data}, true
	if t.Held == EveryFold {
		for _, rows := range t.Cross.ByFold(t.Query.Rows) {
			own, fits := d.answer(t, len(rows))
			out.ByFold, whole = append(out.ByFold, own), whole && fits
		}
	} else {
		out, whole = d.answer(t, len(t.Query.Rows))
	}
	if !whole {
		return out, errDamaged
	}
	return out, d.finish()
}

// answer reads one fit's output, and reports whether it fits the task and so many rows.
func (d *decoder) answer(t Task, rows int) (out learn.Output, fits bool) {
	for range d.count(2) {
		out.Notes = append(out.Notes, learn.Note{Column: d.int(), Text: d.text()})
	}
	out.Values = num.Map(d.count(1), func(int) []float64 { return d.floats() })
	if kept := d.text(); kept != "" {
		if json.Unmarshal([]byte(kept), &out.Scorer) != nil || out.Scorer.Check(len(t.X)) != nil {
			return out, false
		}
	}
	return out, len(out.Values) == len(t.Query.At) &&
		!slices.ContainsFunc(out.Values, func(vector []float64) bool { return len(vector) != rows }) &&
		!slices.ContainsFunc(out.Notes, func(note learn.Note) bool { return note.Column >= len(t.X) })
}

// encodeList stores differences, which for a list of rows take a byte each.
func encodeList(list []int32) []byte {
	data, last := appendInt(make([]byte, 0, len(list)+16), len(list)), 0
	for _, v := range list {
		data, last = appendInt(data, int(v)-last), int(v)
	}
	return data
}

func decodeList(data []byte) ([]int32, error) {
	d, last := decoder{data: data}, 0
	list := num.Map(d.count(1), func(int) int32 {
		last += d.int()
		return int32(last)
	})
	return list, d.finish()
}

func columnHeader(c *table.Column) []byte {
	data := appendInt(appendText(nil, string(c.Kind())), len(c.Levels()))
	for _, level := range c.Levels() {
		data = appendText(data, level)
	}
	return data
}

func encodeColumn(c *table.Column) []byte { return appendFloats(columnHeader(c), c.Values()) }

// decodeColumn returns a column without a name, which no fit may depend on.
func decodeColumn(data []byte) (*table.Column, error) {
	d := decoder{data: data}
	kind := table.Kind(d.text())
	levels := num.Map(d.count(1), func(int) string { return d.text() })
	values := d.floats()
	if err := d.finish(); err != nil {
		return nil, err
	}
	switch kind {
	case table.Category:
		if slices.ContainsFunc(values, func(code float64) bool { return code < 0 || code >= float64(len(levels)) }) {
			return nil, errDamaged
		}
		return table.Categories("", values, levels), nil
	case table.Date:
		return table.Dates("", values), nil
	default:
		return table.Numbers("", values), nil
	}
}
