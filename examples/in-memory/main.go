// Command in-memory runs a study on columns that the program made itself.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/spec"
)

func main() {
	// Loyal customers get more coupons and spend more. A coupon adds 3.
	const n = 2000
	random := rand.New(rand.NewPCG(1, 2))
	loyalty, coupon, spend := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		loyalty[i] = random.Float64()
		if random.Float64() < 0.2+0.6*loyalty[i] {
			coupon[i] = 1
		}
		spend[i] = 20 + 10*loyalty[i] + 3*coupon[i] + 2*random.NormFloat64()
	}
	data, err := table.New(
		table.Numbers("loyalty", loyalty),
		table.Numbers("coupon", coupon),
		table.Numbers("spend", spend),
	)
	if err != nil {
		log.Fatal(err)
	}

	study := spec.Spec{Treatment: "coupon", Outcome: []spec.Outcome{{Name: "spend"}}, Covariates: []string{"loyalty"}}
	out, err := pipeline.Run(context.Background(), study, pipeline.Options{Table: data})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range out.Result.Estimates {
		fmt.Printf("%-10s %.2f (%.2f to %.2f)\n", e.Estimator, e.Estimate, e.CILow, e.CIHigh)
	}
}
