package learn

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// Deal splits the training rows at random into at most count parts, none empty
// and each increasing. A cluster stays in one part, unless it is the only one.
// Without clusters, each part gets its share of a binary target's two classes.
func (d Data) Deal(count int, seed num.Seed) [][]int32 {
	r := seed.Rand()
	part := make([]int, len(d.Train))
	if clusters := slices.Compact(slices.Sorted(slices.Values(num.Take(d.Cluster, d.Train)))); len(clusters) > 1 {
		order := r.Perm(len(clusters))
		for k, i := range d.Train {
			place, _ := slices.BinarySearch(clusters, d.Cluster[i])
			part[k] = order[place] % count
		}
	} else {
		up, down := 0, len(d.Train) // the classes are dealt from opposite ends
		for _, k := range r.Perm(len(d.Train)) {
			if d.Binary && d.Y[d.Train[k]] == 1 {
				down--
				part[k] = down % count
			} else {
				part[k] = up % count
				up++
			}
		}
	}
	parts := make([][]int32, count)
	for k, i := range d.Train {
		parts[part[k]] = append(parts[part[k]], i)
	}
	return slices.DeleteFunc(parts, func(rows []int32) bool { return len(rows) == 0 })
}

// Thin returns d with at most that many training rows, drawn at random.
func (d Data) Thin(most int, seed num.Seed) Data {
	if len(d.Train) <= most {
		return d
	}
	r, kept := seed.Rand(), make([]int32, 0, most)
	for k, i := range d.Train {
		if r.IntN(len(d.Train)-k) < most-len(kept) {
			kept = append(kept, i)
		}
	}
	d.Train = kept
	return d
}

// Thinned returns the note, if one is due, that a learner saw only few of the rows of all.
func Thinned(learner string, few, all Data) []Note {
	if len(few.Train) == len(all.Train) {
		return nil
	}
	return []Note{{Column: -1, Text: learner + " learned from a random " + num.Count(len(few.Train)) + " rows"}}
}
