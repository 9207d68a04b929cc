package experiment

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// WithDoses returns the design, widened to a dose that was assigned at random. The other
// design, which offers `partial`, estimates the slope.
func WithDoses(other *study.Design) *study.Design {
	d := *Design
	partial, _ := other.Estimator(arms.Partial)
	d.Estimators = append(slices.Clip(d.Estimators), partial)
	d.Bind = func(s study.Study) (study.Study, error) {
		if isDose(s) {
			return bindDose(s, other)
		}
		if slices.Contains(s.Spec.Estimators, arms.Partial) {
			_, err := other.Bind(s) // It knows which arms and outcomes have a slope.
			if err != nil {
				return s, err
			}
		}
		return bind(s)
	}
	d.Absorb = func(s study.Study, stated spec.Spec) (study.Study, error) {
		if s.Treatment.Arms == nil {
			return other.Absorb(s, stated)
		}
		return Design.Absorb(s, stated)
	}
	d.Run = func(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
		if s.Treatment.Arms == nil {
			return other.Run(ctx, f, s)
		}
		return Design.Run(ctx, f, s)
	}
	d.Finish = func(found *study.Findings) {
		if found.Study.Treatment.Arms != nil && found.Study.Primary().Name != arms.Partial {
			finish(found)
		} else if len(found.Study.Spec.Minimize) > 0 && found.Study.Treatment.Arms == nil {
			found.Note("A slope ranks no arms, so `minimize` has no effect.")
		}
	}
	return &d
}

// isDose reports whether the treatment is a number that the study asks for the slope of, or that cannot be arms.
func isDose(s study.Study) bool {
	sp, c := s.Spec, s.Table.Column(s.Spec.Treatment)
	switch {
	case c.Kind() != table.Number || study.FewValues(c, 2) || s.IsCategorical(sp.Treatment) || study.HasQuantiles(sp):
		return false
	case sp.Treated != "" || sp.Control != "" || sp.Estimand != "" && sp.Estimand != study.Slope:
		return false
	case len(sp.Estimators) > 0:
		return slices.Contains(sp.Estimators, arms.Partial)
	}
	return sp.Estimand == study.Slope || !study.FewValues(c, study.MaxArms)
}

const meanLearner = "mean"

func bindDose(s study.Study, other *study.Design) (study.Study, error) {
	sp := &s.Spec
	if len(sp.Allocation) > 0 {
		return s, fault.New("the treatment %q is a dose, so it has no arms to allocate", sp.Treatment).
			In("allocation").Try("remove `allocation`")
	}
	for _, key := range studyfile.Keys(*sp) {
		if key == "goals" || key == guardrails || key == sequential {
			return s, fault.New("the treatment %q is a dose, and `%s` is for arms", sp.Treatment, key).In(key).
				Try("remove it, or band the dose into a few arms with `derive`")
		}
	}
	// With covariates the dose needs a model too. Whatever of it they predict, in blocks or
	// by chance in sample, is taken out of the outcome, and would otherwise flatten the slope.
	if len(s.X) == 0 && !s.Singles(study.TreatmentRole) {
		sp.Learners = spec.Learners{Outcome: sp.Learners.Outcome, Treatment: spec.Learner{Kind: meanLearner}}
	}
	if len(s.X) == 0 && sp.Crossfit.FoldColumn == "" { // Means cannot overfit, and in sample they give least squares.
		sp.Crossfit.Folds = cmp.Or(sp.Crossfit.Folds, 1)
	}
	return other.Bind(s)
}
