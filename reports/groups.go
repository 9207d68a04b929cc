package reports

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// groupKeys returns what an estimate is broken down by, with the arm last.
func groupKeys(e result.Estimate) []string {
	keys := filter(slices.Sorted(maps.Keys(e.By)), func(key string) bool { return key != interpret.ArmKey })
	if _, isArm := e.By[interpret.ArmKey]; isArm {
		keys = append(keys, interpret.ArmKey)
	}
	return keys
}

// groupSections gives a section to each way in which effects are broken down:
// either the details that a design adds and draws itself, or the user's groups.
func (s study) groupSections(details bool) []result.Section {
	var sections []result.Section
	breakdown := func(e result.Estimate) string { return strings.Join(groupKeys(e), "\x00") }
	for _, all := range groupBy(s.grouped(), breakdown) {
		if interpret.IsDetail(s.Result, all[0]) != details {
			continue
		}
		keys, estimates := groupKeys(all[0]), all
		if primary := filter(all, func(e result.Estimate) bool { return e.Primary }); len(primary) > 0 {
			estimates = primary
		}
		by := num.Listed(keys)
		if details {
			by = strings.ReplaceAll(by, "_", " ")
		}
		section := result.Section{ID: "by-" + by, Title: "Effects by " + by}
		banded := slices.ContainsFunc(estimates, func(e result.Estimate) bool { return e.BandLow != nil })
		if s.hasCard() {
			section.Blocks = paragraph("Judge a group by its band, which allows for all that were looked at.")
		} else if banded && len(sections) == 0 {
			section.Blocks = paragraph("Look at enough groups and one will stand out by chance. " +
				"The simultaneous bands and Holm's adjusted p-values allow for that: " +
				"judge a group that caught your eye by them, not by its own interval.")
		}
		if byOutcome := groupBy(estimates, outcomeField.cell); !details && len(byOutcome) <= mostFindings {
			for _, same := range byOutcome {
				figure := s.groupFigure(filter(same, isAsked), keys)
				section.Blocks = append(section.Blocks, result.Block{Figure: figure})
			}
		}
		table := s.groupTable(estimates, keys)
		if len(estimates) < len(all) {
			source := "By " + estimates[0].Estimator + "; estimates.csv has the other estimators. "
			table.Caption = strings.TrimSpace(source + table.Caption)
		}
		section.Blocks = append(section.Blocks, result.Block{Table: table})
		sections = append(sections, section)
	}
	return sections
}

func (s study) groupFigure(estimates []result.Estimate, keys []string) *result.Figure {
	label := func(e result.Estimate) string {
		var levels []string
		for _, key := range keys {
			if key != interpret.ArmKey {
				levels = append(levels, e.By[key].String())
			}
		}
		return strings.Join(levels, ", ")
	}
	f := s.forest(estimates, label, func(e result.Estimate) string { return cmp.Or(armField.cell(e), e.Estimator) })
	f.Name = "by-" + strings.Join(keys, "-") + "-" + estimates[0].Outcome
	f.Title = kindOf(estimates[0]) + " on " + estimates[0].Outcome + ", by " + num.Listed(keys)
	return f
}

func (s study) groupTable(estimates []result.Estimate, keys []string) *result.Table {
	fields := []estimateField{ifVaried(estimates, outcomeField)}
	for _, key := range keys {
		fields = append(fields, estimateField{key, func(e result.Estimate) string { return e.By[key].String() }})
	}
	fields = append(fields, ifVaried(estimates, estimatorField), ifVaried(estimates, kindField),
		s.effectField(), s.intervalField(), s.bandField(), pField, adjustedField, rowsField)
	return tabulate(s.unitNote(estimates), estimates, fields...)
}
