package estimators_test

import (
	"fmt"
	"log"

	"github.com/causal/causal/estimators"
)

// Any model can supply the predictions, as long as each was made out of fold.
func ExampleAIPTW() {
	effect, err := estimators.AIPTW(
		estimators.Sample{Y: []float64{3, 1, 5, 2}, A: []float64{1, 0, 1, 0}},
		estimators.Predictions{Q0: []float64{1, 1, 1, 1}, Q1: []float64{2, 2, 4, 4}, G: []float64{.25, .5, .5, .75}},
		estimators.Options{Estimand: estimators.ATE},
	)
	if err != nil {
		log.Fatal(err)
	}
	interval := estimators.Infer(effect.Estimate, nil, 0.95)
	fmt.Printf("%.2f (%.2f to %.2f)\n", interval.Estimate, interval.Low, interval.High)
	// Output: 2.50 (-0.05 to 5.05)
}
