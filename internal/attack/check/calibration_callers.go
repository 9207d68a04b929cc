package check

import (
	"context"

	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// calibrationOrInSample warns of a caller's learner that is not cross-fitted. Nothing is known of how closely it
// can follow its own rows, and one that copies them is perfectly calibrated.
func calibrationOrInSample(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	v, err := calibration(ctx, in, l)
	s := in.Study
	if v.Status == result.Fail || s.Folds.Count != 1 || !study.HasCallersLearner(s.Design, s.Spec) {
		return v, err
	}
	v.Status = result.Warn
	v.Message = "With `folds: 1`, a learner from Python predicts the rows that it learned from. " +
		"The interval does not allow for that, and a flexible learner also biases the estimate."
	v.Advice = "Cross-fit with several folds, or use `learners: linear`."
	return v, err
}
