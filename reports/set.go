package reports

import (
	"fmt"

	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// setFinding leads with a confidence set, where the usual estimate and its interval cannot be trusted.
func (s study) setFinding(f finding, e result.Estimate, set *interpret.Set) finding {
	r := s.ruler(e)
	f.Figure = r.set(set)
	f.Range = s.intervalName() + " that allows for " + set.AllowsFor
	if !set.HasEnd() {
		f.Unit = "" // "any value" and "no value" have none
	}
	claim := fmt.Sprintf("%s the effect of %s could be %s%s.", s.condition(), s.cause(e), f.Figure, parenthesis(f.Unit))
	if len(set.Pieces) == 0 {
		claim = "No size of effect fits the data, which casts doubt on " + set.Doubt + "."
	}
	f.Sentence = set.Reason + " " + claim
	usual := r.amount(e.Estimate) + parenthesis(r.span(e.CILow, e.CIHigh))
	f.Details = []string{
		"This is the average effect" + s.forWhom() + ".",
		fmt.Sprintf("The usual estimate, %s, is not reliable with %s.", usual, set.Evidence),
	}
	return f
}

func (r ruler) set(set *interpret.Set) string {
	return interpret.Brief.Describe(set.Pieces, func(end float64) string { return r.cell(result.Number(end)) })
}
