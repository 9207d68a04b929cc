package label

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/features"
	"gonum.org/v1/gonum/floats"
)

// spreadOut chooses a batch from the pool. The best scores alone would be near copies of each other, whose labels all
// say the same. So it shortlists several times the batch, and takes from those one row after another: the one whose
// score, times its distance from the nearest already taken, is greatest.
func spreadOut(set features.Set, pool []int32, scores []float64, size int, seed num.Seed) []int32 {
	const sliver = 1e-9 // keeps either factor from erasing the other
	rows := shortlist(set, pool, scores, size, seed)
	points := num.Map(len(rows), func(k int) []float64 {
		x := make([]float64, set.Width())
		set.Fill(x, rows[k])
		return x
	})
	nearest, batch := num.Filled(len(rows), math.Inf(1)), make([]int32, 0, size)
	for next := 0; len(batch) < size; {
		taken, most := points[next], -1.0
		batch, points[next] = append(batch, rows[next]), nil
		for k, x := range points {
			if x == nil {
				continue
			}
			nearest[k] = min(nearest[k], floats.Distance(x, taken, 2))
			if worth := (scores[rows[k]] + sliver*scores[rows[0]]) * (nearest[k] + sliver); worth > most {
				next, most = k, worth
			}
		}
	}
	return batch
}

// shortlist returns the rows of the best scores, the best first and ties at random.
// Of rows with the very same covariates, the k-th counts for a k-th of its score.
func shortlist(set features.Set, pool []int32, scores []float64, size int, seed num.Seed) []int32 {
	const timesTheBatch = 5
	type entry struct {
		row   int32
		score float64
	}
	order, copies, x := seed.Rand().Perm(len(pool)), map[uint64]float64{}, make([]float64, set.Width())
	entries := num.Map(len(pool), func(k int) entry {
		row, hash := pool[order[k]], num.Seed(0)
		set.Fill(x, row)
		for _, v := range x {
			hash = hash.At(int(math.Float64bits(v)))
		}
		copies[uint64(hash)]++
		return entry{row, scores[row] / copies[uint64(hash)]}
	})
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.score, a.score) })
	return num.Map(min(len(pool), timesTheBatch*size), func(k int) int32 { return entries[k].row })
}
