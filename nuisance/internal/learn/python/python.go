// Package python is the learner that the calling Python program supplies: any scikit-learn estimator.
package python

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/caller"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/pipeline/spec"
)

// Kind is the learner's name in a study.
const Kind = "python"

type learner struct{ model string }

// New checks the options. The model's text only names an estimator that the program holds, and is never run.
func New(s spec.Learner) (learn.Learner, error) {
	if s.Model == "" {
		return nil, fault.New("the learner %q has no `model`", Kind).Try(howToSupply)
	}
	return learner{s.Model}, learn.Takes(s, "model")
}

const howToSupply = "pass the estimator itself from Python, as in causal.run(study, learners=estimator), " +
	"or name a learner of causal's own"

// Choose returns the program's estimator for a target, and whether that is its classifier.
func Choose(ctx context.Context, model string, binary bool) (e *caller.Estimator, classifier bool, err error) {
	var l caller.Learner
	if program := caller.From(ctx); program != nil {
		l = program.Learners[model]
	}
	switch {
	case binary && l.Classifier != nil:
		return l.Classifier, true, nil
	case l.Regressor != nil:
		return l.Regressor, false, nil
	case l.Classifier != nil:
		return nil, false, fault.New("the target is not 0 or 1, and %s is a classifier", model).
			Try(`give a regressor for this role, or both as {"regressor": ..., "classifier": ...}`)
	}
	return nil, false, fault.New("the learner %s belongs to a Python program, and a study file never runs code", model).
		Try(howToSupply)
}

// Bytes counts the program's copy of the matrix, and one that its estimator may make.
func (learner) Bytes(rows, cols int) int64 { return 2 * 8 * int64(rows) * int64(cols+2) }

func (l learner) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	estimator, classifier, err := Choose(ctx, l.model, d.Binary)
	if err != nil {
		return learn.Output{}, err
	}
	y, w := num.Take(d.Y, d.Train), num.Take(d.W, d.Train)
	features, queried := expand(d, *estimator), len(q.At)*len(q.Rows)
	if len(features) == 0 || slices.Min(y) == slices.Max(y) { // Estimators refuse these, and the answer is plain.
		return learn.Output{Values: q.Cut(num.Filled(queried, num.Mean(y, w)))}, nil
	}
	if w != nil {
		mean := num.Mean(w, nil) // A penalty would otherwise depend on the weights' scale.
		w = num.Map(len(w), func(i int) float64 { return w[i] / mean })
	}
	fit := caller.Fit{
		Model: l.model, Classifier: classifier, Features: describe(ctx, features, d, q),
		Train: len(d.Train), Query: queried, Weighted: w != nil, Seed: uint32(seed >> 33),
	}
	values, notes, err := caller.From(ctx).Predict(ctx, fit, func(yield func([]float64) bool) {
		for _, f := range features {
			if !yield(f.values(d, q)) {
				return
			}
		}
		_ = yield(y) && yield(w)
	})
	if err != nil {
		return learn.Output{}, err
	}
	out := learn.Output{Values: q.Cut(values)}
	for _, note := range notes {
		column := -1
		if note.Feature >= 0 {
			column = features[note.Feature].column
		}
		out.Notes = append(out.Notes, learn.Note{Column: column, Text: note.Text})
	}
	if d.Binary && clampChances(values) {
		const moved = "predictions outside 0 to 1 were moved to those ends"
		out.Notes = append(out.Notes, learn.Note{Column: -1, Text: moved})
	}
	return out, nil
}

// clampChances makes probabilities of a regressor's predictions, and reports whether that moved any.
func clampChances(values []float64) (moved bool) {
	for i, v := range values {
		if num.Finite(v) && (v < 0 || v > 1) {
			values[i], moved = num.Clamp(v, 0, 1), true
		}
	}
	return moved
}

// describe marks as needed each column that is the arm, is set by the query, or is not one of the study's covariates.
func describe(ctx context.Context, features []feature, d learn.Data, q learn.Query) []caller.Feature {
	needed := make([]bool, len(d.X))
	if covariates, known := caller.Covariates[*table.Column](ctx); known {
		names := map[string]bool{}
		for _, c := range covariates {
			names[c.Name()] = true
		}
		needed = num.Map(len(d.X), func(j int) bool { return !names[d.X[j].Name()] })
	}
	for _, set := range slices.Concat(q.At...) { // A pooled model's arm is one of these.
		needed[set.Column] = true
	}
	return num.Map(len(features), func(k int) caller.Feature {
		f := features[k]
		return caller.Feature{Name: f.name, Levels: f.levels, Needed: needed[f.column]}
	})
}
