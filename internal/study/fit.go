package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

// A Request is a model with the role that it plays.
type Request struct {
	Role Role
	nuisance.Model
}

// Model asks for y given the covariates.
func (s Study) Model(role Role, y *table.Column) Request {
	return Request{role, nuisance.Model{
		Label: fmt.Sprintf("model of %q", y.Name()), X: s.X, Y: y, W: s.Weights,
		Learner: *role.Of(&s.Spec.Learners), Unshrunk: role == OutcomeRole,
		Absorb: s.Absorbed, LeastSquares: role == OutcomeRole,
	}}
}

// SlopeModel is [Study.Model] for a prediction that is only subtracted, and never divided by.
func (s Study) SlopeModel(role Role, y *table.Column) Request {
	r := s.Model(role, y)
	r.LeastSquares = true
	return r
}

// ArmModel asks for y given the covariates, under each of t's arms. It learns from the units that have y.
func (s Study) ArmModel(role Role, y *table.Column, t Treatment) Request {
	r := s.Model(role, y)
	r.Arm, r.Arms, r.Unshrunk, r.Randomized = t.Column, len(t.Arms), true, t.Shares != nil
	if y.Missing() > 0 {
		r.Train = Observed(y)
	}
	if s.KeepModels && !s.Rerun && role == OutcomeRole {
		scorer.Ask(&r.Model)
	}
	return r
}

// OutcomeModels asks for each outcome given the covariates.
func (s Study) OutcomeModels() []Request {
	return num.Map(len(s.Outcomes), func(k int) Request { return s.Model(OutcomeRole, s.Outcomes[k].Y) })
}

// Fit answers the requests in order, from the fitter or from columns of
// predictions made elsewhere. It records each fit's quality and notes.
func (a *Analysis) Fit(ctx context.Context, f Fitter, requests ...Request) ([]nuisance.Prediction, error) {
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
		a.Record(r, predictions[k])
	}
	return predictions, nil
}

// supplied reads the predictions that answer r, one of all, from the study's columns.
func (s Study) supplied(r Request, all []Request) (nuisance.Prediction, error) {
	key, names := "learners."+string(r.Role), r.Learner.Columns
	p := nuisance.Prediction{Learner: "columns"}
	rival := func(other Request) bool { return other.Role == r.Role && (other.Y != r.Y || other.Arms != r.Arms) }
	if slices.ContainsFunc(all, rival) {
		return p, fault.New("this study needs several %s models, and columns of predictions serve only one", r.Role).
			In(key).Try("study one outcome, one pair of arms and one kind of estimator at a time, or name a learner")
	}
	if want := max(r.Arms, 1) * max(len(r.At), 1); len(names) != want {
		return p, fault.New("the %s needs %s of predictions, but has %d",
			r.Label, num.Counted(want, "column"), len(names)).In(key).
			Try("give one column for each arm, the control's first, for an outcome, and one for a treatment")
	}
	probabilities := r.Role != OutcomeRole && r.Y.Kind() == table.Binary
	for _, name := range names {
		values := s.Table.Column(name).Values()
		if i := slices.IndexFunc(values, func(v float64) bool { return v < 0 || v > 1 }); i >= 0 && probabilities {
			return p, fault.New("%q is %v in row %d, which is not a probability", name, values[i], s.Position(i)+1).
				In(key).Try("give probabilities from 0 to 1, not percentages or log odds")
		}
		p.Values = append(p.Values, values)
	}
	return p, nil
}

// Record keeps the notes of a fit and, for the first fit of each role and target, its out-of-fold loss.
func (a *Analysis) Record(r Request, p nuisance.Prediction) {
	a.AddNotes(p.Notes)
	if refit := r.Role.Of(&a.Refit); refit.Kind == "" {
		*refit = p.Refit
	}
	fit := result.Nuisance{Role: string(r.Role), Target: r.Y.Name(), Learner: p.Learner, Chosen: p.Chosen}
	same := func(other result.Nuisance) bool { return other.Role == fit.Role && other.Target == fit.Target }
	if a.Study.Rerun || a.Study.Tally.Writing() || len(r.At) > 0 || slices.ContainsFunc(a.Fits, same) {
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
		if math.IsNaN(predicted(i)) || !num.Among(r.Train, i) {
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

// Explained reports whether a column's residuals from the covariates are nothing but rounding.
func (s Study) Explained(c *table.Column, residual func(i int) float64) bool {
	w := s.Weights.Values()
	left := num.MeanOf(c.Len(), w, func(i int) float64 { return residual(i) * residual(i) })
	return left <= 1e-12*num.Variance(c.Values(), w)
}
