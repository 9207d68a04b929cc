package arms

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// A Target is one effect to estimate: that of one arm on one outcome in one group.
type Target struct {
	Group   study.Group
	Outcome int // its place in the study's Outcomes
	Arm     int // its place in the treatment's Compared, and in the analysis's Assignments

	analysis *study.Analysis
	fits     fits
	sides    infer.Sides // with the weights that adjust
	doubt    float64     // of an estimator that reads the outcome's model
}

// An Estimate fills in an effect by the estimator that it names.
type Estimate func(ctx context.Context, a *study.Analysis, e *study.Effect, t Target) error

// Run returns the [study.Design.Run] that trims, fits the propensity and the
// outcomes, and then estimates every arm's effect on every outcome in every group.
func Run(estimate Estimate) func(context.Context, study.Fitter, study.Study) (study.Analysis, error) {
	return func(ctx context.Context, f study.Fitter, s study.Study) (a study.Analysis, err error) {
		if a.Study, err = Trim(ctx, f, s, study.TreatmentRole, s.Treatment); err != nil {
			return a, err
		}
		fitted, err := fit(ctx, f, &a)
		if err != nil {
			return a, err
		}
		sides, doubts := sidesOf(a, fitted), doubtsOf(a, fitted)
		groups := a.Study.Groups()
		for k, g := range groups {
			for outcome, o := range s.Outcomes {
				for arm := range s.Treatment.Compared {
					t := Target{g, outcome, arm, &a, fitted, sides[arm][outcome], doubts[arm][outcome]}
					if study.QuantilesOf(s.Spec, o.Name) == nil {
						err = t.addEffects(ctx, estimate)
					} else if k == 0 || groups[k-1].Column != g.Column {
						err = t.addQuantiles(ctx, f, groups)
					}
					if err != nil {
						return a, err
					}
				}
			}
		}
		return a, ctx.Err()
	}
}

// sidesOf returns what each arm's effect on each outcome rests on.
func sidesOf(a study.Analysis, q fits) [][]infer.Sides {
	s := a.Study
	return num.Map(len(s.Treatment.Compared), func(arm int) []infer.Sides {
		g := a.Assignments[arm]
		weights := g.Weights(s.Weights.Values())
		return num.Map(len(s.Outcomes), func(k int) infer.Sides {
			o := s.Outcomes[k]
			seen := q.seen[o.Y].against(s.Treatment.Compared[arm])
			if seen == nil {
				return o.Sides(g.A, weights)
			}
			fit := study.OutcomeFit{Assignment: g, Y: o.Y.Values(), Seen: seen}
			return o.Sides(observedArms(g.A, fit.Y), fit.Weights(s.Weights.Values()))
		})
	})
}

// page returns where the target's sums of some kind are kept, if the table is streamed.
func (t Target) page(kind ...string) *tally.Page {
	return t.analysis.Study.Page(t.Group, append(kind, t.analysis.Assignments[t.Arm].Treated)...)
}

// doubtsOf returns the likely bias of each arm's effect on each outcome.
func doubtsOf(a study.Analysis, q fits) [][]float64 {
	s := a.Study
	return num.Map(len(s.Treatment.Compared), func(arm int) []float64 {
		return num.Map(len(s.Outcomes), func(k int) float64 {
			o := s.Outcomes[k]
			doubt := a.Assignments[arm].Doubt(q.byArm[o.Y])
			if doubt > 0 && o.Denominator != nil {
				doubt /= math.Abs(num.Mean(o.Denominator.Values(), s.Weights.Values()))
			}
			return doubt
		})
	})
}

// sidesFor returns what the named estimator's effect rests on.
func (t Target) sidesFor(name string) *infer.Sides {
	s, sides := t.analysis.Study, t.sides
	sides.Units, sides.Tally = t.Group.Units, t.page(s.Outcomes[t.Outcome].Name, fmt.Sprint(name == Difference))
	switch name {
	case Difference:
		sides.Weight, sides.Unbiased = s.Weights.Values(), s.Independent() && s.Weights == nil
	case Partial:
		g := t.analysis.Assignments[t.Arm]
		g.Estimand = estimators.ATO
		sides.Weight = g.Weights(s.Weights.Values())
	default:
		slopes := s.SlopesInSample() * float64(t.Group.Size) / float64(s.Len())
		estimand := t.analysis.Assignments[t.Arm].Estimand
		sides.Fitted[0] = slopes * num.Indicator(estimand != estimators.ATC)
		sides.Fitted[1] = slopes * num.Indicator(estimand != estimators.ATT)
	}
	return &sides
}

// addEffects adds every estimator's effect.
func (t Target) addEffects(ctx context.Context, estimate Estimate) error {
	a := t.analysis
	s, assignment := a.Study, a.Assignments[t.Arm]
	tooFew := a.TooFew(t.Group, t.sides.Arm, assignment.Treated)
	for _, name := range s.Spec.Estimators {
		e := t.Group.Effect(s, s.Outcomes[t.Outcome].Name, name, assignment.By)
		e.Sides = t.sidesFor(name)
		if tooFew {
			e.Estimate = study.Unknown
		} else if err := estimate(ctx, a, &e, t); err != nil {
			return err
		}
		a.Add(e)
	}
	return nil
}

// Standard is the [Estimate] of the table's estimators and of [Partial].
func Standard(_ context.Context, a *study.Analysis, e *study.Effect, t Target) (err error) {
	o := a.Study.Outcomes[t.Outcome]
	if e.Estimator == Partial {
		c := t.Comparison(o.Y)
		e.Estimand = study.Slope
		expected := estimators.Conditional{Y: t.fits.marginal[o.Y], A: t.fits.expected}
		e.Estimate, err = a.Study.Slope(c.Sample.Y, c.Sample.A, expected, c.Sample.Units)
	} else {
		if estimator, _ := a.Study.Design.Estimator(e.Estimator); estimator.Reads&study.OutcomeModel != 0 {
			e.Doubt = t.doubt
		}
		err = e.FromMeans(o, func(y *table.Column) (estimators.Effect, error) {
			c := t.Comparison(y)
			effect, err := c.Estimate(e.Estimator)
			if e.Estimator != Difference {
				effect = a.Study.WidenedArms(effect, c.Assignment)
			}
			return effect, err
		})
	}
	if err != nil {
		return study.CannotEstimate(o.Name, err)
	}
	return nil
}

// Comparison gathers what the estimators need for one of the outcome's columns.
func (t Target) Comparison(y *table.Column) Comparison {
	s := t.analysis.Study
	c := Comparison{Study: s, Assignment: t.analysis.Assignments[t.Arm]}
	c.Sample = estimators.Sample{Y: y.Values(), A: c.Assignment.A, W: s.Weights.Values(), Units: t.Group.Units}
	tally.Attach(&c.Sample, t.page(y.Name()))
	arm := s.Treatment.Compared[t.Arm]
	q, fitted := t.fits.byArm[y]
	if fitted {
		c.Q0, c.Q1 = q.Values[0], q.Values[arm]
	}
	c.Seen, c.CorrectSeen = t.fits.seen[y].against(arm), t.fits.seen[y].correction(arm)
	if q.Correction != nil {
		c.CorrectQ = func(dQ0, dQ1 []float64) ([]float64, error) {
			gradient := make([][]float64, len(q.Values))
			gradient[0], gradient[arm] = dQ0, dQ1
			return q.Correction(gradient)
		}
	}
	return c
}
