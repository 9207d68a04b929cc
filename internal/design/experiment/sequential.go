package experiment

import (
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const sequential = "sequential"

// validateSequential refuses what has no interval that holds at every look.
func validateSequential(s spec.Spec) error {
	if s.Sequential == nil {
		return nil
	}
	var p study.Problems
	if s.Sequential.PlannedRows < 1 {
		p.Refuse(sequential, "`sequential` needs the planned size",
			"write `sequential: {planned_rows: 50000}`, with the rows of all arms together")
	}
	if study.HasTimes(s) {
		p.Refuse(sequential, "`sequential` counts rows, but what is known of a time to an event grows with follow-up",
			"take as the outcome whether the event came within a fixed time, for the rows followed that long")
	}
	h := s.Heterogeneity
	if h.Enabled != nil && *h.Enabled || h.Enabled == nil && (h.Covariates != nil || h.Groups != 0) {
		p.Refuse(sequential, "the tests of `heterogeneity` assume one look, so it does not work with `sequential`",
			"compare a few groups with `by`, or run it once the experiment has ended")
	}
	return p.Err()
}

// describeLooks adds what a sequential study assumes and does.
func describeLooks(s study.Study, r *result.Result) {
	q := r.Question
	q.Assumptions = append(q.Assumptions,
		"Each look adds rows and leaves the earlier ones alone: an outcome is final once its row is in the data.",
		"The planned size was fixed before the results were seen.")
	q.Methods += fmt.Sprintf(" The intervals were made to hold at every look by a boundary for Brownian motion, "+
		"flat up to the planned %s (O'Brien and Fleming, 1979), then linear, and capped by a normal mixture "+
		"(Robbins, 1970). At this look, that is %s standard errors.",
		num.Counted(s.Spec.Sequential.PlannedRows, "row"), num.Format(float64(r.Sequential.Critical)))
}
