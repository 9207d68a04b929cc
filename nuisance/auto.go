package nuisance

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/terms"
	"github.com/causal/causal/nuisance/internal/stack"
	"github.com/causal/causal/pipeline/spec"
)

// A shrunken model leaves a share of every confounder's effect behind, and the
// two models' shares multiply into a bias. An unshrunk model's errors are mostly
// noise, which averages out. So auto overlooks part of an unshrunk member's loss.
const (
	linearAllowance = 0.6  // in rows' worth of noise, for each feature
	rulesLinear     = 0.5  // the same for the rules model, which keeps only some of the features
	rulesAllowance  = 30.0 // for its other terms
)

// The strengths with which a blend's remaining shrinkage is undone. A propensity
// gets less, and only if it is curved, since its noise goes into the weights.
const (
	outcomeStretch    = 4.0
	assignmentStretch = 1.0
)

const (
	trialRows   = 800   // a fold of this many rows is enough to judge members by
	trialShare  = 0.1   // the share on that fold for which a member is fitted on the others
	slightLoss  = 0.003 // on a large table, a member goes on alone if its loss is within this share of the blend's
	curvedRows  = 80    // the fewest from which curves can be learned
	largeRows   = 30_000
	linearWidth = 400  // the most features given to a ridge
	smallRows   = 2500 // up to here shrinkage matters most, and every fit is quick

	averagedRows = 10_000 // beyond these, the rows leave little doubt about the terms to average over
	networkWidth = 300    // the most features given to the network
)

// fitAuto chooses learners to suit the model, and combines them. Its stand-in
// for refits is the member that did best alone, other than the slow network.
func fitAuto(ctx context.Context, e *Engine, folds Folds, m Model) (Prediction, error) {
	m, factors := m.withoutRareLevels(folds)
	s := shapeOf(m, folds)
	t, beaten, err := e.shortlist(ctx, folds, m, s.team())
	if err != nil {
		return Prediction{}, err
	}
	t.factors = factors
	if m.Unshrunk {
		t.stretch = outcomeStretch
		t.tempers = m.Arms == 2 && m.Arm.Kind() == table.Binary && !m.Randomized && len(m.At) == 0 && folds.Count > 1 &&
			s.rows >= curvedRows && s.width > 0 && s.width <= linearWidth
	}
	p, blend, err := e.combine(ctx, folds, m, t)
	if err == nil && s.callsForNetwork(t, blend) {
		s.add(&t, spec.Learner{Kind: "mlp"}, 0)
		t.stretch = assignmentStretch
		p, blend, err = e.combine(ctx, folds, m, t)
	}
	if err != nil {
		return Prediction{}, err
	}
	best := 0
	for k, member := range t.members {
		if member.Kind != "mlp" && blend.Loss[k] < blend.Loss[best] {
			best = k
		}
	}
	p.Learner, p.Refit = "auto", s.standIn(t.members[best])
	if len(factors) > 0 {
		p.Refit = spec.Learner{Kind: "auto", Pooled: m.Learner.Pooled} // No member adjusts for the rare levels.
	}
	if len(beaten) > 0 {
		p.Chosen += "; dropped after one fold: " + strings.Join(beaten, ", ")
	}
	return p, nil
}

// standIn returns a quicker form of a member, for refits.
func (s shape) standIn(l spec.Learner) spec.Learner {
	l.Kind = strings.TrimPrefix(l.Kind, "averaged_")
	if kind, _ := kindOf(l); kind.shares == sharesSearch && s.rows >= largeRows {
		l.Kind = "hasty_" + l.Kind
	}
	return l
}

// shortlist tries the members on the first fold, if that is large, and returns
// those that earn a share there, with the names of the rest. The engine keeps
// the trial's fits, so they are not run again.
func (e *Engine) shortlist(ctx context.Context, folds Folds, m Model, t team) (team, []string, error) {
	inFirst := func(i int32) bool { return folds.Of[i] == 0 }
	if folds.Count == 1 || len(t.members) == 1 || len(num.Sift(folds.list(m.Train), inFirst)) < trialRows {
		return t, nil, nil
	}
	trial := m.observed()
	trial.On = num.Sift(folds.list(trial.On), inFirst)
	trial.On = slices.Clone(trial.On)
	judged := slices.Clone(num.Sift(m.training(folds, part{arm: -1}), inFirst))
	evidence, err := e.try(ctx, folds, trial, t.members, judged)
	if err != nil {
		return t, nil, err
	}
	evidence.Allowance = num.Map(len(t.allowance), func(k int) float64 { return t.allowance[k] / float64(folds.Count) })
	blend := stack.Weigh(evidence)
	shares := blend.Shares
	t.apart = stack.Apart(evidence, blend, t.rivals)
	lead := slices.Index(shares, slices.Max(shares))
	if len(evidence.Rows)*folds.Count >= largeRows && blend.Loss[lead] < (1+slightLoss)*blend.Joint {
		shares = num.Map(len(shares), func(k int) float64 { return num.Indicator(k == lead) })
	}
	var beaten []string
	kept := num.Where(len(t.members), func(k int) bool {
		if shares[k] < trialShare {
			beaten = append(beaten, memberName(t.members[k]))
		}
		return shares[k] >= trialShare
	})
	t.members, t.allowance = num.Take(t.members, kept), num.Take(t.allowance, kept)
	return t, beaten, nil
}

// try fits the members, and keeps only what they predict for some training rows, which it numbers from 0.
func (e *Engine) try(
	ctx context.Context, folds Folds, m Model, members []spec.Learner, rows []int32,
) (stack.Evidence, error) {
	predicted := make([][]float64, len(members))
	err := e.eachMember(ctx, folds, m, members, func(k int, fit Prediction) {
		predicted[k] = num.Map(len(rows), func(j int) float64 { return m.observedIn(fit, rows[j]) })
	})
	return stack.Evidence{
		Members: len(members), Binary: m.Y.Kind() == table.Binary,
		Rows: num.Every(len(rows)), Y: num.Take(m.Y.Values(), rows), W: num.Take(m.W.Values(), rows),
		Predicted: func(member int, j int32) float64 { return predicted[member][j] },
	}, err
}

// A shape is what auto knows of a model before any fit.
type shape struct {
	rows, width int
	// informative is the number of rows or, for a binary target, of its rarer class.
	informative int
	// assignment says that the model is a propensity, which need only be good
	// enough to cancel the outcome model's small errors.
	assignment     bool
	binary, skewed bool
	pooled         *bool
}

func shapeOf(m Model, folds Folds) shape {
	rows := m.training(folds, part{arm: -1})
	s := shape{rows: len(rows), informative: len(rows), pooled: cmp.Or(m.Learner.Pooled, new(len(m.X) > 0))}
	for _, c := range m.X {
		s.width += max(1, min(len(c.Levels())-1, dense.MaxLevels)) + min(c.Missing(), 1)
	}
	if m.Y.Kind() == table.Binary {
		s.binary = true
		ones := int(num.Sum(num.Take(m.Y.Values(), rows)))
		s.informative, s.assignment = min(ones, s.rows-ones), m.Arm == nil && !m.Unshrunk
	} else if len(rows) > 0 {
		s.skewed = math.Abs(terms.NewTarget(learn.Data{Y: m.Y.Values(), W: m.W.Values(), Train: rows}).Skew) > 0.5
	}
	return s
}

// team returns the learners that are worth their time.
func (s shape) team() (t team) {
	add := func(wanted bool, l spec.Learner, allowance float64) {
		if wanted {
			s.add(&t, l, allowance)
		}
	}
	if s.width == 0 {
		add(true, spec.Learner{Kind: "mean"}, 0)
		return t
	}
	// room falls from 1 to 0 as the features become too many to fit without shrinking.
	room := max(0, 1-4*float64(s.width)/float64(max(s.informative, 1)))
	// With many rows for each feature a lasso hardly shrinks, and holds all that a linear model could.
	linear := s.width <= linearWidth && s.rows <= max(smallRows, 30*s.width)
	curved := s.rows >= curvedRows
	ridge := "ridge"
	if s.binary {
		ridge = "rank_ridge"
	}
	add(linear, spec.Learner{Kind: ridge}, 0)
	barelyShrunk := spec.Learner{Kind: ridge, Penalty: 1 / float64(max(s.rows, 1))}
	add(linear && room > 0, barelyShrunk, linearAllowance*room*float64(s.width))
	add(!curved || s.width > 150, spec.Learner{Kind: "lasso"}, 0)
	add(curved, spec.Learner{Kind: "lasso_boost"}, 0)
	add(curved && s.skewed, spec.Learner{Kind: "log_lasso"}, 0)
	rules := "rules"
	if s.rows <= averagedRows {
		rules = "averaged_rules"
	}
	add(curved && !s.assignment, spec.Learner{Kind: rules}, rulesAllowance+rulesLinear*room*float64(s.width))
	add(curved && !s.assignment && s.width <= networkWidth, spec.Learner{Kind: "mlp"}, 0)
	return t
}

func (s shape) add(t *team, l spec.Learner, allowance float64) {
	l.Pooled = s.pooled
	t.members, t.allowance = append(t.members, l), append(t.allowance, allowance)
}

// callsForNetwork reports whether a propensity has proved curved on so few rows
// that the outcome's model may miss the same curve, and leave it all to this one.
func (s shape) callsForNetwork(t team, blend stack.Blend) bool {
	curved := slices.IndexFunc(t.members, func(l spec.Learner) bool { return l.Kind == "lasso_boost" })
	return s.assignment && s.rows <= smallRows && s.width <= networkWidth && curved >= 0 && blend.Shares[curved] > 0.5
}
