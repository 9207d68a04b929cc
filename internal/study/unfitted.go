package study

import (
	"fmt"
	"slices"

	"github.com/causal/causal/pipeline/spec"
)

// RefuseFitting refuses the keys about learners, in a design that has no roles for them.
// It lets pass the values that such a study is filled in with.
func RefuseFitting(s spec.Spec) error {
	var p Problems
	refuse := func(given bool, key string) {
		if given {
			what := fmt.Sprintf("the %s design fits no learner, so it has no use for `%s`", s.Design, key)
			p.Refuse(key, what, "remove it")
		}
	}
	refuse(slices.ContainsFunc(allRoles, func(r Role) bool {
		l := *r.Of(&s.Learners)
		return l.Kind != "" && l.Kind != Auto || len(l.Columns) > 0
	}), "learners")
	refuse(s.Crossfit.Folds > 1, "crossfit.folds")
	refuse(s.Crossfit.FoldColumn != "", "crossfit.fold_column")
	refuse(s.Crossfit.TrainRows != "", "crossfit.train_rows")
	refuse(s.Crossfit.Repeats > 1, "crossfit.repeats")
	refuse(s.Propensity != spec.Propensity{}, "propensity")
	refuse(s.Bootstrap > 0, "bootstrap")
	return p.Err()
}
