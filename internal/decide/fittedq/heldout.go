package fittedq

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// holdOut learns a policy on half of the episodes, and values it and the
// logging policy on the other half by fitted Q evaluation, which takes no
// maximum and so has no optimism. The standard errors are the jackknife's,
// leaving out a part of that half at a time. It returns nil for a small log.
func (p problem) holdOut(ctx context.Context) (*decide.HeldOut, error) {
	const parts, fewestRows = 5, 200
	first, second := p.log.Halves(p.Seed)
	if len(second) < decide.FewestHeldOut || len(slices.Concat(second...)) < fewestRows {
		return nil, nil
	}
	learned, err := p.learn(ctx, first)
	if err != nil {
		return nil, err
	}
	// The first sample is the whole half.
	samples := append([][][]int32{second}, make([][][]int32, parts)...)
	for k, e := range p.Seed.For("parts").Rand().Perm(len(second)) {
		for part := range parts {
			if part != k%parts {
				samples[1+part] = append(samples[1+part], second[e])
			}
		}
	}
	values, gains := make([]float64, len(samples)), make([]float64, len(samples))
	err = num.Each(ctx, len(samples), num.Threads(ctx), func(ctx context.Context, k int) error {
		follow := func(_ decide.Fitted, i int) int32 { return learned.choice[i] }
		target, err := p.iterate(ctx, samples[k], p.actions.Of, len(p.actions.Names), follow)
		if err != nil {
			return err
		}
		// The logging policy is valued as if there were one action.
		only := func(decide.Fitted, int) int32 { return 0 }
		logging, err := p.iterate(ctx, samples[k], make([]int32, p.states()), 1, only)
		values[k] = target.start(samples[k])
		gains[k] = values[k] - logging.start(samples[k])
		return err
	})
	if err != nil {
		return nil, err
	}
	interval := func(x []float64) result.Interval {
		return infer.Reported(infer.Around(x[0], num.Variance(x[1:], nil)*(parts-1), parts-1, p.Level))
	}
	return &decide.HeldOut{Value: interval(values), Gain: interval(gains), N: len(second)}, nil
}
