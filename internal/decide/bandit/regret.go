package bandit

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

// Regret is the reward lost, up to the end of a batch, by not always taking the best arm.
type Regret struct {
	Batch    int             `json:"batch"`
	Adaptive result.Interval `json:"adaptive"` // with the simulation's own error
	Even     result.Interval `json:"even"`
}

// regret simulates the coming batches in worlds drawn from the posterior. The
// shares are worked out again after each batch, as they would be in use.
func (p problem) regret(ctx context.Context) (curve []Regret, worlds int, err error) {
	contexts, worlds := [][]float64{{1}}, 400
	if len(p.set) > 0 {
		random := p.Seed.For("contexts").Rand()
		worlds = 40
		contexts = num.Map(max(100, 3*len(p.set)), func(int) []float64 {
			return p.context(int32(random.IntN(p.rows)))
		})
	}
	worlds = max(20, min(worlds, worlds*25/(len(p.arms)*len(p.arms))))
	adaptive, even := make([][]float64, worlds), make([]float64, worlds)
	err = num.For(ctx, worlds, func(_ context.Context, w int) error {
		adaptive[w], even[w] = p.play(contexts, p.Seed.For("world").At(w))
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	infer := func(of func(w int) float64) result.Interval {
		return decide.Infer(estimators.Mean(num.Map(worlds, of), nil, nil), nil, p.Level).Interval
	}
	return num.Map(p.Batches, func(b int) Regret {
		return Regret{
			b + 1,
			infer(func(w int) float64 { return adaptive[w][b] }),
			infer(func(w int) float64 { return float64(b+1) * even[w] }),
		}
	}), worlds, nil
}

// play returns one world's running regret, and an even split's regret in each batch.
func (p problem) play(contexts [][]float64, seed num.Seed) (adaptive []float64, even float64) {
	random, count := seed.Rand(), len(p.arms)
	truth := num.Map(count, func(k int) []float64 { return p.arms[k].draw(contexts, random) })
	best := num.Map(len(contexts), func(c int) float64 {
		return slices.Max(num.Map(count, func(k int) float64 { return truth[k][c] }))
	})
	each, total := float64(p.Batch)/float64(len(contexts)), 0.0
	for k := range count {
		even += each * (num.Sum(best) - num.Sum(truth[k])) / float64(count)
	}
	for range p.Batches {
		rows := num.Map(count, func(int) []float64 { return make([]float64, len(contexts)) })
		for c, x := range contexts {
			for k, share := range p.shares(x, coarseGrid/2) {
				rows[k][c] = each * share
				total += rows[k][c] * (best[c] - truth[k][c])
			}
		}
		p.arms = num.Map(count, func(k int) arm { return p.arms[k].after(contexts, truth[k], rows[k], random) })
		p.rows += p.Batch
		adaptive = append(adaptive, total)
	}
	return adaptive, math.Max(even, 0)
}
