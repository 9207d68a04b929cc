package study

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A category's levels are too thin to learn from other folds if, of all the units, over thinShare are in levels with
// under thinLevel independent units, or over ManyLacking are in levels that one or two clusters make up.
const (
	fewLevels = 10 // a category with fewer is an ordinary covariate, unless clusters make up its levels
	thinLevel = 20
	thinShare = 0.2

	mostForAny    = 256 // no learner tells more levels apart
	mostForShrunk = 64  // beyond this, a learner that shrinks leaves too much of the levels' effects

	// ManyLacking is the share of units that may be in levels without an arm, and leave an average effect meaningful.
	ManyLacking = 0.05
)

// absorbLevels chooses the covariates whose levels get effects of their own, and suits the estimators to them.
// Given its own result with the defaults filled in, it must choose the same and say the same.
func (s Study) absorbLevels(stated spec.Spec) (_ Study, err error) {
	if s.Supplied(OutcomeRole) {
		return s, nil
	}
	s.readCodes()
	if s.LeastSquares {
		return s, nil
	}
	for _, c := range s.X {
		if c.Kind() == table.Category && !slices.Contains(s.Absorbed, c.Name()) && s.outrunsLearners(c) {
			s.Absorbed = append(slices.Clip(s.Absorbed), c.Name())
		}
	}
	indicators := s.clusterIndicators()
	if len(s.Absorbed) == 0 && indicators == nil {
		return s, nil
	}
	if s.Design.Absorb != nil {
		if s, err = s.Design.Absorb(s, stated); err != nil {
			return s, err
		}
	}
	if s.Treatment.Shares != nil {
		indicators = nil // With known chances they confound nothing.
	}
	crossfit := &s.Spec.Crossfit
	if (len(s.Absorbed) > 0 || indicators != nil) && s.learnsBy("linear") && crossfit.FoldColumn == "" {
		crossfit.Folds = cmp.Or(crossfit.Folds, 1)
	}
	if indicators != nil && crossfit.Folds != 1 {
		return s, fault.New("%q and %s each mark a single cluster, which no model fitted without that cluster can see",
			indicators[0], num.Counted(len(indicators)-1, "other covariate")).In("covariates").
			Try("list in their place the one column that names the groups, or use `learners: linear` with `folds: 1`")
	}
	if s.fitsEachLevel() {
		s.Absorbed = nil
	}
	return s, s.suitEstimators()
}

// learnsBy reports whether every role's learner is of one of the kinds.
func (s Study) learnsBy(kinds ...string) bool {
	return !slices.ContainsFunc(s.Roles, func(r Role) bool {
		return !slices.Contains(kinds, cmp.Or(r.Of(&s.Spec.Learners).Kind, Auto))
	})
}

// outrunsLearners reports whether the study's learners would pool a category's levels, or meet too few of their rows.
func (s Study) outrunsLearners(c *table.Column) bool {
	f := absorb.FactorOf(c)
	if f.Levels < fewLevels && s.Clusters == nil {
		return false
	}
	twoStep := s.learnsBy(Auto) && s.Spec.Crossfit.Folds != 1 // auto has a step of its own for many levels
	if f.Levels > mostForAny || f.Levels > mostForShrunk && !twoStep && !s.learnsBy("linear") {
		return true
	}
	sizes := s.independentIn(f)
	under := func(size float64) float64 {
		return num.MeanOf(s.Len(), nil, func(i int) float64 { return num.Indicator(sizes[f.Of[i]] < size) })
	}
	return s.Clusters != nil && under(3) > ManyLacking || f.Levels >= fewLevels && under(thinLevel) > thinShare
}

// independentIn counts each level's units or, if there are any, its clusters.
func (s Study) independentIn(f absorb.Factor) []float64 {
	seen := map[[2]int32]bool{}
	return f.Totals(func(i int) float64 {
		if s.Clusters == nil {
			return 1
		}
		cell := [2]int32{f.Of[i], s.Clusters[i]}
		isNew := !seen[cell]
		seen[cell] = true
		return num.Indicator(isNew)
	})
}

// clusterIndicators names the 0/1 covariates that are 1 in one cluster alone, if they amount to a coding of groups.
func (s Study) clusterIndicators() (names []string) {
	const fewest = 3
	marked := 0
	for _, c := range s.X {
		if s.Clusters == nil || c.Kind() != table.Binary {
			continue
		}
		on := num.Where(c.Len(), func(i int) bool { return c.Values()[i] == 1 })
		elsewhere := func(i int32) bool { return s.Clusters[i] != s.Clusters[on[0]] }
		if len(on) > 1 && !slices.ContainsFunc(on, elsewhere) {
			names, marked = append(names, c.Name()), marked+len(on)
		}
	}
	if len(names) < fewest || float64(marked) <= thinShare*float64(s.Len()) {
		return nil
	}
	return names
}

// fitsEachLevel reports whether linear learners in sample can give every level an effect
// in each arm. They then need no help, and every estimator keeps its sandwich variance.
func (s Study) fitsEachLevel() bool {
	const fewest = 2 // rows of each stratum in a level
	if s.Spec.Crossfit.Folds != 1 || !s.learnsBy("linear") || s.Strata == nil || s.Primary().Slope {
		return false
	}
	return !slices.ContainsFunc(s.Factors(), func(f absorb.Factor) bool {
		if f.Levels > mostForAny || s.Len() < thinLevel*f.Levels {
			return true
		}
		for stratum := range slices.Max(s.Strata) + 1 {
			if slices.Min(f.Totals(func(i int) float64 { return num.Indicator(s.Strata[i] == stratum) })) < fewest {
				return true
			}
		}
		return false
	})
}

// suitEstimators leaves out the estimators that cannot adjust for the absorbed levels, and says what is done.
func (s *Study) suitEstimators() error {
	if len(s.Absorbed) == 0 {
		return nil
	}
	s.Note("Each level of %s has an effect of its own. Those effects and a linear term for each other covariate "+
		"are fitted in sample, and the intervals allow for that.", s.AbsorbedNames())
	unable := func(name string) bool {
		e, _ := s.Design.Estimator(name)
		return e.Reads&Clipping != 0 && e.Reads&OutcomeModel == 0 && s.Treatment.Shares == nil
	}
	const why = "weights alone cannot balance levels whose propensities come from their own few rows"
	if unable(s.Spec.Estimators[0]) {
		return fault.New("`%s` cannot adjust for %s: %s", s.Spec.Estimators[0], s.AbsorbedNames(), why).
			In("estimators").Try("use `estimators: [aiptw]`")
	}
	s.Spec.Estimators = slices.DeleteFunc(slices.Clone(s.Spec.Estimators), unable)
	var left []string
	for _, e := range s.Design.Estimators {
		if unable(e.Name) {
			left = append(left, e.Name)
		}
	}
	if left != nil && !s.Primary().Slope {
		s.Note("%s are left out: %s.", num.Listed(left), why)
	}
	return nil
}

// Factors returns the levels of the absorbed covariates.
func (s Study) Factors() (factors []absorb.Factor) {
	for _, c := range s.X {
		if slices.Contains(s.Absorbed, c.Name()) {
			factors = append(factors, absorb.FactorOf(c))
		}
	}
	return factors
}

// AbsorbedNames lists the absorbed covariates for a message.
func (s Study) AbsorbedNames() string {
	return num.Listed(num.Map(len(s.Absorbed), func(k int) string { return strconv.Quote(s.Absorbed[k]) }))
}

// Lacking returns the share of an estimand's population that is in an absorbed
// level without an arm to compare it with. Its a is that of an [Assignment].
func (s Study) Lacking(a []float64, estimand estimators.Estimand) float64 {
	factors := s.Factors()
	if factors == nil {
		return 0
	}
	w, lacks := s.Weights.Values(), make([]float64, len(a))
	for _, f := range factors {
		for _, arm := range []float64{0, 1} {
			mass := f.Totals(func(i int) float64 { return num.Weight(w, i) * num.Indicator(a[i] == arm) })
			for i, level := range f.Of {
				lacks[i] = max(lacks[i], num.Indicator(mass[level] == 0))
			}
		}
	}
	return num.Mean(lacks, num.Map(len(a), func(i int) float64 {
		outside := estimand == estimators.ATT && a[i] != 1 || estimand == estimators.ATC && a[i] != 0
		return num.Weight(w, i) * num.Indicator(!outside)
	}))
}

// RefuseConstant refuses a column that never varies within the levels of an absorbed covariate.
func (s Study) RefuseConstant(c *table.Column) error {
	values := absorb.FactorOf(c).Of
	for _, x := range s.X {
		if slices.Contains(s.Absorbed, x.Name()) && absorb.FactorOf(x).NestedIn(values) {
			return fault.New("%q never varies within a level of %q, so its effect cannot be told from theirs",
				c.Name(), x.Name()).In("covariates").
				Try("remove %q from the covariates; if whole levels were assigned together, keep it as the `cluster`",
					x.Name())
		}
	}
	return nil
}

// SmallLevels reports whether a typical unit is in an absorbed level of under ten.
func (s Study) SmallLevels() bool {
	return slices.ContainsFunc(s.Factors(), func(f absorb.Factor) bool { return 10*f.Levels > s.Len() })
}

// SplitsLevels reports whether a `by` column varies within small absorbed levels. Those
// levels' effects then carry a part of each group's own effect into the other groups.
func (s Study) SplitsLevels() bool {
	return s.SmallLevels() && slices.ContainsFunc(s.Spec.By, func(name string) bool {
		by := absorb.FactorOf(s.Table.Column(name)).Of
		return slices.ContainsFunc(s.Factors(), func(f absorb.Factor) bool { return !f.NestedIn(by) })
	})
}
