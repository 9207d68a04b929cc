package stream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/spec"
)

// The rounds.
const (
	surveying = "survey"
	counting  = "census"
	summing   = "sums"
)

// A job is all that a round's outcomes depend on. Its hash is the start of its tasks' keys.
type job struct {
	Build, Round string
	// Once keeps a round from being found in the cache. Only reading the data can show that it is unchanged.
	Once string

	Stated         spec.Spec // says how the data is read
	Names, Columns []string  // as the study spells them, and those to read
	Guessed        int       // the rows, by the headers
	Parts          []part
	Kinds          load.Kinds

	Study   spec.Spec // says which rows are used, and how
	Share   float64   // of those, to sample
	Scoring *scoring
}

// A part is what the survey found of one.
type part struct {
	First, Rows int
	Hash        string
}

// An outcome is what one task gives. Beside it, a task may leave a blob of each kind for each block.
type outcome struct {
	Rows, Blocks int
	Columns      []columnSurvey

	Kinds  load.Kinds // from the survey
	Notes  notes
	Labels map[string]string

	Count  count // from the census
	Sample []block

	Sums tally.Sums
}

// The kinds of blob.
const (
	rowsBlob  = "rows"
	cellsBlob = "cells"
)

type columnSurvey struct {
	Missing int
	Hash    [sha256.Size]byte
}

func (c *columnSurvey) add(missing int, hash [sha256.Size]byte) {
	c.Missing, c.Hash = c.Missing+missing, sha256.Sum256(slices.Concat(c.Hash[:], hash[:]))
}

func (o *outcome) hash() string {
	h := sha256.New()
	for _, c := range o.Columns {
		h.Write(c.Hash[:])
	}
	return hex.EncodeToString(h.Sum(nil))
}

// A task is a job's work on one part.
type task struct {
	*job
	parts *load.Parts
	part  int
	// leave keeps a blob, and read is told of each block's rows.
	leave func(kind string, block int, data []byte) error
	read  func(rows int)
}

// errChanged is no fault of the user's: a retry may succeed.
var errChanged = errors.New("the data changed while it was being read\nhint: run again once it is whole")

func (t task) do(ctx context.Context) (*outcome, error) {
	out := &outcome{Columns: make([]columnSurvey, len(t.Columns)), Kinds: load.Kinds{}, Labels: map[string]string{}}
	err := num.Hold(ctx, func(ctx context.Context) error {
		return t.parts.Blocks(ctx, t.part, func(d load.Data) error {
			for c, name := range t.Columns {
				column := d.Table.Column(name)
				out.Columns[c].add(column.Missing(), column.Hash())
			}
			if err := t.take(ctx, d, out); err != nil {
				return err
			}
			out.Rows, out.Blocks = out.Rows+d.Table.Len(), out.Blocks+1
			t.read(d.Table.Len())
			return ctx.Err()
		})
	})
	if err == nil && t.Round != surveying && out.hash() != t.Parts[t.part].Hash {
		err = errChanged
	}
	return out, err
}

// take adds one block to the outcome.
func (t task) take(ctx context.Context, d load.Data, out *outcome) error {
	if t.Round == surveying {
		out.Notes.add(d.Notes)
		maps.Copy(out.Labels, d.Labels)
		return out.Kinds.Join(load.KindsOf(d))
	}
	first := t.Parts[t.part].First + out.Rows
	s, said, err := t.sift(ctx, d, first)
	switch {
	case err != nil:
	case t.Round == counting:
		out.Count.Notes.add(said)
		out.Sample = append(out.Sample, draw(s, t.Share)...)
		err = out.Count.add(s)
	default:
		err = t.sum(ctx, s, out)
	}
	for _, problem := range fault.All(err) {
		problem.What = fmt.Sprintf("among rows %s to %s: %s",
			num.Count(first+1), num.Count(first+d.Table.Len()), problem.What)
	}
	return err
}

// sift returns the study of those of a block's rows that are used, and the notes of its expressions.
func (t task) sift(ctx context.Context, d load.Data, first int) (s study.Study, said []string, err error) {
	read, err := t.parts.Conform(d, t.Kinds)
	if err != nil {
		return s, nil, err
	}
	prepared, err := prepare.ApplyToBlock(ctx, read, t.Study)
	if err != nil {
		return s, nil, err
	}
	positions := num.Map(read.Len(), func(i int) int32 { return int32(first + i) })
	in := study.Input{
		Frame: study.Frame{Table: prepared.Table, Source: positions}, Available: d.Available, Keep: prepared.Keep,
	}
	s, err = study.Sift(design.Of(t.Study), in, t.Study)
	return s, prepared.Notes, err
}

func encode[T any](value T) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

func decode[T any](data []byte) (*T, error) {
	value := new(T)
	return value, gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
