// Package mediation splits the effect of a binary treatment into the part that passes through a mediator and the rest.
package mediation

import (
	"cmp"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

const mediatorRole study.Role = "mediator"

const (
	robust = "aiptw"
	plugIn = "outcome"
)

// Design is the mediation's line of the table.
var Design = &study.Design{
	Name: "mediation",
	When: "works partly through something measured, and you ask how much",
	Keys: []study.Key{
		arms.Control,
		study.MediatorKey("The column, or the list of them, through which part of the effect may pass.",
			true),
	},
	Columns: study.MediatorColumns,
	Roles:   []study.Role{study.OutcomeRole, study.TreatmentRole, mediatorRole},
	Estimators: []study.Estimator{
		{
			Name: robust, Words: "the multiply robust estimator (Tchetgen Tchetgen and Shpitser, 2012)",
			Reads: study.OutcomeModel | study.Weighting | study.Normalizing | study.Flooring,
		},
		{Name: plugIn, Words: "the mediation formula (Pearl, 2001)", Reads: study.OutcomeModel | study.Flooring},
	},
	Memory: func(s spec.Spec) memory.Design {
		// Each outcome has two vectors of each of its three models, and the influence of five effects.
		return memory.Design{Estimators: 2, Vectors: 8 + 11*len(s.Outcome)}
	},

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Absorb:         suitLevels,
	Run:            run,
	Finish:         finish,
	Describe:       describe,
	Checks:         checks,
	Claim:          claim,
	Narrowings:     func(study.Study) (trim, ato bool) { return true, false },
	Caveat: " (which splits an effect into a direct and an indirect part, where the covariates remove all " +
		"confounding; if they do not, but the whole effect passes through the mediator, see the frontdoor design)",

	Permute:          study.PermuteTreatment,
	PlaceboTreatment: study.PlaceboTreatment,
}

func validate(s spec.Spec) error {
	p := study.Problems{study.NeedTreatment(s)}
	mediators := study.Mediators(s)
	if len(mediators) == 0 {
		p.Add(study.Required("mediator", "the column through which part of the effect may pass"))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(mediators)))) < len(mediators) {
		p.Refuse("mediator", "a mediator is listed twice", "remove one")
	}
	if s.Mediator != "" && len(s.Mediators) > 0 {
		p.Refuse("mediator", "the study sets both Mediator and Mediators", "keep one of them")
	}
	if s.Covariates == nil && s.Graph == "" {
		p.Add(study.Required("covariates",
			"what affects any two of the treatment, the mediator and the outcome, or [] if nothing does"))
	}
	if s.Estimand != "" && placeOf(s.Estimand) < 0 {
		p.Refuse("estimand", "the mediation design cannot estimate the "+s.Estimand,
			"remove `estimand`, or choose which of nie, nde, ate, nie_control and nde_treated comes first")
	}
	if len(s.Learners.Outcome.Columns) > 0 {
		p.Refuse("learners.outcome", "mediation needs three models of the outcome, which columns cannot supply",
			"name a learner")
	}
	if s.Sensitivity.Bias != 0 || len(s.Sensitivity.Groups) > 0 {
		p.Refuse("sensitivity", "the mediation design has no Austen plot to set up",
			"remove `bias` and `groups`; hidden confounding of the mediator is weighed anyway")
	}
	return p.Err()
}

func bind(s study.Study) (study.Study, error) {
	if _, err := arms.CodeTwo(s.Table.Column(s.Spec.Treatment), s.Spec); err != nil {
		return s, err
	}
	first := cmp.Or(s.Spec.Estimand, indirect)
	s.Spec.Estimand = total // Every part of the effect is for everyone.
	s, err := arms.Bind(s, robust, plugIn)
	if err != nil {
		return s, err
	}
	s.Spec.Estimand = first
	for _, c := range mediatorsOf(s) {
		if study.FewValues(c, 1) {
			return s, fault.New("the mediator %q is %s in every row used, so no effect can pass through it",
				c.Name(), c.Text(0)).In("mediator").Try("check the column and any `where`")
		}
		if levels := len(c.Levels()); levels > maxLevels {
			return s, fault.New("the mediator %q has %s, and the limit is %d", c.Name(), num.Counted(levels, "level"),
				maxLevels).In("mediator").Try("merge rare levels with `derive`")
		}
	}
	return s, nil
}

// maxLevels is the most levels of a mediator that is a category. Past it, learners would pool some.
const maxLevels = 30

func mediatorsOf(s study.Study) []*table.Column {
	names := study.Mediators(s.Spec)
	return num.Map(len(names), func(k int) *table.Column { return s.Column(names[k]) })
}

// suitLevels refuses levels too small to hold both arms at like values of the mediator.
func suitLevels(s study.Study, _ spec.Spec) (study.Study, error) {
	if err := s.RefuseConstant(s.Treatment.Column); err != nil || !s.SmallLevels() {
		return s, err
	}
	return s, fault.New("the levels of %s average under 10 rows, too few to split the effect within each",
		s.AbsorbedNames()).In("covariates").Try("replace that covariate by broader groups")
}

func claim(s spec.Spec) study.Claim {
	mediators := study.Mediators(s)
	c := study.Backdoor(s)
	if len(mediators) == 0 { // The study is refused for that, and the graph can add nothing.
		return c
	}
	c.Words = "the covariates remove all confounding among the treatment, " + num.Listed(mediators) +
		" and the outcome, and the treatment affects none of them"
	c.Review = func(e *graph.Effect, covariates []string) ([]graph.Finding, error) {
		return e.ReviewMediation(mediators, covariates)
	}
	c.Propose = func(e *graph.Effect, barred []string) [][]string {
		needed, ancestors := e.Proposals(nil, "", barred)[0], []string(nil)
		for _, m := range mediators {
			proposals := e.Proposals(nil, m, barred)
			needed, ancestors = append(needed, proposals[0]...), append(ancestors, proposals[1]...)
		}
		isMediator := func(name string) bool { return slices.Contains(mediators, name) }
		tidy := func(names []string) []string {
			return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), isMediator)
		}
		return [][]string{tidy(needed), tidy(ancestors)}
	}
	c.Roles = map[string]string{}
	for _, m := range mediators {
		c.Roles[m] = "mediator"
	}
	return c
}
