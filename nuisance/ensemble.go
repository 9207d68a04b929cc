package nuisance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/doubt"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/levels"
	"github.com/causal/causal/nuisance/internal/stack"
	"github.com/causal/causal/pipeline/spec"
)

// fitStack combines the learners that the study names, or else a lasso, boosting and a network.
func fitStack(ctx context.Context, e *Engine, folds Folds, m Model) (Prediction, error) {
	members := slices.Clone(m.Learner.Members)
	if len(members) == 0 {
		members = []spec.Learner{{Kind: "lasso"}, {Kind: "boost"}, {Kind: "mlp"}}
	}
	for k := range members {
		members[k].Pooled = cmp.Or(members[k].Pooled, m.Learner.Pooled)
	}
	p, _, err := e.combine(ctx, folds, m, team{members: members})
	p.Learner, p.Refit = "stack", m.Learner
	return p, err
}

// checkEnsemble checks the options of auto or a stack.
func checkEnsemble(l spec.Learner) error {
	kind, err := kindOf(l)
	if err != nil {
		return err
	}
	l.Kind = kind.name
	problems := []error{learn.Takes(l, kind.options...)}
	for _, member := range l.Members {
		problems = append(problems, CheckLearner(member))
	}
	return errors.Join(problems...)
}

// A team is the members of an ensemble, and how to blend them.
type team struct {
	members   []spec.Learner
	allowance []float64       // as in [stack.Evidence]
	stretch   float64         // the strength of [stack.Stretches]
	factors   []levels.Factor // fitted to what the blend leaves
	tempers   bool            // see [Engine.temper]
	apart     float64         // [Doubt.Apart], if it was measured before some members were dropped
}

// rivals reports whether two members differ in kind.
func (t team) rivals(j, k int) bool { return t.members[j].Kind != t.members[k].Kind }

// combine cross-fits the members, and weighs them once by their out-of-fold
// predictions. A few weights cannot overfit much, and nesting the folds to
// choose them would multiply the work.
func (e *Engine) combine(ctx context.Context, folds Folds, m Model, t team) (Prediction, stack.Blend, error) {
	members := t.members
	fits, err := e.fitMembers(ctx, folds, m.observed(), members)
	if err != nil {
		return Prediction{}, stack.Blend{}, err
	}
	judged := fits
	if folds.Count == 1 && len(members) > 1 {
		// In sample the member that overfits most would win, and the blend is not shrunk.
		t.stretch = 0
		if judged, err = e.judgeApart(ctx, folds, m, members); err != nil {
			return Prediction{}, stack.Blend{}, err
		}
	}
	evidence := m.evidence(folds, judged)
	evidence.Allowance = t.allowance
	blend := stack.Weigh(evidence)
	p := m.blended(folds, t, fits, evidence, blend)
	if m.Unshrunk && m.Learner.Kind != "stack" {
		doubt.Of(&p).Apart = cmp.Or(t.apart, stack.Apart(evidence, blend, t.rivals))
	}
	if t.tempers {
		err = e.temper(ctx, folds, m, &p)
	}
	if len(t.factors) > 0 && err == nil {
		p.Chosen += describeLevels(t.factors)
		err = m.addLevels(ctx, folds, t.factors, &p)
	}
	p.Values, p.scorers = m.asked(p.Values), p.scorers.asked(m)
	return p, blend, err
}

// blended answers m.observed with the whole's blend of the fits, or an arm's own where that is plainly better.
func (m Model) blended(folds Folds, t team, fits []Prediction, evidence stack.Evidence, whole stack.Blend) Prediction {
	settings := max(len(m.observed().At), 1)
	p := Prediction{Chosen: describeBlend(t.members, whole.Shares)}
	arms := num.Map(max(m.Arms, 1), func(arm int) stack.Part {
		if m.Arms <= 1 || len(fits) == 1 || evidence.Rows == nil {
			return stack.Part{Rows: evidence.Rows, Blend: whole}
		}
		rows := m.training(folds, part{arm: arm})
		blend, own := stack.Within(evidence, rows, whole)
		if own {
			p.Chosen += fmt.Sprintf("; in arm %d: %s", arm, describeBlend(t.members, blend.Shares))
		}
		return stack.Part{Rows: rows, Blend: blend}
	})
	for arm, stretch := range stack.Stretches(evidence, arms, t.stretch) {
		blend := arms[arm].Blend
		for k := range settings {
			predictions := num.Map(len(fits), func(j int) []float64 { return fits[j].Values[arm*settings+k] })
			p.Values = append(p.Values, stretch.Apply(blend.Apply(predictions)))
			p.scorers = append(p.scorers, m.blendScorers(fits, arm*settings+k, blend.Shares, stretch.Steps()))
		}
		for j, fit := range fits {
			for _, note := range fit.Notes {
				if blend.Shares[j] > 0 && !slices.Contains(p.Notes, note) {
					p.Notes = append(p.Notes, note)
				}
			}
		}
	}
	return p
}

func (e *Engine) fitMembers(ctx context.Context, folds Folds, m Model, members []spec.Learner) ([]Prediction, error) {
	fits := make([]Prediction, len(members))
	return fits, e.eachMember(ctx, folds, m, members, func(k int, fit Prediction) { fits[k] = fit })
}

// eachMember fits the members, and hands each to keep as it ends.
// It starts from the last, which in auto is the slowest, so that no thread waits for it at the end.
func (e *Engine) eachMember(
	ctx context.Context, folds Folds, m Model, members []spec.Learner, keep func(k int, fit Prediction),
) error {
	return num.Each(ctx, len(members), e.breadth(ctx), func(ctx context.Context, turn int) error {
		k, member := len(members)-1-turn, m
		member.Learner = members[k]
		fit, err := e.fit(ctx, folds, member)
		if err == nil {
			keep(k, fit)
		}
		return err
	})
}

// judgeApart predicts the training rows out of fold for a model that is itself
// fitted in sample. It returns no predictions if the rows are too few for that.
func (e *Engine) judgeApart(ctx context.Context, folds Folds, m Model, members []spec.Learner) ([]Prediction, error) {
	strata := num.Map(len(folds.Of), func(i int) int32 { return int32(m.armOf(int32(i))) })
	inner := NewFolds(5, strata, folds.Clusters, folds.Seed)
	for _, p := range m.parts(false) {
		for fold := range inner.Count {
			if len(inner.outside(m.training(inner, p), fold)) == 0 {
				return make([]Prediction, len(members)), nil
			}
		}
	}
	m.On, m.At = m.Train, nil
	return e.fitMembers(ctx, inner, m, members)
}

// observed returns m, also asking for the training rows as they are. That vector is each arm's last.
func (m Model) observed() Model {
	if m.Train == nil {
		m.On = nil
	} else if m.On != nil {
		m.On = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.On, m.Train))))
	}
	if len(m.At) > 0 {
		m.At = append(slices.Clone(m.At), nil)
	}
	return m
}

// armOf returns a row's arm, or 0 if it has none.
func (m Model) armOf(i int32) int {
	if m.Arm == nil || math.IsNaN(m.Arm.Values()[i]) {
		return 0
	}
	return int(m.Arm.Values()[i])
}

// evidence gathers what each member predicted for the training rows.
func (m Model) evidence(folds Folds, fits []Prediction) stack.Evidence {
	ev := stack.Evidence{Members: len(fits), Binary: m.Y.Kind() == table.Binary, Y: m.Y.Values(), W: m.W.Values()}
	if fits[0].Values == nil {
		return ev
	}
	ev.Rows = m.training(folds, part{arm: -1})
	ev.Predicted = func(member int, i int32) float64 { return m.observedIn(fits[member], i) }
	return ev
}

// observedIn returns what an answer to m.observed predicts for row i as it is.
func (m *Model) observedIn(p Prediction, i int32) float64 {
	settings := len(p.Values) / max(m.Arms, 1)
	return p.Values[(m.armOf(i)+1)*settings-1][i]
}

// asked cuts an answer to m.observed down to what m asks for.
func (m Model) asked(observed [][]float64) (values [][]float64) {
	for k, vector := range observed {
		if settings := len(m.At); settings > 0 && k%(settings+1) == settings {
			continue
		}
		if m.On != nil {
			all := vector
			vector = num.Filled(len(all), math.NaN())
			for _, i := range m.On {
				vector[i] = all[i]
			}
		}
		values = append(values, vector)
	}
	return values
}

// describeBlend lists the members that have a share, the greatest first.
func describeBlend(members []spec.Learner, shares []float64) string {
	order := num.Where(len(members), func(k int) bool { return shares[k] > 0.005 })
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(shares[b], shares[a]) })
	return strings.Join(num.Map(len(order), func(k int) string {
		return fmt.Sprintf("%s %.0f%%", memberName(members[order[k]]), 100*shares[order[k]])
	}), ", ")
}

// memberName tells a member from another of its kind by its penalty, if it has one.
func memberName(l spec.Learner) string {
	if l.Penalty > 0 {
		return fmt.Sprintf("%s (penalty %.2g)", l.Kind, l.Penalty)
	}
	return cmp.Or(l.Model, l.Kind, "auto")
}
