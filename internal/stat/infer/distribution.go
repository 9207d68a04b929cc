package infer

import (
	"cmp"
	"slices"
	"sort"

	"github.com/causal/causal/internal/base/num"
)

// A Distribution is the distinct values of an outcome, rising, with the share of the weight at or below each.
type Distribution struct{ Values, Shares []float64 }

// NewDistribution returns that of y under the weights w, which may be nil, over some units that have weight.
func NewDistribution(y, w []float64, units []int32) Distribution {
	type point struct{ y, w float64 }
	points := num.Map(len(units), func(k int) point { return point{y[units[k]], num.Weight(w, units[k])} })
	slices.SortFunc(points, func(a, b point) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.w, b.w)) })
	var d Distribution
	total := 0.0
	for _, p := range points {
		if p.w == 0 {
			continue
		}
		if len(d.Values) == 0 || d.Values[len(d.Values)-1] != p.y {
			d.Values, d.Shares = append(d.Values, p.y), append(d.Shares, 0)
		}
		total += p.w
		d.Shares[len(d.Shares)-1] = total
	}
	for k := range d.Shares {
		d.Shares[k] /= total
	}
	return d
}

// place returns where the least value is whose share reaches q, but for the rounding of a sum.
func (d Distribution) place(q float64) int {
	const rounding = 1e-10
	return sort.SearchFloat64s(d.Shares, q-rounding)
}

// Quantile returns the least value at which the share reaches q.
func (d Distribution) Quantile(q float64) float64 { return d.Values[d.place(q)] }

// Pivot returns the place of the value whose share decides the quantile: of the quantile and the
// value before it, the one whose share is nearer q. That share is 1 only if there is a single value.
func (d Distribution) Pivot(q float64) int {
	k := d.place(q)
	if k > 0 && (k == len(d.Values)-1 || q-d.Shares[k-1] < d.Shares[k]-q) {
		return k - 1
	}
	return k
}

// Through returns the distribution with all its log odds moved alike, so that the k-th value has the given share.
func (d Distribution) Through(k int, share float64) Distribution {
	own := d.Shares[k]
	if own == 1 {
		return d
	}
	const most = 20 // A corrected share can stray past 0 or 1.
	share = num.Clamp(share, own/most, 1-(1-own)/most)
	odds := share / (1 - share) * (1 - own) / own
	return Distribution{d.Values, num.Map(len(d.Shares), func(j int) float64 {
		return odds * d.Shares[j] / (odds*d.Shares[j] + (1 - d.Shares[j]))
	})}
}

// Tied returns the share of the weight that is at the q-th quantile itself.
func (d Distribution) Tied(q float64) float64 {
	k := d.place(q)
	if k == 0 {
		return d.Shares[0]
	}
	return d.Shares[k] - d.Shares[k-1]
}
