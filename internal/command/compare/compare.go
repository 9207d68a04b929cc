// Package compare sets finished runs side by side: what moved, and what changed
// in the study or the data. It leads with the last two runs.
package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// A Run is a result, and the name that the user knows it by.
type Run struct {
	Name string
	*result.Result
}

const titlePrefix = "Comparing "

// Made reports whether r is a comparison.
func Made(r *result.Result) bool { return r.Question == nil && strings.HasPrefix(r.Title, titlePrefix) }

// Runs compares two or more runs. It fails only if a run's study is not YAML.
func Runs(runs []Run) (*result.Result, error) {
	study, err := studyChanges(runs)
	if err != nil {
		return nil, err
	}
	data, checks := dataChanges(runs), checkChanges(runs)
	names, last := num.Map(len(runs), func(i int) string { return runs[i].Name }), len(runs)-1
	var answer []string
	for _, i := range slices.Compact([]int{last - 1, 0}) {
		answer = append(answer, movement(runs[i], runs[last]),
			causes(runs[i], runs[last], study.between(i, last), checks.between(i, last)))
	}
	answer[0] += turn(runs[last-1], runs[last])
	sections := []result.Section{
		movedSection(runs),
		study.section("study-changes", "What changed in the study", "Key", names),
		data.section("data-changes", "What changed in the data", "Data", names),
		checks.section("check-changes", "Checks whose verdict changed", "Check", names),
		answerChanges(runs).section("answer-changes", "Answers that changed", "Answer", names),
		otherEstimates(runs).section("other-estimates", "Other estimates that moved", "Estimate", names),
	}
	r := &result.Result{
		Format: result.Format, Title: titlePrefix + num.Some(names), Answer: answer, Moves: movesOf(runs),
		Estimates: []result.Estimate{}, Nuisance: []result.Nuisance{}, Checks: []result.Check{},
		Placebos: []result.Placebo{}, Sensitivity: []result.Sensitivity{}, Notes: []string{},
		Sections: slices.DeleteFunc(sections, func(s result.Section) bool { return len(s.Blocks) == 0 }),
	}
	asVariants(r, runs)
	return r, nil
}

// turn tells of a scorecard's decision, if it has changed.
func turn(earlier, later Run) string {
	decision := func(r Run) string {
		if r.Scorecard == nil || r.Question == nil {
			return ""
		}
		return interpret.Headline(r.Scorecard, r.Question.Treatment)
	}
	was, is := decision(earlier), decision(later)
	if was == "" || is == "" || was == is {
		return ""
	}
	return fmt.Sprintf(" The decision was \"%s\", and is now \"%s\".", was, is)
}

// causes says what differs between the inputs of two runs, and which checks noticed.
func causes(first, run Run, study, checks []string) string {
	words := "The study is the same."
	switch {
	case first.Study == "" || run.Study == "":
		words = "There are no two studies to compare."
	case len(study) > 0:
		words = "The study differs in " + num.Some(study) + "."
	}
	if first.Data.Hash != "" && run.Data.Hash != "" {
		words += " " + dataVerdict(first, run, study)
	}
	if len(checks) > 0 {
		words += " The verdict changed for " + num.Some(checks) + "."
	}
	return words
}
