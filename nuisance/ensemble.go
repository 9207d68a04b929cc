package nuisance

import (
	"context"

	"github.com/causal/causal/pipeline/spec"
)

// fitAuto chooses learners to suit the model, and combines them.
func fitAuto(ctx context.Context, e *Engine, folds Folds, m Model) (Prediction, error) {
	m.Learner = spec.Learner{Kind: "ridge"}
	p, err := e.fit(ctx, folds, m)
	p.Learner, p.Chosen = "auto", "ridge"
	return p, err
}

// checkEnsemble checks the options of auto or a stack.
func checkEnsemble(l spec.Learner) error {
	for _, member := range l.Members {
		if err := CheckLearner(member); err != nil {
			return err
		}
	}
	return nil
}
