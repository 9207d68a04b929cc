package compare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// allStudies reports whether every run is of a study, and none a decision.
func allStudies(runs []Run) bool {
	return !slices.ContainsFunc(runs, func(run Run) bool { return run.Question == nil })
}

// asVariants gives a comparison the runs in the form of a study's variants, so that a report makes the same table.
// A later run's labels and digits take the place of an earlier one's.
func asVariants(r *result.Result, runs []Run) {
	if !allStudies(runs) {
		return
	}
	for _, run := range runs {
		v := interpret.AsVariant(run.Name, run.Result)
		v.Estimates = []result.Estimate{}
		for _, e := range run.effects() {
			if e.isHeadline() {
				v.Estimates = append(v.Estimates, e.stored)
			}
		}
		r.Variants, r.Digits = append(r.Variants, v), cmp.Or(run.Digits, r.Digits)
		if r.Labels == nil {
			r.Labels = maps.Clone(run.Labels)
		}
		maps.Copy(r.Labels, run.Labels)
	}
}
