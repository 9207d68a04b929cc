// Package interrupted compares one series, from some period on, with a forecast from its own past.
package interrupted

import (
	"fmt"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const forecastName = "forecast"

// Design is the interrupted time series' line of the table.
var Design = &study.Design{
	Name: "interrupted",
	When: "reached everyone at once, and you have a long series from before",
	Keys: []study.Key{
		long.Time,
		{Name: long.Start.Name, Flag: long.Start.Flag, Prompt: "The first period after the change."},
		{Name: "seasons", Example: "[7]", Why: "the lengths of the cycles, in periods"},
		{Name: "trend", Example: noTrend, Why: "the series has no steady rise or fall"},
	},
	CovariatesPrompt: "Any control series, which move with the outcome and which the change did not touch.",

	Columns: func(s spec.Spec) []study.Use { return study.Uses("time", study.Exclusive|study.NotAdjusted, s.Time) },
	Estimators: []study.Estimator{{
		Name: forecastName, Words: "an interrupted time series", Reads: study.Covariates,
		Gloss: "is the gap between the series and what its past predicted",
	}},
	Memory: func(spec.Spec) memory.Design { return memory.Design{Estimators: 1, Vectors: 2} },

	Validate:  validate,
	Bind:      bind,
	Run:       run,
	Finish:    finish,
	Describe:  describe,
	CountArms: func(s study.Study) []result.Count { return countRows(s, nil) },
	CountRows: countRows,
	Checks:    checks,
	Claim:     study.Backdoor,
	Caveat:    ", if there is no control group",
}

const linearTrend, noTrend = "linear", "none"

func validate(s spec.Spec) error {
	p := study.Problems{long.ValidatePath(s)}
	if s.Start == "" {
		p.Add(study.Required("start", "the first period after the change"))
	}
	if s.Treatment+s.Treated != "" {
		p.Refuse("treatment", "`start` alone says what is treated in an interrupted time series",
			"remove `treatment` and any `treated`; if some rows after the start were not treated, use the did design")
	}
	return p.Err()
}

func describe(s study.Study) study.Description {
	sp, t := s.Spec, timelineOf(s)
	terms := []string{"a level"}
	if sp.Trend == linearTrend {
		terms = append(terms, "a linear trend")
	}
	for _, length := range sp.Seasons {
		terms = append(terms, fmt.Sprintf("a cycle of %v periods", length))
	}
	if len(s.X) > 0 {
		terms = append(terms, num.Listed(sp.Covariates))
	}
	var method study.Sentences
	method.Say("We estimated the effect by an interrupted time series, with no control group: a regression on %s was "+
		"fitted to the %s before %s, and forecast the %s from then on.", num.Listed(terms),
		num.Counted(t.start, "period"), t.Periods[t.start], num.Count(len(t.Periods)-t.start))
	method.Say("Its noise was the sum of an autoregressive and an independent part, " +
		"averaged over their persistence and shares by the restricted likelihood.")
	d := study.Description{
		Population: "each period from the start", Method: method.String(),
		Variance: "the forecast's variance, widened if backdated forecasts missed by more, with Student's t",
		Assumptions: []string{
			"Nothing else changed from the start on. With no control group, other causes count as the effect, " +
				"so this assumes far more than a design that has one. The data cannot confirm it.",
			"Without the change, the series would have kept to the pattern of its past.",
			"The change had no effect before it began, and was not timed by an unusual high or low.",
		},
	}
	if len(s.X) > 0 {
		d.Assumptions = append(d.Assumptions, "The change did not affect the control series, "+
			"and they kept their relation to the outcome.")
	}
	if len(t.Periods) < s.Len() {
		d.Assumptions = append(d.Assumptions, "Every period's rows are drawn from the same population.")
	}
	return d
}
