package discontinuity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/discontinuity/local"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
)

// evidence is each outcome's fit to all rows, and the covariates as numbers.
type evidence struct {
	fits     []local.Fit
	groups   []groupFit // the same within each `by` group that could be estimated
	features []feature.Feature
}

// A groupFit is one outcome's fit to some of the rows.
type groupFit struct {
	local.Fit
	outcome int
	where   string // " in the group ...", or empty for all rows
}

// all returns the fits to all rows, and then those to each group.
func (e evidence) all() []groupFit {
	whole := num.Map(len(e.fits), func(k int) groupFit { return groupFit{Fit: e.fits[k], outcome: k} })
	return append(whole, e.groups...)
}

// ofFirstOutcome is [evidence.all] for what does not depend on the outcome.
func (e evidence) ofFirstOutcome() []groupFit {
	return slices.DeleteFunc(e.all(), func(f groupFit) bool { return f.outcome > 0 })
}

func evidenceOf(a study.Analysis) evidence { return a.Evidence.(evidence) }

func run(ctx context.Context, _ study.Fitter, s study.Study) (study.Analysis, error) {
	a := study.Analysis{Study: s}
	var found evidence
	sample := local.Sample{
		Kernel: local.Kernels[s.Spec.Kernel], Degree: *s.Spec.Degree, W: s.Weights.Values(), Clusters: s.Clusters,
	}
	if isFuzzy(s.Spec) {
		sample.A = s.Treatment.Column.Values()
	}
	for _, c := range s.X {
		for _, f := range feature.Expand(c, feature.Contrasts) {
			found.features, sample.Covariates = append(found.features, f), append(sample.Covariates, f.Values)
		}
	}
	for _, g := range s.Groups() {
		sample.Sides = local.Sides(distancesOf(s), g.Units)
		for k, o := range s.Outcomes {
			sample.Y = o.Y.Values()
			fit, err := addEffects(&a, g, o, sample)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return a, err
			}
			if g.By == nil {
				found.fits = append(found.fits, fit)
			} else if fit.Main > 0 {
				found.groups = append(found.groups, groupFit{fit, k, " in the group " + g.By.String()})
			}
		}
	}
	a.Evidence = found
	noteThinWindows(&a, found.all())
	return a, nil
}

// errNoJump is why a fuzzy design has no estimate.
var errNoJump = errors.New("the treatment does not change at the cutoff")

// addEffects adds every estimator's effect on one outcome in one group. It returns the fit, or the zero Fit.
func addEffects(a *study.Analysis, g study.Group, o study.Outcome, sample local.Sample) (local.Fit, error) {
	s := a.Study
	fit, why := fitAtCutoff(a, g, o, sample)
	if why != nil && g.By == nil {
		return fit, refusal(s, o, sample, why)
	}
	if why != nil {
		a.Note("The effect on %s in the group %s cannot be estimated: %v.", o.Name, g.By, why)
		fit = local.Fit{}
	}
	for _, name := range s.Spec.Estimators {
		e := g.Effect(s, o.Name, name, nil)
		e.Estimate = study.Unknown
		if why == nil {
			fill(s, &e, effectOf(s, fit, name == robust))
		}
		a.Add(e)
	}
	return fit, nil
}

// fitAtCutoff chooses the bandwidths that the study leaves open, and fits.
func fitAtCutoff(a *study.Analysis, g study.Group, o study.Outcome, sample local.Sample) (local.Fit, error) {
	sp := a.Study.Spec
	if sample.A != nil && study.FewValues(a.Study.Treatment.Column.Take(g.Units), 1) {
		return local.Fit{}, errNoJump
	}
	b, err := sample.Choose(local.Bandwidths{Main: sp.Bandwidth, Bias: sp.BiasBandwidth})
	if err != nil {
		return local.Fit{}, err
	}
	if sp.Bandwidth == 0 && b.Main < sample.Narrowest() {
		b.Main = sample.Narrowest()
		b.Bias = cmp.Or(sp.BiasBandwidth, max(b.Bias, b.Main))
		a.Note("The best bandwidth for %s held too few values of %s to fit, so it was widened.", o.Name, sp.Running)
	}
	fit, err := sample.Fit(b)
	if err != nil {
		return fit, err
	}
	if sample.A != nil && math.Abs(fit.FirstStage().Value) <= 1e-9*math.Sqrt(num.Variance(sample.A, nil)) {
		return fit, errNoJump
	}
	if j := fit.Effect(true); !(j.Variance > 1e-20*num.Variance(sample.Y, nil)) {
		return fit, local.ErrNoNoise
	}
	return fit, nil
}

func refusal(s study.Study, o study.Outcome, sample local.Sample, why error) error {
	problem, sp := study.CannotEstimate(o.Name, why), s.Spec
	switch {
	case errors.Is(why, errNoJump):
		return problem.In("treatment").Try("check `cutoff` and `running`")
	case errors.Is(why, local.ErrNoNoise):
		return problem.Try("if its events are rare, set a `bandwidth` wide enough to hold some")
	}
	sides, hint := sample.Sides, "set a `bandwidth`; with too few values on a side, this design cannot work"
	if sp.Bandwidth > 0 {
		hint = "widen `bandwidth` and any `bias_bandwidth`, or remove them to have them chosen"
		for k, side := range sides {
			sides[k] = sample.Kernel.Window(side, min(sp.Bandwidth, cmp.Or(sp.BiasBandwidth, sp.Bandwidth)))
		}
	}
	side := func(k int) string {
		independent := num.Counted(sample.Independent(sides[k]), s.IndependentNoun())
		return num.Counted(sides[k].Distinct(), "value") + " in " + independent
	}
	problem.What += fmt.Sprintf(": %q has %s below it, and %s above", sp.Running, side(local.Left), side(local.Right))
	return problem.In("bandwidth").Try("%s", hint)
}

// effectOf returns a fit's effect as the treated side's limit less the other's.
func effectOf(s study.Study, fit local.Fit, isRobust bool) local.Jump {
	j := fit.Effect(isRobust)
	if s.Spec.TreatedSide == below {
		j.Estimate = j.Scale(-1)
		slices.Reverse(j.Limits[:])
	}
	return j
}

func fill(s study.Study, e *study.Effect, j local.Jump) {
	e.Estimate, e.Interval = j.Estimate, intervalOf(s, j)
	e.Basis = estimators.Sandwich
	if !isFuzzy(s.Spec) {
		e.Control, e.Treated = &j.Limits[0], &j.Limits[1]
	}
}

// intervalOf is normal, as is usual, unless there are clusters or few rows carry the jump.
func intervalOf(s study.Study, j local.Jump) estimators.Interval {
	const ample = 30
	if s.Clusters == nil && j.DF >= ample {
		j.DF = 0
	}
	return infer.Around(j.Value, j.Variance, j.DF, s.Spec.Level)
}

// noteThinWindows says so where a side's fit rests on few rows, clusters or values.
func noteThinWindows(a *study.Analysis, fits []groupFit) {
	const fewUnits, fewValues = 20, 5
	s := a.Study
	for _, fit := range fits {
		left, right := fit.Window(local.Left), fit.Window(local.Right)
		var few string
		if n := min(fit.Independent(left), fit.Independent(right)); n < fewUnits {
			few = num.Counted(n, s.IndependentNoun())
		} else if n := min(left.Distinct(), right.Distinct()); n < fewValues {
			few = num.Counted(n, "value") + " of " + s.Spec.Running
		} else {
			continue
		}
		a.Thin = fmt.Sprintf("One side's fit for %s rests on only %s, so its interval may be too narrow.",
			s.Outcomes[fit.outcome].Name+fit.where, few)
		a.ThinAdvice = "See whether the estimate holds with a wider `bandwidth`."
		a.Note("%s", a.Thin)
	}
}
