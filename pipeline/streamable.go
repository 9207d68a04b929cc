package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/spec"
)

// streamedKeys are those that a streamed study honours. With any other, its table must fit in memory.
var streamedKeys = []string{
	"version", "title", "data", "read", "na_values", "derive", "where", "missing",
	"design", "treatment", "treated", "control", "outcome", "covariates", "exclude", "categorical", "graph",
	"id", "cluster", "weights", "by", "allocation", "minimize", "instrument", "outcome_before",
	"estimand", "estimators", "level", "learners", "crossfit", "propensity",
	"placebo", "sensitivity", "thresholds", "fail_on", "labels", "digits",
}

var streamedEstimands = []string{"", "ate", "att", "atc", "ato", "late"}

// unstreamable names what in a study needs all of its rows at once, or returns "".
func unstreamable(s spec.Spec) string {
	d := design.Of(s)
	if d.Streaming == nil {
		return "the " + d.Name + " design"
	}
	if key := cmp.Or(prepare.Pooled(s), unstreamedKey(s)); key != "" {
		return "`" + key + "`"
	}
	for _, name := range s.Estimators {
		if !slices.Contains(d.Streaming.Estimators, name) {
			return "the estimator " + name
		}
	}
	for _, o := range s.Outcome {
		if o != (spec.Outcome{Name: o.Name, Numerator: o.Numerator, Denominator: o.Denominator, Scale: o.Scale}) {
			return fmt.Sprintf("the outcome %q, which is not compared by its mean", o.Name)
		}
	}
	if study.HasCallersLearner(d, s) {
		return "a learner from Python"
	}
	if !slices.Contains(streamedEstimands, s.Estimand) {
		return "the estimand " + s.Estimand
	}
	return ""
}

func unstreamedKey(s spec.Spec) string {
	if h := s.Heterogeneity.Enabled; h != nil && !*h {
		s.Heterogeneity = spec.Heterogeneity{}
	}
	for _, key := range studyfile.Keys(s) {
		if !slices.Contains(streamedKeys, key) {
			return key
		}
	}
	c, p := s.Crossfit, s.Propensity
	c.Folds, c.Repeats, c.Seed, c.FoldColumn, c.TrainRows = 0, 0, nil, "", ""
	p.Clip, p.ClipSides, p.Normalize, p.Calibrate, p.VarianceFloor = nil, "", nil, false, nil
	switch {
	case s.Missing == study.AdjustGaps:
		return "missing: adjust"
	case s.Crossfit.Folds == 1:
		return "folds: 1"
	case p.Trim > 0:
		return "propensity.trim"
	case c != spec.Crossfit{}:
		return "crossfit"
	case p != spec.Propensity{}:
		return "propensity"
	}
	return ""
}

// unstreamableSample is [unstreamable] for what only the data can show.
func unstreamableSample(s study.Study) string {
	switch {
	case s.Treatment.Arms == nil:
		return "a treatment that is a dose"
	case len(s.Absorbed) > 0 || s.Folds.Count == 1:
		return "a covariate with so many levels that each needs an effect of its own"
	case !slices.Contains(s.Design.Streaming.Estimators, s.Primary().Name):
		return "the estimator " + s.Primary().Name
	}
	return ""
}

func cannotStream(what string) error {
	return fault.New("the table cannot be streamed, since all its rows are needed at once for %s", what)
}
