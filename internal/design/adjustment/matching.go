package adjustment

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
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/matching"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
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
	var p study.Problems
	if !slices.Contains(s.Estimators, matchingEstimator) {
		if !reflect.ValueOf(s.Matching).IsZero() {
			p.Refuse("matching", "`matching` sets up an estimator that is not among `estimators`",
				"add `estimators: [matching, aiptw]`")
		}
		return p.Err()
	}
	if s.Bootstrap > 0 {
		p.Refuse("bootstrap", "the bootstrap is not valid for matching (Abadie and Imbens, 2008)",
			"remove `bootstrap`; matching has a variance of its own")
	}
	if s.Estimand == string(estimators.ATO) {
		p.Refuse("estimand", "matching cannot estimate the ato",
			"choose ate, att or atc; a `caliper` leaves out rows without overlap")
	}
	if study.HasRatio(s) {
		p.Refuse("outcome", "matching does not take an outcome that is a ratio",
			"derive the ratio for each row, or use `aiptw`")
	}
	if m := s.Matching; m.Distance == onEquality && (m.Caliper > 0 || len(m.Exact) > 0) {
		p.Refuse("matching", "`distance: exact` already matches on every covariate, and has no distance to limit",
			"remove `caliper` and `exact`, or choose another `distance`")
	}
	return p.Err()
}

// bindMatching fills in the matching options, and refuses covariates that they can't use.
func bindMatching(s *study.Study) error {
	if !slices.Contains(s.Spec.Estimators, matchingEstimator) {
		return nil
	}
	m := &s.Spec.Matching
	m.Distance, m.Matches = cmp.Or(m.Distance, onCovariates), cmp.Or(m.Matches, 1)
	if n := len(s.Treatment.Arms); n > 2 && s.Spec.Estimand == string(estimators.ATE) {
		return fault.New("matching compares two arms, so with %d it cannot estimate everyone's effect", n).
			In("estimand").Try("use `estimand: att` or `atc`, or keep two arms with `where`")
	}
	exact, err := s.Covariates("matching.exact", m.Exact)
	p := study.Problems{err}
	expanded := m.Distance == onCovariates || m.BiasCorrection && m.Distance != onEquality
	for _, c := range s.X {
		if n := len(c.Levels()); expanded && n > maxMatchLevels && !slices.Contains(exact, c) {
			hint := "set `matching: {distance: propensity}`, and no `bias_correction`"
			if armsShareALevel(c, s.Treatment) {
				hint += fmt.Sprintf("; or set `matching: {exact: [%s]}`", c.Name())
			}
			p.Add(fault.New("%q has %d levels, too many to measure a distance by", c.Name(), n).In("matching").
				Try("%s", hint))
		}
	}
	return p.Err()
}

func armsShareALevel(c *table.Column, t study.Treatment) bool {
	levels, _ := c.Groups()
	armOf := map[int32]float64{}
	for i, arm := range t.Column.Values() {
		if other, seen := armOf[levels[i]]; seen && other != arm {
			return true
		}
		armOf[levels[i]] = arm
	}
	return false
}

// narrowMatching stops matching exactly on covariates that the study has lost.
func narrowMatching(s spec.Spec) spec.Spec {
	s.Matching.Exact = slices.DeleteFunc(slices.Clone(s.Matching.Exact), func(pattern string) bool {
		return len(glob.Match(pattern, s.Covariates)) == 0
	})
	return s
}

// exactColumns returns the covariates in which a match must be equal.
// The absorbed are among them, since a match in another of their levels would not adjust for them.
func exactColumns(s study.Study) ([]*table.Column, error) {
	if s.Spec.Matching.Distance == onEquality {
		return s.X, nil
	}
	stated, err := s.Covariates("matching.exact", s.Spec.Matching.Exact)
	return slices.DeleteFunc(slices.Clone(s.X), func(c *table.Column) bool {
		return !slices.Contains(stated, c) && !slices.Contains(s.Absorbed, c.Name())
	}), err
}

// matchOptions lays out the space in which rows are matched.
func matchOptions(s study.Study, g study.Assignment) (matching.Options, error) {
	m := s.Spec.Matching
	o := matching.Options{Estimand: g.Estimand, Matches: m.Matches, Caliper: m.Caliper}
	exact, err := exactColumns(s)
	o.Strata = cells(exact)
	for _, c := range s.X {
		if !slices.Contains(exact, c) && (m.Distance == onCovariates || m.BiasCorrection) {
			for _, f := range feature.Expand(c, feature.OneHot) {
				o.Columns = append(o.Columns, f.Values)
			}
		}
	}
	if m.BiasCorrection {
		o.Regressors = o.Columns
	}
	if m.Distance == onPropensity {
		o.Columns, o.Pool = [][]float64{pairwisePropensity(g)}, true
	}
	return o, err
}

// pairwisePropensity is the chance of the treated arm, among the two compared.
// It is not clipped, which would tie all the rows at each end.
func pairwisePropensity(g study.Assignment) []float64 {
	if g.Raw0 == nil {
		return g.Raw
	}
	return num.Map(len(g.Raw), func(i int) float64 {
		return g.Raw[i] / max(g.Raw[i]+g.Raw0[i], math.SmallestNonzeroFloat64)
	})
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

// match fills in e by matching within the target's group. For the first effect it also says how the matching went.
func match(ctx context.Context, a *study.Analysis, e *study.Effect, t arms.Target) error {
	s, by := a.Study, t.Group.By
	c := t.Comparison(s.Outcomes[t.Outcome].Y)
	options, err := matchOptions(s, c.Assignment)
	if err != nil {
		return err
	}
	if study.Planning(ctx) { // Within a stratum all rows then tie, and there is nothing to search.
		options.Columns, options.Regressors = nil, nil
	}
	r, err := matching.Match(ctx, c.Sample, options)
	switch {
	case errors.Is(err, matching.ErrNoMatch) && by != nil:
		e.Estimate = study.Unknown
		a.Note("No row of the group %s has a match in it, so matching cannot estimate its effect.", by)
		return nil
	case errors.Is(err, matching.ErrNoMatch):
		return fault.New("no row has a match in the other arm").In("matching").
			Try("widen `caliper`, or match exactly on fewer covariates, none of them continuous")
	case err != nil:
		return err
	}
	fromMatches(e, c, r)
	if !s.Independent() {
		e.Basis = estimators.Approximate
		a.Note("Abadie and Imbens's variance takes rows to be independent, " +
			"so for matching it was multiplied by the design effect of the clusters or strata.")
	}
	if n := len(r.Unmatched); by != nil && n > 0 {
		a.Note("Matching left out %s of the group %s, for want of a match in it.", num.Counted(n, "row"), by)
	}
	if by == nil && t.Outcome == 0 && !s.Rerun {
		reportMatching(a, t.Arm, r, len(options.Columns))
	}
	return nil
}

// fromMatches fills in e from the matches.
//
// The linear form says how the error is shared among rows, which bands, ratios
// and clusters need. Its size is set to that of Abadie and Imbens's variance. With clusters
// it is never lowered: a row's nearest is then often of its own cluster, and hides the noise that they share.
func fromMatches(e *study.Effect, c arms.Comparison, r *matching.Result) {
	level := c.Study.Spec.Level
	treated, control := matchedMean(c.Sample, r, 1, r.Treated, c.Q1), matchedMean(c.Sample, r, 0, r.Control, c.Q0)
	linear := estimators.Infer(treated.Minus(control), nil, level)
	if scale := math.Sqrt(r.Variance / linear.Variance); num.Finite(scale) {
		if c.Study.Spec.Cluster != "" {
			scale = max(scale, 1)
		}
		treated, control = treated.Scale(scale), control.Scale(scale)
	} else {
		e.Interval = infer.Around(r.Effect, r.Variance, 0, level)
	}
	treated.Value, control.Value = r.Treated, r.Control
	e.Estimate, e.Treated, e.Control = treated.Minus(control), &treated, &control
	e.Basis = estimators.Matching
	e.N -= len(r.Unmatched)
}

// matchedMean returns one arm's mean with its influence in the linear form of
// Otsu and Rai (2017), given that arm's predicted outcomes q.
func matchedMean(s estimators.Sample, r *matching.Result, arm, value float64, q []float64) estimators.Estimate {
	y := s.Y
	used := num.Map(len(y), func(i int) float64 { return num.Indicator(s.A[i] == arm) * (r.Own[i] + r.Lent[i]) })
	meanQ, total := num.Mean(q, r.Own), num.Sum(r.Own)
	meanResidual := num.MeanOf(len(y), used, func(i int) float64 { return y[i] - q[i] })
	influence := num.Map(len(y), func(i int) float64 {
		return (r.Own[i]*(q[i]-meanQ) + used[i]*(y[i]-q[i]-meanResidual)) / total
	})
	return estimators.New(value, s.Units, num.Take(influence, s.Units))
}
