package study

import (
	"context"
	"math"

	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A Check is one attack on a study's findings.
type Check struct {
	Name   string
	Limits Limits
	Run    func(context.Context, Case, Limits) (Verdict, error)
	// Absent is, for a design's own check, the reason that it is skipped in a study of another design.
	Absent string
	// Applies, if not nil, reports whether a reader would expect the check, and so should be told that it was skipped.
	Applies func(Case) bool
	// Validate, if not nil, reports what is wrong with the check's own keys, before any fit.
	Validate func(Study) error
	// AllRows says that, of a streamed table, it reads the findings from all rows in place of the sample's.
	AllRows bool
}

// A Case is all that a check may read.
type Case struct {
	Fitter Fitter
	Findings
	// Whole, if not nil, holds the findings from all of a streamed table, of which the others are from a sample.
	Whole *Findings
	// Unread, if not nil, reads such other columns of the input as are cheap to read, with all its rows.
	// A filter on their names, if not nil, says which those are.
	Unread func(ctx context.Context, wanted func(name string) bool) []*table.Column
	// Arrival says how the data met what the study expects of it.
	Arrival prepare.Arrival
	// Unshown says that the report has other intervals than those of the findings.
	Unshown bool
}

// A Verdict is a check's judgement with its evidence.
type Verdict struct {
	result.Check
	Sections    []result.Section
	Placebos    []result.Placebo
	Sensitivity []result.Sensitivity
	// AllRows and Sampled say what a verdict on a streamed table rests on, where its [Check] would say otherwise.
	AllRows, Sampled bool
	// Revise, if not nil, adds to the result what the check found, once all checks have run.
	Revise func(*result.Result)
}

// Skipped is the verdict of a check that has nothing to judge.
func Skipped(reason string) Verdict {
	none := result.Number(math.NaN())
	return Verdict{Check: result.Check{Status: result.Skipped, Message: reason, Value: none, Threshold: none}}
}

// Never is the limit at which a check that only warns would fail.
var Never = math.NaN()

// Limits are the values past which a check warns and fails.
type Limits struct {
	Warn, Fail float64
	Below      bool // a small value is the bad one
	// A limit that the study states is obeyed exactly.
	warnStated, failStated bool
}

// LimitsIn returns the check's limits, with those that the study states in place of the defaults.
func (c Check) LimitsIn(s spec.Spec) Limits {
	l := c.Limits
	for _, t := range s.Thresholds {
		if t.Check == c.Name && t.Limits.Warn != nil {
			l.Warn, l.warnStated = *t.Limits.Warn, true
		}
		if t.Check == c.Name && t.Limits.Fail != nil {
			l.Fail, l.failStated = *t.Limits.Fail, true
		}
	}
	return l.ordered()
}

// AtLeast raises the default limits to what chance alone would give, so that a
// small study is not blamed for being small.
func (l Limits) AtLeast(warn, fail float64) Limits {
	if !l.warnStated && warn > l.Warn {
		l.Warn = warn
	}
	if !l.failStated && fail > l.Fail {
		l.Fail = fail
	}
	return l.ordered()
}

// Unless replaces the default limits, and keeps those that the study states.
func (l Limits) Unless(warn, fail float64) Limits {
	if !l.warnStated {
		l.Warn = warn
	}
	if !l.failStated {
		l.Fail = fail
	}
	return l.ordered()
}

// Stated reports whether the study states either limit.
func (l Limits) Stated() bool { return l.warnStated || l.failStated }

// ordered moves a default limit out of the way of a stated one, so that no value fails without being past the warning.
func (l Limits) ordered() Limits {
	switch {
	case !l.past(l.Warn, l.Fail):
	case l.failStated:
		l.Warn = l.Fail
	default:
		l.Fail = l.Warn
	}
	return l
}

func (l Limits) past(value, limit float64) bool {
	return l.Below && value < limit || !l.Below && value > limit
}

// Judge returns the verdict on a value, with the limit that it passed or, for
// a pass, the first. It keeps the advice only if the check did not pass.
func (l Limits) Judge(value float64, message, advice string, sections ...result.Section) Verdict {
	c := result.Check{Message: message, Advice: advice, Value: result.Number(value), Threshold: result.Number(l.Warn)}
	switch {
	case l.past(value, l.Fail):
		c.Status, c.Threshold = result.Fail, result.Number(l.Fail)
	case l.past(value, l.Warn):
		c.Status = result.Warn
	default:
		c.Status, c.Advice = result.Pass, ""
	}
	return Verdict{Check: c, Sections: sections}
}
