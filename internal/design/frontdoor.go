package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/frontdoor"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

const maxMediatorLevels = 12

var frontdoorEstimators = map[string]struct {
	words    string
	estimate func(frontdoor.Sample, frontdoor.Predictions) estimators.Effect
}{
	"aiptw":   {"the efficient frontdoor estimator (Fulcher, Shpitser, Marealle and Tchetgen Tchetgen, 2020)", frontdoor.AIPTW},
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

// A mediator is a column with its levels numbered from 0.
type mediator struct {
	name   string
	of     []int32
	levels []string
}

func (s Study) mediator() mediator {
	c := s.Table.Column(s.Spec.Mediator)
	of, first := c.Groups()
	return mediator{c.Name(), of, num.Map(len(first), func(k int) string { return c.Text(int(first[k])) })}
}

// counts returns the rows at each level, for the control and then the treated arm.
func (m mediator) counts(s Study) []int {
	counts := make([]int, 2*len(m.levels))
	for i, arm := range s.Treatment.Column.Values() {
		counts[2*int(m.of[i])+int(arm)]++
	}
	return counts
}

// regressor returns the mediator as a column whose values are its levels' numbers.
func (m mediator) regressor() *table.Column {
	values := num.Map(len(m.of), func(i int) float64 { return float64(m.of[i]) })
	if len(m.levels) == 2 {
		return table.Numbers(m.name, values)
	}
	// Levels are sorted as text, so each is led by its number.
	return table.Categories(m.name, values, num.Map(len(m.levels), func(k int) string { return fmt.Sprintf("%02d (%s)", k, m.levels[k]) }))
}

// models asks for each level's probability in each arm. Of two levels, the second is enough.
func (m mediator) models(s Study) []request {
	if len(m.levels) == 2 {
		return []request{s.armModel(MediatorRole, m.regressor(), s.Treatment)}
	}
	return num.Map(len(m.levels), func(level int) request {
		is := num.Map(len(m.of), func(i int) float64 { return num.Indicator(int(m.of[i]) == level) })
		return s.armModel(MediatorRole, table.Numbers(m.name+" = "+m.levels[level], is), s.Treatment)
	})
}

// chances turns the answers to models into probabilities, by arm and level, that sum to one.
func (m mediator) chances(fitted []nuisance.Prediction) (p [2][][]float64) {
	for arm := range p {
		raw := num.Map(len(fitted), func(k int) []float64 { return fitted[k].Values[arm] })
		if len(raw) == 1 {
			raw = [][]float64{num.Map(len(m.of), func(i int) float64 { return 1 - raw[0][i] }), raw[0]}
		}
		total := make([]float64, len(m.of))
		for _, level := range raw {
			total = added(total, level)
		}
		p[arm] = num.Map(len(raw), func(k int) []float64 {
			return num.Map(len(total), func(i int) float64 { return raw[k][i] / total[i] })
		})
	}
	return p
}

func runFrontdoor(ctx context.Context, f Fitter, s Study) (Analysis, error) {
	s, err := s.trimmed(ctx, f, TreatmentRole, s.Treatment)
	if err != nil {
		return Analysis{}, err
	}
	a, m := Analysis{Study: s}, s.mediator()
	predictions, err := a.fitFrontdoor(ctx, f, m)
	if err != nil {
		return a, err
	}
	for _, g := range s.groups() {
		tooFew := a.tooFew(g, s.Treatment.Column.Values())
		for _, o := range s.Outcomes {
			for _, name := range s.Spec.Estimators {
				e := g.effect(s, o.Name, name, nil)
				estimate := func(y *table.Column) estimators.Effect {
					sample := estimators.Sample{Y: y.Values(), A: s.Treatment.Column.Values(), W: s.Weights.Values(), Units: g.units}
					return frontdoorEstimators[name].estimate(frontdoor.Sample{Sample: sample, M: m.of}, predictions[y])
				}
				if tooFew {
					e.Estimate = unknown
				} else if err := e.fromMeans(o, estimate); err != nil {
					return a, err
				}
				a.add(e)
			}
		}
	}
	if !s.Rerun {
		a.Sections = append(a.Sections, m.section(s, predictions[s.Outcomes[0].Y]))
	}
	return a, ctx.Err()
}

// fromMeans fills in e from an estimator of the arms' means of a column.
func (e *Effect) fromMeans(o Outcome, estimate func(*table.Column) estimators.Effect) error {
	effect := estimate(o.Y)
	if o.Denominator != nil {
		per := estimate(o.Denominator)
		effect.Treated, effect.Control = effect.Treated.Over(per.Treated), effect.Control.Over(per.Control)
		effect.Estimate = effect.Treated.Minus(effect.Control)
	}
	if !num.Finite(effect.Value) {
		return fault.New("the effect on %q cannot be estimated: it is not finite", o.Name).In("outcome").Try("check that a denominator does not average zero")
	}
	e.Estimate, e.Treated, e.Control = effect.Estimate, &effect.Treated, &effect.Control
	return nil
}

// fitFrontdoor fits the treatment, the mediator and each outcome column, all at once.
func (a *Analysis) fitFrontdoor(ctx context.Context, f Fitter, m mediator) (map[*table.Column]frontdoor.Predictions, error) {
	s, t, levels := a.Study, a.Study.Treatment, len(m.levels)
	columns, withMediator := s.outcomeColumns(), append(slices.Clip(s.X), m.regressor())
	outcomes := num.Map(len(columns), func(k int) request {
		r := s.armModel(OutcomeRole, columns[k], t)
		r.X, r.At = withMediator, num.Map(levels, func(level int) map[string]float64 { return map[string]float64{m.name: float64(level)} })
		return r
	})
	mediators, propensities := m.models(s), s.propensityModels(TreatmentRole, t)
	fitted, err := a.fit(ctx, f, slices.Concat(outcomes, mediators, propensities)...)
	if err != nil {
		return nil, err
	}
	ofQ, ofM := fitted[:len(outcomes)], fitted[len(outcomes):len(outcomes)+len(mediators)]
	if len(s.X) > 0 && ofM[0].Correction != nil && s.Spec.Bootstrap == 0 {
		a.note("The interval takes the linear models to be right, and can be much too narrow if the mediator's effect varies with the covariates. `bootstrap` counts their error, and `learners: auto` can fit such an effect.")
	}
	ofG, err := a.calibrate(ctx, f, propensities, fitted[len(outcomes)+len(mediators):])
	if err != nil {
		return nil, err
	}
	g := s.assignment(t, 1, estimators.ATE, ofG)
	if err := a.accept(g); err != nil {
		return nil, err
	}
	shared := frontdoor.Predictions{G: g.G, M: m.chances(ofM)}
	if shared.Shift, err = a.mediatorShift(m, shared); err != nil {
		return nil, err
	}
	a.keep("propensity", g.G)
	a.keep("weight", g.Weights(s.Weights.Values()))
	for arm, name := range []string{"control", "treated"} {
		a.keep("p_mediator_"+name, num.Map(s.Len(), func(i int) float64 { return shared.M[arm][m.of[i]][i] }))
	}
	predictions := map[*table.Column]frontdoor.Predictions{}
	for k, y := range columns {
		shared.Q = [2][][]float64{ofQ[k].Values[:levels], ofQ[k].Values[levels:]}
		predictions[y] = shared
		// The fit is judged, and kept, at the mediator that each row had.
		seen, r := ofQ[k], outcomes[k]
		seen.Values, r.At = num.Map(2, func(arm int) []float64 {
			return num.Map(s.Len(), func(i int) float64 { return shared.Q[arm][m.of[i]][i] })
		}), nil
		a.record(r, seen)
		a.keep(suffixed("q_control", y.Name(), len(columns) > 1), seen.Values[0])
		a.keep(suffixed("q_treated", y.Name(), len(columns) > 1), seen.Values[1])
	}
	return predictions, nil
}

// mediatorShift returns how much likelier each row's mediator is in the other
// arm than in its own. The clip bounds it as it bounds an inverse propensity.
func (a *Analysis) mediatorShift(m mediator, p frontdoor.Predictions) ([]float64, error) {
	const vast = 1e8
	s, capped := a.Study, 0
	most, shift := 1 / *s.Spec.Propensity.Clip, make([]float64, s.Len())
	for i, arm := range s.Treatment.Column.Values() {
		if other := p.M[1-int(arm)][m.of[i]][i]; other != 0 {
			shift[i] = other / p.M[int(arm)][m.of[i]][i]
		}
		if shift[i] > most {
			shift[i], capped = most, capped+1
		}
		if !(shift[i] < vast) {
			return nil, fault.New("in row %d, the mediator's model leaves no chance of the value of %q that was seen, so a weight would be infinite", s.Position(i)+1, m.name).
				In("propensity").Try("set `propensity: {clip: 0.01}`, or merge rare levels of the mediator with `derive`")
		}
	}
	if capped > 0 {
		a.note(fmt.Sprintf("The weight for the mediator was capped at %s, the inverse of the clip, in %s of %s.", num.Format(most), num.Count(capped), num.Counted(s.Len(), "row")))
	}
	return shift, nil
}
