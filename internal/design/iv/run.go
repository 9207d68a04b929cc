package iv

import (
	"context"
	"errors"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
)

// A fit is one estimator's predictions, ready to be averaged over any group. The zero Group is everyone.
type fit interface {
	// effect fills in the estimate for the k-th outcome.
	effect(e *study.Effect, k int, g study.Group) error
	// firstStage returns each instrument's effect on the treatment, and the F statistic that best tells its strength.
	firstStage(g study.Group) (stage infer.Family, strength float64)
	// moments returns the Anderson-Rubin moments of the k-th outcome.
	moments(k int) instrument.Moments
	// explain adds the evidence and the sections that only this estimator can give.
	explain(ctx context.Context, a *study.Analysis, first *firstStage) error
}

// A firstStage is how the instruments move the treatment, on one split. It is the design's evidence.
type firstStage struct {
	coefficients infer.Family
	strength     float64              // the effective F
	moments      []instrument.Moments // for each outcome
	// overidentification tests, for each outcome, that the instruments agree. It is nil where there is only one.
	overidentification []infer.Test
}

func run(ctx context.Context, f study.Fitter, s study.Study) (a study.Analysis, err error) {
	if s, err = arms.Trim(ctx, f, s, instrumentRole, instrumentsOf(s).coded[0]); err != nil {
		return a, err
	}
	a.Study = s
	expected, err := fitInstruments(ctx, f, &a)
	if err != nil {
		return a, err
	}
	fits := make([]fit, len(s.Spec.Estimators))
	for j, name := range s.Spec.Estimators {
		switch name {
		case late:
			fits[j], err = fitLATE(ctx, f, &a)
		case arms.Partial:
			fits[j], err = fitPartial(ctx, f, &a, expected)
		default:
			fits[j], err = fitTwoStage(ctx, f, &a)
		}
		if err != nil {
			return a, err
		}
	}
	for _, g := range s.Groups() {
		if err := addEffects(&a, fits, g); err != nil {
			return a, err
		}
	}
	if instrumentsOf(s).reducedForm {
		return a, nil
	}
	first := &firstStage{moments: num.Map(len(s.Outcomes), fits[0].moments)}
	first.coefficients, first.strength = fits[0].firstStage(study.Group{})
	a.Evidence = first
	if s.Rerun || s.Tally.Writing() {
		return a, nil
	}
	if j := slices.Index(s.Spec.Estimators, twoStage); j >= 0 {
		a.Sections = append(a.Sections, fits[j].(slopeFit).beside())
	}
	err = fits[0].explain(ctx, &a, first)
	return a, err
}

// fitInstruments predicts the instruments from the covariates, and keeps each
// binary one as an assignment. Two-stage least squares needs them only for the checks.
func fitInstruments(ctx context.Context, f study.Fitter, a *study.Analysis) ([]nuisance.Prediction, error) {
	s := a.Study
	needed := instrumentsOf(s).coded
	several := len(needed) > 1
	if s.LeastSquares || len(s.Absorbed) > 0 && !slices.Contains(s.Spec.Estimators, late) {
		return nil, nil // A slope within levels has no use for a propensity.
	}
	if slices.Equal(s.Spec.Estimators, []string{twoStage}) {
		needed = slices.DeleteFunc(slices.Clone(needed), func(z study.Treatment) bool {
			return s.Rerun || z.Arms == nil
		})
	}
	requests := num.Map(len(needed), func(j int) study.Request { return s.Model(instrumentRole, needed[j].Column) })
	fitted, err := arms.FitPropensities(ctx, f, a, requests)
	if err != nil {
		return nil, err
	}
	for j, z := range needed {
		a.Keep(study.Suffixed("expected_instrument", z.Column.Name(), several), fitted[j].Values[0])
		if z.Arms == nil {
			a.Instruments = append(a.Instruments, study.Expected{Column: z.Column, Values: fitted[j].Values[0]})
			continue
		}
		g := arms.Assign(s, z, 1, estimators.ATE, fitted[j:j+1])
		if slices.Contains(s.Spec.Estimators, late) {
			return fitted, arms.Accept(a, g)
		}
		if several {
			g.By = result.By{"instrument": result.Text(g.Name)}
		}
		a.Assignments = append(a.Assignments, g)
	}
	return fitted, nil
}

// isFlat reports whether, within a group, the treatment or else every instrument is constant.
func isFlat(s study.Study, g study.Group) bool {
	varies := func(t study.Treatment) bool { return s.VariesWithin(g.Units, t.Column) }
	if s.Tally != nil {
		varies = func(t study.Treatment) bool {
			page, arm := s.Page(g, t.Column.Name()).Unweighted(), t.Column.Values()
			ones := page.Total("ones", func(i int) float64 { return arm[i] })
			return 0 < ones && ones < float64(g.Size)
		}
		moved, moves := varies(s.Treatment), varies(instrumentsOf(s).coded[0]) // A block must write down both.
		return g.By != nil && (!moved || !moves)
	}
	return g.By != nil && (!varies(s.Treatment) || !slices.ContainsFunc(instrumentsOf(s).coded, varies))
}

// addEffects adds every estimator's effect on every outcome in one group.
func addEffects(a *study.Analysis, fits []fit, g study.Group) error {
	s, z := a.Study, instrumentsOf(a.Study)
	flat := isFlat(s, g)
	tooFew := !flat && z.binary() && a.TooFew(g, z.coded[0].Column.Values())
	for k, o := range s.Outcomes {
		for j, name := range s.Spec.Estimators {
			e, err := g.Effect(s, o.Name, name, nil), instrument.ErrUnmoved
			e.Estimand = estimandOf(name)
			if !flat && !tooFew {
				err = fits[j].effect(&e, k, g)
			}
			switch {
			case tooFew:
				e.Estimate = study.Unknown
			case errors.Is(err, instrument.ErrUnmoved) && g.By != nil:
				e.Estimate, flat = study.Unknown, true
				a.Note("The instrument does not move the treatment in the group %s, "+
					"so the effect there cannot be estimated.", g.By)
			case err != nil:
				return study.CannotEstimate(o.Name, err).In("instrument")
			}
			a.Add(e)
		}
	}
	if g.By == nil || flat || tooFew {
		return nil
	}
	if _, strength := fits[0].firstStage(g); strength < study.WeakInstrument {
		a.Note("The instrument is weak in the group %s (F = %s), so that group's interval may be too narrow.",
			g.By, num.Format(strength))
	}
	return nil
}
