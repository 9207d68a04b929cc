// Package frontdoor follows the effect of a binary treatment through a discrete
// mediator that hidden confounders do not touch.
package frontdoor

import (
	"context"
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

const mediatorRole study.Role = "mediator"

const (
	maxMediatorLevels = 12
	plugIn            = "outcome" // the estimator that is the formula alone
)

// Design is the frontdoor's line of the table.
var Design = &study.Design{
	Name:    "frontdoor",
	When:    "was decided by things unknown, but works only through something measured",
	Keys:    []study.Key{arms.Control, study.MediatorKey("The column through which the whole effect passes.", false)},
	Columns: study.MediatorColumns,
	Roles:   []study.Role{study.OutcomeRole, study.TreatmentRole, mediatorRole},
	Estimators: []study.Estimator{
		{
			Name:  "aiptw",
			Words: "the efficient frontdoor estimator (Fulcher, Shpitser, Marealle and Tchetgen Tchetgen, 2020)",
			Reads: study.OutcomeModel | study.Weighting,
		},
		{Name: plugIn, Words: "Pearl's frontdoor formula", Reads: study.OutcomeModel | study.Weighting},
	},
	Memory: func(s spec.Spec) memory.Design {
		// For a mediator of two levels: its chances in each arm, their ratio, and each outcome at the other level.
		return memory.Design{Estimators: 2, Vectors: 5 + 2*len(s.Outcome)}
	},

	Validate:       validate,
	ValidateLevels: arms.ValidateLevels,
	Bind:           bind,
	Absorb:         suitLevels,
	Run:            run,
	Describe:       describe,
	Claim:          claim,
	Narrowings:     func(study.Study) (trim, ato bool) { return true, false },
	Suggest:        suggest,
	Caveat: " (which finds the whole effect, where all of it passes through the mediator; " +
		"the mediation design splits an effect into a direct and an indirect part)",

	Permute:          study.PermuteTreatment,
	PlaceboTreatment: study.PlaceboTreatment,
}

func validate(s spec.Spec) error {
	p := study.Problems{study.NeedTreatment(s)}
	if len(s.Mediators) > 0 {
		p.Refuse("mediator", "the frontdoor design takes one mediator, not a list",
			"name one column; to split an effect into a direct and an indirect part, set `design: mediation`")
	} else if s.Mediator == "" {
		p.Add(study.Required("mediator", "the column through which the whole effect passes"))
	}
	if s.Estimand != "" && s.Estimand != string(estimators.ATE) {
		p.Refuse("estimand", "the frontdoor design estimates the ate, not the "+s.Estimand, "remove `estimand`")
	}
	if o := s.Propensity; o.Normalize != nil && *o.Normalize || o.VarianceFloor != nil && *o.VarianceFloor {
		p.Refuse("propensity", "the frontdoor design has no use for `normalize` or `variance_floor`", "remove them")
	}
	return p.Err()
}

func bind(s study.Study) (study.Study, error) {
	if !study.FewValues(s.Table.Column(s.Spec.Treatment), 2) {
		return s, fault.New("the frontdoor design compares two arms, but %q has more values", s.Spec.Treatment).
			In("treatment").Try("keep two of them with `where`, or band it with `derive`")
	}
	s, err := arms.Bind(s, "aiptw", plugIn)
	if err != nil {
		return s, err
	}
	s.Spec.Propensity.Normalize, s.Spec.Propensity.VarianceFloor = new(false), new(false)
	name := s.Spec.Mediator
	switch c := s.Table.Column(name); {
	case study.FewValues(c, 1):
		return s, fault.New("the mediator %q is %s in every row used, so no effect can pass through it",
			name, c.Text(0)).
			In("mediator").Try("check the column and any `where`")
	case !study.FewValues(c, maxMediatorLevels):
		return s, fault.New("the mediator %q has more than %d values, and must be discrete", name, maxMediatorLevels).
			In("mediator").Try("band it with `derive`; whatever effect passes within a band is then missed")
	}
	m := mediatorOf(s)
	s.Strata = num.Map(s.Len(), func(i int) int32 { return 2*m.of[i] + int32(s.Treatment.Column.Values()[i]) })
	s.StrataNames = num.Map(2*len(m.levels), func(k int) string {
		return fmt.Sprintf("%s = %s with %s = %s", s.Spec.Treatment, s.Treatment.Arms[k%2], name, m.levels[k/2])
	})
	for k, rows := range m.counts(s) {
		if rows < 2 {
			return s, fault.New(
				"%s has %s, but the frontdoor formula needs the outcome at every level of the mediator in both arms",
				s.StrataNames[k], num.Counted(rows, "row")).In("mediator").
				Try("merge rare levels with `derive`; if the treatment fixes the mediator, this design cannot work")
		}
	}
	return s, nil
}

func run(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	s, err := arms.Trim(ctx, f, s, study.TreatmentRole, s.Treatment)
	if err != nil {
		return study.Analysis{}, err
	}
	a := study.Analysis{Study: s}
	fitted, err := fit(ctx, f, &a)
	if err != nil {
		return a, err
	}
	for _, g := range s.Groups() {
		tooFew := a.TooFew(g, s.Treatment.Column.Values())
		for _, o := range s.Outcomes {
			for _, name := range s.Spec.Estimators {
				e := g.Effect(s, o.Name, name, nil)
				e.Sides = new(o.Sides(s.Treatment.Column.Values(), s.Weights.Values()))
				e.Sides.Units = g.Units
				means := func(y *table.Column) (estimators.Effect, error) {
					effect, err := fitted.estimate(&a, name, y, g.Units)
					return s.WidenedArms(effect, a.Assignments[0]), err
				}
				if tooFew {
					e.Estimate = study.Unknown
				} else if err := e.FromMeans(o, means); err != nil {
					return a, study.CannotEstimate(o.Name, err)
				}
				a.Add(e)
			}
		}
	}
	if !s.Rerun {
		a.Sections = append(a.Sections, fitted.section(s, fitted.predictions[s.Outcomes[0].Y]))
	}
	return a, ctx.Err()
}
