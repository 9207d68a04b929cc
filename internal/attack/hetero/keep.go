package hetero

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// These bound the work of a stored model, in nanoseconds a row over all its effects.
const (
	memberWork  = 450  // within which a member's folds are averaged
	outcomeWork = 1000 // the same for the outcome's models
	mostWork    = 2500 // beyond which one fold of those is too slow
	mostBytes   = 48 << 20
)

// meansWithin returns, for each vector, the mean of as many folds as some work allows, and at least of one.
// Each fold has learned from most of the rows, so the others would add little.
func meansWithin(m *scorer.Model, work float64) []*scorer.Formula {
	some := scorer.Model{Inputs: m.Inputs}
	for _, formulas := range m.Folds {
		if work -= scorer.Sum(formulas...).Work(); len(formulas) > 0 && (work >= 0 || some.Folds == nil) {
			some.Folds = append(some.Folds, formulas)
		}
	}
	return some.Means()
}

// contrast returns the folds' mean of one arm's outcome less the control's,
// over the columns x. It is nil without a model, or if that reads other columns.
func contrast(m *scorer.Model, arm int, x []*table.Column) *scorer.Formula {
	if m == nil {
		return nil
	}
	means := meansWithin(m, outcomeWork)
	difference := scorer.Sum(means[arm])
	difference.Add(-1, means[0])
	for _, input := range m.Inputs {
		from := slices.IndexFunc(x, func(c *table.Column) bool { return c.Name() == input.Name })
		if from < 0 {
			return nil
		}
		difference.Columns = append(difference.Columns, scorer.Column{From: from})
	}
	return difference
}

// keep returns the formula of the effects, with each member's folds averaged, as one of so many in a model.
// It has none in a dry run. Outcome models that were not kept, or would be slow, get a stand-in and a note.
func (l learned) keep(
	ctx context.Context, f study.Fitter, s study.Study, x []*table.Column, signal signal, effects int,
) (e Effect, notes []string, err error) {
	sum := &scorer.Formula{Constant: l.blend.constant}
	for j, member := range l.members {
		if scorer.Of(member) == nil {
			return e, nil, nil
		}
		sum.Add(l.blend.weights[j], meansWithin(scorer.Of(member), memberWork/float64(effects))[0])
	}
	if last := len(l.members); last < len(l.blend.weights) && l.blend.weights[last] > 0 {
		plugIn := signal.plugInModel
		if plugIn == nil || plugIn.Work()*float64(effects) > mostWork || plugIn.Bytes()*int64(effects) > mostBytes {
			if plugIn, notes, err = imitate(ctx, f, s, x, signal); err != nil {
				return e, nil, err
			}
		}
		sum.Add(l.blend.weights[last], plugIn)
	}
	e = Effect{Outcome: signal.outcome, PerUnit: signal.perUnit, Formula: sum}
	if arm, ok := signal.by["arm"]; ok {
		e.Arm = arm.String()
	}
	return e, notes, nil
}

// imitate learns the outcome models' view of the effect from their out-of-fold predictions.
func imitate(
	ctx context.Context, f study.Fitter, s study.Study, x []*table.Column, signal signal,
) (*scorer.Formula, []string, error) {
	whole := nuisance.Folds{Of: make([]int32, s.Len()), Count: 1, Clusters: s.Clusters, Seed: uint64(s.Seed().For(key))}
	// Shifted, so that effects of exactly 0 and 1 are not taken for probabilities.
	shift := slices.Max(signal.plugIn) + num.Indicator(slices.Min(signal.plugIn) == slices.Max(signal.plugIn))
	m := nuisance.Model{
		Label: fmt.Sprintf("stand-in for the models of %q", signal.outcome), X: x, W: s.Weights,
		Y:       table.Numbers("effect", num.Map(s.Len(), func(i int) float64 { return signal.plugIn[i] - shift })),
		Learner: spec.Learner{Kind: "lasso_boost"},
	}
	scorer.Ask(&m)
	fitted, err := f.Fit(ctx, whole, m)
	if err != nil {
		return nil, nil, err
	}
	formula := scorer.Through(scorer.Of(fitted[0]).Means()[0], scorer.Line(shift, 1))
	w, y, copied := s.Weights.Values(), m.Y.Values(), fitted[0].Values[0]
	miss := num.MeanOf(len(y), w, func(i int) float64 { return (y[i] - copied[i]) * (y[i] - copied[i]) })
	note := fmt.Sprintf("The models of %s are too large to score new rows quickly, or cannot be stored. "+
		"For their part in the effect, the stored model has a smaller one that follows %s of its variance.",
		study.Subject(result.Estimate{Outcome: signal.outcome, By: signal.by}),
		num.Percent(max(0, 1-miss/max(num.Variance(y, w), math.SmallestNonzeroFloat64))))
	return formula, []string{note}, nil
}
