package bin

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// A Feature is something a tree can split on.
type Feature struct {
	*Column
	Source int // the column of X that it comes from
}

// At returns the bin of a row under the settings.
func (f Feature) At(row int32, settings []learn.Setting) uint8 {
	for _, s := range settings {
		if s.Column == f.Source {
			return f.Bin(s.Value)
		}
	}
	return f.Codes[row]
}

// Gather writes the bins of the rows, under the settings, to the start of out.
func (f Feature) Gather(out []uint8, rows []int32, settings []learn.Setting) {
	out = out[:len(rows)]
	for _, s := range settings {
		if s.Column == f.Source {
			code := f.Bin(s.Value)
			for k := range out {
				out[k] = code
			}
			return
		}
	}
	codes := f.Codes
	for k, row := range rows {
		out[k] = codes[row]
	}
}

// Features returns the columns of d that vary, binned and in order. A category
// with more levels than bins gives a second feature, which ranks all its levels
// by their mean target.
func Features(ctx context.Context, d learn.Data, bins int, seed num.Seed) ([]Feature, []learn.Note, error) {
	views := make([][]*Column, len(d.X))
	err := num.For(ctx, len(d.X), func(_ context.Context, j int) error {
		views[j] = []*Column{Of(d.X[j], bins)}
		if len(d.X[j].Levels()) > Max {
			views[j] = append(views[j], ranked(d.X[j], d, seed))
		}
		return nil
	})
	var features []Feature
	var notes []learn.Note
	for j, columns := range views {
		for _, c := range columns {
			if c.Count > 1 {
				features = append(features, Feature{c, j})
			}
		}
		if len(columns) > 1 {
			const pooled = "has %s levels: trees tell the %d commonest apart, and know the others by their mean target"
			text := fmt.Sprintf(pooled, num.Count(len(d.X[j].Levels())), Max-1)
			notes = append(notes, learn.Note{Column: j, Text: text})
		}
	}
	return features, notes, err
}

// ranked bins a category by the shrunken mean target of each level. A training
// row's mean leaves out a tenth of the rows, its own among them; otherwise a
// rare level would hand the trees the very target they are to predict.
func ranked(source *table.Column, d learn.Data, seed num.Seed) *Column {
	const parts, priorRows = 10, 5
	type sums struct{ target, weight float64 }
	levels, values := len(source.Levels()), source.Values()
	partOf := func(row int32) int { return int(seed.At(Unit(d, row)) % parts) }

	overall, meanWeight := Center(d, d.Train)
	whole, part := make([]sums, levels), make([][parts]sums, levels)
	for _, row := range d.Train {
		if v := values[row]; !math.IsNaN(v) {
			w := num.Weight(d.W, row) / meanWeight
			for _, s := range []*sums{&whole[int(v)], &part[int(v)][partOf(row)]} {
				s.target += w * (d.Y[row] - overall)
				s.weight += w
			}
		}
	}
	mean := func(level float64, without sums) float64 {
		s := whole[int(level)]
		return (s.target - without.target) / (s.weight - without.weight + priorRows)
	}
	means := make([]float64, len(values))
	for row, v := range values {
		if !math.IsNaN(v) {
			means[row] = mean(v, sums{})
		}
	}
	for _, row := range d.Train {
		if v := values[row]; !math.IsNaN(v) {
			means[row] = mean(v, part[int(v)][partOf(row)])
		}
	}
	c := ofNumbers(means, false, Max)
	c.ofLevel = num.Map(levels, func(l int) uint8 { return c.Bin(mean(float64(l), sums{})) })
	return c
}
