package design

import (
	"errors"
	"reflect"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// Validate reports everything that is wrong with a study and can be told without its data.
func Validate(s spec.Spec) error {
	problems := validateCommon(s)
	d, err := Of(s)
	if err != nil {
		return errors.Join(append(problems, err)...)
	}
	meant := d // The default design may not be the one meant, and its own demands would then mislead.
	for _, key := range studyfile.Keys(s) {
		owner := slices.IndexFunc(designs(), func(other Design) bool { return slices.Contains(other.Keys, key) })
		if owner >= 0 && !slices.Contains(d.Keys, key) {
			if s.Design == "" {
				meant = designs()[owner]
			}
			problems = append(problems, fault.New("the %s design has no use for `%s`", d.Name, key).In(key).
				Try("remove it, or set `design: %s`", Names()[owner]))
		}
	}
	for k, name := range s.Estimators {
		if !slices.Contains(d.Estimators, name) && !slices.Contains(meant.Estimators, name) {
			problems = append(problems, fault.New("the %s design has no estimator %q", d.Name, name).In("estimators").
				Try("%s", fault.Suggest(name, d.Estimators)))
		} else if slices.Index(s.Estimators, name) < k {
			problems = append(problems, fault.New("the estimator %q is listed twice", name).In("estimators").Try("remove one"))
		}
	}
	if meant.Name == d.Name {
		problems = append(problems, d.Validate(s))
	}
	return errors.Join(problems...)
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

func needTreatment(s spec.Spec) error {
	if s.Treatment == "" {
		return required("treatment", "the column that says who was treated")
	}
	return nil
}

func refuseRatios(s spec.Spec) error {
	if slices.ContainsFunc(s.Outcome, func(o spec.Outcome) bool { return o.Numerator != "" }) {
		return fault.New("the %s design does not take an outcome that is a ratio", s.Design).In("outcome").Try("derive the ratio for each row, or study its two columns")
	}
	return nil
}
