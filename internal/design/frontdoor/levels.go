package frontdoor

import (
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/spec"
)

// suitLevels refuses levels too small to tell the mediator's chances in each arm.
func suitLevels(s study.Study, _ spec.Spec) (study.Study, error) {
	if err := s.RefuseConstant(s.Treatment.Column); err != nil || !s.SmallLevels() {
		return s, err
	}
	return s, fault.New("the levels of %s average under 10 rows, too few to tell the mediator's chances in each",
		s.AbsorbedNames()).In("covariates").Try("replace that covariate by broader groups")
}
