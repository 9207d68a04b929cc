package hetero

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// blocks is how many parts the rows are dealt into for the tests.
const blocks = 5

// members returns the learners whose predictions of the scores are blended.
func members(rows int) []spec.Learner {
	return []spec.Learner{
		{Kind: "lasso_boost"},
		{Kind: "forest", Rounds: 60, MinLeaf: int(math.Sqrt(float64(rows)))},
		{Kind: "boost", Leaves: 4, Rate: 0.05, MinLeaf: 30},
	}
}

// learned holds two sets of predicted effects.
//
// Cross-fitted predictions are the more accurate, but a test that compares them
// with the scores rejects far too often: each pair of rows enters it twice, once
// as teacher and once as pupil. So the tests use predictions made in sequence,
// each block's from the blocks before it alone, which makes their errors a martingale.
type learned struct {
	effects []float64 // cross-fitted
	ahead   []float64 // made in sequence, for the rows of tested
	tested  [][]int32 // the rows of each block but the first

	blend   blended
	members []nuisance.Prediction
}

// A blended effect is a constant plus each candidate times its weight.
type blended struct {
	constant float64
	weights  []float64
	evidence float64 // that the effects differ, as a squared t statistic
}

// problem returns the regression of the scores on x, and its folds.
func problem(s study.Study, x []*table.Column, signal signal, count int) (nuisance.Folds, nuisance.Model) {
	n, strata := s.Len(), s.Strata
	if strata == nil {
		strata = make([]int32, n)
	}
	folds := nuisance.NewFolds(count, strata, s.Clusters, uint64(s.Seed().For(key)))
	mean, scale := num.Mean(signal.score, signal.precision), num.Mean(signal.precision, nil)
	return folds, nuisance.Model{
		Label: fmt.Sprintf("model of the effect on %q", signal.outcome), X: x,
		Y: table.Numbers("effect", num.Map(n, func(i int) float64 { return signal.score[i] - mean })),
		W: table.Numbers("precision", num.Map(n, func(i int) float64 { return signal.precision[i] / scale })),
	}
}

func learn(ctx context.Context, f study.Fitter, s study.Study, x []*table.Column, signal signal) (learned, error) {
	count := blocks
	if s.Len() < 20_000 { // Where rows are scarce and fits are cheap, each fit gets more of them.
		count = 2 * blocks
	}
	folds, model := problem(s, x, signal, count)
	// The outcome models see every covariate, so they may speak only if the effect may vary along all.
	// In sample they have also seen the scores, which would flatter them.
	if len(x) < len(s.X) || s.Folds.Count == 1 {
		signal.plugIn = nil
	}
	var l learned
	err := num.Each(ctx, 2, 2, func(ctx context.Context, part int) (err error) {
		if part == 0 {
			return l.crossFit(ctx, f, folds, model, signal)
		}
		l.ahead, l.tested, err = fitInSequence(ctx, f, folds, model)
		return err
	})
	return l, err
}

// crossFit blends the members' predictions, and any of the outcome models'.
func (l *learned) crossFit(
	ctx context.Context, f study.Fitter, folds nuisance.Folds, model nuisance.Model, signal signal,
) (err error) {
	scorer.Ask(&model)
	if l.members, err = fitMembers(ctx, f, folds, model, len(folds.Of)); err != nil {
		return err
	}
	candidates := valuesOf(l.members)
	if signal.plugIn != nil {
		candidates = append(candidates, signal.plugIn)
	}
	l.effects, l.blend = blend(candidates, signal, folds)
	return nil
}

func fitMembers(
	ctx context.Context, f study.Fitter, folds nuisance.Folds, model nuisance.Model, rows int,
) ([]nuisance.Prediction, error) {
	var models []nuisance.Model
	for _, model.Learner = range members(rows) {
		models = append(models, model)
	}
	return f.Fit(ctx, folds, models...)
}

func valuesOf(fitted []nuisance.Prediction) [][]float64 {
	return num.Map(len(fitted), func(k int) []float64 { return fitted[k].Values[0] })
}

// fitInSequence predicts each block but the first by the plain mean of members fitted to the blocks before it.
func fitInSequence(
	ctx context.Context, f study.Fitter, folds nuisance.Folds, model nuisance.Model,
) (ahead []float64, tested [][]int32, err error) {
	n := len(folds.Of)
	ahead, tested = make([]float64, n), make([][]int32, blocks-1)
	whole := nuisance.Folds{Of: make([]int32, n), Count: 1, Clusters: folds.Clusters, Seed: folds.Seed}
	err = num.Each(ctx, blocks-1, blocks, func(ctx context.Context, k int) error {
		step := model
		step.Train = num.Where(n, func(i int) bool { return int(folds.Of[i])%blocks <= k })
		step.On = num.Where(n, func(i int) bool { return int(folds.Of[i])%blocks == k+1 })
		predictions, err := fitMembers(ctx, f, whole, step, len(step.Train))
		if err != nil {
			return err
		}
		for _, p := range valuesOf(predictions) {
			for _, i := range step.On {
				ahead[i] += p[i] / float64(len(predictions))
			}
		}
		tested[k] = step.On
		return nil
	})
	return ahead, tested, err
}

// blend returns the mean score plus the non-negative combination of the
// candidates that best predicts the scores. Scores are noisy, so the weights
// are drawn toward equal shares, and then toward zero as far as the evidence
// for the blend is weak.
func blend(candidates [][]float64, signal signal, folds nuisance.Folds) ([]float64, blended) {
	const priorSpread = 0.25
	k, w := len(candidates), signal.precision
	// A fold's predictions lean away from that fold's own mean, which is no evidence against them.
	target := centred(signal.score, w, folds)
	columns := num.Map(k, func(j int) []float64 { return centred(candidates[j], w, folds) })
	product := func(x, y []float64) float64 {
		return num.MeanOf(len(x), w, func(i int) float64 { return x[i] * y[i] })
	}
	gram := num.Map(k, func(a int) []float64 {
		return num.Map(k, func(b int) float64 { return product(columns[a], columns[b]) })
	})
	moments := num.Map(k, func(j int) float64 { return product(columns[j], target) })
	noise := product(target, target) / float64(len(w))
	penalty := noise / (priorSpread * priorSpread)
	shares := make([]float64, k)
	for sweep := 0; sweep < 500 && penalty > 0; sweep++ {
		for j := range shares {
			shares[j] = 0
			shares[j] = max(0, (moments[j]-num.Dot(gram[j], shares)+penalty/float64(k))/(gram[j][j]+penalty))
		}
	}
	b := blended{constant: num.Mean(signal.score, w), weights: make([]float64, k)}
	effects := num.Filled(len(w), b.constant)
	covariance := num.Dot(shares, moments)
	variance := num.Dot(shares, num.Map(k, func(j int) float64 { return num.Dot(gram[j], shares) }))
	if !(covariance > 0 && variance > 0) {
		return effects, b
	}
	b.evidence = covariance * covariance / variance / noise
	trust := b.evidence / (b.evidence + 2)
	for j, candidate := range candidates {
		mean := num.Mean(candidate, w)
		b.weights[j] = trust * shares[j]
		b.constant -= b.weights[j] * mean
		for i, value := range candidate {
			effects[i] += trust * shares[j] * (value - mean)
		}
	}
	return effects, b
}

// centred returns x less its weighted mean in each fold.
func centred(x, w []float64, folds nuisance.Folds) []float64 {
	sums, totals := make([]float64, folds.Count), make([]float64, folds.Count)
	for i, fold := range folds.Of {
		sums[fold], totals[fold] = sums[fold]+w[i]*x[i], totals[fold]+w[i]
	}
	return num.Map(len(x), func(i int) float64 {
		return x[i] - sums[folds.Of[i]]/max(totals[folds.Of[i]], math.SmallestNonzeroFloat64)
	})
}
