// Package assess values a policy on transitions that had no part in learning it.
//
// Fitted Q evaluation is done by least squares, on features that networks learned from other rows. It is then a
// weighted sum of the rewards, so that its variance follows from the errors in its own equations. The other
// estimators bring weights of their own, and correct it by their weighted sum of those errors.
package assess

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide/learn/train"
)

// A Sample is the held-out part of a log, and what is to be valued.
type Sample struct {
	*train.Data
	Rows   []int32
	Starts []int32 // the states over which the value is averaged
	// Cluster numbers the independent units, for each of Rows and then for each of Starts.
	Cluster []int32
	// Place has the coordinates in which near states are alike.
	Place vec.Matrix

	Discount float64
	Horizon  int // the steps that count, or zero for all
	Seed     num.Seed
}

// An Estimate is a value with what each row, and then each start, adds to its error.
type Estimate struct {
	Value     float64
	influence []float64
	// unseen is the variance from where the policy goes and the rows did not.
	unseen float64
}

// Doubting returns e with a further error of about that size, which no row shows.
func (e Estimate) Doubting(size float64) Estimate {
	e.unseen += size * size
	return e
}

// Minus returns the difference of two estimates from one sample.
func (e Estimate) Minus(f Estimate) Estimate {
	return Estimate{
		Value: e.Value - f.Value, unseen: e.unseen + f.unseen,
		influence: num.Map(len(e.influence), func(i int) float64 { return e.influence[i] - f.influence[i] }),
	}
}

// Variance returns an estimate's variance, and its degrees of freedom. If the state holds all that matters, the
// rows' errors are uncorrelated. Whole units make no such assumption, but are few. The larger answer is taken.
func (s *Sample) Variance(e Estimate) (variance, df float64) {
	totals := make([]float64, slices.Max(s.Cluster)+1)
	for i, v := range e.influence {
		totals[s.Cluster[i]] += v
	}
	units := float64(s.Cluster[len(s.Rows)-1] + 1)
	byUnit := num.Dot(totals, totals) * units / (units - 1)
	return max(byUnit, num.Dot(e.influence, e.influence)) + e.unseen, units - 1
}

// stages is the most parts into which a horizon is cut. Within one, the errors of its middle step stand for all.
const stages = vec.Lanes

// stage returns the part of the horizon that step t lies in.
func (s *Sample) stage(t int) int {
	if s.Horizon == 0 {
		return 0
	}
	return t * min(stages, s.Horizon) / s.Horizon
}

// reach returns the number of steps that carry any weight to speak of.
func (s *Sample) reach() int {
	const furthest = 2000
	if s.Horizon > 0 {
		return s.Horizon
	}
	return int(num.Clamp(math.Ceil(math.Log(1e-3)/math.Log(min(s.Discount, 0.9999))), 1, furthest))
}

// Corrected returns the doubly robust estimate with other weights, which have a column for each stage.
func (f *Fit) Corrected(weights vec.Matrix) Estimate {
	// The fit's own weights take over from the others in whatever the features can express.
	explained := vec.New(weights.Rows, stages)
	vec.Mul(explained, f.z, narrow(cross(f.z, weights), f.z.Cols))
	e := f.Estimate
	e.influence = slices.Clone(e.influence)
	for i := range weights.Rows {
		for g, u := range weights.Row(i) {
			miss := float64(f.errors.Row(i)[g])
			e.Value += float64(u) * miss
			e.influence[i] += float64(u-explained.Row(i)[g]) * miss * f.inflate[i]
		}
	}
	return e
}

// Effective returns the number of rows with equal weights that would be as precise.
func Effective(weights vec.Matrix) float64 { return num.Effective(totals(weights)) }

// Total returns the sum of the weights: the discounted number of steps that they count.
func Total(weights vec.Matrix) float64 { return num.Sum(totals(weights)) }

func totals(m vec.Matrix) []float64 {
	return num.Map(m.Rows, func(i int) (total float64) {
		for _, v := range m.Row(i) {
			total += float64(v)
		}
		return total
	})
}
