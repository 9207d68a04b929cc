package dense

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// A ranking replaces a long-tailed column's values by their normal scores (van der Waerden, 1952), in 255
// even steps. A model that is linear in those cannot run away in the tail. Like bins, it depends on the column alone.
type ranking struct {
	steps []scorer.Step // from a value to its code
	codes []uint8       // by the table's row; 0 is a gap
}

var rankings learn.Views[struct{}, *ranking]

// rankingOf returns nil for a column whose tails are short.
func rankingOf(c *table.Column) *ranking {
	return rankings.Of(c, struct{}{}, func() *ranking {
		sorted := glance(c.Values())
		if c.Kind() == table.Binary || !longTailed(sorted) {
			return nil
		}
		r := &ranking{steps: normalScores(sorted), codes: make([]uint8, 0, c.Len())}
		scratch := make([]float64, 1024)
		for values := range slices.Chunk(c.Values(), len(scratch)) {
			part := scratch[:copy(scratch, values)]
			scorer.Apply(r.steps, part)
			for _, code := range part {
				r.codes = append(r.codes, uint8(code))
			}
		}
		return r
	})
}

// glance returns some thousands of the values that are present, in increasing order.
func glance(values []float64) []float64 {
	const most = 8192
	if all := values; len(all) > most {
		r := num.Seed(0).Rand()
		values = num.Map(most, func(int) float64 { return all[r.IntN(len(all))] })
	}
	return slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(values), math.IsNaN)))
}

// longTailed reports whether the values' skewness or kurtosis is well beyond a normal's.
func longTailed(sorted []float64) bool {
	if len(sorted) == 0 {
		return false
	}
	reach, middle := sorted[len(sorted)-1]/2-sorted[0]/2, sorted[len(sorted)/2]
	z := num.Map(len(sorted), func(k int) float64 { return (sorted[k]/2 - middle/2) / reach })
	mean, spread := num.Mean(z, nil), math.Sqrt(num.Variance(z, nil))
	moment := func(power float64) float64 {
		return num.MeanOf(len(z), nil, func(k int) float64 { return math.Pow((z[k]-mean)/spread, power) })
	}
	return math.Abs(moment(3)) > 1 || moment(4) > 6
}

// normalScores returns the steps that give a value the code of its middle rank among the sorted.
func normalScores(sorted []float64) []scorer.Step {
	const farthest = 3.6 // standard deviations
	var cuts []float64
	codes := []float64{0}
	for from, to := 0, 0; from < len(sorted); from = to {
		for to < len(sorted) && sorted[to] == sorted[from] {
			to++
		}
		score := math.Sqrt2 * math.Erfinv(float64(from+to)/float64(len(sorted))-1)
		code := 128 + math.Round(127*num.Clamp(score/farthest, -1, 1))
		if code == codes[len(codes)-1] {
			continue
		}
		if from > 0 {
			cuts = append(cuts, sorted[from-1]/2+sorted[from]/2)
		}
		codes = append(codes, code)
	}
	return []scorer.Step{scorer.Bin(cuts), scorer.Lookup(codes, 0, 0)}
}

// learnRanks is [part.learnNumber] for a ranked column.
func (p *part) learnRanks(d learn.Data) {
	var mass [256]float64
	for _, i := range d.Train {
		mass[p.ranking.codes[i]] += num.Weight(d.W, i)
	}
	codes := num.Map(255, func(k int) float64 { return float64(k + 1) })
	absent, present := mass[0], num.Sum(mass[1:])
	if spread := math.Sqrt(num.Variance(codes, mass[1:])); spread > 1e-6 {
		p.number = true
		p.features = append(p.features, scaling{num.Mean(codes, mass[1:]), math.Sqrt(1+absent/present) / spread})
	}
	if absent > 0 && present > 0 {
		p.features = append(p.features, indicator(absent, present))
	}
	if !p.gaps {
		p.bytes = p.ranking.codes
	}
}

// code returns a value's code, or NaN for a gap.
func (r *ranking) code(value float64) float64 {
	x := []float64{value}
	scorer.Apply(append(slices.Clip(r.steps), scorer.Drop(0)), x)
	return x[0]
}

// gather returns the rows' codes, with NaN in the gaps.
func (r *ranking) gather(rows []int32) []float64 {
	return num.Map(len(rows), func(j int) float64 {
		if r.codes[rows[j]] == 0 {
			return math.NaN()
		}
		return float64(r.codes[rows[j]])
	})
}
