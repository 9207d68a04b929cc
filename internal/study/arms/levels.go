package arms

import (
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/study"
)

// TooThin says why the absorbed levels leave no average effect of t's arms to estimate. It is empty if they do.
func TooThin(s study.Study, t study.Treatment, estimand estimators.Estimand) string {
	for _, arm := range t.Compared {
		if lacking := s.Lacking(against(t, arm), estimand); lacking > study.ManyLacking {
			return fmt.Sprintf("%.0f%% of the rows are in a level of %s that lacks an arm of %q",
				100*lacking, s.AbsorbedNames(), t.Column.Name())
		}
	}
	if s.SplitsLevels() {
		return fmt.Sprintf("the groups of `by` cut across the small levels of %s", s.AbsorbedNames())
	}
	return ""
}

// RefuseSplitLevels refuses `by` groups that an estimator of two arms would blur together.
func RefuseSplitLevels(s study.Study) error {
	if s.Primary().Slope || !s.SplitsLevels() {
		return nil
	}
	return fault.New("the groups of `by` cut across the small levels of %s, whose effects would blur them together",
		s.AbsorbedNames()).In("by").Try("study each group alone, with `where`")
}

// NoteSlope says why the primary estimate is a slope, if the levels are too thin for an average.
func NoteSlope(s *study.Study, t study.Treatment) {
	if why := TooThin(*s, t, estimators.ATE); why != "" && s.Primary().Slope {
		s.Note("As %s, no average over all rows is estimated. The slope compares rows within a level, "+
			"and gives more weight to the levels in which %q varies more.", why, t.Column.Name())
	}
}

// checkLacking refuses an assignment that hardly varies within the absorbed levels.
func checkLacking(s study.Study, g study.Assignment) error {
	const nearlyAll = 0.9
	if g.Lacking <= nearlyAll {
		return nil
	}
	return fault.New("%.0f%% of the rows that the effect is for are in a level of %s that lacks an arm of %q",
		100*g.Lacking, s.AbsorbedNames(), g.Name).In("covariates").
		Try("remove that covariate, or replace it by broader groups, each of which has both arms")
}
