// Package design binds a study to its data and estimates its effects.
//
// A design is straight-line code that asks a [Fitter] for out-of-fold
// predictions and passes them to pure estimators. Caching, threads and
// distribution sit below the Fitter, unseen from here.
package design

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// A Fitter cross-fits models concurrently, and answers in their order.
type Fitter interface {
	Fit(ctx context.Context, folds nuisance.Folds, models ...nuisance.Model) ([]nuisance.Prediction, error)
}

// A Design is one way of identifying an effect.
type Design struct {
	Name string
	// Keys are the study keys that it takes and that some other design does not.
	Keys []string
	// Estimators are the names that it offers.
	Estimators []string
	// ByRow says that, for two arms, its Outcomes tell the effect for each kind of row in everyone.
	ByRow bool
	// Validate reports what is wrong with the design's own keys, without the data.
	Validate func(spec.Spec) error
	// Bind receives a Study with one unit for each row, its covariates, outcomes,
	// weights and clusters set. It codes the treatment and its own roles, reshapes
	// a panel, sets Strata, and fills in Spec.Estimand and Spec.Estimators.
	Bind func(Study) (Study, error)
	// Run estimates the effects on one split. Whatever the split or the weights,
	// it gives the same effects in the same order, the headline first.
	Run func(context.Context, Fitter, Study) (Analysis, error)
	// Finish, if not nil, adds what can be said only once the splits are pooled.
	Finish func(*Findings)
	// Describe puts the study in words.
	Describe func(Study) Description
	// Permute shuffles the assignment, so that its true effect is zero. It is nil if that means nothing here.
	Permute func(Study, num.Seed) Study
	// Fake puts a placebo column in the assignment's place. It is nil if that means nothing here.
	Fake func(s spec.Spec, column string) spec.Spec
}

// designs is the design table. The first is the default.
func designs() []Design {
	return []Design{
		adjustment(),
		experiment(),
		iv(),
		did(),
		frontdoorDesign(),
	}
}

// Names lists the designs.
func Names() []string {
	all := designs()
	return num.Map(len(all), func(k int) string { return all[k].Name })
}

// Of returns the design that a study names.
func Of(s spec.Spec) (Design, error) {
	all := designs()
	if k := slices.Index(Names(), cmp.Or(s.Design, all[0].Name)); k >= 0 {
		return all[k], nil
	}
	return Design{}, fault.New("unknown design %q", s.Design).In("design").Try("%s", fault.Suggest(s.Design, Names()))
}
