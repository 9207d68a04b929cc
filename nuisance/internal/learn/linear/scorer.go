package linear

import (
	"github.com/causal/causal/internal/stat/scorer"
)

// leastChance keeps a probability inside (0, 1).
const leastChance = 1e-15

func (f *fit) scorer() *scorer.Formula {
	sum := f.encoder.Linear(f.beta[1:])
	sum.Constant = f.beta[0]
	if f.Binary {
		sum.Then = []scorer.Step{scorer.Sigmoid(), scorer.Clamp(leastChance, 1-leastChance)}
	}
	return sum
}
