package did

import (
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/spec"
)

var keys = []study.Key{
	arms.Control,
	unlessWide(long.Time, "Data with one row for each unit has `outcome_before: COLUMN` in place of time and unit."),
	unlessWide(long.Unit, "Leave it empty if each period samples new ones."),
	long.FirstTreated,
	long.Start,
	{
		Name: "controls", Flag: "`WHICH` units are controls: never or not_yet (default never)",
		Example: notYet, Why: "units that adopt later serve as controls too",
	},
	{Name: "outcome_before", Flag: "with a row for each unit, the outcomes' `COLUMNS` before treatment", List: true},
	{Name: "anticipation"},
	{Name: "baseline"},
	{Name: "event_window", Example: "[-4, 6]", Why: "the first and last event time"},
}

// unlessWide adds to a key's prompt, which wide data is spared.
func unlessWide(key study.Key, more string) study.Key {
	key.Prompt, key.Unless = key.Prompt+" "+more, []string{"outcome_before"}
	return key
}

func columns(s spec.Spec) []study.Use {
	before := study.Uses("outcome_before", study.Numeric|study.Baseline|study.NotAdjusted, s.OutcomeBefore...)
	return append(before, long.Columns(s)...)
}

func validate(s spec.Spec) error {
	p := study.Problems{study.RefuseRatios(s)}
	if s.Estimand != "" && s.Estimand != string(estimators.ATT) {
		p.Refuse("estimand", "difference in differences estimates only the effect on the treated", "remove `estimand`")
	}
	switch {
	case len(s.OutcomeBefore) > 0:
		p.Add(validateWide(s))
	case s.Time != "":
		p.Add(validateLong(s))
	default:
		p.Refuse("time", "difference in differences needs to know what came before treatment",
			"add `outcome_before:` for data with a row for each unit, "+
				"or `time:` for data with a row for each unit and period")
	}
	return p.Err()
}

func validateWide(s spec.Spec) error {
	p := study.Problems{study.NeedTreatment(s)}
	if len(s.OutcomeBefore) != len(s.Outcome) {
		p.Refuse("outcome_before", "`outcome_before` needs one column for each outcome", "list them in the same order")
	}
	ofLong := []string{"time", "unit", "first_treated", "start", "anticipation", "event_window", "baseline"}
	for _, key := range studyfile.Keys(s) {
		if slices.Contains(ofLong, key) {
			what := fmt.Sprintf("`%s` is for long data, but `outcome_before` says that the data is wide", key)
			p.Refuse(key, what, "remove one of them")
		}
	}
	return p.Err()
}

func validateLong(s spec.Spec) error {
	p := study.Problems{long.Validate(s)}
	if s.Baseline == allBefore && s.Unit == "" {
		p.Refuse("baseline", "`baseline: all` averages each unit's own past, and repeated cross-sections have no units",
			"remove `baseline`")
	}
	if w := s.EventWindow; w != nil && (len(w) != 2 || w[0] > 0 || w[1] < 0) {
		p.Refuse("event_window", "`event_window` is the first and last event time, and must hold 0",
			"write it as `event_window: [-4, 6]`")
	}
	return p.Err()
}
