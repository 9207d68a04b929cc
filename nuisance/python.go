package nuisance

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/caller"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn/python"
)

// pythonKind stands outside the learner table, since a study cannot choose it by name alone.
func pythonKind() learnerKind {
	return learnerKind{name: python.Kind, build: python.New, ensemble: fitPython}
}

// fitPython cross-fits an estimator of the calling program, if that suits the model.
func fitPython(ctx context.Context, e *Engine, folds Folds, m Model) (Prediction, error) {
	estimator, _, err := python.Choose(ctx, m.Learner.Model, m.Y.Kind() == table.Binary)
	if err != nil {
		return Prediction{}, err
	}
	if m.W != nil && !estimator.Weights {
		return Prediction{}, fault.New("the study has weights, and %s takes no sample_weight", m.Learner.Model).
			Try("choose an estimator whose fit takes sample_weight")
	}
	if estimator.Raw && len(m.X) > 0 {
		covariates, _ := caller.Covariates[*table.Column](ctx)
		m.X = padded(m.X, covariates)
	}
	p, err := e.crossfit(ctx, folds, m, pythonKind())
	p.Chosen = m.Learner.Model
	return p, err
}

// padded returns every covariate in its place, and then the rest of x. One that x leaves out, as a refit of
// the Austen plot does, is a constant: it says nothing, and an estimator that asks for it still finds it.
func padded(x, covariates []*table.Column) (all []*table.Column) {
	rows, rest := x[0].Len(), slices.Clone(x)
	for _, c := range covariates {
		at := slices.IndexFunc(rest, func(other *table.Column) bool { return other.Name() == c.Name() })
		if at >= 0 {
			all, rest = append(all, rest[at]), slices.Delete(rest, at, at+1)
			continue
		}
		first := max(0, slices.IndexFunc(c.Values(), num.Finite))
		all = append(all, c.Take(slices.Repeat([]int32{int32(first)}, rows)))
	}
	return append(all, rest...)
}
