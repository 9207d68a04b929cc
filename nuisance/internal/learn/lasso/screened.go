package lasso

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

const (
	wideColumns   = 150     // the most columns that a screened learner sees
	wideCells     = 1 << 19 // data smaller than this are quick to fit whole
	screeningRows = 8000
)

// Screened returns l, preceded on large, wide data by a lasso that chooses its columns.
func Screened(l learn.Learner) learn.Learner { return screened{l} }

type screened struct{ inner learn.Learner }

func (l screened) Bytes(rows, cols int) int64 {
	if cols <= wideColumns || rows*cols <= wideCells {
		return l.inner.Bytes(rows, cols)
	}
	return max(terms.Bytes(min(rows, screeningRows), 3*cols), l.inner.Bytes(rows, wideColumns))
}

func (l screened) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	if len(d.X) <= wideColumns || len(d.Train)*len(d.X) <= wideCells {
		return l.inner.Predict(ctx, d, q, seed)
	}
	seen, draws := d, seed
	if d.Scout.Rows != nil { // Fits that share a search must give it the same columns.
		seen.Train, draws = d.Scout.Rows, d.Scout.Seed()
	}
	keep, err := screen(ctx, seen.Thin(screeningRows, draws.For("screen")), draws)
	if err != nil {
		return learn.Output{}, err
	}
	keep[len(keep)-1] = keep[len(keep)-1] || d.Pooled
	for _, s := range slices.Concat(q.At...) {
		keep[s.Column] = true
	}
	columns := num.Where(len(keep), func(c int) bool { return keep[c] })
	d.X, d.Scout.Key = num.Take(d.X, columns), fmt.Sprint(d.Scout.Key, columns)
	q.At = num.Map(len(q.At), func(k int) []learn.Setting {
		settings := slices.Clone(q.At[k])
		for j, s := range settings {
			settings[j].Column = slices.Index(columns, int32(s.Column))
		}
		return settings
	})
	out, err := l.inner.Predict(ctx, d, q, seed)
	if out.Scorer != nil {
		seen := num.Map(len(columns), func(k int) scorer.Column { return scorer.Column{From: int(columns[k])} })
		out.Scorer = scorer.Viewed(seen, out.Scorer)
	}
	for k, note := range out.Notes {
		if note.Column >= 0 {
			out.Notes[k].Column = int(columns[note.Column])
		}
	}
	text := "a lasso chose at most " + num.Count(wideColumns) + " of the columns for the nonlinear learners"
	out.Notes = append(out.Notes, learn.Note{Column: -1, Text: text})
	return out, err
}

// screen marks the columns that weigh most in a lasso on the features and their hinges.
func screen(ctx context.Context, d learn.Data, seed num.Seed) ([]bool, error) {
	keep := make([]bool, len(d.X))
	s := terms.NewSample(d, terms.NewTarget(d), dense.New(d), 3, seed)
	if s.Constant {
		return keep, nil
	}
	f := fit{sample: s, quick: true, terms: slices.Concat(s.Free(), s.Linear(), s.Hinges(s.Linear(), 0.3, 0.7))}
	m, err := f.run(ctx, s.Null())
	if err != nil {
		return nil, err
	}
	for _, t := range f.leading(m, wideColumns) {
		keep[s.Encoder.Source[t[0].Feature]] = true
	}
	return keep, nil
}
