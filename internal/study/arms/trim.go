package arms

import (
	"context"
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
)

// Trim returns the study without the units whose propensity for some arm
// of t lies outside the trim. Its models are then fitted again.
func Trim(
	ctx context.Context, f study.Fitter, s study.Study, role study.Role, t study.Treatment,
) (study.Study, error) {
	trim := s.Spec.Propensity.Trim
	if trim == 0 {
		return s, nil
	}
	fitted, err := FitPropensities(ctx, f, &study.Analysis{Study: s}, PropensityModels(s, role, t))
	if err != nil {
		return s, err
	}
	outside := make([]bool, s.Len())
	for _, arm := range t.Compared {
		g := Assign(s, t, arm, estimators.ATE, fitted)
		for i, v := range g.Raw {
			outside[i] = outside[i] || v < trim || v > 1-trim || g.Raw0 != nil && g.Raw0[i] < trim
		}
	}
	lost := num.Where(s.Len(), func(i int) bool { return outside[i] })
	rule := fmt.Sprintf("a propensity outside %s to %s", num.Format(trim), num.Format(1-trim))
	s.CountDropped("trim", rule, lost)
	s.Spec.Propensity.Trim = 0
	if len(lost) == 0 {
		return s, nil
	}
	refusal := fault.New("trimming at %v drops %s of %s, and leaves too little of an arm to fit",
		trim, num.Count(len(lost)), num.Counted(s.Len(), "row")).
		In("propensity.trim").Try("lower `trim`, or remove it")
	if len(lost) == s.Len() {
		return s, refusal
	}
	s.Note("Trimming dropped %s with %s, and the models were fitted again without them. "+
		"The effect is that of the rows that remain, which is a different population.",
		num.Counted(len(lost), "row"), rule)
	s = s.Take(num.Where(s.Len(), func(i int) bool { return !outside[i] }))
	if s.CheckTraining() != nil {
		return s, refusal
	}
	return s, nil
}
