// Package study binds a study to its data, runs its design on each split, and pools the splits.
//
// A design is straight-line code that asks a [Fitter] for out-of-fold
// predictions and passes them to pure estimators. Caching, threads and
// distribution sit below the Fitter, unseen from here. This package knows no
// design: all that sets one apart is a field of its [Design].
package study

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A Fitter cross-fits models concurrently, and answers in their order.
type Fitter interface {
	Fit(ctx context.Context, folds nuisance.Folds, models ...nuisance.Model) ([]nuisance.Prediction, error)
}

// A Design is one way of identifying an effect. A field marked optional may be nil.
type Design struct {
	Name string
	// When completes "use it if the treatment ...", for help and `causal init`.
	When string
	// Keys are the study keys that it takes and that some other design does not.
	Keys []Key
	// Columns, optional, lists the columns that its keys name.
	Columns func(spec.Spec) []Use
	// OutcomeAtEnd says that a unit's rows lead to one outcome, in the last. The design
	// judges that outcome's gaps itself, and a row that is dropped for a gap takes its unit along.
	OutcomeAtEnd bool
	// Roles are what its learners predict.
	Roles      []Role
	Estimators []Estimator
	// ByRow says that, for two arms, its Outcomes tell the effect for each kind of row in everyone.
	ByRow bool
	// Memory says what a run holds for each row.
	Memory func(spec.Spec) memory.Design

	// Validate reports what is wrong with the design's own keys, without the data.
	Validate func(spec.Spec) error
	// ValidateLevels, optional, reports trouble with the treatment's levels
	// beside problems that stop the study from being bound.
	ValidateLevels func(Input, spec.Spec) error
	// Bind receives a Study with one unit for each row, its covariates, outcomes,
	// weights and clusters set. It codes the treatment and its own roles, reshapes
	// a panel, sets Strata, and fills in Spec.Estimand and Spec.Estimators.
	Bind func(Study) (Study, error)
	// Absorb, optional, suits a bound study to its Absorbed covariates, given the spec as it was stated.
	Absorb func(s Study, stated spec.Spec) (Study, error)
	// AdjustGaps, optional, suits a bound study to `missing: adjust`, under which its outcomes may have gaps.
	// A design without it refuses that value.
	AdjustGaps func(Study) (Study, error)
	// Run estimates the effects on one split. Whatever the split or the weights,
	// it gives the same effects in the same order, the headline first.
	Run func(context.Context, Fitter, Study) (Analysis, error)
	// Streaming, optional, lets it estimate from a table that does not fit in memory.
	Streaming *Streaming
	// Finish, optional, adds what can be said only once the splits are pooled.
	Finish func(*Findings)
	// Conclude, optional, adds to the result what can be said only once the checks have run.
	Conclude func(Findings, *result.Result)

	// Slow, optional, says what in a bound study, beside its fits, will take long, and what to do instead; or "".
	Slow func(Study) string

	// Describe puts the study in words.
	Describe func(Study) Description
	// Reads, optional, amends the primary estimator's inputs where they depend on the study.
	Reads func(Study, Inputs) Inputs
	// CountArms, optional, counts the units in each arm, where the treatment's column does not tell.
	CountArms func(Study) []result.Count

	// Checks are those that only this design can run.
	Checks []Check
	// Narrowings, optional, says whether a study accepts `propensity.trim` and `estimand: ato`, for advice to name.
	Narrowings func(Study) (trim, ato bool)
	// Claim says what a causal graph must show for the design to be sound.
	Claim func(spec.Spec) Claim
	// Caveat, if not empty, ends a hint that steers a study to the design, where it could be taken for another thing.
	Caveat string
	// Suggest, optional, gives the keys with which the design would identify the effect in a graph, or "".
	Suggest func(*graph.Answer) string

	// Permute, optional, shuffles the assignment, so that its true effect is zero.
	Permute func(Study, num.Seed) Study
	// PlaceboTreatment, optional, puts a placebo column in the assignment's place.
	PlaceboTreatment func(s spec.Spec, column string) spec.Spec
	// Narrow, optional, fits the design's keys to a study that has lost some outcomes or covariates.
	Narrow func(spec.Spec) spec.Spec
	// CountRows, optional, is [Study.CountArms] where no column assigns the treatment. The study may not be bound.
	CountRows func(s Study, rows []int32) []result.Count
	// CovariatesPrompt, optional, is how `causal init` asks for covariates that are not confounders.
	CovariatesPrompt string
}

// A Key is a study key that only some designs take. Where several do, the first gives its words.
type Key struct {
	Name string
	// Flag, if not empty, is the usage of a flag that stands for the key. List says that it takes several values.
	Flag string
	List bool
	// Prompt, if not empty, makes `causal init` ask for the key, unless the study has one of Unless.
	Prompt string
	Unless []string
	// Replaces lists the common keys that `causal init` need not ask for once this one is given.
	Replaces []string
	// Example, if not empty, makes `causal init` offer the key as an option, and Why says what it does.
	Example, Why string
}

// An Estimator is one that a design offers.
type Estimator struct {
	Name  string
	Words string // for the methods paragraph
	Gloss string // see [result.Estimate]
	Reads Inputs
	// Rough marks one that is shown for reference only, being very noisy or
	// unadjusted, so that others are not expected to agree with it.
	Rough bool
	// Slope marks one that regresses residuals on residuals.
	Slope bool
	// Gaps marks one that takes an outcome with gaps, under `missing: adjust`.
	Gaps bool
}

// Takes reports whether the key is among the design's own.
func (d *Design) Takes(key string) bool {
	return slices.ContainsFunc(d.Keys, func(k Key) bool { return k.Name == key })
}

// Estimator returns the design's estimator of that name, and whether it has one.
func (d *Design) Estimator(name string) (Estimator, bool) {
	for _, e := range d.Estimators {
		if e.Name == name {
			return e, true
		}
	}
	return Estimator{}, false
}
