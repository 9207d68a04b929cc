// Command study-file runs a study from Go and prints its summary.
//
//	go run ./examples/study-file STUDY.yaml
package main

import (
	"context"
	"log"
	"os"

	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/reports"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: study-file STUDY.yaml")
	}
	study, err := pipeline.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	out, err := pipeline.Run(context.Background(), study, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := reports.Summary(os.Stdout, out.Result); err != nil {
		log.Fatal(err)
	}
}
