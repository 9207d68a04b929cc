// Package adjustment compares like with like, on the covariates.
package adjustment

import (
	"context"
	"errors"
	"slices"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/events"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Design is adjustment's line of the table.
var Design = &study.Design{
	Name: "adjustment",
	When: "was decided by things that you measured",
	Keys: []study.Key{
		arms.Control, {Name: "matching"}, {Name: "heterogeneity"}, study.SurveyStrata, events.Horizon, events.Grid,
		study.QuantileList,
	},
	Roles: []study.Role{study.OutcomeRole, study.TreatmentRole},
	Estimators: append(arms.Estimators("aiptw", "outcome", "iptw", "hajek", "tmle", arms.Difference),
		study.Estimator{Name: matchingEstimator, Words: "matching with replacement (Abadie and Imbens, 2006)"},
		study.Estimator{
			Name: arms.Partial, Words: "regressing the outcome's residuals on the treatment's (Robinson, 1988)",
			Slope: true, Reads: study.OutcomeModel | study.Weighting,
		},
	),
	ByRow:  true,
	Memory: func(spec.Spec) memory.Design { return memory.Design{Estimators: len(defaults)} },

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Absorb:         suitLevels,
	AdjustGaps:     arms.AdjustGaps,
	Run:            run,
	Streaming:      &study.Streaming{Estimators: arms.Summed},
	Slow:           slowMatching,
	Describe:       describe,
	Reads:          reads,
	Claim:          study.Backdoor,
	Narrowings: func(s study.Study) (trim, ato bool) {
		return true, !slices.Contains(s.Spec.Estimators, matchingEstimator)
	},

	Permute:          study.PermuteTreatment,
	PlaceboTreatment: study.PlaceboTreatment,
	Narrow:           narrowMatching,
}

var defaults = []string{"aiptw", "outcome", "iptw", "hajek", arms.Difference}

func validate(s spec.Spec) error {
	p := study.Problems{study.NeedTreatment(s)}
	if s.Covariates == nil && s.Graph == "" && len(s.Learners.Treatment.Columns) == 0 {
		p.Add(study.Required("covariates",
			"the columns to adjust for, or [] for none; if the treatment was randomised, set `design: experiment`"))
	}
	p.Add(validateMatching(s))
	return p.Err()
}

func bind(s study.Study) (study.Study, error) {
	c := s.Table.Column(s.Spec.Treatment)
	if c.Kind() == table.Number && !study.FewValues(c, 2) && !asksForArms(s) {
		return bindDose(s, c)
	}
	s, err := arms.Bind(s, defaults...)
	if s.Treatment.Arms == nil {
		return s, err
	}
	err = errors.Join(err, bindMatching(&s))
	if slices.Contains(s.Spec.Estimators, arms.Partial) {
		err = errors.Join(err, checkPartial(s))
	}
	return s, err
}

// asksForArms reports whether the study has a key that a dose could not honour.
func asksForArms(s study.Study) bool {
	sp := s.Spec
	return sp.Treated != "" || sp.Control != "" || s.IsCategorical(sp.Treatment) || study.HasQuantiles(sp) ||
		len(sp.Estimators) > 0 && !slices.Contains(sp.Estimators, arms.Partial) ||
		sp.Estimand != "" && sp.Estimand != study.Slope
}

func run(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	if s.Treatment.Arms == nil || isSlopeWithinLevels(s) {
		return runDose(ctx, f, s)
	}
	return arms.Run(estimate)(ctx, f, s)
}

func estimate(ctx context.Context, a *study.Analysis, e *study.Effect, t arms.Target) error {
	if e.Estimator == matchingEstimator {
		return match(ctx, a, e, t)
	}
	return arms.Standard(ctx, a, e, t)
}

func reads(s study.Study, in study.Inputs) study.Inputs {
	switch {
	case s.Primary().Name != matchingEstimator:
		return arms.Reads(s, in)
	case s.Spec.Matching.Distance == onPropensity:
		return study.OtherModels
	}
	return study.Covariates
}

func describe(s study.Study) study.Description {
	d := arms.Describe(s)
	supplied := s.Supplied(study.OutcomeRole, study.TreatmentRole) && s.Reads(study.OutcomeModel|study.OtherModels)
	if !s.Adjusts() && !supplied {
		d.Assumptions = []string{
			"Nothing affects both the treatment and the outcome, since no covariate was adjusted for. " +
				"The data cannot confirm this.",
			study.NoInterference,
		}
		return d
	}
	d.Assumptions = []string{
		"Everything that affects both the treatment and the outcome is among the covariates. " +
			"The data cannot confirm this.",
		arms.PretreatmentCovariates,
		"Every kind of row had some chance of each treatment.",
		study.NoInterference,
	}
	return d
}
