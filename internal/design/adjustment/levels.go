package adjustment

import (
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/spec"
)

// suitLevels turns to the slope within levels where they are too thin for an average effect.
func suitLevels(s study.Study, stated spec.Spec) (study.Study, error) {
	t := s.Treatment
	if err := s.RefuseConstant(t.Column); err != nil || t.Arms == nil {
		return s, err
	}
	free := len(stated.Estimators) == 0 && stated.Estimand == "" && stated.Propensity.Trim == 0 &&
		!stated.Propensity.Calibrate && checkPartial(s) == nil && !slices.Contains(s.Spec.Estimators, matchingEstimator)
	if free && !study.HasQuantiles(stated) && arms.TooThin(s, t, estimators.ATE) != "" {
		s.Spec.Estimators = []string{arms.Partial}
	}
	arms.NoteSlope(&s, t)
	return s, arms.RefuseSplitLevels(s)
}

// isSlopeWithinLevels reports whether two arms are to be studied as a dose, with no propensity.
func isSlopeWithinLevels(s study.Study) bool {
	p := s.Spec.Propensity
	return len(s.Absorbed) > 0 && slices.Equal(s.Spec.Estimators, []string{arms.Partial}) && p.Trim == 0 && !p.Calibrate
}
