package regress

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
)

// Name is the estimator's.
const Name = "regression"

// A Problem is a regression to run for a study.
type Problem struct {
	// Rows is the study with a unit for each row of the regression.
	Rows study.Study
	// UnitOf, if not nil, gives the unit of the study proper to which each row belongs.
	UnitOf []int32
}

// A Fit is a problem solved in one group.
type Fit struct {
	Problem
	*Model
	regression *absorb.Regression
	// By outcome: its coefficients, its residuals, and the squares that the fixed effects alone leave.
	coefficients, residuals [][]float64
	squares                 []float64
	factor, spare           float64
}

// regressors returns the dose, or the indicator of each arm but the control.
func regressors(t study.Treatment) [][]float64 {
	if len(t.Arms) <= 2 {
		return [][]float64{t.Column.Values()}
	}
	return num.Map(len(t.Arms)-1, func(k int) []float64 { return arms.Indicator("", t.Column, k+1).Values() })
}

// Solve fits the regression among some of the study's units, or all if those are nil.
func (p Problem) Solve(ctx context.Context, units []int32) (f *Fit, err error) {
	s := p.Rows
	if units != nil && p.UnitOf != nil {
		units = num.Where(s.Len(), func(i int) bool { return num.Among(units, p.UnitOf[i]) })
	}
	f = &Fit{Problem: p, Model: New(s, units)}
	treatments := regressors(s.Treatment)
	outcomes := num.Map(len(s.Outcomes), func(k int) []float64 { return s.Outcomes[k].Y.Values() })
	if f.regression, f.residuals, err = f.fit(ctx, treatments, outcomes); err != nil {
		return nil, err
	}
	// With one arm's indicator dropped, the others would be measured against the wrong control.
	for _, j := range f.regression.Solver.Dropped {
		if j >= len(f.terms) {
			return nil, f.Absorbed(ctx, "treatment", s.Treatment.Column.Name(), treatments[j-len(f.terms)])
		}
	}
	for _, left := range f.residuals {
		f.squares = append(f.squares, f.absorber.Inner(left, left))
		f.coefficients = append(f.coefficients, f.regression.Remove(left))
	}
	f.factor, f.spare, err = f.correction(f.regression.Solver.Rank())
	return f, err
}

// Lever returns each row's entry of (X′WX)⁻¹x for an arm, counted from 1 as a dose is.
func (f *Fit) Lever(arm int) []float64 { return f.regression.Lever(len(f.terms) + arm - 1) }

// coefficient returns the j-th coefficient for the k-th outcome, given its lever, with its influence by row.
func (f *Fit) coefficient(k, j int, lever []float64) (estimators.Estimate, estimators.Interval) {
	s, influence := f.Rows, num.Large(len(lever))[:len(lever)]
	for i, residual := range f.residuals[k] {
		influence[i] = f.factor * num.Weight(f.w, i) * lever[i] * residual
	}
	e := estimators.New(f.coefficients[k][j], f.Units, influence)
	interval := s.Infer(e)
	if s.Independent() {
		interval = infer.Around(e.Value, interval.Variance, f.spare, s.Spec.Level)
	}
	return e, interval
}

// Slope fills in e as an arm's coefficient for the k-th outcome, with its influence by unit of a's study.
func (f *Fit) Slope(a *study.Analysis, e *study.Effect, k, arm int, lever []float64) {
	e.Estimate, e.Interval = f.coefficient(k, len(f.terms)+arm-1, lever)
	if f.Rows.Sampling().Mended(e.Estimate) {
		a.Note("The two-way variance for %s was not positive, so the sum of the two one-way variances stands in.",
			e.Outcome)
	}
	if f.UnitOf != nil {
		_, influence := e.Influence()
		units, totals := f.byUnit(a.Study, influence)
		e.Estimate = estimators.New(e.Value, units, num.Take(totals, units))
	}
	e.Basis, e.N = estimators.Sandwich, f.size
}

// byUnit sums a value of the rows fitted in each of the study's units, and lists the units that have such a row.
func (f *Fit) byUnit(s study.Study, x []float64) (units []int32, totals []float64) {
	if f.UnitOf == nil {
		return f.Units, f.spread(x)
	}
	totals, seen := make([]float64, s.Len()), make([]bool, s.Len())
	for j, u := range num.Take(f.UnitOf, f.Units) {
		totals[u], seen[u] = totals[u]+x[j], true
	}
	return num.Where(s.Len(), func(u int) bool { return seen[u] }), totals
}

// support returns each unit's share of the variation that a slope rests on, and how many
// independent units or clusters of equal shares that is like (Carter, Schnepel and Steigerwald, 2017).
func (f *Fit) support(s study.Study, lever []float64) (sides *infer.Sides, effective float64) {
	total, shares := f.absorber.Inner(lever, lever), num.Large(len(lever))[:len(lever)]
	for i, l := range lever {
		shares[i] = num.Weight(f.w, i) * l * l / total
	}
	units, shares := f.byUnit(s, shares)
	effective = 1 / num.Dot(shares, shares)
	for _, clusters := range [][]int32{s.Clusters, s.Sampling().Second} {
		if clusters != nil {
			totals := make([]float64, slices.Max(clusters)+1)
			for i, c := range clusters {
				totals[c] += shares[i]
			}
			effective = min(effective, 1/num.Dot(totals, totals))
		}
	}
	return &infer.Sides{Weight: shares, Units: units}, effective
}

// armSides returns what an arm's coefficient rests on, where no fixed effect stands between it and the control.
func (f *Fit) armSides(k, arm int, lever []float64) *infer.Sides {
	s := f.Rows
	side := num.Map(s.Len(), func(i int) float64 {
		if own := s.Treatment.Column.Values()[i]; own == 0 || own == float64(arm) {
			return min(own, 1)
		}
		return -1
	})
	weights := num.Map(len(lever), func(i int) float64 { return num.Weight(f.w, i) * math.Abs(lever[i]) })
	sides := s.Outcomes[k].Sides(side, f.spread(weights))
	sides.Units = f.Units
	return &sides
}

// Add adds to a the regression's effect on every outcome, of every arm, in every group.
func (p Problem) Add(ctx context.Context, a *study.Analysis) error {
	for _, g := range a.Study.Groups() {
		f, err := p.Solve(ctx, g.Units)
		if problems := fault.All(err); len(problems) > 0 && g.By != nil {
			a.Note("The regression has no slope in the group %s: %s.", g.By, problems[0].What)
			f = nil
		} else if err != nil {
			return err
		}
		addGroup(a, g, f)
		if g.By == nil && !a.Study.Rerun {
			f.report(a)
		}
	}
	return ctx.Err()
}

// addGroup adds one group's effects, which are unknown if f is nil.
func addGroup(a *study.Analysis, g study.Group, f *Fit) {
	const ample, handful = 200, 5 // effective clusters
	s := a.Study
	compared := s.Treatment.Compared
	if s.Treatment.Arms == nil {
		compared = []int{1}
	}
	for k, o := range s.Outcomes {
		for _, arm := range compared {
			e := g.Effect(s, o.Name, Name, arms.Key(s.Treatment, arm))
			e.Estimand, e.Estimate = study.Slope, study.Unknown
			if f == nil {
				a.Add(e)
				continue
			}
			lever := f.Lever(arm)
			f.Slope(a, &e, k, arm, lever)
			sides, effective := f.support(s, lever)
			if s.Treatment.Arms != nil && len(f.fixed) == 0 {
				e.Sides = f.armSides(k, arm, lever)
			} else if effective < ample {
				e.Sides = sides
			}
			if effective < handful && g.By == nil && a.IsPrimary(e) {
				a.Thin = fmt.Sprintf("The slope rests on the equivalent of %.1f %ss, "+
					"since few hold most of the treatment's variation.", effective, s.IndependentNoun())
				a.ThinAdvice = "The interval allows for so few, but not for anything else that marks them out."
			}
			a.Add(e)
		}
	}
}
