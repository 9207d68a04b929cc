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
	return set.Describe(func(end float64) string { return r.cell(result.Number(end)) })
}

// leadingSet returns the set that takes the place of the usual intervals of e's effect, or nil if those stand.
func (s study) leadingSet(e result.Estimate) *interpret.Set {
	if !interpret.IsForAll(e) {
		return nil
	}
	return interpret.ConfidenceSet(s.Result, e)
}

// unlessSetLeads empties a field that rests on the usual standard error, where that cannot be trusted.
func (s study) unlessSetLeads(f estimateField) estimateField {
	return estimateField{f.name, func(e result.Estimate) string {
		if s.leadingSet(e) != nil {
			return ""
		}
		return f.cell(e)
	}}
}

// setBlocks give the confidence set that each headline has beside its interval, or in its place.
func (s study) setBlocks() (blocks []result.Block) {
	for _, e := range s.headlines() {
		set, r := interpret.RobustSet(s.Result, e), s.ruler(e)
		if set == nil {
			continue
		}
		words := r.set(set)
		if set.HasEnd() {
			words += r.unit()
		}
		text := fmt.Sprintf("For %s the %s, which allows for %s, holds %s.", e.Outcome, set.Name, set.AllowsFor, words)
		if s.leadingSet(e) != nil {
			text += fmt.Sprintf(" It stands in the table for the usual intervals, which are not reliable with %s.",
				set.Evidence)
		}
		blocks = append(blocks, result.Block{Text: text})
	}
	return blocks
}
