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

// leakage warns where the covariates give away the treatment or an outcome:
// one of them by its values, or several by the way the study derives its columns.
func leakage(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	f, err := leakageOfOne(ctx, in, l)
	if outcome, sources := derivedFromCovariates(in.Study.Spec); f.Status == result.Pass && outcome != "" {
		f.Status = result.Warn
		f.Message = fmt.Sprintf("The covariates draw on everything that the outcome %s is computed from (%s), "+
			"so adjusting for them can remove the effect itself.", outcome, fault.List(sources))
		f.Advice = "Remove from the covariates whatever was recorded after treatment, " +
			"with `exclude` if a glob takes it."
	}
	return f, err
}

// derivedFromCovariates returns the first outcome, if any, all of whose sources the covariates also read.
func derivedFromCovariates(s spec.Spec) (outcome string, sources []string) {
	read := prepare.Sources(s, s.Covariates...)
	for _, o := range s.Outcome {
		sources := prepare.Sources(s, o.Name)
		if o.Numerator != "" {
			sources = prepare.Sources(s, o.Numerator)
		}
		if !slices.ContainsFunc(sources, func(name string) bool { return !slices.Contains(read, name) }) {
			return o.Name, sources
		}
	}
	return "", nil
}
