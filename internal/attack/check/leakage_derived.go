package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const removeLater = "Remove from the covariates whatever was recorded after treatment, " +
	"with `exclude` if a glob takes it."

// leakage warns where a column gives away the treatment or an outcome: a date or a cutoff, one covariate
// by its values, or several by their values or by the way the study derives its columns.
func leakage(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if message, advice := fixedByCutoff(ctx, in); message != "" {
		return l.Judge(1, message, advice), nil
	}
	f, err := leakageOfOne(ctx, in, l)
	if err != nil || f.Status == result.Skipped {
		return f, err
	}
	if outcome, sources := derivedFromCovariates(in.Study.Spec); f.Status == result.Pass && outcome != "" {
		f.Status, f.Advice = result.Warn, removeLater
		f.Message = fmt.Sprintf("The covariates draw on everything that the outcome %s is computed from (%s), "+
			"so adjusting for them can remove the effect itself.", outcome, fault.List(sources))
		return f, nil
	}
	for _, o := range in.Study.Outcomes {
		if names, share := computedFrom(in.Study.X, o.Y); len(names) > 1 {
			message := fmt.Sprintf("The covariates %s together compute the outcome %s: they explain %s of its "+
				"variation, so adjusting for them removes the effect itself.",
				someOf(len(names), func(j int) string { return names[j] }), o.Y.Name(), percent(share))
			f = graver(f, l.Judge(share, message, removeLater))
		}
	}
	return f, nil
}

// derivedFromCovariates returns the first outcome, if any, all of whose sources the covariates also read.
func derivedFromCovariates(s spec.Spec) (outcome string, sources []string) {
	read := prepare.Sources(s, s.Covariates...)
	for _, o := range s.Outcome {
		sources := prepare.Sources(s, study.ColumnsOf(o)[0])
		if !slices.ContainsFunc(sources, func(name string) bool { return !slices.Contains(read, name) }) {
			return o.Name, sources
		}
	}
	return "", nil
}
