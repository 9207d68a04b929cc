package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/spec"
)

func Example_studyFile() {
	study, err := pipeline.Load("testdata/coupons.yaml")
	if err != nil {
		log.Fatal(err)
	}
	out, err := pipeline.Run(context.Background(), study, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}
	e := out.Result.Estimates[0]
	fmt.Printf("%s: %.1f, from %.1f to %.1f\n", e.Outcome, e.Estimate, *e.MeanControl, *e.MeanTreated)
	// Output: spend: 4.0, from 11.0 to 15.0
}

func Example_columnsInMemory() {
	// Spend is 10 higher in the city, and 3 higher with a coupon. The city gets most coupons.
	data, err := table.New(
		table.Texts("area", []string{"city", "city", "city", "city", "town", "town", "town", "town"}),
		table.Numbers("coupon", []float64{1, 1, 1, 0, 1, 0, 0, 0}),
		table.Numbers("spend", []float64{22, 23, 24, 20, 13, 9, 10, 11}),
	)
	if err != nil {
		log.Fatal(err)
	}
	linear := spec.Learner{Kind: "linear"}
	out, err := pipeline.Run(context.Background(), spec.Spec{
		Treatment: "coupon", Outcome: []spec.Outcome{{Name: "spend"}}, Covariates: []string{"area"},
		Estimators: []string{"aiptw", "difference"},
		Learners:   spec.Learners{Outcome: linear, Treatment: linear},
		Crossfit:   spec.Crossfit{Folds: 1},
	}, pipeline.Options{Table: data})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range out.Result.Estimates {
		fmt.Printf("%s: %.1f\n", e.Estimator, e.Estimate)
	}
	// Output:
	// aiptw: 3.0
	// difference: 8.0
}

// With a cache, a study that differs only in what is made of the fits fits nothing.
func Example_cache() {
	study, err := pipeline.Load("testdata/coupons.yaml")
	if err != nil {
		log.Fatal(err)
	}
	options := pipeline.Options{Cache: store.NewMemory(64 << 20)}
	for _, study.Level = range []float64{0.95, 0.9} {
		out, err := pipeline.Run(context.Background(), study, options)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("fitted:", out.FitsRun > 0)
	}
	// Output:
	// fitted: true
	// fitted: false
}
