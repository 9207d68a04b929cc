package nuisance

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/doubt"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/linear"
	"github.com/causal/causal/pipeline/spec"
)

// Where an arm has almost no rows, a flexible model can mistake a curve in the outcome for one in the effect,
// and carry it on without limit. So there auto holds the effect, on average, to its linear trend where the arms meet.
const (
	sparseShare = 0.3  // an arm is sparse below this share of its overall chance
	sparseRoot  = 10.0 // and below this over the root of the rows
	bands       = 6    // in each of which its chance halves
	fadeBands   = 3.0  // over which the hold comes in
	trendRows   = 20_000
)

// temper applies that hold to p, which answers m.observed for two arms.
func (e *Engine) temper(ctx context.Context, folds Folds, m Model, p *Prediction) error {
	rows := m.training(folds, part{arm: -1})
	few := learn.Data{X: m.X, Train: rows}.Thin(trendRows, num.Seed(folds.Seed).For("trend"))

	// This is one of the fits of auto's propensity, and is run once for both.
	chance := m.observed()
	chance.Y, chance.Arm, chance.Arms, chance.Unshrunk = m.Arm, nil, 0, false
	chance.Learner = spec.Learner{Kind: "lasso_boost", Pooled: new(true)}
	gate, err := e.fit(ctx, folds, chance)
	if err != nil {
		return err
	}
	g, treated := gate.Values[0], num.Mean(num.Take(m.Arm.Values(), rows), nil)
	sparse := [2]sparseness{newSparseness(0, 1-treated, len(rows)), newSparseness(1, treated, len(rows))}
	rows = num.Sift(rows, func(i int32) bool { return sparse[0].holds(g[i]) || sparse[1].holds(g[i]) })
	if len(rows) == 0 {
		return nil
	}
	strays, usual, err := m.strays(ctx, few, rows, g, p.Values)
	if err != nil || strays == nil {
		return err
	}
	doubt.Of(p).Moved = make([]float64, len(g))
	for arm, s := range sparse {
		steps := s.shifts(num.Take(g, rows), strays, usual)
		m.shift(p, arm, steps, gate)
	}
	p.Chosen += "; the effect held to its trend where an arm is sparse"
	return nil
}

// strays returns how far the predicted effect in each of rows is from its trend, and the mean square
// of that where the arms meet. It returns none if they never do.
func (m Model) strays(
	ctx context.Context, few learn.Data, rows []int32, g []float64, values [][]float64,
) (strays []float64, usual float64, err error) {
	few.Y = num.Map(len(g), func(i int) float64 { return values[1][i] - values[0][i] })
	few.W = num.Map(len(g), func(i int) float64 {
		overlap := g[i] * (1 - g[i])
		return num.Weight(m.W.Values(), i) * (overlap * overlap)
	})
	few.Train = num.Sift(slices.Clone(few.Train), func(i int32) bool { return few.W[i] > 0 })
	met := num.Sift(slices.Clone(few.Train), func(i int32) bool { return g[i]*(1-g[i]) > 0.01 })
	if len(met) < 4*len(m.X) {
		return nil, 0, nil
	}
	trend, err := linear.NewRidge(spec.Learner{Penalty: 1 / float64(len(few.Train))})
	if err != nil {
		return nil, 0, err
	}
	from := func(rows []int32) []float64 {
		out, failed := trend.Predict(ctx, few, learn.Query{Rows: rows, At: [][]learn.Setting{nil}}, 0)
		if failed != nil {
			err = failed
			return make([]float64, len(rows))
		}
		return num.Map(len(rows), func(k int) float64 { return few.Y[rows[k]] - out.Values[0][k] })
	}
	seen := from(few.Train)
	usual = num.MeanOf(len(seen), num.Take(few.W, few.Train), func(k int) float64 { return seen[k] * seen[k] })
	strays = from(rows)
	return strays, usual, err
}

// A sparseness sorts the propensities into bands by how sparse one arm is.
type sparseness struct {
	arm  int
	cuts []float64 // increasing propensities
}

func newSparseness(arm int, share float64, rows int) sparseness {
	edge := min(sparseShare*share, sparseRoot/math.Sqrt(float64(rows)))
	return sparseness{arm, num.Map(bands, func(k int) float64 {
		if arm == 0 {
			return 1 - math.Ldexp(edge, -k)
		}
		return math.Ldexp(edge, k+1-bands)
	})}
}

func (s sparseness) holds(g float64) bool {
	if s.arm == 0 {
		return g > s.cuts[0]
	}
	return g <= s.cuts[bands-1]
}

// shifts returns the steps from a propensity to what the arm's prediction gains. That takes away
// a band's mean stray, the more fully the further it is beyond the usual.
func (s sparseness) shifts(g, strays []float64, usual float64) []scorer.Step {
	steps := []scorer.Step{scorer.Bin(s.cuts)}
	scorer.Apply(steps, g)
	sums, counts := make([]float64, bands+2), make([]float64, bands+2)
	for k, bin := range g {
		sums[int(bin)], counts[int(bin)] = sums[int(bin)]+strays[k], counts[int(bin)]+1
	}
	return append(steps, scorer.Lookup(num.Map(len(sums), func(bin int) float64 {
		depth, sign := bin-1, 1.0
		if s.arm == 1 {
			depth, sign = bands+1-bin, -1
		}
		mean := sums[bin] / counts[bin]
		ordinary := usual / (mean * mean)
		if shift := sign * mean / (1 + ordinary*ordinary) * min(1, float64(depth)/fadeBands); num.Finite(shift) {
			return shift
		}
		return 0
	}), 0, 0))
}

// shift adds to an arm's predictions what the steps make of the gate's.
func (m Model) shift(p *Prediction, arm int, steps []scorer.Step, gate Prediction) {
	var bounds []scorer.Step
	if m.Y.Kind() == table.Binary {
		bounds = []scorer.Step{scorer.Clamp(0, 1)}
	}
	by := slices.Clone(gate.Values[0])
	scorer.Apply(steps, by)
	scorer.Apply(bounds, num.Added(p.Values[arm], by))
	moved := doubt.Of(p).Moved
	for i, step := range by {
		moved[i] += math.Abs(step)
	}
	for fold, f := range p.scorers.of(arm) {
		if f != nil {
			p.scorers[arm][fold] = scorer.Sum(f, scorer.Through(gate.scorers[0][fold], steps...))
			p.scorers[arm][fold].Then = bounds
		}
	}
}
