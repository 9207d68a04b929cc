package study

import (
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance"
)

const maxFolds = 1000

// Split returns the study with the folds of the given repeat.
func (s Study) Split(repeat int) (Study, error) {
	seed := uint64(s.Seed().At(repeat))
	if name := s.Spec.Crossfit.FoldColumn; name != "" {
		of, first := s.Table.Column(name).Groups()
		s.Folds = nuisance.Folds{Of: of, Count: len(first), Clusters: s.Clusters, Seed: seed}
		if err := s.checkFoldColumn(); err != nil {
			return s, err
		}
		return s, s.CheckTraining()
	}
	strata := s.Strata
	if strata == nil {
		strata = make([]int32, s.Len())
	}
	s.Folds = nuisance.NewFolds(s.Spec.Crossfit.Folds, strata, s.Clusters, seed)
	return s, s.CheckTraining()
}

func (s Study) checkFoldColumn() error {
	const key = "crossfit.fold_column"
	name, count := s.Spec.Crossfit.FoldColumn, s.Folds.Count
	if asked := s.Spec.Crossfit.Folds; asked != 0 && asked != count {
		return fault.New("the fold column %q has %d values, but `folds` is %d", name, count, asked).In(key).
			Try("remove `folds`")
	}
	if count < 2 || count > maxFolds {
		return fault.New("the fold column %q has %s", name, num.Counted(count, "value")).In(key).
			Try("use a column that splits the rows into 2 to %d folds", maxFolds)
	}
	foldOf := map[int32]int32{}
	for i, cluster := range s.Clusters {
		if fold, seen := foldOf[cluster]; seen && fold != s.Folds.Of[i] {
			return s.SplitsCluster(i)
		}
		foldOf[cluster] = s.Folds.Of[i]
	}
	return nil
}

// SplitsCluster is the refusal of a fold column that parts unit i from the rest of its cluster.
func (s Study) SplitsCluster(i int) error {
	return fault.New("the fold column %q splits the cluster %q, in row %d",
		s.Spec.Crossfit.FoldColumn, s.ClusterColumn().Text(i), s.Position(i)+1).In("crossfit.fold_column").
		Try("give each cluster one fold, or remove `fold_column` to have the folds drawn by cluster")
}

// CheckTraining refuses a split in which some training set lacks a stratum.
func (s Study) CheckTraining() error {
	if s.StrataNames == nil {
		return nil
	}
	folds := s.Folds.Count
	total, inFold := make([]int, len(s.StrataNames)), make([]int, len(s.StrataNames)*folds)
	for i, stratum := range s.Strata {
		total[stratum]++
		inFold[int(stratum)*folds+int(s.Folds.Of[i])]++
	}
	for stratum, name := range s.StrataNames {
		rows := total[stratum]
		if rows < 2 {
			return fault.New("%s has %s, and an arm needs at least 2 for a variance", name, num.Counted(rows, "row")).
				In("treatment").Try("check the column and any `where`, or leave that arm out")
		}
		if fold := slices.Index(inFold[stratum*folds:][:folds], rows); fold >= 0 && folds > 1 {
			return fault.New("%s has %s, all in fold %d of %d, so the models fitted without that fold never see it",
				name, s.describeStratum(int32(stratum)), fold+1, folds).In("crossfit").
				Try("cross-fitting needs each arm in at least two folds, and so in two clusters if there are any; " +
					"`crossfit: {folds: 1}` with `learners: linear` fits in sample")
		}
	}
	return nil
}

func (s Study) describeStratum(stratum int32) string {
	units := num.Where(s.Len(), func(i int) bool { return s.Strata[i] == stratum })
	rows := num.Counted(len(units), "row")
	if s.Clusters == nil {
		return rows
	}
	return rows + " in " + num.Counted(s.CountIndependent(units), "cluster")
}
