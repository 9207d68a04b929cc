package linear

import (
	"github.com/causal/causal/internal/stat/scorer"
)

// leastChance keeps a probability inside (0, 1).
const leastChance = 1e-15

func (m *model) scorer(beta []float64) *scorer.Formula {
	sum := m.encoder.Linear(beta[1:])
	sum.Constant = beta[0]
	if m.Binary {
		sum.Then = []scorer.Step{scorer.Sigmoid(), scorer.Clamp(leastChance, 1-leastChance)}
	}
	return sum
}
