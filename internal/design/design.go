// Package design binds a study to its data and estimates its effects.
//
// A design is straight-line code that asks a [Fitter] for out-of-fold
// predictions and passes them to pure estimators. Caching, threads and
// distribution sit below the Fitter, unseen from here.
package design

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/internal/studyfile"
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

// Validate reports everything that is wrong with a study and can be told without its data.
func Validate(s spec.Spec) error {
	problems := validateCommon(s)
	d, err := Of(s)
	if err != nil {
		return errors.Join(append(problems, err)...)
	}
	for _, key := range studyfile.Keys(s) {
		owner := slices.IndexFunc(designs(), func(other Design) bool { return slices.Contains(other.Keys, key) })
		if owner >= 0 && !slices.Contains(d.Keys, key) {
			problems = append(problems, fault.New("the %s design has no use for `%s`", d.Name, key).In(key).
				Try("remove it, or set `design: %s`", Names()[owner]))
		}
	}
	for k, name := range s.Estimators {
		if !slices.Contains(d.Estimators, name) {
			problems = append(problems, fault.New("the %s design has no estimator %q", d.Name, name).In("estimators").
				Try("%s", fault.Suggest(name, d.Estimators)))
		} else if slices.Index(s.Estimators, name) < k {
			problems = append(problems, fault.New("the estimator %q is listed twice", name).In("estimators").Try("remove one"))
		}
	}
	return errors.Join(append(problems, d.Validate(s))...)
}

func validateCommon(s spec.Spec) (problems []error) {
	if len(s.Outcome) == 0 {
		problems = append(problems, required("outcome", "the column that the treatment may change"))
	}
	for k, o := range s.Outcome {
		if o.Name == "" || (o.Numerator == "") != (o.Denominator == "") {
			problems = append(problems, fault.New("an outcome is a column, or a ratio with a name, a numerator and a denominator").In("outcome").
				Try("write a ratio as {name: per_visit, numerator: spend, denominator: visits}"))
		} else if slices.IndexFunc(s.Outcome, func(p spec.Outcome) bool { return p.Name == o.Name }) < k {
			problems = append(problems, fault.New("the outcome %q is listed twice", o.Name).In("outcome").Try("remove one"))
		}
	}
	var reported []string
	for _, role := range learnerRoles {
		l := *role.of(&s.Learners)
		var err error
		if len(l.Columns) == 0 {
			err = nuisance.CheckLearner(l)
		} else if !reflect.DeepEqual(l, spec.Learner{Columns: l.Columns}) {
			err = fault.New("the %s learner has columns of predictions, and so takes no kind or options", role).Try("keep one or the other")
		}
		if err != nil && !slices.Contains(reported, err.Error()) { // One learner may serve every role.
			reported = append(reported, err.Error())
			for _, problem := range fault.All(err) {
				problem.Key = "learners." + string(role)
			}
			problems = append(problems, err)
		}
	}
	if s.Crossfit.FoldColumn != "" && s.Crossfit.Repeats > 1 {
		problems = append(problems, fault.New("a fold column fixes one split, which cannot be repeated").In("crossfit.repeats").
			Try("remove `repeats` or `fold_column`"))
	}
	if s.Bootstrap > 0 && s.Bootstrap < minResamples {
		problems = append(problems, fault.New("%d resamples give no variance", s.Bootstrap).In("bootstrap").Try("use 200 or so"))
	}
	return problems
}

func required(key, what string) error {
	return fault.New("`%s` is missing", key).In(key).Try("add `%s:` with %s", key, what)
}
