package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/io/table"
)

// Widener returns what restores to an estimate's influence the noise that the absorbed levels' effects took from their
// own rows: half of it, in levels of two. The effects were fitted among the given units, or all if those are nil.
func (s Study) Widener(units []int32) func(estimators.Estimate) estimators.Estimate {
	if s.Factors() == nil {
		return func(e estimators.Estimate) estimators.Estimate { return e }
	}
	kept := s.keptNoise(s.weightsAmong(units))
	return func(e estimators.Estimate) estimators.Estimate {
		return stretched(e, func(i int) float64 { return 1 / math.Sqrt(kept[i]) })
	}
}

func stretched(e estimators.Estimate, factor func(unit int) float64) estimators.Estimate {
	units, influence := e.Influence()
	wider := estimators.New(e.Value, units, num.Map(len(influence), func(k int) float64 {
		if units == nil {
			return influence[k] * factor(k)
		}
		return influence[k] * factor(int(units[k]))
	}))
	wider.Basis = e.Basis
	return wider
}

// keptNoise returns one less each unit's leverage, as in HC2 (MacKinnon and White, 1985).
// A level within one cluster costs nothing, since only the cluster's total counts.
func (s Study) keptNoise(w []float64) []float64 {
	factors, terms := s.Factors(), 1
	for _, c := range s.X {
		if !slices.Contains(s.Absorbed, c.Name()) {
			terms += max(1, len(c.Levels())-1)
		}
	}
	kept := num.Filled(s.Len(), max(1-float64(terms)/float64(s.Len()), 0.1))

	for k, f := range factors {
		finer := func(j int) bool {
			return j != k && (j < k || factors[j].Levels > f.Levels) && factors[j].NestedIn(f.Of)
		}
		if len(num.Where(len(factors), finer)) > 0 {
			continue
		}
		own := s.assignedMass(w, f)
		mass, free := f.Totals(func(i int) float64 { return w[i] }), make([]bool, f.Levels)
		if s.Clusters != nil {
			free = f.Confined(s.Clusters)
		}
		for i, level := range f.Of {
			if rest := 1 - own[i]/mass[level]; !free[level] && rest > 1e-9 {
				kept[i] *= rest
			}
		}
	}
	return kept
}

// assignedMass returns the weight with which each unit pulls on its level's effect. That is its whole cluster's where
// clusters were assigned to arms, or come in pairs, where the usual count of levels would leave half the variance out
// (de Chaisemartin and Ramirez-Cuellar, 2024).
func (s Study) assignedMass(w []float64, f absorb.Factor) []float64 {
	if !s.AssignedByCluster() {
		return w
	}
	clusters := absorb.Factor{Of: s.Clusters, Levels: int(slices.Max(s.Clusters)) + 1}
	if s.Treatment.Arms == nil && clusters.Levels >= 3*f.Levels {
		return w
	}
	return num.Take(clusters.Totals(func(i int) float64 { return w[i] }), s.Clusters)
}

// AssignedByCluster reports whether the treatment is the same throughout each cluster.
func (s Study) AssignedByCluster() bool {
	if s.Clusters == nil {
		return false
	}
	clusters := absorb.Factor{Of: s.Clusters, Levels: int(slices.Max(s.Clusters)) + 1}
	return clusters.NestedIn(absorb.FactorOf(s.Treatment.Column).Of)
}

func (s Study) weightsAmong(units []int32) []float64 {
	w := s.Weights.Values()
	return num.Map(s.Len(), func(i int) float64 { return num.Weight(w, i) * num.Indicator(num.Among(units, i)) })
}

// Recentred returns residuals less their absorbed levels' effects among a group's
// own units, so that a slope in the group compares only units of the group.
func (s Study) Recentred(units []int32, residuals []float64) []float64 {
	factors := s.Factors()
	if units == nil || factors == nil {
		return residuals
	}
	fitted, err := absorb.New(s.weightsAmong(units), factors...).Fitted(context.Background(), residuals)
	if err != nil {
		return num.Filled(len(residuals), math.NaN()) // The estimator refuses them.
	}
	return num.Map(len(fitted), func(i int) float64 { return residuals[i] - fitted[i] })
}

// Slope is [estimators.Partial] among some units, or all if those are nil, allowing for any absorbed levels.
func (s Study) Slope(y, a []float64, expected estimators.Conditional, units []int32) (estimators.Estimate, error) {
	if units != nil && s.Factors() != nil {
		recentred := func(x, expected []float64) []float64 {
			left := s.Recentred(units, num.Map(len(x), func(i int) float64 { return x[i] - expected[i] }))
			return num.Map(len(x), func(i int) float64 { return x[i] - left[i] })
		}
		expected = estimators.Conditional{Y: recentred(y, expected.Y), A: recentred(a, expected.A)}
	}
	e, err := estimators.Partial(estimators.Sample{Y: y, A: a, W: s.Weights.Values(), Units: units}, expected)
	return s.Widener(units)(e), err
}

// Stretch multiplies an estimate's influence by a factor, and keeps its value.
func Stretch(e estimators.Estimate, factor float64) estimators.Estimate {
	wider := e.Scale(factor)
	wider.Value = e.Value
	return wider
}

// Widened allows for absorbed levels in an estimate that rests on an assignment. The units
// that lack a comparison borrow the others' effect, and so its error too.
func (s Study) Widened(e estimators.Estimate, g Assignment) estimators.Estimate {
	if s.Factors() == nil {
		return e
	}
	return stretched(s.Widener(nil)(e), func(int) float64 { return 1 / (1 - g.Lacking) })
}

// WidenedArms is [Study.Widened] for an effect with its arms' means.
func (s Study) WidenedArms(e estimators.Effect, g Assignment) estimators.Effect {
	e.Estimate, e.Treated, e.Control = s.Widened(e.Estimate, g), s.Widened(e.Treated, g), s.Widened(e.Control, g)
	return e
}

// VariesWithin reports whether c varies among a group's units, and within some level of each absorbed covariate.
func (s Study) VariesWithin(units []int32, c *table.Column) bool {
	c = c.Take(units)
	return !FewValues(c, 1) && !slices.ContainsFunc(s.Factors(), func(f absorb.Factor) bool {
		f.Of = num.Take(f.Of, units)
		return f.NestedIn(absorb.FactorOf(c).Of)
	})
}

// permutation shuffles the given units' places, within the levels of the finest absorbed covariate if there is one.
func (s Study) permutation(units []int32, seed num.Seed) []int {
	order, factors := seed.Rand().Perm(len(units)), s.Factors()
	if factors == nil {
		return order
	}
	f := slices.MaxFunc(factors, func(a, b absorb.Factor) int { return cmp.Compare(a.Levels, b.Levels) })
	drawn := make([][]int, f.Levels)
	for _, k := range order {
		drawn[f.Of[units[k]]] = append(drawn[f.Of[units[k]]], k)
	}
	for k, i := range units {
		level := f.Of[i]
		order[k], drawn[level] = drawn[level][0], drawn[level][1:]
	}
	return order
}
