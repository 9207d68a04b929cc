package study

import (
	"slices"

	"github.com/causal/causal/pipeline/spec"
)

// HasCallersLearner reports whether any role of the design is fitted by the calling program, alone or in a stack.
func HasCallersLearner(d *Design, s spec.Spec) bool {
	return slices.ContainsFunc(d.Roles, func(r Role) bool { return isCallers(*r.Of(&s.Learners)) })
}

func isCallers(l spec.Learner) bool {
	return l.Model != "" || slices.ContainsFunc(l.Members, isCallers)
}
