// Package longitudinal compares ways of treating over several periods, where earlier treatment moves the
// confounders of later treatment.
package longitudinal

import (
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const (
	robust   = "aiptw"
	weighted = "hajek"
	plugIn   = "outcome"

	regimeKey = "regime" // of By
)

// Design is the longitudinal design's line of the table.
var Design = &study.Design{
	Name: "longitudinal",
	When: "was given or withheld again in each period",
	Keys: []study.Key{
		arms.Control, long.Time, long.Unit,
		{
			Name: "regimes", Example: "{always: 1, when_high: x > 0, never: 0}",
			Why: "the ways of treating to compare: 1, 0, or a condition on the period's covariates",
		},
		{Name: "reference", Flag: "the `REGIME` that the others are compared with (default never)"},
		{Name: "history", Flag: "the models see `N` earlier periods (default all)"},
	},
	Columns: func(s spec.Spec) []study.Use {
		return slices.Concat(
			study.Uses("time", study.Exclusive|study.NotAdjusted, s.Time),
			study.Uses("unit", study.Exclusive|study.NamesUnit|study.NotAdjusted, s.Unit),
		)
	},
	OutcomeAtEnd: true,
	Roles:        []study.Role{study.OutcomeRole, study.TreatmentRole},
	Estimators: []study.Estimator{
		{
			Name: robust, Words: "the sequentially doubly robust estimator (Díaz, Williams, Hoffman and Schenck, 2023)",
			Reads: study.OutcomeModel | study.Weighting | study.Normalizing, Gaps: true,
		},
		{Name: weighted, Words: "normalised inverse probability weighting", Reads: study.Weighting, Gaps: true},
		{
			Name: plugIn, Words: "the g-formula, as iterated regressions (Robins, 1986; Bang and Robins, 2005)",
			Reads: study.OutcomeModel, Gaps: true,
		},
	},
	Memory: func(s spec.Spec) memory.Design {
		// The covariates by period, the chances, and each regime's treatments, weights and predictions.
		return memory.Design{Estimators: 3, Vectors: 6 + len(s.Covariates) + 4*len(regimesOf(s))}
	},

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	AdjustGaps:     func(s study.Study) (study.Study, error) { return s, nil }, // Bind has seen to it.
	Absorb:         suitLevels,
	Run:            run,
	Describe:       describe,
	CountArms: func(s study.Study) []result.Count {
		s.Frame = s.Rows()
		return s.CountArms(nil)
	},
	Checks:     checks,
	Claim:      study.Backdoor, // A graph is refused, but is still read for its own faults.
	Narrowings: func(study.Study) (trim, ato bool) { return false, false },

	CovariatesPrompt: "The columns that may affect both treatment and outcome, as they stood before each period's\n" +
		"treatment. Earlier treatment may have changed them.",
}

func validate(s spec.Spec) error {
	p := study.Problems{study.NeedTreatment(s), validateRegimes(s)}
	if s.Unit == "" {
		p.Add(study.Required("unit", "the column that tells units apart"))
	}
	if s.Time == "" {
		p.Add(study.Required("time", "the period's column"))
	}
	if s.Covariates == nil {
		p.Add(study.Required("covariates", "what is known before each period's treatment, or [] for nothing"))
	}
	if s.Estimand != "" && s.Estimand != string(estimators.ATE) {
		p.Refuse("estimand", "the longitudinal design estimates the ate, not the "+s.Estimand, "remove `estimand`")
	}
	if s.Graph != "" {
		p.Refuse("graph", "a graph's node is a column, so it cannot show what changes from period to period",
			"remove `graph`")
	}
	if o := s.Propensity; o.Trim > 0 || o.VarianceFloor != nil && *o.VarianceFloor {
		p.Refuse("propensity", "the longitudinal design has no use for `trim` or `variance_floor`",
			"remove them; to trim by later periods would select on what the treatment did")
	}
	if (study.Study{Spec: s}).AnySupplied() {
		p.Refuse("learners", "each period has its own models, which columns cannot supply", "name a learner")
	}
	if shuffles := s.Placebo.Permutations; len(s.Placebo.Treatments) > 0 || shuffles != nil && *shuffles > 0 {
		p.Refuse("placebo", "the longitudinal design has no place for a placebo or shuffled treatment",
			"remove `treatments` and `permutations`; placebo outcomes can be tried")
	}
	if s.Sensitivity.Bias != 0 || len(s.Sensitivity.Groups) > 0 {
		p.Refuse("sensitivity", "the longitudinal design has no Austen plot to set up", "remove `bias` and `groups`")
	}
	return p.Err()
}

// suitLevels accepts effects for a covariate's levels only where those are large, and fixed for each unit.
func suitLevels(s study.Study, _ spec.Spec) (study.Study, error) {
	changes := func(name string) bool { return slices.Contains(courseOf(s).changing, name) }
	if !s.SmallLevels() && !slices.ContainsFunc(s.Absorbed, changes) {
		return s, nil
	}
	return s, fault.New("the levels of %s are too many or too small to adjust for in each period", s.AbsorbedNames()).
		In("covariates").Try("replace that covariate by broader groups")
}

func describe(s study.Study) study.Description {
	c, sp := courseOf(s), s.Spec
	d := study.Description{
		Population: "all units, at the end of " + c.name(len(c.periods)-1),
		Assumptions: []string{
			"In each period, nothing but the covariates so far and the earlier treatments affects both " +
				"that period's treatment and the outcome. The data cannot confirm this.",
			"Each row's covariates were measured before its treatment, and the outcome after the last.",
			"Every kind of unit that had followed a regime had some chance of going on with it.",
			"One unit's treatment does not change another unit's outcome.",
		},
	}
	rules := num.Map(len(c.regimes), func(k int) string { return c.regimes[k].describe(s) })
	var method study.Sentences
	method.Say("We estimated the mean outcome under the regimes %s by %s, from %s over %d periods%s.",
		num.Listed(rules), s.Primary().Words, num.Counted(s.Len(), "unit"), len(c.periods), s.WithCovariates())
	if *sp.History < len(c.periods)-1 {
		earlier := num.Counted(*sp.History, "earlier period")
		method.Say("Each period's models saw %s.", earlier)
		d.Assumptions = append(d.Assumptions, "Given the present and "+earlier+
			", older treatments and covariates bear neither on the treatment nor on the outcome.")
	}
	if slices.Contains(s.Roles, study.CensoringRole) {
		method.Say("Units lost to follow-up counted until they were lost, and each period had a model of staying.")
		d.Assumptions = append(d.Assumptions,
			"The units lost after a period fared, on average, like those that stayed and had the same past.")
	}
	d.Method = method.String()
	return d
}
