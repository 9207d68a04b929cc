package longitudinal

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// A kind is the units that were alike in some way before the first treatment.
type kind struct {
	words string
	units []int32
}

// kindsBy sorts the units by a column's levels or, if it holds many numbers, into its outer tenths.
func kindsBy(x *table.Column) (kinds []kind) {
	const few = 10
	values := x.Values()
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
	levels := slices.Compact(slices.Clone(sorted))
	if len(levels) > few && x.Kind() != table.Category {
		low, high := sorted[len(sorted)/few], sorted[len(sorted)-1-len(sorted)/few]
		return []kind{
			{"the lowest " + x.Name(), num.Where(len(values), func(i int) bool { return values[i] < low })},
			{"the highest " + x.Name(), num.Where(len(values), func(i int) bool { return values[i] > high })},
		}
	}
	kinds = make([]kind, len(levels))
	for i, v := range values {
		if k, found := slices.BinarySearch(levels, v); found {
			kinds[k].units = append(kinds[k].units, int32(i))
		}
	}
	for k, one := range kinds {
		kinds[k].words = x.Name() + " = " + x.Text(int(one.units[0]))
	}
	return kinds
}

// unfollowed finds the largest kind of unit of which hardly any follow some regime to the outcome, and returns its
// share. Over many periods the followers are few, so a kind counts only if a lot would hardly have given it so few.
func unfollowed(s study.Study, all []following) (share float64, message string) {
	const unlikely, enough = 0.01, 5
	var baseline []kind
	for _, x := range history(s, 0) {
		baseline = append(baseline, kindsBy(x)...)
	}
	for _, f := range all {
		kinds := slices.Concat(baseline, kindsBy(table.Numbers("first chance of treatment", f.first)))
		count := len(num.Where(s.Len(), func(i int) bool { return f.weight[i] > 0 }))
		for _, k := range kinds {
			followed := len(num.Where(len(k.units), func(j int) bool { return f.weight[k.units[j]] > 0 }))
			if followed >= enough {
				continue
			}
			lot := distuv.Binomial{N: float64(count), P: float64(len(k.units)) / float64(s.Len())}
			if lot.CDF(float64(followed))*float64(len(kinds)) > unlikely {
				continue
			}
			among := make([]float64, s.Len())
			for _, i := range k.units {
				among[i] = 1
			}
			if size := num.Mean(among, s.Weights.Values()); size > share {
				share = size
				message = fmt.Sprintf("Of the %s with %s (%.1f%% of all), %d followed the regime %s to the outcome.",
					num.Counted(len(k.units), "unit"), k.words, 100*size, followed, f.Name)
			}
		}
	}
	return share, message
}
