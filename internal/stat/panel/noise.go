package panel

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A Noise measures how noisy each unit or cluster of a panel is, so that a small cohort can get an honest interval.
//
// Each series of outcomes is taken to have noise of its own size, which its steps before treatment show, and of
// a pattern over time that all share. Donors, as a rule the never treated, show that pattern: each stands in
// for the small cohort in turn, rescaled by its own size (in the spirit of Ferman and Pinto, 2019).
// A Noise is not safe for concurrent use.
type Noise struct {
	layout   *Layout
	cells    []Cell
	weights  []float64
	seriesOf []int32 // by unit; -1 for those left out
	series   []series
	groups   []group
	drifting bool // a steady drift counts as noise
	fresh    bool // no series is seen in two periods, so each cohort is a new group in every period

	donors  []donor
	donorDF float64
	loads   [][]load // by cell; nil until needed
}

// A series is a unit or, with clusters, a cohort's units in one cluster.
type series struct {
	cohort, period int32 // period is that of its first unit
	group          int
	shared         bool      // its cluster holds another cohort too
	mass           float64   // its units' weight
	path           []float64 // its mean outcome in each period, or NaN
	prior, scale   float64   // the variance of a step: as usual for its mass, and as its own steps show
	df             float64   // of scale

	total float64 // scratch: its sum of influence or of weight
	met   bool
}

// A group is the series of a cohort.
type group struct {
	members []int32
	last    int32     // its last untreated period
	scales  []float64 // each donor's scale up to that period; nil until needed
}

// A donor is a series less its group's path.
type donor struct {
	path  []float64
	base  []float64 // what a change from each period starts at
	prior float64
}

// A load is the standard deviation, in steps, with which a group's noise enters a cell. It is negative for controls.
type load struct {
	group int
	size  float64
}

// NewNoise gathers the outcome y, by row, of the given units, where nil is all. Weights and clusters are by unit.
// It returns nil where every group is large, given the fewest independent units on a side of any cell.
func NewNoise(l *Layout, cells []Cell, y, weights []float64, clusters, units []int32, fewest int) *Noise {
	if units == nil {
		units = num.Every(len(l.First))
	}
	n := &Noise{layout: l, cells: cells, weights: weights, loads: make([][]load, len(cells))}
	if fewest >= Ample && weights == nil && clusters == nil && len(units) == len(l.First) {
		return nil
	}
	n.gather(clusters, units)
	small := func(g group) bool { return n.effective(g.members) < Ample }
	if fewest >= Ample && !slices.ContainsFunc(n.groups, small) {
		return nil
	}
	n.trace(y, units)
	n.chooseDonors()
	n.measure()
	return n
}

// Drifting returns the noise in which a series' steady drift before treatment counts too.
// That suits an effect, but would hide the drift from a test of it.
func (n *Noise) Drifting() *Noise {
	if n == nil {
		return nil
	}
	d := *n
	d.drifting, d.loads = true, make([][]load, len(n.cells))
	d.series, d.groups = slices.Clone(n.series), slices.Clone(n.groups)
	for k := range d.groups {
		d.groups[k].scales = nil
	}
	d.measure()
	return &d
}

// gather puts the units in series, and the series in groups.
func (n *Noise) gather(clusters, units []int32) {
	l := n.layout
	n.seriesOf, n.fresh = slices.Repeat([]int32{-1}, len(l.First)), l.Rows == nil
	inCluster := map[int32][]int32{}
	for _, u := range units {
		at, period := int32(len(n.series)), l.Of[l.Head[u]]
		if clusters != nil {
			others := inCluster[clusters[u]]
			if k := slices.IndexFunc(others, func(s int32) bool { return n.series[s].cohort == l.First[u] }); k >= 0 {
				at = others[k]
			} else {
				inCluster[clusters[u]] = append(others, at)
			}
		}
		if int(at) == len(n.series) {
			n.series = append(n.series, series{cohort: l.First[u], period: period})
		}
		n.seriesOf[u], n.fresh = at, n.fresh && n.series[at].period == period
		n.series[at].mass += num.Weight(n.weights, u)
	}
	for _, together := range inCluster {
		for _, s := range together {
			n.series[s].shared = len(together) > 1
		}
	}
	place := map[[2]int32]int{}
	for k := range n.series {
		s := &n.series[k]
		key := [2]int32{s.cohort, s.period * int32(num.Indicator(n.fresh))}
		if _, seen := place[key]; !seen {
			place[key], n.groups = len(n.groups), append(n.groups, group{last: l.Base(s.cohort)})
		}
		s.group = place[key]
		g := &n.groups[s.group]
		if s.mass > 0 {
			g.members = append(g.members, int32(k))
		}
		if s.cohort == l.Never() {
			n.groups[s.group].last = l.Never() - 1
		}
	}
}

// effective returns the number of equally weighted series that are worth as much as the given ones.
func (n *Noise) effective(members []int32) float64 {
	var sum, squares float64
	for _, s := range members {
		sum, squares = sum+n.series[s].mass, squares+n.series[s].mass*n.series[s].mass
	}
	return sum * sum / squares
}

// trace gives each series its path. That of a fresh one has a single value.
func (n *Noise) trace(y []float64, units []int32) {
	l, length := n.layout, len(n.layout.Periods)
	if n.fresh {
		length = 1
	}
	sums, masses := make([]float64, length*len(n.series)), make([]float64, length*len(n.series))
	lists := l.Rows
	if lists == nil {
		lists = [][]int32{l.Head}
	}
	for _, rows := range lists {
		for _, u := range units {
			if row := rows[u]; row >= 0 {
				at, w := int(n.seriesOf[u])*length+int(l.Of[row])%length, num.Weight(n.weights, u)
				sums[at], masses[at] = sums[at]+w*y[row], masses[at]+w
			}
		}
	}
	for at := range sums {
		sums[at] /= masses[at]
	}
	for k := range n.series {
		n.series[k].path = sums[k*length:][:length]
	}
}

// chooseDonors takes the never treated or, if they are few, every group that has a spread.
// Where most groups are single series, it takes all series, each until its treatment.
func (n *Noise) chooseDonors() {
	const enough, most = 10, 400
	groups := slices.DeleteFunc(slices.Clone(n.groups), func(g group) bool { return len(g.members) < 2 })
	untreated := func(g group) bool { return n.series[g.members[0]].cohort == n.layout.Never() }
	if k := slices.IndexFunc(groups, untreated); k >= 0 && !n.fresh && len(groups[k].members) >= enough {
		groups = groups[k : k+1]
	}
	pools := num.Map(len(groups), func(k int) []series {
		members := groups[k].members
		size := min(len(members), max(2, most/len(groups)))
		n.donorDF += float64(size - 1)
		return num.Map(size, func(j int) series { return n.series[members[j*len(members)/size]] })
	})
	if n.donorDF < enough && !n.fresh {
		if pool, df := n.untilTreated(); df > n.donorDF+1 || n.donorDF == 0 {
			pools, n.donorDF = [][]series{pool}, max(1, df)
		}
	}
	var masses []float64
	for _, pool := range pools {
		for j, path := range n.residuals(pool) {
			n.donors, masses = append(n.donors, donor{path: path, base: n.bases(path)}), append(masses, pool[j].mass)
		}
	}
	usual := n.usualScale(masses)
	for j := range n.donors {
		n.donors[j].prior = usual(masses[j])
	}
	for k := range n.series {
		n.series[k].prior = usual(n.series[k].mass)
	}
}

// untilTreated returns every series without its treated periods, and their mean degrees of freedom in a period.
func (n *Noise) untilTreated() (pool []series, df float64) {
	for _, s := range n.series {
		s.path = slices.Clone(s.path)
		for t := range s.path {
			if t > int(n.groups[s.group].last) {
				s.path[t] = math.NaN()
			} else {
				df += 1 / float64(len(s.path))
			}
		}
		pool = append(pool, s)
	}
	return pool, df - 1
}

// bases returns the path or, for a whole baseline, its mean up to each period.
func (n *Noise) bases(path []float64) []float64 {
	if !n.layout.WholeBaseline {
		return path
	}
	var m moments
	return num.Map(len(path), func(t int) float64 {
		m.add(path[t])
		return m.sum / m.count
	})
}

// residuals returns the paths less their periods' effects, enlarged for what fitting those takes.
func (n *Noise) residuals(members []series) [][]float64 {
	paths := num.Map(len(members), func(j int) []float64 { return slices.Clone(members[j].path) })
	if n.fresh {
		centre(len(paths), func(j int) *float64 { return &paths[j][0] })
	} else {
		removeEffects(paths)
	}
	for t := range paths[0] {
		var seen moments
		for _, path := range paths {
			seen.add(path[t])
		}
		for _, path := range paths {
			path[t] *= math.Sqrt(seen.count / (seen.count - 1))
			if seen.count < 2 {
				path[t] = math.NaN()
			}
		}
	}
	return paths
}

// scale returns the steps' variance, with a prior that counts as one more of them, and their degrees of freedom.
func (n *Noise) scale(steps moments, prior float64) (variance, df float64) {
	if !n.drifting && steps.count > 0 {
		steps.squares, steps.count = max(0, steps.squares-steps.sum*steps.sum/steps.count), steps.count-1
	}
	return (prior + steps.squares) / (steps.count + 1), steps.count
}

// steps returns the moments of a path's changes from one period to the next.
func steps(path []float64) (m moments) {
	for t := 1; t < len(path); t++ {
		m.add(path[t] - path[t-1])
	}
	return m
}

// usualScale fits the donors' mean squared step as a power of their mass.
func (n *Noise) usualScale(masses []float64) func(mass float64) float64 {
	var x, y []float64
	for j, d := range n.donors {
		m := steps(d.path)
		if n.fresh {
			m.add(d.path[0])
		}
		if m.squares > 0 {
			x, y = append(x, math.Log(masses[j])), append(y, math.Log(m.squares/m.count))
		}
	}
	if len(x) == 0 {
		return func(float64) float64 { return 1 }
	}
	meanX, meanY := num.Mean(x, nil), num.Mean(y, nil)
	// The ridge keeps the power near zero where the masses hardly differ, or the donors are few.
	covariance, variance := 0.0, 2.0
	for j := range x {
		covariance, variance = covariance+(x[j]-meanX)*(y[j]-meanY), variance+(x[j]-meanX)*(x[j]-meanX)
	}
	power := num.Clamp(covariance/variance, -1, 2)
	return func(mass float64) float64 { return math.Exp(meanY + power*(math.Log(mass)-meanX)) }
}

// measure gives each series the scale of its untreated steps, less the mean step of all that were untreated then.
func (n *Noise) measure() {
	untreated := func(s series) []float64 { return s.path[:min(len(s.path), int(n.groups[s.group].last)+1)] }
	common := make([]moments, len(n.layout.Periods))
	for _, s := range n.series {
		for t, path := 1, untreated(s); t < len(path); t++ {
			common[t].add(path[t] - path[t-1])
		}
	}
	for k, s := range n.series {
		var own moments
		for t, path := 1, untreated(s); t < len(path); t++ {
			if all := common[t]; all.count > 1 {
				own.add((path[t] - path[t-1] - all.sum/all.count) * math.Sqrt(all.count/(all.count-1)))
			}
		}
		n.series[k].scale, n.series[k].df = n.scale(own, s.prior)
	}
}

// totals sums values by series, into each one's total, and lists those met, by group. Nil units are 0, 1, 2, ...
func (n *Noise) totals(units []int32, count int, value func(j int, unit int32) float64) [][]int32 {
	var met []int32
	for j := range count {
		u := int32(j)
		if units != nil {
			u = units[j]
		}
		at := n.seriesOf[u]
		if at < 0 || n.series[at].mass == 0 {
			continue
		}
		s := &n.series[at]
		if !s.met {
			s.met, s.total, met = true, 0, append(met, at)
		}
		s.total += value(j, u)
	}
	var byGroup [][]int32
	place := make([]int, len(n.groups)) // from 1
	for _, at := range met {
		s := &n.series[at]
		s.met = false
		if place[s.group] == 0 {
			byGroup = append(byGroup, nil)
			place[s.group] = len(byGroup)
		}
		byGroup[place[s.group]-1] = append(byGroup[place[s.group]-1], at)
	}
	return byGroup
}

// loadsOf returns the load of each group in the k-th cell. It overwrites the series' totals.
func (n *Noise) loadsOf(k int) []load {
	c := n.cells[k]
	if n.loads[k] != nil {
		return n.loads[k]
	}
	if k > 0 && !n.fresh && c.Cohort == n.cells[k-1].Cohort && n.loads[k-1] != nil &&
		slices.Equal(c.Units, n.cells[k-1].Units) {
		n.loads[k] = n.loads[k-1]
		return n.loads[k]
	}
	side := func(s series) int {
		return int(num.Indicator(s.cohort != c.Cohort) + 2*num.Indicator(n.fresh && s.period == c.Base))
	}
	groups := n.totals(c.Units, len(c.Units), func(_ int, u int32) float64 { return num.Weight(n.weights, u) })
	var masses [4]float64
	for _, at := range slices.Concat(groups...) {
		masses[side(n.series[at])] += n.series[at].total
	}
	for _, members := range groups {
		squares, first := 0.0, n.series[members[0]]
		for _, at := range members {
			squares += n.series[at].total * n.series[at].total * n.series[at].scale
		}
		sign := [4]float64{1, -1, -1, 1}[side(first)]
		n.loads[k] = append(n.loads[k], load{first.group, sign * math.Sqrt(squares) / masses[side(first)]})
	}
	return n.loads[k]
}

// A change is a multiple of the move from one period to another.
type change struct {
	size     float64
	from, to int32
}

// borrowed returns the variance of a group's sum of changes, as the donors show it. It is NaN if none can.
// Heavy tails among them leave it fewer degrees of freedom.
func (n *Noise) borrowed(at int, changes []change) (variance, df float64) {
	g := &n.groups[at]
	if g.scales == nil {
		g.scales = num.Map(len(n.donors), func(j int) float64 {
			d := n.donors[j]
			scale, _ := n.scale(steps(d.path[:min(len(d.path), int(g.last)+1)]), d.prior)
			return scale
		})
	}
	var squares moments
	for j, d := range n.donors {
		var sum, seen, all float64
		for _, c := range changes {
			move := d.path[0]
			if !n.fresh {
				move = d.path[c.to] - d.base[c.from]
			}
			all += math.Abs(c.size)
			if !math.IsNaN(move) {
				sum, seen = sum+c.size*move, seen+math.Abs(c.size)
			}
		}
		placebo := sum * all / seen
		squares.add(placebo * placebo / g.scales[j])
	}
	variance, df = squares.sum/squares.count, n.donorDF
	if scatter := squares.squares - squares.sum*variance; scatter > 0 {
		df = min(df, 2*squares.sum*squares.sum/scatter)
	}
	return variance, df
}
