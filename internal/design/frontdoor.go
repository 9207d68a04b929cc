package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/frontdoor"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

const maxMediatorLevels = 12

var frontdoorEstimators = map[string]struct {
	words    string
	estimate func(s frontdoor.Sample, p frontdoor.Predictions, efficient estimators.Effect) estimators.Effect
}{
	"aiptw": {"the efficient frontdoor estimator (Fulcher, Shpitser, Marealle and Tchetgen Tchetgen, 2020)",
		func(_ frontdoor.Sample, _ frontdoor.Predictions, efficient estimators.Effect) estimators.Effect {
			return efficient
		}},
	"outcome": {"Pearl's frontdoor formula", frontdoor.Outcome},
}

// frontdoorDesign follows the effect through a mediator that hidden confounders do not touch.
func frontdoorDesign() Design {
	return Design{
		Name:       "frontdoor",
		Keys:       []string{"control", "mediator"},
		Estimators: []string{"aiptw", "outcome"},
		Validate:   validateFrontdoor,
		Bind:       bindFrontdoor,
		Run:        runFrontdoor,
		Describe:   describeFrontdoor,
		Permute:    permuteTreatment,
		Fake:       fakeTreatment,
	}
}

func validateFrontdoor(s spec.Spec) error {
	problems := []error{needTreatment(s)}
	if s.Mediator == "" {
		problems = append(problems, required("mediator", "the column through which the whole effect passes"))
	}
	if estimators.Estimand(cmp.Or(s.Estimand, string(estimators.ATE))) != estimators.ATE {
		problems = append(problems, fault.New("the frontdoor design estimates the ate, not the %s", s.Estimand).In("estimand").Try("remove `estimand`"))
	}
	if p := s.Propensity; p.Normalize != nil && *p.Normalize || p.VarianceFloor != nil && *p.VarianceFloor {
		problems = append(problems, fault.New("the frontdoor design has no use for `normalize` or `variance_floor`").In("propensity").Try("remove them"))
	}
	return errors.Join(problems...)
}

func bindFrontdoor(s Study) (Study, error) {
	if !fewValues(s.Table.Column(s.Spec.Treatment), 2) {
		return s, fault.New("the frontdoor design compares two arms, but %q has more values", s.Spec.Treatment).In("treatment").
			Try("keep two of them with `where`, or band it with `derive`")
	}
	s, err := bindArms(s, "aiptw", "outcome")
	if err != nil {
		return s, err
	}
	s.Spec.Propensity.Normalize, s.Spec.Propensity.VarianceFloor = new(false), new(false)
	name := s.Spec.Mediator
	switch c := s.Table.Column(name); {
	case fewValues(c, 1):
		return s, fault.New("the mediator %q is %s in every row used, so no effect can pass through it", name, c.Text(0)).In("mediator").
			Try("check the column and any `where`")
	case !fewValues(c, maxMediatorLevels):
		return s, fault.New("the mediator %q has more than %d values, and must be discrete", name, maxMediatorLevels).In("mediator").
			Try("band it with `derive`; whatever effect passes within a band is then missed")
	}
	m := s.mediator()
	s.Strata = num.Map(s.Len(), func(i int) int32 { return 2*m.of[i] + int32(s.Treatment.Column.Values()[i]) })
	s.StrataNames = num.Map(2*len(m.levels), func(k int) string {
		return fmt.Sprintf("%s = %s with %s = %s", s.Spec.Treatment, s.Treatment.Arms[k%2], name, m.levels[k/2])
	})
	for k, rows := range m.counts(s) {
		if rows < 2 {
			return s, fault.New("%s has %s, but the frontdoor formula needs the outcome at every level of the mediator in both arms", s.StrataNames[k], num.Counted(rows, "row")).
				In("mediator").Try("merge rare levels with `derive`; if the treatment fixes the mediator, this design cannot work")
		}
	}
	return s, nil
}

func runFrontdoor(ctx context.Context, f Fitter, s Study) (Analysis, error) {
	s, err := s.trimmed(ctx, f, TreatmentRole, s.Treatment)
	if err != nil {
		return Analysis{}, err
	}
	a, m := Analysis{Study: s}, s.mediator()
	fits, err := a.fitFrontdoor(ctx, f, m)
	if err != nil {
		return a, err
	}
	for _, g := range s.groups() {
		tooFew := a.tooFew(g, s.Treatment.Column.Values())
		for _, o := range s.Outcomes {
			for _, name := range s.Spec.Estimators {
				e := g.effect(s, o.Name, name, nil)
				if tooFew {
					e.Estimate = unknown
				} else if err := e.fromMeans(o, func(y *table.Column) (estimators.Effect, error) { return fits.estimate(&a, name, y, g.units) }); err != nil {
					return a, cannotEstimate(o.Name, err)
				}
				a.add(e)
			}
		}
	}
	if !s.Rerun {
		a.Sections = append(a.Sections, m.section(s, fits.predictions[s.Outcomes[0].Y]))
	}
	return a, ctx.Err()
}
