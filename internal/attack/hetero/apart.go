package hetero

import (
	"context"
	"errors"
	"math"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/recipe"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

// Apart is the effects of each arm, as learned from some of a study's rows.
type Apart struct {
	Model *Model
	// Effects are, for each arm, every row's prediction. That of a row which was learned from is cross-fitted.
	Effects [][]float64
	// Evidence is the greatest of the arms' squared t statistics for effects that differ.
	Evidence float64
	Notes    []string
}

// LearnApart learns the effects along x from the listed rows, so that the other rows can judge them.
// The analysis has one outcome, and the recipe makes x.
func LearnApart(
	ctx context.Context, f study.Fitter, a study.Analysis, rows []int32, r *recipe.Recipe, x []*table.Column,
) (Apart, error) {
	var apart Apart
	s, own := a.Study.Take(rows), num.Map(len(x), func(j int) *table.Column { return x[j].Take(rows) })
	outcome, err := refit(ctx, f, s, len(x) == len(s.X))
	if err != nil {
		return apart, err
	}
	var effects []Effect
	var crossFitted [][]float64
	for k, signal := range signalsOf(a) {
		signal.score, signal.precision = num.Take(signal.score, rows), num.Take(signal.precision, rows)
		signal.weight, signal.plugIn = num.Take(signal.weight, rows), nil
		arm := a.Outcomes[k].Arm
		if outcome.Values != nil {
			signal.plugIn = num.Map(len(rows), func(i int) float64 {
				return outcome.Values[arm][i] - outcome.Values[0][i]
			})
			signal.plugInModel = contrast(scorer.Of(outcome), arm, own)
		}
		folds, model := problem(s, own, signal, blocks)
		var l learned
		if err := l.crossFit(ctx, f, folds, model, signal); err != nil {
			return apart, err
		}
		e, notes, err := l.keep(ctx, f, s, own, signal, len(a.Outcomes))
		if err != nil {
			return apart, err
		}
		e.Column, e.PValue = signal.column(len(a.Outcomes)), result.Number(math.NaN())
		effects, crossFitted = append(effects, e), append(crossFitted, l.effects)
		apart.Notes, apart.Evidence = append(apart.Notes, notes...), max(apart.Evidence, l.blend.evidence)
	}
	apart.Model = NewModel(r, own, effects)
	if apart.Effects, err = apart.Model.Score(ctx, x); err != nil {
		return apart, err
	}
	for k, values := range crossFitted {
		for j, i := range rows {
			apart.Effects[k][i] = values[j]
		}
	}
	return apart, nil
}

// refit fits the outcome to the rows of s alone, if it is wanted and they are enough.
// The study's own models have seen the other rows' outcomes.
func refit(ctx context.Context, f study.Fitter, s study.Study, wanted bool) (nuisance.Prediction, error) {
	s.KeepModels = true
	r := s.ArmModel(study.OutcomeRole, s.Outcomes[0].Y, s.Treatment)
	if !wanted || s.Folds.Count == 1 || len(r.Learner.Columns) > 0 || s.SmallLevels() || s.CheckTraining() != nil {
		return nuisance.Prediction{}, nil
	}
	fitted, err := f.Fit(ctx, s.Folds, r.Model)
	if err != nil {
		if errors.Is(err, fault.ErrInput) { // The blend goes without this candidate.
			err = nil
		}
		return nuisance.Prediction{}, err
	}
	return fitted[0], nil
}
