package stack

import (
	"github.com/causal/causal/internal/stat/scorer"
)

// Steps returns [Stretch.Apply] for a scorer.
func (s Stretch) Steps() []scorer.Step {
	switch {
	case !(s.by > 0):
		return nil
	case s.binary:
		return []scorer.Step{scorer.StretchOdds(s.centre, s.by, edge)}
	}
	return []scorer.Step{scorer.Stretch(s.centre*s.unit, s.by, s.low, s.high)}
}
