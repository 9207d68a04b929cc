package design

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// adjustment compares like with like, on the covariates.
func adjustment() Design {
	return Design{
		Name:       "adjustment",
		Keys:       []string{"control", "matching", "heterogeneity"},
		Estimators: []string{"aiptw", "outcome", "iptw", "hajek", "tmle", difference, matchingEstimator, partialEstimator},
		ByRow:      true,
		Validate: func(s spec.Spec) error {
			if s.Covariates == nil && s.Graph == "" && len(s.Learners.Treatment.Columns) == 0 {
				return errors.Join(needTreatment(s), required("covariates", "the columns to adjust for, or [] for none"), validateMatching(s))
			}
			return errors.Join(needTreatment(s), validateMatching(s))
		},
		Bind:     bindAdjustment,
		Run:      runAdjustment,
		Describe: describeAdjustment,
		Permute:  permuteTreatment,
		Fake:     fakeTreatment,
	}
}

func bindAdjustment(s Study) (Study, error) {
	c, sp := s.Table.Column(s.Spec.Treatment), s.Spec
	asksForArms := sp.Treated != "" || sp.Control != "" || s.isCategorical(c.Name()) ||
		len(sp.Estimators) > 0 && !slices.Contains(sp.Estimators, partialEstimator) || sp.Estimand != "" && sp.Estimand != slope
	if c.Kind() == table.Number && !fewValues(c, 2) && !asksForArms {
		return bindDose(s, c)
	}
	return bindArms(s, "aiptw", "outcome", "iptw", "hajek", difference)
}

// bindArms codes a treatment with levels, and fills in the estimand and the estimators.
func bindArms(s Study, defaults ...string) (Study, error) {
	var err error
	if s.Treatment, err = codeArms(s.Table.Column(s.Spec.Treatment), s.Spec.Treated, s.Spec.Control); err != nil {
		return s, err
	}
	s.stratify(s.Treatment)
	if s.Spec.Control = s.Treatment.Arms[0].String(); len(s.Treatment.Compared) == 1 {
		s.Spec.Treated = s.Treatment.Arms[s.Treatment.Compared[0]].String()
	}
	if len(s.Spec.Estimators) == 0 {
		s.Spec.Estimators = defaults
	}
	if s.Spec.Estimand = cmp.Or(s.Spec.Estimand, string(estimators.ATE)); s.Spec.Estimand == slope && len(s.armEstimators()) == 0 {
		s.Spec.Estimand = string(estimators.ATE)
	}
	var problems []error
	if _, known := populations[estimators.Estimand(s.Spec.Estimand)]; !known {
		problems = append(problems, fault.New("the %s design cannot estimate the %s of a treatment with arms", s.Spec.Design, s.Spec.Estimand).In("estimand").
			Try("choose ate, att, atc or ato"))
	}
	if len(s.Treatment.Arms) > 2 && slices.Contains(s.Spec.By, "arm") {
		problems = append(problems, fault.New("by: the results use the key \"arm\" for the treatment's arms").In("by").Try("copy the column to another name with `derive`"))
	}
	problems = append(problems, s.bindMatching())
	if slices.Contains(s.Spec.Estimators, partialEstimator) {
		problems = append(problems, checkPartial(s))
	}
	return s, errors.Join(problems...)
}

// armEstimators returns those of the study's estimators that compare two arms' means.
func (s Study) armEstimators() (chosen []armEstimator) {
	for _, name := range s.Spec.Estimators {
		if e, ok := armEstimatorNamed(name); ok {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

func runAdjustment(ctx context.Context, f Fitter, s Study) (Analysis, error) {
	if s.Treatment.Arms == nil {
		return runDose(ctx, f, s)
	}
	s, err := s.trimmed(ctx, f, TreatmentRole, s.Treatment)
	if err != nil {
		return Analysis{}, err
	}
	a := Analysis{Study: s}
	fits, err := a.fitArms(ctx, f)
	if err != nil {
		return a, err
	}
	for _, g := range s.groups() {
		for _, o := range s.Outcomes {
			for k := range s.Treatment.Compared {
				if err := a.compareArms(ctx, fits, g, o, k); err != nil {
					return a, err
				}
			}
		}
	}
	return a, ctx.Err()
}

// compareArms adds every estimator's effect of the k-th compared arm on one outcome in one group.
func (a *Analysis) compareArms(ctx context.Context, fits armFits, g group, o Outcome, k int) error {
	s, assignment := a.Study, a.Assignments[k]
	above := fits.comparison(a, o.Y, k, g.units)
	tooFew := a.tooFew(g, assignment.A)
	for _, name := range s.Spec.Estimators {
		e := g.effect(s, o.Name, name, assignment.By)
		var err error
		switch estimator, comparesMeans := armEstimatorNamed(name); {
		case tooFew:
			e.Estimate = unknown
		case name == matchingEstimator:
			if err := a.match(ctx, &e, above, g, g.by == nil && o == s.Outcomes[0]); err != nil {
				return err
			}
		case comparesMeans:
			err = e.fromMeans(o, func(y *table.Column) (estimators.Effect, error) {
				return estimator.estimate(fits.comparison(a, y, k, g.units))
			})
		default:
			e.Estimand = slope
			e.Estimate, err = estimators.Partial(above.sample, estimators.Conditional{Y: fits.marginal[o.Y], A: assignment.G})
		}
		if err != nil {
			return cannotEstimate(o.Name, err)
		}
		if o.After != nil && e.Treated != nil {
			e.atLevel(o.After, above.sample)
		}
		a.add(e)
	}
	return nil
}

func permuteTreatment(s Study, seed num.Seed) Study {
	s.Treatment.Column = s.shuffled(s.Treatment.Column, seed)
	s.stratify(s.Treatment)
	return s
}

func fakeTreatment(s spec.Spec, column string) spec.Spec {
	s.Treatment, s.Treated, s.Control, s.Allocation = column, "", "", nil
	return s
}
