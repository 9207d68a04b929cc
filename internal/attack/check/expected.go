package check

import (
	"context"
	"strings"

	"github.com/causal/causal/internal/study"
)

// expected reports how the data met the study's `expect`.
func expected(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	clauses := in.Arrival.Unmet
	if clauses == nil {
		clauses = in.Arrival.Met
	}
	if clauses == nil {
		return study.Skipped("The study states no `expect`."), nil
	}
	message := strings.Join(clauses, "; ")
	return l.Judge(float64(in.Arrival.Misses), strings.ToUpper(message[:1])+message[1:]+".",
		"The data may be late, partly loaded or loaded twice. Run again once it is whole, or correct `expect`."), nil
}
