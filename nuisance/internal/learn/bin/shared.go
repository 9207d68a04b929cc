package bin

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

// MaxArms is the most values of a treatment that are arms. More are doses, which trees smooth.
const MaxArms = 16

// Arm returns the feature that is the treatment of a pooled fit, which is the last, or -1.
func Arm(d learn.Data, features []Feature) int {
	if last := len(features) - 1; d.Pooled && last >= 0 && features[last].Source == len(d.X)-1 {
		return last
	}
	return -1
}

// Unit returns what a learner's own splits keep together: a row's cluster, or else the row.
func Unit(d learn.Data, row int32) int {
	if d.Cluster != nil {
		return int(d.Cluster[row])
	}
	return int(row)
}

// Center returns the rows' mean target, exact if it is constant, and their mean weight.
func Center(d learn.Data, rows []int32) (mean, weight float64) {
	origin, total, mass := d.Y[rows[0]], 0.0, 0.0
	for _, row := range rows {
		w := num.Weight(d.W, row)
		total, mass = total+w*(d.Y[row]-origin), mass+w
	}
	return origin + total/mass, mass / float64(len(rows))
}

// Choices returns the logarithm of the number of ways to take some of a
// category's levels, over the ways to take one. With so many subsets to choose
// from, noise alone would beat the ordered features; so a split of a category
// must gain this much more, in units of noise.
func Choices(levels, taken int) float64 {
	return logFactorial[levels-1] - logFactorial[taken] - logFactorial[levels-taken]
}

var logFactorial = func() (table [Max + 2]float64) {
	for n := 2; n < len(table); n++ {
		table[n] = table[n-1] + math.Log(float64(n))
	}
	return table
}()
