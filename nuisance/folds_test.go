package nuisance

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func TestFoldsSpreadEachStratumAndKeepClustersWhole(t *testing.T) {
	// 30 clusters of 4 rows. Five clusters hold one treated row each.
	clusters := num.Map(120, func(i int) int32 { return int32(i / 4) })
	strata := make([]int32, 120)
	for c := range 5 {
		strata[c*24+2] = 1
	}
	for seed := range uint64(20) {
		f := NewFolds(5, strata, clusters, seed)
		rows, treated := make([]int32, 5), make([]int32, 5)
		for i, fold := range f.Of {
			if fold != f.Of[i/4*4] {
				t.Fatalf("seed %d: cluster %d straddles folds", seed, i/4)
			}
			rows[fold]++
			treated[fold] += strata[i]
		}
		if !slices.Equal(rows, []int32{24, 24, 24, 24, 24}) || !slices.Equal(treated, []int32{1, 1, 1, 1, 1}) {
			t.Errorf("seed %d: folds hold %v rows and %v treated", seed, rows, treated)
		}
	}
}

func TestEachRowIsPredictedByTheOtherFoldInEachArm(t *testing.T) {
	folds := Folds{Of: []int32{0, 0, 0, 1, 1, 1}, Count: 2}
	got, err := NewEngine(Options{}).Fit(t.Context(), folds, Model{
		Y: table.Numbers("y", []float64{1, 2, 6, 10, 20, 30}), W: table.Numbers("w", []float64{1, 3, 1, 1, 1, 0}),
		Arm:     table.Numbers("a", []float64{0, 1, 1, 0, 1, 1}),
		Arms:    2,
		On:      []int32{0, 3, 5},
		Learner: spec.Learner{Kind: "mean"},
	})
	if err != nil {
		t.Fatal(err)
	}
	none := math.NaN()
	for arm, want := range [][]float64{{10, none, none, 1, none, 1}, {20, none, none, 3, none, 3}} {
		same := func(a, b float64) bool { return near.Equal(a, b, 1e-12) || math.IsNaN(a) && math.IsNaN(b) }
		if !slices.EqualFunc(got[0].Values[arm], want, same) {
			t.Errorf("arm %d: predictions = %v, want %v", arm, got[0].Values[arm], want)
		}
	}
}
