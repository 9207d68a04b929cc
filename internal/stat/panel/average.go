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
	Key    int
	Shares []Share
	estimators.Estimate
}

// Sizes weight cells by their cohorts' sizes. Those are estimates too, and the
// averages carry their influence. A Sizes is not safe for concurrent use.
type Sizes struct {
	of  map[int32]estimators.Estimate
	sum *accumulator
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

// ByCluster returns the sizes with each cluster's influence on one of its units. Clustered variances stay
// the same, and an average of cross-sections no longer holds every row of its cohorts.
func (s Sizes) ByCluster(clusters []int32) Sizes {
	gathered := Sizes{map[int32]estimators.Estimate{}, s.sum}
	for cohort, size := range s.of {
		var heads []int32
		var totals []float64
		place := map[int32]int{}
		units, masses := size.Influence()
		for j, u := range units {
			if _, seen := place[clusters[u]]; !seen {
				place[clusters[u]], heads, totals = len(heads), append(heads, u), append(totals, 0)
			}
			totals[place[clusters[u]]] += masses[j]
		}
		gathered.of[cohort] = estimators.New(size.Value, heads, totals)
	}
	return gathered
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
func (s Sizes) Overall(cells []Cell, es []estimators.Estimate) (overall Average) {
	cohorts := s.ByCohort(cells, es)
	size := func(j int) estimators.Estimate { return s.of[int32(cohorts[j].Key)] }
	overall.Estimate = s.sum.mean(len(cohorts), func(j int) (e, weight estimators.Estimate) {
		return cohorts[j].Estimate, size(j)
	})
	mass := num.Sum(num.Map(len(cohorts), func(j int) float64 { return size(j).Value }))
	for j, cohort := range cohorts {
		overall.Shares = append(overall.Shares, Scaled(cohort.Shares, size(j).Value/mass)...)
	}
	return overall
}

// Scaled returns the shares times c.
func Scaled(shares []Share, c float64) []Share {
	return num.Map(len(shares), func(j int) Share { return Share{shares[j].Cell, c * shares[j].Weight} })
}

// Sum adds up shares of cells.
func (s Sizes) Sum(shares []Share, es []estimators.Estimate) Average {
	total := 0.0
	for _, share := range shares {
		total += share.Weight * es[share.Cell].Value
		s.sum.add(share.Weight, es[share.Cell])
	}
	return Average{Shares: shares, Estimate: s.sum.take(total)}
}

// Slope is the drift in one period before treatment: that of least squares through each cohort's placebos,
// with a level for each cohort, weighted by size. It has no shares where no cohort has two points.
func (s Sizes) Slope(cells []Cell, es []estimators.Estimate, throughBase bool) Average {
	periods := map[int32]*moments{}
	for _, c := range cells {
		if periods[c.Cohort] == nil {
			periods[c.Cohort] = new(moments)
			if throughBase {
				periods[c.Cohort].add(float64(c.Base))
			}
		}
		if c.Placebo() {
			periods[c.Cohort].add(float64(c.Period))
		}
	}
	var shares []Share
	squares := 0.0
	for k, c := range cells {
		if m := periods[c.Cohort]; c.Placebo() && m.count > 1 {
			weight := s.of[c.Cohort].Value * (float64(c.Period) - m.sum/m.count)
			shares, squares = append(shares, Share{k, weight}), squares+weight*float64(c.Period-c.Base)
		}
	}
	return s.Sum(Scaled(shares, 1/squares), es)
}

// Reach is the mean number of periods from the baseline to a cell, under the weights of Overall.
func (s Sizes) Reach(cells []Cell, wholeBaseline bool) float64 {
	return s.Overall(cells, num.Map(len(cells), func(k int) estimators.Estimate {
		from := float64(cells[k].Base) / (1 + num.Indicator(wholeBaseline))
		return estimators.Estimate{Value: float64(cells[k].Period) - from}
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
		part := func(j int) (e, weight estimators.Estimate) {
			if bySize {
				return es[in[j]], s.of[cells[in[j]].Cohort]
			}
			return es[in[j]], estimators.Estimate{Value: 1}
		}
		shares, mass := make([]Share, len(in)), 0.0
		for j, k := range in {
			_, weight := part(j)
			shares[j], mass = Share{k, weight.Value}, mass+weight.Value
		}
		all = append(all, Average{key, Scaled(shares, 1/mass), s.sum.mean(len(in), part)})
	}
	return all
}

// An accumulator adds many estimates' influence in place, where a chain of Plus would copy it at each step.
type accumulator struct {
	influence []float64
	used      []bool
	units     []int32 // those used
}

func newAccumulator(units int) *accumulator {
	return &accumulator{influence: make([]float64, units), used: make([]bool, units)}
}

func (a *accumulator) add(c float64, e estimators.Estimate) {
	units, influence := e.Influence()
	for j, v := range influence {
		if units != nil {
			j = int(units[j])
		}
		a.influence[j] += c * v
		if !a.used[j] {
			a.used[j], a.units = true, append(a.units, int32(j))
		}
	}
}

// take returns value with the influence added so far, and starts again.
func (a *accumulator) take(value float64) estimators.Estimate {
	slices.Sort(a.units)
	influence := num.Map(len(a.units), func(j int) float64 { return a.influence[a.units[j]] })
	e := estimators.New(value, nil, influence)
	if len(a.units) < len(a.used) {
		e = estimators.New(value, slices.Clone(a.units), influence)
	}
	for _, u := range a.units {
		a.influence[u], a.used[u] = 0, false
	}
	a.units = a.units[:0]
	return e
}

// mean returns Σ weight·e / Σ weight over n parts.
func (a *accumulator) mean(n int, part func(j int) (e, weight estimators.Estimate)) estimators.Estimate {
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
	for j := range n {
		e, weight := part(j)
		a.add(weight.Value/mass, e)
		a.add((e.Value-total/mass)/mass, weight)
	}
	mean := a.take(total / mass)
	mean.Basis = cmp.Or(basis.Basis, mean.Basis)
	return mean
}
