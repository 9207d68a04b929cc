package did

import (
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/spec"
)

var keys = []study.Key{
	arms.Control,
	{
		Name: "time", Flag: "the period's `COLUMN`", Unless: []string{"outcome_before"},
		Prompt: "The period's column. " +
			"Data with one row for each unit has `outcome_before: COLUMN` in place of time and unit.",
	},
	{
		Name: "unit", Flag: "the unit's `COLUMN`", Unless: []string{"outcome_before"},
		Prompt: "The column that tells units apart. Leave it empty if each period samples new ones.",
	},
	{
		Name: "first_treated", Flag: "the `COLUMN` of each unit's first treated period",
		Unless: []string{"outcome_before", "treatment"}, Replaces: []string{"treatment"},
		Prompt: "The column of each unit's first treated period, with 0 or a gap for never.\n" +
			"Or leave it empty and give `treatment`: " +
			"a column that is on from adoption onward, or a group's flag with `start: PERIOD`.",
	},
	{Name: "start", Flag: "the first treated `PERIOD`, where --treatment marks a group"},
	{
		Name: "controls", Flag: "`WHICH` units are controls: never or not_yet (default never)",
		Example: notYet, Why: "units that adopt later serve as controls too",
	},
	{Name: "outcome_before", Flag: "with a row for each unit, the outcomes' `COLUMNS` before treatment", List: true},
	{Name: "anticipation"},
	{Name: "baseline"},
	{Name: "event_window", Example: "[-4, 6]", Why: "the first and last event time"},
}

func columns(s spec.Spec) []study.Use {
	const adoption = study.Gappy | study.Exclusive | study.Groupable | study.Assigns | study.NotAdjusted
	return slices.Concat(
		study.Uses("outcome_before", study.Numeric|study.Baseline|study.NotAdjusted, s.OutcomeBefore...),
		study.Uses("time", study.NotAdjusted, s.Time),
		study.Uses("unit", study.NamesUnit|study.NotAdjusted, s.Unit),
		study.Uses("first_treated", adoption, s.FirstTreated),
	)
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
	long := []string{"time", "unit", "first_treated", "start", "anticipation", "event_window", "baseline"}
	for _, key := range studyfile.Keys(s) {
		if slices.Contains(long, key) {
			what := fmt.Sprintf("`%s` is for long data, but `outcome_before` says that the data is wide", key)
			p.Refuse(key, what, "remove one of them")
		}
	}
	return p.Err()
}

func validateLong(s spec.Spec) error {
	var p study.Problems
	if s.Treatment == "" && s.FirstTreated == "" {
		p.Refuse("first_treated", "nothing says who was treated, and when",
			"add `first_treated:`, or `treatment:` with a column that is on from adoption onward")
	}
	if s.Treatment != "" && s.FirstTreated != "" {
		p.Refuse("treatment", "`treatment` and `first_treated` both say when units adopt", "keep one of them")
	}
	if s.Start != "" && s.FirstTreated != "" {
		p.Refuse("start", "`start` and `first_treated` both say when units adopt", "keep one of them")
	}
	if s.FirstTreated != "" && s.Treated+s.Control != "" {
		p.Refuse("first_treated", "`treated` and `control` name levels of a `treatment`, and this study has none",
			"remove them")
	}
	if s.Baseline == allBefore && s.Unit == "" {
		p.Refuse("baseline", "`baseline: all` averages each unit's own past, and repeated cross-sections have no units",
			"remove `baseline`")
	}
	if s.Time == s.Unit {
		p.Refuse("unit", "`time` and `unit` are the same column", "name the column that tells units apart")
	}
	if w := s.EventWindow; w != nil && (len(w) != 2 || w[0] > 0 || w[1] < 0) {
		p.Refuse("event_window", "`event_window` is the first and last event time, and must hold 0",
			"write it as `event_window: [-4, 6]`")
	}
	return p.Err()
}
