package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

type planningKey struct{}

// WhilePlanning marks a walk whose numbers nobody will read, so that a design can leave out dear work.
func WhilePlanning(ctx context.Context) context.Context {
	return context.WithValue(ctx, planningKey{}, true)
}

// Planning reports whether ctx comes from [WhilePlanning].
func Planning(ctx context.Context) bool { return ctx.Value(planningKey{}) != nil }

// Runs counts the times that the design is run for the repeats, resamples and permutations.
func (s Study) Runs() int {
	runs := s.Spec.Crossfit.Repeats + s.Spec.Bootstrap
	if placebo := s.Spec.Placebo; !placebo.Off && placebo.Permutations != nil {
		runs += *placebo.Permutations
	}
	return runs
}

// Slow says which of a bound study's work will take long, and what to do instead.
func (s Study) Slow() []string {
	warnings := []string{s.slowFits()}
	if s.Design.Slow != nil {
		warnings = append(warnings, s.Design.Slow(s))
	}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

// slowFits warns of fits that will take some ten minutes of a processor.
func (s Study) slowFits() string {
	// Roughly the seconds that one fit takes for a cell of its table.
	const linearCost, flexibleCost, slow = 1e-8, 3e-7, 600
	cost := 0.0
	for _, role := range s.Roles {
		if kind := role.Of(&s.Spec.Learners).Kind; kind == "linear" || kind == "mean" {
			cost += linearCost
		} else {
			cost += flexibleCost
		}
	}
	cost *= float64(max(1, s.Design.Memory(s.Spec).Steps))
	folds := max(1, s.Folds.Count)
	if cost*float64(s.Len())*float64(len(s.X)+1)*float64(len(s.Outcomes)*folds*s.Runs()) < slow {
		return ""
	}
	return fmt.Sprintf("fitting will be slow: %s and %s, in %s, %s over. "+
		"To save time, use `learners: linear`, or lower `bootstrap`, `placebo.permutations` or `crossfit`",
		num.Counted(s.Len(), cmp.Or(s.Noun, "row")), num.Counted(len(s.X), "covariate"),
		num.Counted(folds, "fold"), num.Counted(s.Runs(), "time"))
}
