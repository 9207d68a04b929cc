package infer

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// Inversion is the `variance_method` of a difference of quantiles.
const Inversion = "test_inversion"

// An ArmQuantile is what one arm tells of a quantile.
type ArmQuantile struct {
	Distribution
	// Share estimates the share at or below the pivot. Its precision is taken for that of all shares near it.
	Share estimators.Estimate
}

// Quantiles estimates the q-th quantile of a control and a treated arm, and returns the method for their difference.
//
// No density is estimated, since ties leave none. A value could be an arm's quantile if the share at or below it
// is close enough to q, in standard errors (Woodruff, 1952). The interval spans the differences of all the pairs of
// values that are close enough together. It is unbounded where an arm has too few rows beyond the quantile.
// Each quantile's influence is its share's, scaled to the width of the arm's own interval.
func (s Sampling) Quantiles(q float64, arms [2]ArmQuantile, sides Sides, level float64) (
	[2]estimators.Estimate, *Thin,
) {
	shares := s.Family(arms[0].Share, arms[1].Share)
	variances := [2]float64{shares.Covariance[0], shares.Covariance[3]}
	measured, _ := sides.measure(arms[1].Share.Minus(arms[0].Share), s.Clusters)
	var ladders [2]ladder
	var quantiles [2]estimators.Estimate
	var dfs, parts [2]float64
	for k, arm := range arms {
		rows := measured[k].rows
		dfs[k] = math.Inf(1)
		if !sides.Unbiased {
			rows = worth(arm.Shares[arm.Pivot(q)], variances[k], measured[k])
			dfs[k] = max(1, min(steadiness(arm.Share, s.Clusters), measured[k].size-1))
		}
		ladders[k], parts[k] = newLadder(arm.Distribution, q, rows), 1/rows
		quantiles[k] = arm.Share.Scale(0)
		if variances[k] > 0 {
			quantiles[k] = arm.Share.Scale(-ladders[k].stdError(level) / math.Sqrt(variances[k]))
		}
		quantiles[k].Value = arm.Quantile(q)
	}
	df := (parts[0] + parts[1]) * (parts[0] + parts[1]) / (parts[0]*parts[0]/dfs[0] + parts[1]*parts[1]/dfs[1])
	if df = min(df, cmp.Or(shares.DF, df)); df > 1e4 {
		df = 0
	}
	correlation := shares.Covariance[1] / math.Sqrt(variances[0]*variances[1])
	if !num.Finite(correlation) {
		correlation = 0
	}
	return quantiles, inverted(ladders[0], ladders[1], num.Clamp(correlation, -1, 1), df)
}

// worth returns how many independent rows would estimate a share with the given variance.
// A few rows in a tail cannot show that they are worth more than their number.
func worth(share, variance float64, d side) float64 {
	if share == 1 || !(variance > 0) {
		return d.size
	}
	rows := share * (1 - share) / (variance * d.inflate) * max(1-1/d.size, 1e-9)
	if min(share, 1-share)*d.rows < fewestEvents {
		return min(rows, d.rows)
	}
	return rows
}

// steadiness returns Satterthwaite's degrees of freedom for e's variance, from the fourth powers
// of its clusters' totals. They are few where a few clusters or heavy rows hold a tail.
func steadiness(e estimators.Estimate, clusters []int32) float64 {
	units, totals := e.Influence()
	count := float64(drawnOn(e, clusters))
	if clusters != nil {
		influence := totals
		totals = make([]float64, slices.Max(clusters)+1)
		for j, v := range influence {
			totals[group(j, units, clusters)] += v
		}
	}
	variance, fourth := num.Dot(totals, totals), 0.0
	for _, v := range totals {
		fourth += (v * v / variance) * (v * v / variance)
	}
	if !(fourth > 1/count) {
		return math.Inf(1)
	}
	return 2 / (fourth - 1/count)
}

// A ladder holds the values that an arm's quantile might have. The k-th is the
// quantile if the error in the arm's shares is from edges[k] to edges[k+1] standard errors.
// The first and last values are infinite, and stand for all beyond the others.
type ladder struct {
	values, edges []float64
	at            int // the place of the estimate
}

func newLadder(d Distribution, q, rows float64) ladder {
	const farthest = 40 // standard errors
	at := d.place(q)
	edge := func(k int) float64 { // below the k-th value
		if k == 0 {
			return standardised(0, q, rows)
		}
		if z := standardised(d.Shares[k-1], q, rows); k <= at || z > 0 {
			return z
		}
		return 0
	}
	first := sort.Search(at, func(k int) bool { return edge(k+1) >= -farthest })
	last := at + sort.Search(len(d.Values)-1-at, func(k int) bool { return edge(at+k+1) > farthest })
	first, last = max(0, min(first, at-1)), min(len(d.Values)-1, max(last, at+1))
	below, above := []float64{math.Inf(-1)}, []float64{math.Inf(1)}
	return ladder{
		values: slices.Concat(below, d.Values[first:last+1], above),
		edges:  slices.Concat(below, num.Map(last-first+2, func(k int) float64 { return edge(first + k) }), above),
		at:     at - first + 1,
	}
}

// standardised says how far a share among so many rows is from q: by the score
// or by the likelihood ratio, whichever is less, since each is too bold on one side of a tail.
func standardised(share, q, rows float64) float64 {
	term := func(seen, expected float64) float64 {
		if seen <= 0 {
			return 0
		}
		return seen * math.Log(seen/expected)
	}
	score, ratio := (share-q)*(share-q)/(q*(1-q)), 2*(term(share, q)+term(1-share, 1-q))
	return math.Copysign(math.Sqrt(rows*max(0, min(score, ratio))), share-q)
}

// lowest and highest return the values at an error of z, which differ only on an edge.
func (l ladder) lowest(z float64) float64 { return l.values[sort.SearchFloat64s(l.edges[1:], z)] }

func (l ladder) highest(z float64) float64 {
	return l.values[sort.Search(len(l.values)-1, func(k int) bool { return l.edges[k+1] > z })]
}

// stdError is the arm's interval over the usual number of standard errors. Where ties leave that no
// width, it is the standard error at which the next values would be as unlikely as they are.
func (l ladder) stdError(level float64) float64 {
	z, end := num.Critical(level, 0), len(l.values)-2
	se := (min(l.highest(z), l.values[end]) - max(l.lowest(-z), l.values[1])) / (2 * z)
	if se > 0 {
		return se
	}
	if l.at > 1 {
		se = (l.values[l.at-1] - l.values[l.at]) / l.edges[l.at]
	}
	if l.at < end {
		se = max(se, (l.values[l.at+1]-l.values[l.at])/l.edges[l.at+1])
	}
	return se
}

// apart returns the pair of values, one from each ladder, that has the most gain among those whose errors lie in
// the ellipse of radius z. The gain must rise with the first value and fall with the second.
func apart(up, down ladder, correlation, z float64, gain func(high, low float64) float64) (high, low float64) {
	high, low = up.values[up.at], down.values[down.at]
	best, own := gain(high, low), math.Sqrt(1-correlation*correlation)
	for k := sort.SearchFloat64s(up.edges[1:], -z); k < len(up.values) && up.edges[k] <= z; k++ {
		u := num.Clamp(-correlation*z, up.edges[k], up.edges[k+1]) // where the other's error can be lowest
		other := down.lowest(correlation*u - own*math.Sqrt(max(0, z*z-u*u)))
		if g := gain(up.values[k], other); g > best {
			best, high, low = g, up.values[k], other
		}
	}
	return high, low
}

func inverted(control, treated ladder, correlation, df float64) *Thin {
	baseline := control.values[control.at]
	effect := treated.values[treated.at] - baseline
	t := &Thin{Method: Inversion, df: df}
	t.margin = func(alpha float64) margin {
		z, gap := critical(alpha, df), func(high, low float64) float64 { return high - low }
		mostTreated, leastControl := apart(treated, control, correlation, z, gap)
		mostControl, leastTreated := apart(control, treated, correlation, z, gap)
		return margin{below: effect - (leastTreated - mostControl), above: mostTreated - leastControl - effect}
	}
	t.ratios = func(alpha float64) (low, high float64) {
		z := critical(alpha, df)
		over := func(high, low float64) float64 {
			if low <= 0 && high > low {
				return math.Inf(1)
			}
			return high / low
		}
		return 1/over(apart(control, treated, correlation, z, over)) - 1,
			over(apart(treated, control, correlation, z, over)) - 1
	}
	return t
}

// spanOfRatios returns the interval that holds every split's relative one.
func spanOfRatios(methods []*Thin, alpha float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, t := range methods {
		if t != nil {
			l, h := t.ratios(alpha)
			low, high = min(low, l), max(high, h)
		}
	}
	return low, high
}

// FewestForQuantile returns the independent rows that an arm needs for its q-th quantile to be bounded on both sides.
func FewestForQuantile(q, level float64) float64 {
	z := num.Critical(level, 0) / min(standardised(1, q, 1), -standardised(0, q, 1))
	return z * z
}
