package study

import (
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/pipeline/spec"
)

// A Claim is what a design needs of a causal graph.
type Claim struct {
	// Words say what it means that Review finds no bias. They complete "By the graph, ...".
	Words string
	// Review returns what the graph holds against the design with those covariates.
	Review func(e *graph.Effect, covariates []string) ([]graph.Finding, error)
	// Propose returns sets of covariates to review, the best first, with none of the barred.
	Propose func(e *graph.Effect, barred []string) [][]string
	// Roles gives the role of each node that the design leans on, beside the treatment, outcomes and covariates.
	Roles map[string]string
}

// Backdoor claims that adjusting for the covariates is enough.
func Backdoor(spec.Spec) Claim {
	return Claim{
		Words: "the covariates block every backdoor path and open no other",
		Review: func(e *graph.Effect, covariates []string) ([]graph.Finding, error) {
			return e.Review(covariates), nil
		},
		Propose: func(e *graph.Effect, barred []string) [][]string { return e.Proposals(nil, "", barred) },
	}
}

// Timing claims only that the treatment affects no covariate. Beyond completes "a graph cannot vouch ...".
func Timing(s spec.Spec, beyond string) Claim {
	c := Backdoor(s)
	c.Words = "the treatment affects no covariate (a graph cannot vouch " + beyond + ")"
	c.Review = func(e *graph.Effect, covariates []string) ([]graph.Finding, error) {
		return e.ReviewTiming(covariates), nil
	}
	return c
}
