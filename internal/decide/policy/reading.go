package policy

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/spec"
)

// remember keeps how the study read the columns that the rule rests on.
func (r *Result) remember(log decide.Log, s spec.Spec) {
	r.Reading = log.Reading(s, r.Rule.columns(), fewestRows, &r.Report)
	for _, t := range r.Rule.tests() { // No cut lies below a lower cap, so only the upper one can change an answer.
		capped := slices.ContainsFunc(s.Winsorize, func(w spec.Winsorize) bool { return w.Column == t.Column })
		if capped && t.AtMost != nil {
			t.Cap = new(slices.Max(slices.DeleteFunc(slices.Clone(log.Column(t.Column).Values()), math.IsNaN)))
		}
	}
}
