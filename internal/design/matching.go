package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/matching"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

const (
	matchingEstimator = "matching"
	// maxMatchLevels is the most levels of a category that become columns of a distance.
	maxMatchLevels = 100

	onCovariates = "covariates"
	onPropensity = "propensity"
	onEquality   = "exact"
)

func validateMatching(s spec.Spec) error {
	if !slices.Contains(s.Estimators, matchingEstimator) {
		if reflect.ValueOf(s.Matching).IsZero() {
			return nil
		}
		return fault.New("`matching` sets up an estimator that is not among `estimators`").In("matching").Try("add `estimators: [matching, aiptw]`")
	}
	var problems []error
	if s.Bootstrap > 0 {
		problems = append(problems, fault.New("the bootstrap is not valid for matching (Abadie and Imbens, 2008)").In("bootstrap").
			Try("remove `bootstrap`; matching has a variance of its own"))
	}
	if s.Estimand == string(estimators.ATO) {
		problems = append(problems, fault.New("matching cannot estimate the ato").In("estimand").Try("choose ate, att or atc; a `caliper` leaves out rows without overlap"))
	}
	if slices.ContainsFunc(s.Outcome, func(o spec.Outcome) bool { return o.Denominator != "" }) {
		problems = append(problems, fault.New("matching does not take an outcome that is a ratio").In("outcome").Try("derive the ratio for each row, or use `aiptw`"))
	}
	if m := s.Matching; m.Distance == onEquality && (m.Caliper > 0 || len(m.Exact) > 0) {
		problems = append(problems, fault.New("`distance: exact` already matches on every covariate, and has no distance to limit").In("matching").
			Try("remove `caliper` and `exact`, or choose another `distance`"))
	}
	return errors.Join(problems...)
}

// bindMatching fills in the matching options, and refuses covariates that they can't use.
func (s *Study) bindMatching() error {
	if !slices.Contains(s.Spec.Estimators, matchingEstimator) {
		return nil
	}
	m := &s.Spec.Matching
	m.Distance, m.Matches = cmp.Or(m.Distance, onCovariates), cmp.Or(m.Matches, 1)
	if len(s.Treatment.Arms) > 2 && s.Spec.Estimand == string(estimators.ATE) {
		return fault.New("matching compares two arms, so with %d it cannot estimate everyone's effect", len(s.Treatment.Arms)).In("estimand").
			Try("use `estimand: att` or `atc`, or keep two arms with `where`")
	}
	exact, err := s.Covariates("matching.exact", m.Exact)
	for _, c := range s.X {
		if len(c.Levels()) > maxMatchLevels && !slices.Contains(exact, c) && (m.Distance == onCovariates || m.BiasCorrection && m.Distance != onEquality) {
			err = errors.Join(err, fault.New("%q has %d levels, too many to measure a distance by", c.Name(), len(c.Levels())).In("matching").
				Try("set `matching: {exact: [%s]}`, or `matching: {distance: propensity}` without `bias_correction`", c.Name()))
		}
	}
	return err
}

// matchOptions lays out the space in which rows are matched.
func (s Study) matchOptions(g Assignment) (matching.Options, error) {
	m := s.Spec.Matching
	o := matching.Options{Estimand: g.Estimand, Matches: m.Matches, Caliper: m.Caliper}
	exact, err := s.Covariates("matching.exact", m.Exact)
	if m.Distance == onEquality {
		exact = s.X
	}
	o.Strata = cells(exact)
	var loose [][]float64
	for _, c := range s.X {
		if !slices.Contains(exact, c) && (m.Distance == onCovariates || m.BiasCorrection) {
			for _, f := range Features(c, false) {
				loose = append(loose, f.Values)
			}
		}
	}
	switch o.Columns = loose; {
	case m.Distance == onPropensity && g.Raw0 == nil:
		o.Columns = [][]float64{g.Raw} // Clipping would tie all the rows at each end.
	case m.Distance == onPropensity:
		o.Columns = [][]float64{num.Map(s.Len(), func(i int) float64 { return g.Raw[i] / max(g.Raw[i]+g.Raw0[i], math.SmallestNonzeroFloat64) })}
	}
	o.Pool = m.Distance == onPropensity
	if m.BiasCorrection {
		o.Regressors = loose
	}
	return o, err
}

// cells numbers the combinations of the columns' values, a gap being a value. No columns give nil.
func cells(columns []*table.Column) (of []int32) {
	for _, c := range columns {
		codes, _ := c.Groups()
		if of == nil {
			of = make([]int32, len(codes))
		}
		numbers := map[[2]int32]int32{}
		for i, code := range codes {
			pair := [2]int32{of[i], code}
			if _, seen := numbers[pair]; !seen {
				numbers[pair] = int32(len(numbers))
			}
			of[i] = numbers[pair]
		}
	}
	return of
}

// match fills in e by matching within the comparison's units. With report, it also says how the matching went.
func (a *Analysis) match(ctx context.Context, e *Effect, c comparison, g group, report bool) error {
	s := a.Study
	options, err := s.matchOptions(c.assignment)
	if err != nil {
		return err
	}
	r, err := matching.Match(ctx, c.sample, options)
	switch {
	case errors.Is(err, matching.ErrNoMatch) && g.by != nil:
		e.Estimate = unknown
		a.note(fmt.Sprintf("No row of the group %s has a match in it, so matching cannot estimate its effect.", g.by))
		return nil
	case errors.Is(err, matching.ErrNoMatch):
		return fault.New("no row has a match in the other arm").In("matching").Try("widen `caliper`, or match exactly on fewer covariates, none of them continuous")
	case err != nil:
		return err
	}
	treated, control := matchedMean(c, r, 1, r.Treated, c.q1), matchedMean(c, r, 0, r.Control, c.q0)
	// The linear form says how the error is shared among rows, which bands, ratios
	// and clusters need. Its size is set to that of Abadie and Imbens's variance.
	if scale := math.Sqrt(r.Variance / estimators.Infer(treated.Minus(control), nil, s.Spec.Level).Variance); num.Finite(scale) {
		treated, control = treated.Scale(scale), control.Scale(scale)
	} else {
		e.Interval = infer.Around(r.Effect, r.Variance, 0, s.Spec.Level)
	}
	treated.Value, control.Value = r.Treated, r.Control
	e.Estimate, e.Treated, e.Control = treated.Minus(control), &treated, &control
	e.Basis, e.N = estimators.Matching, e.N-len(r.Unmatched)
	if s.Clusters != nil {
		e.Basis = estimators.Approximate
		a.note("Abadie and Imbens's variance takes rows to be independent, so for matching it was multiplied by the clusters' design effect.")
	}
	if g.by != nil && len(r.Unmatched) > 0 {
		a.note(fmt.Sprintf("Matching left out %s of the group %s, for want of a match in it.", num.Counted(len(r.Unmatched), "row"), g.by))
	}
	if report && !s.Rerun {
		a.reportMatching(c.assignment, r, len(options.Columns))
	}
	return nil
}

// matchedMean returns one arm's mean with its influence in the linear form of
// Otsu and Rai (2017), given that arm's predicted outcomes q.
func matchedMean(c comparison, r *matching.Result, arm, value float64, q []float64) estimators.Estimate {
	y, units := c.sample.Y, c.sample.Units
	used := num.Map(len(y), func(i int) float64 { return num.Indicator(c.sample.A[i] == arm) * (r.Own[i] + r.Lent[i]) })
	meanQ, total := num.Mean(q, r.Own), num.Sum(r.Own)
	meanResidual := num.MeanOf(len(y), used, func(i int) float64 { return y[i] - q[i] })
	return estimators.New(value, units, num.Take(num.Map(len(y), func(i int) float64 {
		return (r.Own[i]*(q[i]-meanQ) + used[i]*(y[i]-q[i]-meanResidual)) / total
	}), units))
}
