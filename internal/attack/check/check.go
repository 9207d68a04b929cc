// Package check attacks a study's findings. A check asks what evidence is
// present, never which design ran, and is skipped, with its reason, where its
// evidence is absent.
package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A check is one line of the check table.
type check struct {
	name   string
	limits limits
	run    func(context.Context, Input, limits) (finding, error)
	// validate, if not nil, reports what is wrong with the check's own keys, before any fit.
	validate func(design.Study) error
}

// checks is the check table, in the order of the report.
func checks() []check {
	return []check{
		{name: "graph", run: checkGraph},
		{name: "sample_ratio", limits: limits{warn: 0.01, fail: 0.001, below: true}, run: sampleRatio},
		{name: "instrument_strength", limits: instrumentLimits, run: instrumentStrength},
		{name: "pretrend", limits: pretrendLimits, run: pretrend},
		{name: "sensitivity", limits: limits{warn: 1, fail: never}, run: sensitivity, validate: validateGroups},
		{name: "placebo", limits: limits{warn: 0.05, fail: 0.01, below: true}, run: placebo},
		{name: "overlap", limits: limits{warn: 0.02, fail: 0.1}, run: overlap},
		{name: "balance", limits: limits{warn: 0.1, fail: 0.5}, run: balance},
		{name: "calibration", limits: limits{warn: 0.03, fail: 0.15}, run: calibration},
		{name: "agreement", limits: limits{warn: 2.5, fail: never}, run: agreement},
		{name: "leakage", limits: limits{warn: 0.9, fail: never}, run: leakage},
		{name: "clusters", limits: limits{warn: 10, fail: 4, below: true}, run: clusters},
		{name: "attrition", limits: limits{warn: 0.03, fail: 0.15}, run: attrition},
	}
}

// An Input is all that a check may read.
type Input struct {
	Fitter design.Fitter
	Design design.Design
	design.Findings
	// FilterReads lists the columns that the study's filter depends on.
	FilterReads []string
}

// A finding is a check's verdict with its evidence.
type finding struct {
	result.Check
	sections    []result.Section
	placebos    []result.Placebo
	sensitivity []result.Sensitivity
}

// Limits are the values past which a check warns and fails.
type limits struct {
	warn, fail float64 // fail is NaN for a check that only warns
	below      bool    // a small value is the bad one
	// A limit that the study states is obeyed exactly.
	warnStated, failStated bool
}

var never = math.NaN()

func (l limits) past(value, limit float64) bool {
	return l.below && value < limit || !l.below && value > limit
}

// atLeast raises the default limits to what chance alone would give, so that a small study is not blamed for being small.
func (l limits) atLeast(warn, fail float64) limits {
	if !l.warnStated && warn > l.warn {
		l.warn = warn
	}
	if !l.failStated && fail > l.fail {
		l.fail = fail
	}
	return l.ordered()
}

// ordered moves a default limit out of the way of a stated one, so that no value fails without being past the warning.
func (l limits) ordered() limits {
	switch {
	case !l.past(l.warn, l.fail):
	case l.failStated:
		l.warn = l.fail
	default:
		l.fail = l.warn
	}
	return l
}

// judge returns the verdict on a value, with the limit that it passed or, for a pass, the first.
func (l limits) judge(value float64) result.Check {
	verdict := result.Check{Status: result.Pass, Value: result.Number(value), Threshold: result.Number(l.warn)}
	if l.past(value, l.fail) {
		verdict.Status, verdict.Threshold = result.Fail, result.Number(l.fail)
	} else if l.past(value, l.warn) {
		verdict.Status = result.Warn
	}
	return verdict
}

// verdict judges a value. It keeps the advice only if the check did not pass.
func (l limits) verdict(value float64, message, advice string, sections ...result.Section) finding {
	f := finding{Check: l.judge(value), sections: sections}
	if f.Message = message; f.Status != result.Pass {
		f.Advice = advice
	}
	return f
}

func skipped(reason string) finding {
	return finding{Check: result.Check{Status: result.Skipped, Message: reason, Value: result.Number(never), Threshold: result.Number(never)}}
}

func (c check) limitsIn(s spec.Spec) limits {
	l := c.limits
	for _, t := range s.Thresholds {
		if t.Check == c.name && t.Limits.Warn != nil {
			l.warn, l.warnStated = *t.Limits.Warn, true
		}
		if t.Check == c.name && t.Limits.Fail != nil {
			l.fail, l.failStated = *t.Limits.Fail, true
		}
	}
	return l.ordered()
}

// names lists the checks.
func names() []string {
	all := checks()
	return num.Map(len(all), func(k int) string { return all[k].name })
}

// Validate reports the checks that a study names and that do not exist.
func Validate(s spec.Spec) error {
	var problems []error
	known := func(key, name string) {
		if !slices.Contains(names(), name) {
			problems = append(problems, fault.New("%s: there is no check %q", key, name).In(key).Try("%s", fault.Suggest(name, names())))
		}
	}
	for _, name := range s.FailOn {
		known("fail_on", name)
	}
	for _, t := range s.Thresholds {
		known("thresholds", t.Check)
	}
	return errors.Join(problems...)
}

// ValidateBound reports what is wrong with the checks' keys, given the data.
func ValidateBound(s design.Study) error {
	var problems []error
	for _, c := range checks() {
		if c.validate != nil {
			problems = append(problems, c.validate(s))
		}
	}
	return errors.Join(problems...)
}

// Run runs every check, and adds what they find to r. A check that the data
// does not let run says so and warns; only a failure of the surroundings is an error.
func Run(ctx context.Context, in Input, r *result.Result) error {
	all := checks()
	findings := make([]finding, len(all))
	err := num.Each(ctx, len(all), in.Study.Breadth(ctx), func(ctx context.Context, k int) (err error) {
		findings[k], err = all[k].run(ctx, in, all[k].limitsIn(in.Study.Spec))
		if problems := fault.All(err); len(problems) > 0 {
			findings[k], err = skipped("It could not be run: "+problems[0].What+"."), nil
			findings[k].Status, findings[k].Advice = result.Warn, "Nothing was learned from this check."
		}
		return err
	})
	if err != nil {
		return err
	}
	for k, f := range findings {
		if f.Name = all[k].name; f.Section == "" && len(f.sections) > 0 {
			f.Section = f.sections[0].ID
		}
		r.Checks, r.Sections = append(r.Checks, f.Check), append(r.Sections, f.sections...)
		r.Placebos, r.Sensitivity = append(r.Placebos, f.placebos...), append(r.Sensitivity, f.sensitivity...)
		if !slices.Contains(in.Study.Spec.FailOn, f.Name) {
			continue
		}
		if f.Status == result.Skipped {
			r.Notes = append(r.Notes, fmt.Sprintf("`fail_on` names the %s check, which was skipped and so cannot fail the run.", f.Name))
		} else if math.IsNaN(all[k].limitsIn(in.Study.Spec).fail) {
			r.Notes = append(r.Notes, fmt.Sprintf("`fail_on` names the %s check, which only warns unless `thresholds` gives it a `fail` limit.", f.Name))
		}
	}
	return nil
}
