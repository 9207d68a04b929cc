package study

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A Miss is something beside the outcome that the estimate needs a model of, less what that model predicts.
// The `by` groups share the model, so it must not miss any of them on average.
type Miss struct {
	Name   string    // completes "the mean of ..."
	Values []float64 // NaN for a unit that it is not about
}

// HasHiddenGroups reports whether the checks will ask for misses: some `by` column is no covariate.
func (s Study) HasHiddenGroups() bool {
	return !s.Rerun && slices.ContainsFunc(s.Spec.By, s.IsHidden)
}

// IsHidden reports whether the models cannot see a column.
func (s Study) IsHidden(column string) bool { return !slices.Contains(s.Spec.Covariates, column) }

// KeepMisses records a miss in each arm apart, since opposite ones would cancel.
func (a *Analysis) KeepMisses(name string, miss func(i, arm int) float64) {
	s := a.Study
	if !s.HasHiddenGroups() {
		return
	}
	t := s.Treatment
	for arm, level := range t.Arms {
		values := num.Map(s.Len(), func(i int) float64 {
			if int(t.Column.Values()[i]) != arm {
				return math.NaN()
			}
			return miss(i, arm)
		})
		a.Misses = append(a.Misses, Miss{name + " with " + t.Column.Name() + " = " + level.String(), values})
	}
}
