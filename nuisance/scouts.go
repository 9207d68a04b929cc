package nuisance

import (
	"slices"
)

// leastScoutRows is the fewest rows that are worth sharing a search on.
const leastScoutRows = 12_000

// scouts parts the training rows into those of the even folds and of the odd, or returns nothing if either part is
// small. A fit chooses its terms on the part without its held-out fold, so two searches serve all the folds.
func (f Folds) scouts(train []int32) (parts [2][]int32) {
	if len(train) < 2*leastScoutRows {
		return parts
	}
	for parity := range parts {
		parts[parity] = slices.Clone(sift(slices.Clone(train), func(i int32) bool { return int(f.Of[i])%2 == parity }))
	}
	if min(len(parts[0]), len(parts[1])) < leastScoutRows {
		return [2][]int32{}
	}
	return parts
}
