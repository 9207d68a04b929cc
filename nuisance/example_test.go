package nuisance_test

import (
	"context"
	"fmt"
	"log"

	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// Each row is predicted from the other fold, here by its mean.
func ExampleEngine_Fit() {
	y := table.Numbers("y", []float64{1, 3, 10, 30})
	folds := nuisance.Folds{Of: []int32{0, 0, 1, 1}, Count: 2}
	fitted, err := nuisance.NewEngine(nuisance.Options{}).Fit(context.Background(), folds, nuisance.Model{
		Y:       y,
		Learner: spec.Learner{Kind: "mean"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fitted[0].Values[0])
	// Output: [20 20 2 2]
}
