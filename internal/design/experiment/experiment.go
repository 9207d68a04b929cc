// Package experiment compares arms that were assigned at random, so that the propensity is known.
package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/events"
	"github.com/causal/causal/pipeline/spec"
)

// Design is the experiment's line of the table.
var Design = &study.Design{
	Name: "experiment",
	When: "was given at random",
	Keys: []study.Key{
		arms.Control,
		{Name: "allocation", Example: "[0.5, 0.5]", Why: "the planned shares, the control first"},
		{Name: "minimize"},
		{Name: "goals"},
		{Name: guardrails},
		{Name: sequential, Example: "{planned_rows: 50000}", Why: "to read the results while the experiment runs"},
		{Name: "heterogeneity"},
		study.SurveyStrata,
		events.Horizon,
		events.Grid,
		study.QuantileList,
	},
	Roles:      []study.Role{study.OutcomeRole, study.TreatmentRole},
	Estimators: arms.Estimators("aiptw", arms.Difference, "outcome", "iptw", "hajek", "tmle"),
	ByRow:      true,
	Memory:     func(spec.Spec) memory.Design { return memory.Design{Estimators: 2} },

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Run:            run,
	Streaming:      &study.Streaming{Estimators: arms.Summed},
	Absorb:         suitLevels,
	AdjustGaps:     arms.AdjustGaps,
	Finish:         finish,
	Conclude:       conclude,
	Describe:       describe,
	Reads:          arms.Reads,
	Checks:         []study.Check{sampleRatioCheck, guardrailCheck},
	Claim:          study.Backdoor,

	Permute: study.PermuteTreatment,
	PlaceboTreatment: func(s spec.Spec, column string) spec.Spec {
		s.Allocation = nil
		return study.PlaceboTreatment(s, column)
	},

	CovariatesPrompt: "Any columns from before the assignment. They only narrow the intervals,\n" +
		"and the outcome's own past is usually the best.",
}

func validate(s spec.Spec) error {
	p := study.Problems{study.NeedTreatment(s), validateAllocation(s.Allocation)}
	p.Add(needOutcomes(s, "minimize", s.Minimize...), needOutcomes(s, "goals", s.Goals...))
	p.Add(validateGuardrails(s), validateSequential(s))
	if s.Goals != nil && len(s.Goals)+len(s.Guardrails) == 0 {
		p.Refuse("goals", "with no goals and no guardrails there is nothing to decide by", "name a goal")
	}
	return p.Err()
}

func needOutcomes(s spec.Spec, key string, names ...string) error {
	var p study.Problems
	outcomes := num.Map(len(s.Outcome), func(k int) string { return s.Outcome[k].Name })
	for _, name := range names {
		if !slices.Contains(outcomes, name) {
			hint := fault.Suggest(name, outcomes)
			p.Refuse(key, fmt.Sprintf("%s: %q is not an outcome", key, name), hint)
		}
	}
	return p.Err()
}

func run(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	a, err := arms.Run(arms.Standard)(ctx, f, s)
	if s.Tally.Writing() { // Its sums are wanted once the rows are gone.
		for _, g := range a.Assignments {
			for _, o := range s.Outcomes {
				plainVariance(s, o, g)
			}
		}
	}
	return a, err
}

// adjusts reports whether the study has anything to reduce its variance with.
func adjusts(s study.Study) bool { return len(s.X) > 0 || s.Supplied(study.OutcomeRole) }

func bind(s study.Study) (study.Study, error) {
	defaults := []string{arms.Difference}
	if adjusts(s) {
		defaults = []string{"aiptw", arms.Difference}
	}
	s, err := arms.Bind(s, defaults...)
	if err == nil && len(s.Spec.Allocation) > 0 {
		err = bindAllocation(&s)
	}
	if err != nil {
		return s, err
	}
	plan := allocationOf(s)
	if s.Singles(study.TreatmentRole) {
		if plan != nil {
			s.Note("The study names a treatment learner, so the propensities come from it, " +
				"and the allocation serves only to check the arms' sizes.")
		}
		return s, nil
	}
	if s.Names(study.TreatmentRole) {
		s.Note("In an experiment, `auto` takes every row to have had the same chances of each arm. " +
			"If they differed, name another treatment learner, such as `linear`.")
	}
	s.Roles = slices.DeleteFunc(slices.Clone(s.Roles), func(r study.Role) bool { return r == study.TreatmentRole })
	s.Spec.Learners = spec.Learners{Outcome: s.Spec.Learners.Outcome, Censoring: s.Spec.Learners.Censoring}
	if plan != nil {
		s.Treatment.Shares = plan.shares
	} else {
		s.Treatment.Shares = observedShares(s)
	}
	return s, nil
}

func observedShares(s study.Study) []float64 {
	if counted := s.CountedArms(); counted != nil {
		weights := num.Map(len(counted), func(arm int) float64 { return counted[arm].Weight })
		return num.Map(len(weights), func(arm int) float64 { return weights[arm] / num.Sum(weights) })
	}
	of := s.Treatment.Column.Values()
	return num.Map(len(s.Treatment.Arms), func(arm int) float64 {
		return num.MeanOf(s.Len(), s.Weights.Values(), func(i int) float64 { return num.Indicator(int(of[i]) == arm) })
	})
}

func describe(s study.Study) study.Description {
	d := arms.Describe(s)
	chances := "the same chances for every row"
	switch plan := allocationOf(s); {
	case s.Treatment.Arms == nil && s.Spec.Learners.Treatment.Kind == meanLearner:
	case s.Treatment.Shares == nil:
		chances = "chances that depend on the covariates at most"
	case !s.Reads(study.Weighting):
	case plan != nil:
		d.Method += " The propensities were the planned shares: " + plan.describe(s.Treatment) + "."
	default:
		d.Method += " The propensities were the arms' observed shares."
	}
	assigned := "The arms were"
	if s.Treatment.Arms == nil {
		assigned = "The dose was"
	}
	d.Assumptions = []string{assigned + " assigned at random, with " + chances + ".", study.NoInterference}
	if s.Adjusts() {
		d.Assumptions = append(d.Assumptions, arms.PretreatmentCovariates)
	}
	return d
}
