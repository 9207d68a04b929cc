package policy

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/attack/studygraph"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/pipeline/spec"
)

// Read loads a study's data. It also returns the study, with any graph's choice of covariates.
func Read(ctx context.Context, src decide.Source, o Options) (decide.Log, spec.Spec, error) {
	s, graphNotes, err := studygraph.Inline(src.Spec)
	if err != nil {
		return decide.Log{}, s, err
	}
	work := decide.Work{
		Learners: []spec.Learner{s.Learners.Outcome, s.Learners.Treatment},
		Copies:   s.Propensity.Trim > 0,
		Vectors:  7,
	}
	choose := func(available []string) ([]string, error) {
		_, nodes, _ := studygraph.Resolve(s, available) // Its problems are reported below.
		return append(design.Of(s).Select(s, available), nodes...), nil
	}
	data, err := src.Load(ctx, work, slices.Concat(design.Of(s).Named(s), o.SplitOn), choose)
	if err != nil {
		return decide.Log{}, s, err
	}
	if src.Spec, _, err = studygraph.Resolve(s, data.Available); err != nil {
		return decide.Log{}, s, err
	}
	log, err := src.Prepare(ctx, work, data)
	log.Notes = append(graphNotes, log.Notes...)
	return log, src.Spec, err
}
