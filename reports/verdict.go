package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A verdict sums up the checks.
type verdict struct {
	Status   result.Status
	Headline string
	Tally    string
	Checks   []result.Check // the gravest first
}

var gravity = []result.Status{result.Fail, result.Warn, result.Pass, result.Skipped}

func newVerdict(checks []result.Check) *verdict {
	checks = filter(checks, func(c result.Check) bool { return !c.Inapplicable })
	if len(checks) == 0 {
		return nil
	}
	v := &verdict{Checks: slices.Clone(checks)}
	for k, c := range checks {
		v.Checks[k].Status = cmp.Or(c.CountsAs, c.Status)
	}
	slices.SortStableFunc(v.Checks, func(a, b result.Check) int {
		return slices.Index(gravity, a.Status) - slices.Index(gravity, b.Status)
	})
	var tally []string
	for _, same := range groupBy(v.Checks, func(c result.Check) string { return string(c.Status) }) {
		tally = append(tally, fmt.Sprintf("%d %s", len(same), pastTense(same[0].Status)))
	}
	v.Status, v.Tally = v.Checks[0].Status, "Of "+num.Counted(len(checks), "check")+", "+num.Listed(tally)+"."
	if len(tally) == 1 {
		v.Tally = num.Counted(len(checks), "check") + " " + pastTense(v.Status) + "."
	}
	switch v.Status {
	case result.Fail:
		v.Headline = "Do not rely on this result yet"
	case result.Warn:
		v.Headline = "Use this result with care"
	case result.Pass:
		v.Headline = "The checks found no problem"
		v.Tally += " Checks can expose a flaw, but cannot prove the assumptions."
	default:
		v.Status, v.Headline = result.Skipped, "This result is unchecked"
	}
	return v
}

func pastTense(s result.Status) string {
	switch s {
	case result.Fail:
		return "failed"
	case result.Warn:
		return "warned"
	case result.Pass:
		return "passed"
	}
	return "did not run"
}

// Concerns returns the checks that failed or warned.
func (v *verdict) Concerns() []result.Check {
	return filter(v.Checks, func(c result.Check) bool { return c.Status == result.Fail || c.Status == result.Warn })
}

// Ran returns the checks that reached a verdict.
func (v *verdict) Ran() []result.Check {
	return filter(v.Checks, func(c result.Check) bool { return c.Status != result.Skipped })
}

// Skipped returns the others.
func (v *verdict) Skipped() []result.Check {
	return filter(v.Checks, func(c result.Check) bool { return c.Status == result.Skipped })
}

// link forgets the evidence that the page doesn't hold, so that no link is dead.
func (v *verdict) link(sections []result.Section) {
	for i, c := range v.Checks {
		if !slices.ContainsFunc(sections, func(s result.Section) bool { return s.ID == c.Section }) {
			v.Checks[i].Section = ""
		}
	}
}

// measure gives a check's value beside its threshold.
func measure(c result.Check) string {
	if c.Status == result.Skipped || !finite(c.Value) {
		return ""
	}
	words := "value " + num.Format(float64(c.Value))
	if finite(c.Threshold) {
		words += ", threshold " + num.Format(float64(c.Threshold))
	}
	return words
}
