package frontdoor

import (
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/spec"
)

func claim(s spec.Spec) study.Claim {
	if s.Mediator == "" { // The study is refused for that, and the graph can add nothing.
		return study.Backdoor(s)
	}
	return study.Claim{
		Words: "given the covariates, " + s.Mediator + " meets the frontdoor criterion",
		Review: func(e *graph.Effect, covariates []string) ([]graph.Finding, error) {
			return e.ReviewMediator(s.Mediator, covariates)
		},
		Propose: func(e *graph.Effect, barred []string) [][]string { return e.Proposals(nil, s.Mediator, barred) },
		Roles:   map[string]string{s.Mediator: "mediator"},
	}
}

func suggest(a *graph.Answer) string {
	if len(a.FrontdoorSets) == 0 || len(a.FrontdoorSets[0]) != 1 {
		return ""
	}
	return "`mediator: " + a.FrontdoorSets[0][0] + "`"
}
