package design

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

// A request is a model with the role that it plays.
type request struct {
	role Role
	nuisance.Model
}

// model asks for y given the covariates.
func (s Study) model(role Role, y *table.Column) request {
	return request{role, nuisance.Model{
		Label: fmt.Sprintf("model of %q", y.Name()), X: s.X, Y: y, W: s.Weights, Learner: *role.of(&s.Spec.Learners), Unshrunk: role == OutcomeRole,
	}}
}

// armModel asks for y given the covariates, under each of t's arms.
func (s Study) armModel(role Role, y *table.Column, t Treatment) request {
	r := s.model(role, y)
	r.Arm, r.Arms, r.Unshrunk = t.Column, len(t.Arms), true
	return r
}

// fit answers the requests in order, from the fitter or from columns of
// predictions made elsewhere. It records each fit's quality and notes.
func (a *Analysis) fit(ctx context.Context, f Fitter, requests ...request) ([]nuisance.Prediction, error) {
	predictions := make([]nuisance.Prediction, len(requests))
	var models []nuisance.Model
	for k, r := range requests {
		var err error
		if len(r.Learner.Columns) == 0 {
			models = append(models, r.Model)
		} else if predictions[k], err = a.Study.supplied(r, requests); err != nil {
			return nil, err
		}
	}
	fitted, err := f.Fit(ctx, a.Study.Folds, models...)
	if err != nil {
		return nil, err
	}
	for k, r := range requests {
		if len(r.Learner.Columns) == 0 {
			predictions[k], fitted = fitted[0], fitted[1:]
		}
		a.record(r, predictions[k])
	}
	return predictions, nil
}

// supplied reads the predictions that answer r, one of all, from the study's columns.
func (s Study) supplied(r request, all []request) (nuisance.Prediction, error) {
	key, names := "learners."+string(r.role), r.Learner.Columns
	if slices.ContainsFunc(all, func(other request) bool { return other.role == r.role && (other.Y != r.Y || other.Arms != r.Arms) }) {
		return nuisance.Prediction{}, fault.New("this study needs several %s models, and columns of predictions serve only one", r.role).In(key).
			Try("study one outcome, one pair of arms and one kind of estimator at a time, or name a learner")
	}
	if want := max(r.Arms, 1) * max(len(r.At), 1); len(names) != want {
		return nuisance.Prediction{}, fault.New("the %s needs %s of predictions, but has %d", r.Label, num.Counted(want, "column"), len(names)).In(key).
			Try("give one column for each arm, the control's first, for an outcome, and one for a treatment")
	}
	p := nuisance.Prediction{Learner: "columns"}
	for _, name := range names {
		values := s.Table.Column(name).Values()
		if i := slices.IndexFunc(values, func(v float64) bool { return v < 0 || v > 1 }); i >= 0 && r.role != OutcomeRole && r.Y.Kind() == table.Binary {
			return p, fault.New("%q is %v in row %d, which is not a probability", name, values[i], s.Position(i)+1).In(key).
				Try("give probabilities from 0 to 1, not percentages or log odds")
		}
		p.Values = append(p.Values, values)
	}
	return p, nil
}

// record keeps the notes of a fit and, for the first fit of each role and target, its out-of-fold loss.
func (a *Analysis) record(r request, p nuisance.Prediction) {
	for _, note := range p.Notes {
		a.note(note)
	}
	if refit := r.role.of(&a.Refit); refit.Kind == "" {
		*refit = p.Refit
	}
	fit := result.Nuisance{Role: string(r.role), Target: r.Y.Name(), Learner: p.Learner, Chosen: p.Chosen}
	if a.Study.Rerun || len(r.At) > 0 || slices.ContainsFunc(a.Fits, func(f result.Nuisance) bool { return f.Role == fit.Role && f.Target == fit.Target }) {
		return
	}
	y, arms := r.Y.Values(), r.Arm.Values()
	predicted := func(i int) float64 {
		if arms == nil {
			return p.Values[0][i]
		}
		return p.Values[int(arms[i])][i]
	}
	// A fit is judged on the rows that it is both meant to learn from and to predict.
	w := num.Map(len(y), func(i int) float64 {
		if _, trained := slices.BinarySearch(r.Train, int32(i)); math.IsNaN(predicted(i)) || r.Train != nil && !trained {
			return 0
		}
		return num.Weight(r.W.Values(), i)
	})
	mse := num.MeanOf(len(y), w, func(i int) float64 { return (y[i] - predicted(i)) * (y[i] - predicted(i)) })
	fit.RMSE, fit.R2 = new(result.Number(math.Sqrt(mse))), new(result.Number(1-mse/num.Variance(y, w)))
	if r.Y.Kind() == table.Binary {
		const least = 1e-15 // keeps the loss of a confident miss finite
		fit.LogLoss = new(result.Number(num.MeanOf(len(y), w, func(i int) float64 {
			return -math.Log(num.Clamp(y[i]*predicted(i)+(1-y[i])*(1-predicted(i)), least, 1))
		})))
	}
	a.Fits = append(a.Fits, fit)
}
