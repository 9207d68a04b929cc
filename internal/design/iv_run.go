package design

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

// An ivFit is one estimator's predictions, ready to be averaged over any units. Nil units are all.
type ivFit interface {
	// effect fills in the estimate for the k-th outcome.
	effect(e *Effect, k int, units []int32) error
	// firstStage returns each instrument's effect on the treatment, and the F statistic that best tells its strength.
	firstStage(units []int32) (stage infer.Family, strength float64)
	// moments returns the Anderson-Rubin moments of the k-th outcome.
	moments(k int) instrument.Moments
	// explain adds the sections that only this estimator can give.
	explain(ctx context.Context, f Fitter, a *Analysis) error
}

// A FirstStage is how the instruments move the treatment, on one split.
type FirstStage struct {
	Coefficients infer.Family
	Strength     float64              // the effective F
	Moments      []instrument.Moments // for each outcome
	// Spare tests, for each outcome, that the instruments agree. It is nil where there is only one.
	Spare []infer.Test
}

func runIV(ctx context.Context, f Fitter, s Study) (a Analysis, err error) {
	if s, err = s.trimmed(ctx, f, InstrumentRole, s.Instruments[0]); err != nil {
		return a, err
	}
	a.Study = s
	propensity, err := a.fitInstruments(ctx, f)
	if err != nil {
		return a, err
	}
	fits := make([]ivFit, len(s.Spec.Estimators))
	for j, name := range s.Spec.Estimators {
		switch name {
		case late:
			fits[j], err = a.fitLATE(ctx, f)
		case partialEstimator:
			fits[j], err = a.fitPartialIV(ctx, f, propensity)
		default:
			fits[j], err = a.fitTwoStage(ctx, f)
		}
		if err != nil {
			return a, err
		}
	}
	for _, g := range s.groups() {
		if err := a.instrumentGroup(fits, g); err != nil {
			return a, err
		}
	}
	if s.reducedForm {
		return a, nil
	}
	a.FirstStage = &FirstStage{Moments: num.Map(len(s.Outcomes), fits[0].moments)}
	a.FirstStage.Coefficients, a.FirstStage.Strength = fits[0].firstStage(nil)
	if s.Rerun {
		return a, nil
	}
	return a, fits[0].explain(ctx, f, &a)
}

// fitInstruments predicts the instruments from the covariates, and keeps each
// binary one as an assignment. Two-stage least squares needs them only for the checks.
func (a *Analysis) fitInstruments(ctx context.Context, f Fitter) ([]nuisance.Prediction, error) {
	s := a.Study
	instruments := s.Instruments
	if slices.Equal(s.Spec.Estimators, []string{twoStage}) {
		instruments = slices.DeleteFunc(slices.Clone(instruments), func(z Treatment) bool { return s.Rerun || z.Arms == nil })
	}
	requests := num.Map(len(instruments), func(j int) request { return s.model(InstrumentRole, instruments[j].Column) })
	fitted, err := a.fit(ctx, f, requests...)
	if err == nil {
		fitted, err = a.calibrate(ctx, f, requests, fitted)
	}
	if err != nil {
		return nil, err
	}
	for j, z := range instruments {
		a.keep(suffixed("expected_instrument", z.Column.Name(), len(s.Instruments) > 1), fitted[j].Values[0])
		if z.Arms == nil {
			continue
		}
		g := s.assignment(z, 1, estimators.ATE, fitted[j:j+1])
		if slices.Contains(s.Spec.Estimators, late) {
			return fitted, a.accept(g)
		}
		if len(s.Instruments) > 1 {
			g.By = result.By{"instrument": result.Text(g.Name)}
		}
		a.Assignments = append(a.Assignments, g)
	}
	return fitted, nil
}

// instrumentGroup adds every estimator's effect on every outcome in one group.
func (a *Analysis) instrumentGroup(fits []ivFit, g group) error {
	s := a.Study
	flat := g.by != nil && (fewValues(s.Treatment.Column.Take(g.units), 1) ||
		!slices.ContainsFunc(s.Instruments, func(z Treatment) bool { return !fewValues(z.Column.Take(g.units), 1) }))
	tooFew := !flat && len(s.Instruments) == 1 && len(s.Instruments[0].Arms) == 2 && a.tooFew(g, s.Instruments[0].Column.Values())
	for k, o := range s.Outcomes {
		for j, name := range s.Spec.Estimators {
			e, err := g.effect(s, o.Name, name, nil), instrument.ErrUnmoved
			if e.Estimand = ivEstimand(name); !flat && !tooFew {
				err = fits[j].effect(&e, k, g.units)
			}
			switch {
			case tooFew:
				e.Estimate = unknown
			case errors.Is(err, instrument.ErrUnmoved) && g.by != nil:
				e.Estimate, flat = unknown, true
				a.note(fmt.Sprintf("The instrument does not move the treatment in the group %s, so the effect there cannot be estimated.", g.by))
			case err != nil:
				return cannotEstimate(o.Name, err).In("instrument")
			}
			a.add(e)
		}
	}
	if g.by != nil && !flat && !tooFew {
		if _, strength := fits[0].firstStage(g.units); strength < WeakInstrument {
			a.note(fmt.Sprintf("The instrument is weak in the group %s (F = %s), so that group's interval may be too narrow.", g.by, num.Format(strength)))
		}
	}
	return nil
}

// outcomeValues returns each outcome's column.
func (s Study) outcomeValues() []*table.Column {
	return num.Map(len(s.Outcomes), func(k int) *table.Column { return s.Outcomes[k].Y })
}
