package pipeline_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// runSaved runs a study on a file. Its keys are separated by semicolons.
func runSaved(t *testing.T, data, keys string) (*result.Result, error) {
	t.Helper()
	text := "outcome: y; placebo: false; sensitivity: false; " + keys
	if !strings.Contains(keys, "discontinuity") { // which fits no learner
		text = "learners: linear; " + text
	}
	name := "saved"
	if strings.HasPrefix(data, "\x72\x02") { // The old releases of Stata's format have no mark.
		name = "saved.dta"
	}
	file, err := studyfile.Parse("study", []byte(strings.ReplaceAll(text, "; ", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	file.Spec.Data = name
	out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{FS: fstest.MapFS{name: {Data: []byte(data)}}})
	if err != nil {
		return nil, err
	}
	return out.Result, nil
}

// wantEffect requires the first estimate of a study on a file.
func wantEffect(t *testing.T, data, keys string, want float64) *result.Result {
	t.Helper()
	r, err := runSaved(t, data, keys)
	if err != nil {
		t.Fatalf("%s: %v", keys, err)
	}
	if got := float64(r.Estimates[0].Estimate); !near.Equal(got, want, 0.05) {
		t.Errorf("%s: the effect is %v, want %v", keys, got, want)
	}
	return r
}

func wantRefused(t *testing.T, data, keys, says string) {
	t.Helper()
	if _, err := runSaved(t, data, keys); !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), says) {
		t.Errorf("%s: got %v, want a refusal that says %q", keys, err, says)
	}
}

// wobble is noise too small to move an estimate.
func wobble(i int) float64 { return float64(i*i%17) / 1000 }

func linesOf(header string, n int, line func(i int) string) string {
	text := header + "\n"
	for i := range n {
		text += line(i) + "\n"
	}
	return text
}

// A variable is a Stata float, with any value labels.
type variable struct {
	name   string
	value  func(i int) float64
	labels map[int32]string
}

// stataOf writes release 114.
func stataOf(rows int, variables ...variable) string {
	var b bytes.Buffer
	put := func(values ...any) {
		for _, value := range values {
			_ = binary.Write(&b, binary.LittleEndian, value) // A buffer takes anything.
		}
	}
	each := func(size int, text func(variable) string) {
		for _, v := range variables {
			put(append([]byte(text(v)), make([]byte, size)...)[:size])
		}
	}
	name := func(v variable) string { return v.name }
	put([]byte{114, 2, 1, 0}, int16(len(variables)), int32(rows), make([]byte, 81+18))
	each(1, func(variable) string { return "\xfe" })
	each(33, name)
	put(make([]int16, len(variables)+1))
	each(49, func(variable) string { return "%9.0g" })
	each(33, name)
	put(make([]byte, 81*len(variables)+5))
	for i := range rows {
		for _, v := range variables {
			put(float32(v.value(i)))
		}
	}
	for _, v := range variables {
		var offsets, codes []int32
		var text []byte
		for code, label := range v.labels {
			offsets, codes, text = append(offsets, int32(len(text))), append(codes, code), append(text, label+"\x00"...)
		}
		put(int32(8+8*len(codes)+len(text)), append([]byte(v.name), make([]byte, 36)...)[:36],
			int32(len(codes)), int32(len(text)), offsets, codes, text)
	}
	return b.String()
}

// arrowOf writes an Arrow stream. Each row gives its cells as JSON.
func arrowOf(t *testing.T, fields []arrow.Field, rows int, row func(i int) []any) string {
	t.Helper()
	objects := make([]string, rows)
	for i := range objects {
		var members []string
		for j, value := range row(i) {
			members = append(members, fmt.Sprintf("%q: %v", fields[j].Name, value))
		}
		objects[i] = "{" + strings.Join(members, ",") + "}"
	}
	schema := arrow.NewSchema(fields, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema,
		strings.NewReader("["+strings.Join(objects, ",")+"]"))
	if err != nil {
		t.Fatal(err)
	}
	var b bytes.Buffer
	w := ipc.NewWriter(&b, ipc.WithSchema(schema))
	if err := errors.Join(w.Write(record), w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}
