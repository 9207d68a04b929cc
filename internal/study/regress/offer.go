package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Estimator is the regression's line in a design's table.
var Estimator = study.Estimator{
	Name: Name, Words: "least squares", Gloss: "least squares, in sample",
	Reads: study.Covariates, Slope: true,
}

// Plain is the problem of a study whose units are its rows.
func Plain(s study.Study) Problem { return Problem{Rows: s} }

// Offer returns a design with the regression among its estimators.
// The design's own functions see a study without it, unless it stands alone.
func Offer(inner *study.Design, problem func(study.Study) Problem) *study.Design {
	d := *inner
	d.Keys = append(slices.Clip(d.Keys), study.FixedEffects, study.SecondWay)
	d.Estimators = append(slices.Clip(d.Estimators), Estimator)
	d.Validate = func(sp spec.Spec) error {
		own := errors.Join(ValidateKeys(Name, sp), validate(sp))
		if isAlone(sp) {
			sp.Estimand = ""
		}
		if sp.Covariates == nil && len(sp.FixedEffects) > 0 {
			sp.Covariates = []string{}
		}
		return errors.Join(own, inner.Validate(sp))
	}
	d.Bind = func(s study.Study) (study.Study, error) { return bind(inner, s) }
	if inner.Absorb != nil {
		d.Absorb = func(s study.Study, stated spec.Spec) (study.Study, error) {
			return hiding(s, func(s study.Study) (study.Study, error) { return inner.Absorb(s, stated) })
		}
	}
	d.Run = func(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
		if !slices.Contains(s.Spec.Estimators, Name) {
			return inner.Run(ctx, f, s)
		}
		return run(ctx, f, s, inner, problem)
	}
	d.Finish = func(found *study.Findings) {
		if inner.Finish != nil && !Leads(found.Study.Spec) {
			inner.Finish(found)
		} else if len(found.Study.Spec.Minimize) > 0 && found.Study.Treatment.Arms == nil {
			found.Note("A slope ranks no arms, so `minimize` has no effect.")
		}
	}
	d.Describe = func(s study.Study) study.Description {
		if !Leads(s.Spec) {
			return inner.Describe(s)
		}
		return describe(s, inner.Describe(s))
	}
	d.Narrow = func(sp spec.Spec) spec.Spec {
		if inner.Narrow != nil {
			sp = inner.Narrow(sp)
		}
		if Leads(sp) {
			sp.Estimand = study.Slope // What is narrowed is run again by its primary estimator alone.
		}
		return sp
	}
	return &d
}

// Asked reports whether a study has a key that only least squares can honour.
func Asked(sp spec.Spec) bool { return len(sp.FixedEffects) > 0 || sp.SecondCluster != "" }

// Leads reports whether the regression is a study's primary estimator.
func Leads(sp spec.Spec) bool {
	return slices.Index(sp.Estimators, Name) == 0 || len(sp.Estimators) == 0 && Asked(sp)
}

func isAlone(sp spec.Spec) bool { return Leads(sp) && len(sp.Estimators) <= 1 }

// ValidateKeys reports what is wrong with `fixed_effects` and `second_cluster`, given the estimator that takes them.
func ValidateKeys(able string, sp spec.Spec) error {
	var p study.Problems
	unable := slices.IndexFunc(sp.Estimators, func(name string) bool { return name != able })
	only := fmt.Sprintf("use `estimators: [%s]`", able)
	if unable >= 0 && len(sp.FixedEffects) > 0 {
		p.Refuse(study.FixedEffects.Name, fmt.Sprintf("`%s` takes no fixed effects", sp.Estimators[unable]),
			only+", or move the columns to `covariates` and list them in `categorical`")
	}
	for k, name := range sp.FixedEffects {
		if slices.Index(sp.FixedEffects, name) < k {
			p.Refuse(study.FixedEffects.Name, fmt.Sprintf("the fixed effect %q is listed twice", name), "remove one")
		}
	}
	refuse := func(what, hint string) { p.Refuse(study.SecondWay.Name, what, hint) }
	switch first := cmp.Or(sp.Cluster, sp.Unit); {
	case sp.SecondCluster == "":
	case unable >= 0:
		refuse(fmt.Sprintf("`%s` clusters in one way only", sp.Estimators[unable]), only+", or remove it")
	case first == "":
		refuse("`second_cluster` needs a first", "name that column as `cluster`")
	case first == sp.SecondCluster:
		refuse(fmt.Sprintf("the errors are already clustered by %q", first), "remove `second_cluster`")
	case sp.Strata != "":
		refuse("a survey's clusters lie within its strata, and a second way would cross them", "remove one of them")
	case sp.Bootstrap > 0:
		refuse("the bootstrap resamples clusters in one way only", "remove `bootstrap`")
	}
	return p.Err()
}

func validate(sp spec.Spec) error {
	var p study.Problems
	if !Leads(sp) && !slices.Contains(sp.Estimators, Name) {
		return nil
	}
	if study.HasTimes(sp) {
		p.Refuse("outcome", "least squares does not take a time to an event",
			"remove `fixed_effects`, `second_cluster` and the estimator `regression`")
	}
	if study.HasRatio(sp) {
		p.Refuse("outcome", "`regression` does not take an outcome that is a ratio",
			"derive the ratio for each row, or study its two columns")
	}
	if isAlone(sp) && sp.Estimand != "" && sp.Estimand != study.Slope {
		p.Refuse("estimand", "`regression` estimates a slope, not the "+sp.Estimand, "remove `estimand`")
	}
	if Leads(sp) && (sp.Propensity.Trim > 0 || sp.Propensity.Calibrate) {
		p.Refuse("propensity", "`regression` has no propensity to trim or calibrate", "remove `propensity`")
	}
	if h := sp.Heterogeneity; isAlone(sp) && (h.Enabled != nil && *h.Enabled || h.Covariates != nil || h.Groups != 0) {
		p.Refuse("heterogeneity", "`regression` gives one slope, and no effect for each row",
			"remove it, and compare a few groups with `by`")
	}
	return p.Err()
}

// hiding applies a step of the design's own to the study without the regression.
func hiding(s study.Study, step func(study.Study) (study.Study, error)) (study.Study, error) {
	place := slices.Index(s.Spec.Estimators, Name)
	if place < 0 {
		return step(s)
	}
	s.Spec.Estimators = slices.Delete(slices.Clone(s.Spec.Estimators), place, place+1)
	s, err := step(s)
	s.Spec.Estimators = slices.Insert(slices.Clone(s.Spec.Estimators), min(place, len(s.Spec.Estimators)), Name)
	return s, err
}

// bind has the design code the treatment of a lone regression as it would for its plainest estimator.
func bind(inner *study.Design, s study.Study) (study.Study, error) {
	if !isAlone(s.Spec) {
		return hiding(s, inner.Bind)
	}
	sp, c := s.Spec, s.Table.Column(s.Spec.Treatment)
	s.Spec.Estimand, s.Spec.Estimators, s.LeastSquares = "", []string{arms.Difference}, true
	_, takesDoses := inner.Estimator(arms.Partial)
	namesArms := sp.Treated != "" || sp.Control != "" || len(sp.Allocation) > 0 || s.IsCategorical(sp.Treatment)
	if takesDoses && !namesArms && c.Kind() == table.Number && !study.FewValues(c, 2) {
		s.Spec.Estimators = []string{arms.Partial}
	}
	s, err := inner.Bind(s)
	s.Spec.Estimand, s.Spec.Estimators, s.Spec.Learners, s.Roles = study.Slope, []string{Name}, sp.Learners, nil
	if sp.Crossfit.FoldColumn == "" {
		s.Spec.Crossfit.Folds = cmp.Or(sp.Crossfit.Folds, 1)
	}
	if !reflect.DeepEqual(sp.Learners, spec.Learners{}) || sp.Crossfit.Folds > 1 || sp.Crossfit.FoldColumn != "" {
		s.Note("`regression` is least squares in sample, so the learners and folds have no part in it.")
	}
	if sp.Crossfit.Repeats > 1 {
		s.Note("`regression` is least squares in sample, so `crossfit.repeats` has no part in it.")
	}
	return s, err
}

// run adds the regression's effects to those of the study's other estimators: before them if it leads, else after.
func run(
	ctx context.Context, f study.Fitter, s study.Study, inner *study.Design, problem func(study.Study) Problem,
) (a study.Analysis, err error) {
	a.Study = s
	if !isAlone(s.Spec) {
		a.Study, err = hiding(s, func(s study.Study) (_ study.Study, err error) {
			a, err = inner.Run(ctx, f, s)
			return a.Study, err
		})
	}
	if err != nil {
		return a, err
	}
	var after []study.Effect
	if Leads(s.Spec) {
		after, a.Effects, a.Steps, a.Among, a.Reweights = a.Effects, nil, nil, "", false
	}
	err = problem(a.Study).Add(ctx, &a)
	for _, e := range after {
		e.Estimate, e.Family = estimators.Estimate{Value: e.Value, Basis: e.Basis}, ""
		a.Effects = append(a.Effects, e)
	}
	return a, err
}
