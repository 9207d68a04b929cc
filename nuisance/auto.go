package nuisance

import (
	"cmp"
	"context"

	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/pipeline/spec"
)

// fitAuto chooses learners to suit the model, and combines them. Its stand-in
// for refits is the member that did best alone, other than the slow network.
func fitAuto(ctx context.Context, e *Engine, folds Folds, m Model) (Prediction, error) {
	members := autoMembers(m, len(m.training(folds, part{arm: -1}, -1)))
	p, blend, err := e.combine(ctx, folds, m, members)
	if err != nil {
		return Prediction{}, err
	}
	best := 0
	for k, member := range members {
		if member.Kind != "mlp" && blend.Loss[k] < blend.Loss[best] {
			best = k
		}
	}
	p.Learner, p.Refit = "auto", members[best]
	return p, nil
}

// autoMembers returns the learners worth their time on a model with that many rows.
func autoMembers(m Model, rows int) []spec.Learner {
	if len(m.X) == 0 {
		return []spec.Learner{{Kind: "mean"}}
	}
	width := 0
	for _, c := range m.X {
		width += max(1, min(len(c.Levels())-1, dense.MaxLevels)) + min(c.Missing(), 1)
	}
	// An assignment's model need only be good enough to cancel the outcome model's small errors.
	assignment := m.Arm == nil && m.Y.Kind() == table.Binary
	var kinds []string
	if width <= 400 && rows <= 30_000 {
		kinds = append(kinds, "ridge")
	}
	if width > 150 || rows < 80 {
		kinds = append(kinds, "lasso")
	}
	if rows >= 80 {
		kinds = append(kinds, "lasso_boost")
		if !assignment {
			kinds = append(kinds, "rules")
			if width <= 300 {
				kinds = append(kinds, "mlp")
			}
		}
	}
	members, pooled := make([]spec.Learner, len(kinds)), true
	for k, kind := range kinds {
		members[k] = spec.Learner{Kind: kind, Pooled: cmp.Or(m.Learner.Pooled, &pooled)}
	}
	return members
}
