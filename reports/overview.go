package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// reading is one word for what an estimate shows.
func (s study) reading(e result.Estimate) string {
	if set := interpret.ConfidenceSet(s.Result, e); set != nil {
		return set.Label
	}
	if settled(e) {
		return direction(e)
	}
	return "not settled"
}

func (s study) tally(headlines []result.Estimate) string {
	count := map[string]int{}
	for _, e := range headlines {
		count[s.reading(e)]++
	}
	allowing := ""
	if headlines[0].BandLow != nil {
		allowing = ", allowing for how many were tested"
	}
	cause := s.cause(result.Estimate{})
	if s.Question.Treated == "" && s.Question.Control != "" {
		cause += " (each arm against " + s.Question.Control + ")"
	}
	if e := headlines[0]; e.Compares != "" {
		cause = "each " + e.Compares + " against the reference"
	} else if e.EffectOf != "" {
		cause = strings.TrimSuffix(e.EffectOf, ",")
	}
	count["other"] = len(headlines) - count["raises"] - count["lowers"]
	var parts []string
	for _, kind := range []struct{ reading, one, many string }{
		{"raises", "a rise", "rises"},
		{"lowers", "a fall", "falls"},
		{"other", "not settled", "not settled"},
	} {
		if n := count[kind.reading]; n == 1 {
			parts = append(parts, "1 is "+kind.one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d are %s", n, kind.many))
		}
	}
	kind := "the average effect"
	if slices.ContainsFunc(headlines, interpret.IsQuantile) {
		kind = "the effect"
	}
	return fmt.Sprintf("%s of the %d effects of %s, %s%s. Each is %s%s.",
		s.condition(), len(headlines), cause, num.Listed(parts), allowing, kind, s.forWhom())
}

func (s study) overview(headlines []result.Estimate) *result.Table {
	caption := s.unitNote(headlines)
	if headlines[0].BandLow != nil {
		caption = "Each interval stands alone, but the reading allows for how many effects were tested. " + caption
	}
	return tabulate(strings.TrimSpace(caption), headlines,
		outcomeField, armField, s.effectField(), s.intervalField(),
		s.baselineField(), estimateField{"Reading", s.reading})
}
