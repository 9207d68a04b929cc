package nuisance

// leastScoutRows is the fewest rows that are worth sharing a search on.
const leastScoutRows = 12_000

// worthScouting reports whether the even folds and the odd both hold many of the training rows.
// A fit then chooses its terms on the half without its held-out fold, so two searches serve all the folds.
func (f Folds) worthScouting(train []int32) bool {
	var sizes [2]int
	for _, i := range train {
		sizes[f.Of[i]%2]++
	}
	return min(sizes[0], sizes[1]) >= leastScoutRows
}
