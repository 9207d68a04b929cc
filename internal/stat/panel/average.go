package panel

import (
	"cmp"
	"maps"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// An Average is a weighted mean of cells. Key is its lag, cohort or period.
type Average struct {
	Key   int
	Cells []int // the places of its cells
	estimators.Estimate
}

// Sizes weight cells by their cohorts' sizes. Those are estimates too, and the
// averages carry their influence. A Sizes is not safe for concurrent use.
type Sizes struct {
	of  map[int32]estimators.Estimate
	sum accumulator
}

// NewSizes measures the cohorts among units, where nil is all, given each unit's cohort and weight.
func NewSizes(first []int32, w []float64, units []int32) Sizes {
	if units == nil {
		units = num.Every(len(first))
	}
	members := map[int32][]int32{}
	for _, u := range units {
		members[first[u]] = append(members[first[u]], u)
	}
	s := Sizes{map[int32]estimators.Estimate{}, newAccumulator(len(first))}
	for cohort, units := range members {
		mass := num.Map(len(units), func(j int) float64 { return num.Weight(w, units[j]) })
		s.of[cohort] = estimators.New(num.Sum(mass), units, mass)
	}
	return s
}

// ByLag averages the cells at each distance from adoption: the event study.
func (s Sizes) ByLag(cells []Cell, es []estimators.Estimate) []Average {
	return s.averages(cells, es, true, func(c Cell) (int, bool) { return c.Lag(), true })
}

// ByTime averages each period's cells, over the cohorts treated by then.
func (s Sizes) ByTime(cells []Cell, es []estimators.Estimate) []Average {
	return s.averages(cells, es, true, func(c Cell) (int, bool) { return int(c.Period), c.Lag() >= 0 })
}

// ByCohort takes the plain mean of each cohort's cells from adoption on.
func (s Sizes) ByCohort(cells []Cell, es []estimators.Estimate) []Average {
	return s.averages(cells, es, false, func(c Cell) (int, bool) { return int(c.Cohort), c.Lag() >= 0 })
}

// Overall is the mean of ByCohort, weighted by size.
func (s Sizes) Overall(cells []Cell, es []estimators.Estimate) estimators.Estimate {
	cohorts := s.ByCohort(cells, es)
	return s.sum.mean(len(cohorts), func(j int) (e, weight estimators.Estimate) {
		return cohorts[j].Estimate, s.of[int32(cohorts[j].Key)]
	})
}

// Reach is the mean number of periods from the base to a cell, under the weights of Overall.
func (s Sizes) Reach(cells []Cell) float64 {
	return s.Overall(cells, num.Map(len(cells), func(k int) estimators.Estimate {
		return estimators.Estimate{Value: float64(cells[k].Period - cells[k].Base)}
	})).Value
}

func (s Sizes) averages(
	cells []Cell, es []estimators.Estimate, bySize bool, keyOf func(Cell) (key int, counts bool),
) (all []Average) {
	groups := map[int][]int{}
	for k, c := range cells {
		if key, counts := keyOf(c); counts {
			groups[key] = append(groups[key], k)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		in := groups[key]
		all = append(all, Average{key, in, s.sum.mean(len(in), func(j int) (e, weight estimators.Estimate) {
			if bySize {
				return es[in[j]], s.of[cells[in[j]].Cohort]
			}
			return es[in[j]], estimators.Estimate{Value: 1}
		})})
	}
	return all
}

// An accumulator adds many estimates' influence in place, where a chain of Plus would copy it at each step.
type accumulator struct {
	influence []float64
	used      []bool
}

func newAccumulator(units int) accumulator {
	return accumulator{make([]float64, units), make([]bool, units)}
}

func (a accumulator) add(c float64, e estimators.Estimate) {
	units, influence := e.Influence()
	for j, v := range influence {
		if units != nil {
			j = int(units[j])
		}
		a.influence[j] += c * v
		a.used[j] = true
	}
}

// mean returns Σ weight·e / Σ weight over n parts.
func (a accumulator) mean(n int, part func(j int) (e, weight estimators.Estimate)) estimators.Estimate {
	var total, mass float64
	var basis estimators.Estimate
	for j := range n {
		e, weight := part(j)
		if n == 1 {
			return e
		}
		total, mass = total+weight.Value*e.Value, mass+weight.Value
		basis = basis.Plus(estimators.Estimate{Basis: e.Basis})
	}
	clear(a.influence)
	clear(a.used)
	for j := range n {
		e, weight := part(j)
		a.add(weight.Value/mass, e)
		a.add((e.Value-total/mass)/mass, weight)
	}
	var mean estimators.Estimate
	if slices.Contains(a.used, false) {
		units := num.Where(len(a.used), func(u int) bool { return a.used[u] })
		mean = estimators.New(total/mass, units, num.Take(a.influence, units))
	} else {
		mean = estimators.New(total/mass, nil, slices.Clone(a.influence))
	}
	mean.Basis = cmp.Or(basis.Basis, mean.Basis)
	return mean
}
