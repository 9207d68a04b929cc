package study

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// ValidateCommon reports what is wrong with the keys that every design takes, without the data.
func ValidateCommon(s spec.Spec) error {
	var p Problems
	if len(s.Outcome) == 0 {
		p.Add(Required("outcome", "the column that the treatment may change"))
	}
	for k, o := range s.Outcome {
		switch {
		case o.Name == "" || (o.Numerator == "") != (o.Denominator == ""):
			p.Refuse("outcome", "an outcome is a column, or a ratio with a name, a numerator and a denominator",
				"write a ratio as {name: per_visit, numerator: spend, denominator: visits}")
		case slices.IndexFunc(s.Outcome, func(other spec.Outcome) bool { return other.Name == o.Name }) < k:
			p.Refuse("outcome", fmt.Sprintf("the outcome %q is listed twice", o.Name), "remove one")
		case o.Numerator != "" && o.Scale == logScale:
			p.Refuse("outcome", fmt.Sprintf("the ratio %q cannot be on a log scale", o.Name), "remove `scale`")
		}
	}
	p.Add(validateLearners(s.Learners), validateTrainRows(s))
	if s.Crossfit.FoldColumn != "" && s.Crossfit.Repeats > 1 {
		p.Refuse("crossfit.repeats", "a fold column fixes one split, which cannot be repeated",
			"remove `repeats` or `fold_column`")
	}
	if s.Bootstrap > 0 && s.Bootstrap < minResamples {
		p.Refuse("bootstrap", fmt.Sprintf("%d resamples give no variance", s.Bootstrap), "use 200 or so")
	}
	return p.Err()
}

func validateLearners(learners spec.Learners) error {
	var p Problems
	var reported []string
	for _, role := range allRoles {
		l := *role.Of(&learners)
		var err error
		if len(l.Columns) == 0 {
			err = nuisance.CheckLearner(l)
		} else if !reflect.DeepEqual(l, spec.Learner{Columns: l.Columns}) {
			err = fault.New("the %s learner has columns of predictions, and so takes no kind or options", role).
				Try("keep one or the other")
		}
		if err == nil || slices.Contains(reported, err.Error()) { // One learner may serve every role.
			continue
		}
		reported = append(reported, err.Error())
		for _, problem := range fault.All(err) {
			problem.Key = "learners." + string(role)
		}
		p.Add(err)
	}
	return p.Err()
}

// Problems gathers what is wrong with a study, so that it can all be told at once.
type Problems []error

// Add keeps those of the errors that are not nil.
func (p *Problems) Add(errs ...error) { *p = append(*p, errs...) }

// Refuse adds a problem with a key: what was found, and what to do.
func (p *Problems) Refuse(key, what, hint string) {
	p.Add(fault.New("%s", what).In(key).Try("%s", hint))
}

// Err returns the problems as one error, or nil if there are none.
func (p Problems) Err() error { return errors.Join(p...) }

// Required is the problem of a key that is left out. What completes "add the key with ...".
func Required(key, what string) error {
	return fault.New("`%s` is missing", key).In(key).Try("add `%s:` with %s", key, what)
}

// NeedTreatment refuses a study that names no treatment.
func NeedTreatment(s spec.Spec) error {
	if s.Treatment == "" {
		return Required("treatment", "the column that says who was treated")
	}
	return nil
}

// HasRatio reports whether any of a study's outcomes is a ratio.
func HasRatio(s spec.Spec) bool {
	return slices.ContainsFunc(s.Outcome, func(o spec.Outcome) bool { return o.Numerator != "" })
}

// IsTimed reports whether an outcome is a time to an event.
func IsTimed(o spec.Outcome) bool { return o.Time+o.Start+o.End+o.Event+o.Cause+o.Censored != "" }

// HasTimes reports whether any of a study's outcomes is a time to an event.
func HasTimes(s spec.Spec) bool { return slices.ContainsFunc(s.Outcome, IsTimed) }

// ColumnsOf lists the columns behind an outcome.
func ColumnsOf(o spec.Outcome) []string {
	names := []string{o.Numerator, o.Denominator, o.Time, o.End, o.Event}
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); len(names) > 0 {
		return names
	}
	return []string{o.Name}
}

// RefuseRatios refuses an outcome that is a ratio.
func RefuseRatios(s spec.Spec) error {
	if HasRatio(s) {
		return fault.New("the %s design does not take an outcome that is a ratio", s.Design).In("outcome").
			Try("derive the ratio for each row, or study its two columns")
	}
	return nil
}
