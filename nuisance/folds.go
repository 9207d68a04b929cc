package nuisance

import (
	"cmp"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

// Folds assigns rows to the parts that are held out in turn.
type Folds struct {
	// Of is each row's fold, from 0. If Count is 1, models are fitted and
	// asked to predict in sample.
	Of    []int32
	Count int
	// Clusters numbers each row's cluster from 0, or is nil. Learners keep a
	// cluster together in splits of their own.
	Clusters []int32
	// Seed drives whatever is random in the fits.
	Seed uint64
}

// NewFolds deals rows into count folds at random. Each stratum, numbered from 0
// for every row, is spread evenly, and no cluster straddles two folds.
// Clusters may be nil. A cluster of mixed rows is dealt with its rarest stratum.
func NewFolds(count int, strata, clusters []int32, seed uint64) Folds {
	f := Folds{Of: make([]int32, len(strata)), Count: count, Clusters: clusters, Seed: seed}
	if count <= 1 || len(strata) == 0 {
		return f
	}
	dealt := strata
	if clusters != nil {
		dealt = clusterStrata(strata, clusters)
	}
	// Stratum after stratum, each shuffled, goes round the folds: sizes then
	// differ by at most one, both overall and within a stratum.
	hands := make([][]int32, slices.Max(dealt)+1)
	for unit, stratum := range dealt {
		if stratum >= 0 {
			hands[stratum] = append(hands[stratum], int32(unit))
		}
	}
	random, fold, next := num.Seed(seed).For("folds").Rand(), make([]int32, len(dealt)), 0
	for _, hand := range hands {
		random.Shuffle(len(hand), func(a, b int) { hand[a], hand[b] = hand[b], hand[a] })
		for _, unit := range hand {
			fold[unit] = int32(next % count)
			next++
		}
	}
	f.Of = num.Take(fold, clusters)
	return f
}

// clusterStrata returns each cluster's rarest stratum, or -1 for a number that no row has.
func clusterStrata(strata, clusters []int32) []int32 {
	size := make([]int, slices.Max(strata)+1)
	for _, stratum := range strata {
		size[stratum]++
	}
	rarest := slices.Repeat([]int32{-1}, int(slices.Max(clusters))+1)
	for i, c := range clusters {
		if s, old := strata[i], rarest[c]; old < 0 || cmp.Or(cmp.Compare(size[s], size[old]), cmp.Compare(s, old)) < 0 {
			rarest[c] = s
		}
	}
	return rarest
}

// list returns a copy of rows, or every row if it is nil.
func (f Folds) list(rows []int32) []int32 {
	if rows != nil {
		return slices.Clone(rows)
	}
	return num.Every(len(f.Of))
}

// deal parts rows, or every row if it is nil, by their fold.
func (f Folds) deal(rows []int32) [][]int32 {
	return learn.Cross{Fold: f.Of, Folds: f.Count}.ByFold(f.list(rows))
}

// outside returns those of rows that may be learned from when a fold is held out.
func (f Folds) outside(rows []int32, fold int) []int32 {
	if f.Count == 1 {
		return rows
	}
	return learn.Cross{Fold: f.Of}.Without(rows, fold)
}
