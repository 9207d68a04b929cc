package panel

import (
	"cmp"
	"maps"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/num"
)

// An Average is a weighted mean of cells. Key is its lag, cohort or period.
type Average struct {
	Key   int
	Cells []int // the places of its cells
	estimators.Estimate
}

// Averages are the summaries of a table of cells.
type Averages struct {
	Events  []Average // by lag, each cohort weighted by its size
	Times   []Average // by period, over the cohorts treated by then, weighted likewise
	Cohorts []Average // the plain mean of a cohort's cells from adoption on
	Overall Average   // the mean of Cohorts, weighted by their sizes
	// Reach is the mean number of periods from the base to a cell, under the weights of Overall.
	Reach float64
}

// Summarise averages the cells' estimates, given each unit's cohort and weight.
// The cohorts' sizes are estimates too, and their influence is carried along.
func Summarise(cells []Cell, estimates []estimators.Estimate, first []int32, w []float64) Averages {
	sizes := map[int32]estimators.Estimate{}
	byLag, byTime, byCohort := map[int][]int{}, map[int][]int{}, map[int][]int{}
	for k, c := range cells {
		if _, known := sizes[c.Cohort]; !known {
			units := num.Where(len(first), func(u int) bool { return first[u] == c.Cohort })
			mass := num.Map(len(units), func(j int) float64 { return num.Weight(w, units[j]) })
			sizes[c.Cohort] = estimators.New(num.Sum(mass), units, mass)
		}
		if byLag[c.Lag()] = append(byLag[c.Lag()], k); c.Lag() >= 0 {
			byTime[int(c.Period)] = append(byTime[int(c.Period)], k)
			byCohort[int(c.Cohort)] = append(byCohort[int(c.Cohort)], k)
		}
	}
	sum := newAccumulator(len(first))
	each := func(groups map[int][]int, size func(Cell) estimators.Estimate) (averages []Average) {
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			in := groups[key]
			averages = append(averages, Average{key, in, sum.mean(len(in), func(j int) (e, weight estimators.Estimate) { return estimates[in[j]], size(cells[in[j]]) })})
		}
		return averages
	}
	bySize := func(c Cell) estimators.Estimate { return sizes[c.Cohort] }
	a := Averages{Events: each(byLag, bySize), Times: each(byTime, bySize)}
	a.Cohorts = each(byCohort, func(Cell) estimators.Estimate { return estimators.Estimate{Value: 1} })
	a.Overall.Estimate = sum.mean(len(a.Cohorts), func(j int) (e, weight estimators.Estimate) {
		return a.Cohorts[j].Estimate, sizes[int32(a.Cohorts[j].Key)]
	})
	mass := 0.0
	for _, cohort := range a.Cohorts {
		size := sizes[int32(cohort.Key)].Value
		a.Overall.Cells, mass = append(a.Overall.Cells, cohort.Cells...), mass+size
		for _, k := range cohort.Cells {
			a.Reach += size * float64(cells[k].Period-cells[k].Base) / float64(len(cohort.Cells))
		}
	}
	a.Reach /= mass
	return a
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
	mean := estimators.New(total/mass, nil, slices.Clone(a.influence))
	if slices.Contains(a.used, false) {
		units := num.Where(len(a.used), func(u int) bool { return a.used[u] })
		mean = estimators.New(total/mass, units, num.Take(a.influence, units))
	}
	mean.Basis = cmp.Or(basis.Basis, mean.Basis)
	return mean
}
