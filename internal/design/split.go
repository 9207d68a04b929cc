package design

import (
	"fmt"
	"slices"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

const (
	maxFolds     = 1000
	minResamples = 2
)

// Split returns the study with the folds of the given repeat.
func (s Study) Split(repeat int) (Study, error) {
	seed := uint64(s.Seed().At(repeat))
	if name := s.Spec.Crossfit.FoldColumn; name != "" {
		of, first := s.Table.Column(name).Groups()
		s.Folds = nuisance.Folds{Of: of, Count: len(first), Clusters: s.Clusters, Seed: seed}
		if err := s.checkFoldColumn(); err != nil {
			return s, err
		}
		return s, s.checkTraining()
	}
	strata := s.Strata
	if strata == nil {
		strata = make([]int32, s.Len())
	}
	s.Folds = nuisance.NewFolds(s.Spec.Crossfit.Folds, strata, s.Clusters, seed)
	return s, s.checkTraining()
}

func (s Study) checkFoldColumn() error {
	const key = "crossfit.fold_column"
	name, count := s.Spec.Crossfit.FoldColumn, s.Folds.Count
	if asked := s.Spec.Crossfit.Folds; asked != 0 && asked != count {
		return fault.New("the fold column %q has %d values, but `folds` is %d", name, count, asked).In(key).Try("remove `folds`")
	}
	if count < 2 || count > maxFolds {
		return fault.New("the fold column %q has %s", name, num.Counted(count, "value")).In(key).Try("use a column that splits the rows into 2 to %d folds", maxFolds)
	}
	foldOf := map[int32]int32{}
	for i, cluster := range s.Clusters {
		if fold, seen := foldOf[cluster]; seen && fold != s.Folds.Of[i] {
			return fault.New("the fold column %q splits the cluster %q, in row %d", name, s.Table.Column(s.Spec.Cluster).Text(i), s.Position(i)+1).In(key).
				Try("give each cluster one fold, or remove `fold_column` to have the folds drawn by cluster")
		}
		foldOf[cluster] = s.Folds.Of[i]
	}
	return nil
}

// checkTraining refuses a split in which some training set lacks a stratum.
func (s Study) checkTraining() error {
	if s.StrataNames == nil {
		return nil
	}
	total, inFold := make([]int, len(s.StrataNames)), make([]int, len(s.StrataNames)*s.Folds.Count)
	for i, stratum := range s.Strata {
		total[stratum]++
		inFold[int(stratum)*s.Folds.Count+int(s.Folds.Of[i])]++
	}
	for stratum, name := range s.StrataNames {
		if total[stratum] < 2 {
			return fault.New("%s has %s, and an arm needs at least 2 for a variance", name, num.Counted(total[stratum], "row")).In("treatment").
				Try("check the column and any `where`, or leave that arm out")
		}
		for fold := range s.Folds.Count {
			if s.Folds.Count > 1 && inFold[stratum*s.Folds.Count+fold] == total[stratum] {
				return fault.New("%s has %s, all in fold %d of %d, so the models fitted without that fold never see it", name, s.describeStratum(int32(stratum), total[stratum]), fold+1, s.Folds.Count).
					In("crossfit").Try("cross-fitting needs each arm in at least two folds, and so in two clusters if there are any; `crossfit: {folds: 1}` with `learners: linear` fits in sample")
			}
		}
	}
	return nil
}

func (s Study) describeStratum(stratum int32, rows int) string {
	if s.Clusters == nil {
		return num.Counted(rows, "row")
	}
	clusters := map[int32]bool{}
	for i, c := range s.Clusters {
		if s.Strata[i] == stratum {
			clusters[c] = true
		}
	}
	return fmt.Sprintf("%s in %s", num.Counted(rows, "row"), num.Counted(len(clusters), "cluster"))
}

// independent returns each unit's cluster, or its own number if there are no
// clusters, and the first unit of each, numbered from 0 without gaps.
func (s Study) independent() (of, first []int32) {
	if s.Clusters == nil {
		of = num.Map(s.Len(), func(i int) int32 { return int32(i) })
		return of, of
	}
	return table.Numbers("", num.Map(s.Len(), func(i int) float64 { return float64(s.Clusters[i]) })).Groups()
}

// checkResampling refuses the bootstrap where a stratum is one unit or cluster.
// Its mean is then the same in every resample, so its noise would go uncounted.
func (s Study) checkResampling() error {
	if s.Spec.Bootstrap == 0 {
		return nil
	}
	members := map[int32][]int32{}
	for i, stratum := range s.Strata {
		members[stratum] = append(members[stratum], int32(i))
	}
	for _, units := range members {
		if s.CountIndependent(units) < 2 {
			return fault.New("an arm or cohort is a single %s, which resampling cannot vary", s.independentNoun()).In("bootstrap").Try("remove `bootstrap`")
		}
	}
	return nil
}

// CountIndependent counts the given units, or their clusters if there are any.
func (s Study) CountIndependent(units []int32) int {
	if s.Clusters == nil || len(units) == 0 {
		return len(units)
	}
	clusters := num.Take(s.Clusters, units)
	slices.Sort(clusters)
	return len(slices.Compact(clusters))
}

func (s Study) independentNoun() string {
	switch {
	case s.Clusters != nil:
		return "cluster"
	case s.Long != nil:
		return "unit"
	}
	return "row"
}

// Resample returns one bootstrap draw of units, or of clusters if there are any.
// A draw is a weight for each, so the copies of a unit stay in one fold.
func (s Study) Resample(draw int) Study {
	of, first := s.independent()
	random, copies := s.Seed().For("bootstrap").At(draw).Rand(), make([]float64, len(first))
	for range first {
		copies[random.IntN(len(first))]++
	}
	w := s.Weights.Values()
	s.Weights = table.Numbers("weight", num.Map(s.Len(), func(i int) float64 { return num.Weight(w, i) * copies[of[i]] }))
	s.Rerun = true
	return s
}

// shuffled returns c with its values permuted: among whole clusters if c is
// constant within each, and otherwise among units.
func (s Study) shuffled(c *table.Column, seed num.Seed) *table.Column {
	of, first := s.independent()
	for i, v := range c.Values() {
		if v != c.Values()[first[of[i]]] {
			s.Clusters = nil
			of, first = s.independent()
			break
		}
	}
	order := seed.Rand().Perm(len(first))
	return c.Take(num.Map(s.Len(), func(i int) int32 { return first[order[of[i]]] }))
}
