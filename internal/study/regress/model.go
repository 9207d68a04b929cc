// Package regress is least squares with fixed effects: the estimator
// `regression`, which any design can offer, and what `2sls` shares with it.
package regress

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/study"
)

// mostColumns is the most levels of a covariate that get a column each. One with more is absorbed.
const mostColumns = 8

// A Model is a study's covariates and fixed effects, among some of its units.
type Model struct {
	// Units are those that it is fitted to, which leave out the singletons. Nil is all.
	Units      []int32
	Singletons int

	study    study.Study
	size     int
	w        []float64
	absorber *absorb.Absorber
	fixed    []absorb.Factor
	terms    []feature.Feature
	// Of the levels absorbed, all but one of each factor: those of covariates, and those of fixed effects that count.
	covariateLevels, fixedLevels int
}

// New returns the model among some units, or all if those are nil.
func New(s study.Study, units []int32) *Model {
	m := &Model{Units: units, study: s, size: s.Len()}
	if units != nil {
		m.size = len(units)
	}
	m.fixed = num.Map(len(s.Fixed), func(k int) absorb.Factor { return s.Fixed[k].Take(units) })
	if kept := absorb.WithoutSingletons(m.fixed...); kept != nil {
		m.Singletons, m.size, m.Units = m.size-len(kept), len(kept), kept
		if units != nil {
			m.Units = num.Take(units, kept)
		}
		for k, f := range m.fixed {
			m.fixed[k] = f.Take(kept)
		}
	}
	if m.size == 0 {
		return m
	}
	m.w = num.Take(s.Weights.Values(), m.Units)
	clusters, second := num.Take(s.Clusters, m.Units), num.Take(s.Sampling().Second, m.Units)
	for _, f := range m.fixed {
		if (clusters == nil || !f.NestedIn(clusters)) && (second == nil || !f.NestedIn(second)) {
			m.fixedLevels += f.Seen() - 1
		}
	}
	factors := slices.Clip(m.fixed)
	for _, c := range s.X {
		c = c.Take(m.Units)
		if len(c.Levels()) <= mostColumns {
			m.terms = append(m.terms, feature.Expand(c, feature.Contrasts)...)
			continue
		}
		f := absorb.FactorOf(c)
		factors, m.covariateLevels = append(factors, f), m.covariateLevels+f.Seen()-1
	}
	m.absorber = absorb.New(m.w, factors...)
	return m
}

// Size counts the units that the model is fitted to.
func (m *Model) Size() int { return m.size }

// fit regresses each target on the model's terms and then the regressors. All have a value for each of the
// study's units. It returns what the levels leave of the targets, among the model's units.
func (m *Model) fit(ctx context.Context, regressors, targets [][]float64) (*absorb.Regression, [][]float64, error) {
	if m.size == 0 {
		return nil, nil, fault.New("every row is alone in a level of %s, or is left so by those that are",
			Names(m.study)).In(study.FixedEffects.Name).Try("remove any column that tells single rows apart")
	}
	columns := num.Map(len(m.terms), func(j int) []float64 { return m.terms[j].Values })
	for _, x := range slices.Concat(regressors, targets) {
		columns = append(columns, num.Take(x, m.Units))
	}
	within, err := m.absorber.Within(ctx, columns...)
	if errors.Is(err, absorb.ErrUnsettled) {
		err = fault.New("%v", err).In(study.FixedEffects.Name).Try("remove a fixed effect, or merge its levels")
	}
	if err != nil {
		return nil, nil, err
	}
	split := len(columns) - len(targets)
	r, err := m.absorber.On(ctx, within[:split])
	return r, within[split:], err
}

// Residuals returns what the model leaves of each column, with 0 for the units outside it,
// and the factor for the influence of a regression on one of them.
func (m *Model) Residuals(ctx context.Context, columns ...[]float64) ([][]float64, float64, error) {
	r, left, err := m.fit(ctx, nil, columns)
	if err != nil {
		return nil, 0, err
	}
	for k := range left {
		r.Remove(left[k])
		left[k] = m.spread(left[k])
	}
	factor, _, err := m.correction(r.Solver.Rank() + 1)
	return left, factor, err
}

// spread places the values of the model's units among all the study's.
func (m *Model) spread(x []float64) []float64 {
	if m.Units == nil {
		return x
	}
	all := make([]float64, m.study.Len())
	for j, i := range m.Units {
		all[i] = x[j]
	}
	return all
}

// correction returns the factor on the influence that allows for the K coefficients fitted, and n − K.
// A survey's variance, by custom, allows for no slopes.
func (m *Model) correction(slopes int) (factor, spare float64, err error) {
	n, s := float64(m.size), m.study
	spare = n - float64(1+slopes+m.covariateLevels+m.fixedLevels)
	switch {
	case spare < 1:
		return 0, 0, fault.New("the regression has %s for %s, which leaves nothing to measure chance by",
			num.Counted(m.size-int(spare), "coefficient"), num.Counted(m.size, "row")).In("covariates").
			Try("remove some covariates or fixed effects")
	case s.Spec.Strata != "":
		return math.Sqrt((n - 1) / (n - 1 - float64(m.fixedLevels))), spare, nil
	case s.Clusters != nil:
		return math.Sqrt((n - 1) / spare), spare, nil
	}
	return math.Sqrt(n / spare), spare, nil
}

// Absorbed is the refusal of a column that the model explains wholly. Its role is the study's key for it.
func (m *Model) Absorbed(ctx context.Context, role, name string, values []float64) error {
	const untold = ", so its effect cannot be told from theirs"
	values = num.Take(values, m.Units)
	explains := func(factors ...absorb.Factor) bool {
		a := absorb.New(m.w, factors...)
		left, err := a.Within(ctx, values)
		return err == nil && a.Inner(left[0], left[0]) == 0
	}
	for k, f := range m.fixed {
		if explains(f) {
			fixed := m.study.Spec.FixedEffects[k]
			return fault.New("the %s %q never varies within a level of the fixed effect %q"+untold, role, name, fixed).
				In(study.FixedEffects.Name).
				Try("remove %q from the fixed effects; if whole levels were assigned together, cluster by it", fixed)
		}
	}
	if len(m.fixed) > 1 && explains(m.fixed...) {
		return fault.New("the fixed effects %s together absorb the %s %q"+untold, Names(m.study), role, name).
			In(study.FixedEffects.Name).
			Try("it must change at different times, or by different amounts, in different groups; or remove one")
	}
	return fault.New("the covariates fix the %s %q exactly"+untold, role, name).In("covariates").
		Try("remove any covariate that it is computed from, or that it never varies within")
}

// Names lists a study's fixed effects.
func Names(s study.Study) string { return num.Listed(s.Spec.FixedEffects) }

// NoteSingletons says how many rows the model leaves out.
func (m *Model) NoteSingletons(a *study.Analysis) {
	if m.Singletons > 0 {
		a.Note("The regression leaves out %s that a fixed effect fits exactly, being alone in a level. "+
			"That changes no slope, and keeps the counts of rows and clusters honest.",
			num.Counted(m.Singletons, "row"))
		a.Steps.Say("The regression left out %s (Correia, 2015).", num.Counted(m.Singletons, "singleton"))
	}
}
