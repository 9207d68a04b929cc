package nuisance

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/linear"
)

// correction returns the Correction of a linear model. The folds' coefficients
// are asymptotically one vector, so it treats them as one fit on all training
// rows, at the out-of-fold predictions. With one fold that is exact.
func (m Model) correction(
	ctx context.Context, folds Folds, parts []part, values [][]float64, kind learnerKind,
) func([][]float64) ([]float64, error) {
	unpredicted := func(i int32) bool { return math.IsNaN(values[0][i]) }
	if parts[0].Pooled || slices.ContainsFunc(folds.list(m.Train), unpredicted) {
		return nil // A training row has no prediction, and so no residual.
	}
	// Fit has ended, and its context with it, by the time an estimator asks.
	ctx = context.WithoutCancel(ctx)
	influences := num.Map(len(parts), func(k int) func() (func([]float64) []float64, error) {
		return sync.OnceValues(func() (func([]float64) []float64, error) {
			t := parts[k].Task
			t.Train = m.training(folds, parts[k])
			return kind.influence(ctx, t.Data(), values[k])
		})
	})
	return func(gradient [][]float64) ([]float64, error) {
		total := make([]float64, len(folds.Of))
		for k, g := range gradient {
			if g == nil {
				continue
			}
			influence, err := influences[k]()
			if err != nil {
				return nil, err
			}
			for i, v := range influence(g) {
				total[i] += v
			}
		}
		return total, nil
	}
}

func linearInfluence(ctx context.Context, d learn.Data, fitted []float64) (func([]float64) []float64, error) {
	influence, err := linear.NewInfluence(ctx, d, fitted)
	return influence.Of, err
}

func meanInfluence(ctx context.Context, d learn.Data, fitted []float64) (func([]float64) []float64, error) {
	d.X = nil
	return linearInfluence(ctx, d, fitted)
}
