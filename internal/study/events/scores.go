package events

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
)

// scores hold, for each row, what an estimator in steps averages for one arm.
type scores struct {
	risk, free []float64
	path       [][]float64 // the risk by each of the drawn steps
}

func newScores(rows, drawn int) scores {
	vector := func(int) []float64 { return make([]float64, rows) }
	return scores{vector(0), vector(0), num.Map(drawn, vector)}
}

func (b scores) set(i int32, m *modelled, risks []float64, end survival.Ending) {
	b.free[i] = m.steps.Close(risks, end)
	b.risk[i] = risks[len(risks)-1]
	for j := range b.path {
		b.path[j][i] = risks[m.drawn[j]]
	}
}

// modelled is all that is kept of one outcome's hazards. Its lists go by the studied arms.
type modelled struct {
	steps             survival.Steps
	drawn             []int // the steps at whose ends the curves are drawn
	predicted, robust []scores
	uncensored        []float64 // each row's chance, in its own arm, of being followed into the last step
}

// model fits the hazards one block at a time, and reduces each row's to its scores.
func (o *outcome) model(ctx context.Context, fitter study.Fitter, a *study.Analysis, inverse []float64) error {
	s := a.Study
	if len(s.Absorbed) > 0 {
		return fault.New("the levels of %s are too many or too thin for a model of the event in each step",
			s.AbsorbedNames()).In("covariates").
			Try("merge them into fewer with `derive`, or leave the column out and name it as the `cluster`")
	}
	m := newModelled(s, o.FollowUp)
	o.modelled, inverse = m, normalised(s, inverse)
	blocks, clip, clipped := blocksOf(s, len(m.steps.Ends)), *s.Spec.Propensity.Clip, 0
	risks, compared := make([]float64, len(m.steps.Ends)), studied(s)
	endings := num.Map(len(compared), func(k int) survival.Ending {
		return o.Ending(s.Weights.Values(), membersOf(s, nil, compared[k]), s.Spec.Horizon)
	})
	surplus := make([]float64, s.Len())
	for _, rows := range blocks {
		r := spread(s, o.FollowUp, m.steps, rows)
		hazardsOf, err := r.hazards(ctx, fitter, a, o.Name)
		if err != nil {
			return err
		}
		for j, i := range rows {
			own := int(s.Treatment.Column.Values()[i])
			m.uncensored[i] = hazardsOf(j, own).Uncensored()
			surplus[i] = r.surplusCensoring(j, hazardsOf(j, own))
			for k, arm := range compared {
				h := hazardsOf(j, arm)
				h.Risks(risks)
				m.predicted[k].set(i, m, risks, endings[k])
				if arm == own {
					least := h.Correct(risks, inverse[i], r.last[j], r.exit[j], clip)
					if max(least, clip) < vanishing {
						return refuseCensoring(s, i)
					}
					clipped += int(num.Indicator(least < clip))
				}
				m.robust[k].set(i, m, risks, endings[k])
			}
		}
	}
	a.KeepMisses("censoring", func(i, _ int) float64 { return surplus[i] })
	o.tell(a, len(blocks), clipped)
	return nil
}

// vanishing is a chance too small to divide by.
const vanishing = 1e-8

func refuseCensoring(s study.Study, i int32) error {
	return fault.New("the covariates leave row %d no chance of being followed as long as it was, "+
		"so its weight would be infinite", s.Position(int(i))+1).In("propensity").
		Try("set `propensity: {clip: 0.01}`, or choose an earlier `horizon`")
}

func newModelled(s study.Study, f survival.FollowUp) *modelled {
	m := &modelled{uncensored: make([]float64, s.Len())}
	if s.Spec.Grid == nil {
		m.steps = f.ChooseSteps(s.Spec.Horizon)
	} else {
		m.steps = f.GivenSteps(s.Spec.Grid, s.Spec.Horizon)
	}
	if primary := s.Primary().Name; !s.Rerun && inSteps(primary) {
		count := len(m.ends())
		points, first := min(count, pointsFor(s)), len(m.steps.Ends)-count
		m.drawn = num.Map(points, func(j int) int { return first + (j+1)*count/points - 1 })
	}
	for range studied(s) {
		m.robust = append(m.robust, newScores(s.Len(), len(m.drawn)))
		m.predicted = append(m.predicted,
			newScores(s.Len(), len(m.drawn)*int(num.Indicator(s.Primary().Name == predicted))))
	}
	return m
}

// ends leaves out the step that only holds rows censored before any event.
func (m *modelled) ends() []float64 {
	return slices.DeleteFunc(slices.Clone(m.steps.Ends), func(end float64) bool { return end < 0 })
}

// normalised scales each arm's inverse propensities, if the study asks, to a mean of 1 over all rows.
func normalised(s study.Study, inverse []float64) []float64 {
	if !*s.Spec.Propensity.Normalize {
		return inverse
	}
	of := s.Treatment.Column.Values()
	means := num.Map(len(s.Treatment.Arms), func(arm int) float64 {
		return num.MeanOf(s.Len(), s.Weights.Values(), func(i int) float64 {
			return inverse[i] * num.Indicator(int(of[i]) == arm)
		})
	})
	return num.Map(s.Len(), func(i int) float64 { return inverse[i] / cmp.Or(means[int(of[i])], 1) })
}

// tell records what the models did, for the notes, the methods paragraph and the rows.
func (o *outcome) tell(a *study.Analysis, blocks, clipped int) {
	s, m := a.Study, o.modelled
	if blocks > 1 {
		a.Note("To bound memory, the rows were dealt into %d blocks, and each block's hazards were learned within it. "+
			"Every row counts in the estimates.", blocks)
	}
	if clipped > 0 {
		a.Note("For %s, the chance of remaining uncensored was raised to %s in %s of %s.",
			o.Name, num.Format(*s.Spec.Propensity.Clip), num.Count(clipped), num.Counted(s.Len(), "row"))
	}
	if inSteps(s.Primary().Name) {
		steps := num.Counted(len(m.ends()), "step")
		if s.Spec.Grid == nil {
			steps += " of about as many events, with censoring moved to the nearer end of its step"
		}
		a.Steps.Say("The hazards of %s were fitted in %s.", o.Name, steps)
		if blocks > 1 {
			a.Steps.Say("They were fitted apart in %d random blocks of rows.", blocks)
		}
	}
	if clipped > 0 && s.Primary().Name == robust {
		a.Steps.Say("Chances of remaining uncensored below %s were raised to it.", num.Format(*s.Spec.Propensity.Clip))
	}
	for k, arm := range studied(s) {
		name := "risk_" + s.Treatment.Arms[arm].String()
		if len(s.Treatment.Arms) == 2 {
			name = []string{"risk_control", "risk_treated"}[arm]
		}
		a.Keep(s.PerOutcome(name, o.Name), m.predicted[k].risk)
	}
	a.Keep(s.PerOutcome("uncensored", o.Name), m.uncensored)
}

// mean averages one of an arm's scores over some units. Predictions alone borrow the doubly robust influence.
func (m *modelled) mean(
	s study.Study, estimator string, k int, units []int32, of func(scores) []float64,
) estimators.Estimate {
	e := estimators.Mean(of(m.robust[k]), s.Weights.Values(), units)
	if estimator == predicted {
		e.Value = estimators.Mean(of(m.predicted[k]), s.Weights.Values(), units).Value
		e.Basis = estimators.Approximate
	}
	return e
}
