package datasets_test

import (
	"fmt"
	"log"

	"github.com/causal/causal/datasets"
)

func ExampleDataset_Simulate() {
	training, err := datasets.Named("training")
	if err != nil {
		log.Fatal(err)
	}
	data, effect, err := training.Simulate(500, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Len(), "rows;", "trained is", data.Column("trained").Kind(), "and raises earnings:", effect > 0)
	// Output: 500 rows; trained is binary and raises earnings: true
}
