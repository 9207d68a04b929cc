// Package check attacks a study's findings. Its own checks ask what evidence is
// present, never which design ran, and are skipped, with the reason, where
// their evidence is absent. It runs the designs' checks beside them.
package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/events"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// checksOf lists every check in the order of the report, as a study of the design runs them.
// A design's check that has a shared one's name takes its place.
func checksOf(d *study.Design) []study.Check {
	checks := shared()
	return slices.Concat([]study.Check{{Name: "graph", Run: checkGraph}}, ofDesigns(d, checks), replaced(checks, d))
}

func replaced(checks []study.Check, d *study.Design) []study.Check {
	for _, own := range d.Checks {
		if k := slices.IndexFunc(checks, func(c study.Check) bool { return c.Name == own.Name }); k >= 0 {
			checks[k], checks[k].Applies = own, always
		}
	}
	return checks
}

func shared() []study.Check {
	return []study.Check{
		{
			Name: "sensitivity", Limits: study.Limits{Warn: 1, Fail: study.Never},
			Run: sensitivity, Validate: validateGroups,
			Applies: func(in study.Case) bool {
				return len(in.Outcomes) > 0 || study.HasTimes(in.Study.Spec) || study.HasQuantiles(in.Study.Spec)
			},
		},
		{Name: "placebo", Limits: study.Limits{Warn: 0.05, Fail: 0.01, Below: true}, Run: placebo, Applies: always},
		{Name: "overlap", Limits: study.Limits{Warn: 0.02, Fail: 0.1}, Run: overlap},
		{Name: "balance", Limits: study.Limits{Warn: 0.1, Fail: 0.5}, Run: balance},
		{Name: "calibration", Limits: study.Limits{Warn: 0.03, Fail: 0.15}, Run: calibrationOrInSample},
		{Name: "agreement", Limits: study.Limits{Warn: 2.5, Fail: study.Never}, Run: agreement, AllRows: true},
		{Name: "fit_bias", Limits: study.Limits{Warn: 0.8, Fail: study.Never}, Run: fitBias, AllRows: true},
		{Name: "leakage", Limits: study.Limits{Warn: 0.9, Fail: study.Never}, Run: leakage},
		{Name: "clusters", Limits: study.Limits{Warn: 10, Fail: 4, Below: true}, Run: clusters, AllRows: true},
		{
			Name: "attrition", Limits: study.Limits{Warn: 0.03, Fail: 0.15},
			Run: attrition, Applies: always, AllRows: true,
		},
		{Name: "observed", Limits: study.Limits{Warn: 0.02, Fail: 0.1}, Run: observed},
		events.FollowUp,
		{Name: "influence", Limits: study.Limits{Warn: 0.5, Fail: 3}, Run: influenceOfAll, Applies: always},
		{Name: "duplicates", Limits: study.Limits{Warn: 0, Fail: 0.1}, Run: duplicates},
		{Name: "expected", Limits: study.Limits{Warn: 0, Fail: 0}, Run: expected},
		{Name: "training", Limits: study.Limits{Warn: 1, Fail: study.Never}, Run: training, AllRows: true},
	}
}

func always(study.Case) bool { return true }

// ofDesigns lists every design's checks, each name once. Those that d lacks only say why they are skipped.
func ofDesigns(d *study.Design, shared []study.Check) (checks []study.Check) {
	for _, other := range design.All {
		for _, c := range other.Checks {
			named := func(candidate study.Check) bool { return candidate.Name == c.Name }
			switch own := slices.IndexFunc(d.Checks, named); {
			case slices.ContainsFunc(checks, named), slices.ContainsFunc(shared, named):
			case own >= 0:
				checks = append(checks, d.Checks[own])
				if last := &checks[len(checks)-1]; last.Applies == nil {
					last.Applies = always
				}
			default:
				checks = append(checks, absent(c))
			}
		}
	}
	return checks
}

func absent(c study.Check) study.Check {
	c.Validate, c.Applies = nil, nil
	c.Run = func(context.Context, study.Case, study.Limits) (study.Verdict, error) {
		return study.Skipped(c.Absent), nil
	}
	return c
}

// Validate reports the checks that a study names and that do not exist.
func Validate(s spec.Spec) error {
	all := checksOf(design.Of(s))
	names := num.Map(len(all), func(k int) string { return all[k].Name })
	var p study.Problems
	known := func(key, name string) {
		if !slices.Contains(names, name) {
			p.Refuse(key, fmt.Sprintf("%s: there is no check %q", key, name), fault.Suggest(name, names))
		}
	}
	for _, name := range s.FailOn {
		known("fail_on", name)
	}
	for _, t := range s.Thresholds {
		known("thresholds", t.Check)
	}
	return p.Err()
}

// ValidateBound reports what is wrong with the checks' keys, given the data.
func ValidateBound(s study.Study) error {
	var p study.Problems
	for _, c := range checksOf(s.Design) {
		if c.Validate != nil {
			p.Add(c.Validate(s))
		}
	}
	return p.Err()
}

// Run runs every check, and adds what they find to r. A check that the data
// does not let run says so and warns; only a failure of the surroundings is an error.
func Run(ctx context.Context, in study.Case, r *result.Result) error {
	sp, all := in.Study.Spec, checksOf(in.Study.Design)
	in.Estimates = interpret.AtAnyLook(in.Estimates)
	verdicts := make([]study.Verdict, len(all))
	err := num.Each(ctx, len(all), in.Study.Breadth(ctx), func(ctx context.Context, k int) (err error) {
		verdicts[k], err = runOne(ctx, all[k], in, all[k].LimitsIn(sp))
		if problems := fault.All(err); len(problems) > 0 {
			verdicts[k], err = study.Skipped("It could not be run: "+problems[0].What+"."), nil
			verdicts[k].Status, verdicts[k].Advice = result.Warn, "Nothing was learned from this check."
		}
		return err
	})
	if err != nil {
		return err
	}
	for k, v := range verdicts {
		v.Name = all[k].Name
		v.Inapplicable = v.Status == result.Skipped && (all[k].Applies == nil || !all[k].Applies(in))
		if isMoot(in, v) {
			v.Inapplicable, v.Sections = true, nil
		}
		if v.Revise != nil {
			v.Revise(r)
		}
		if v.Section == "" && len(v.Sections) > 0 {
			v.Section = v.Sections[0].ID
		}
		r.Checks = append(r.Checks, v.Check)
		r.Sections = append(r.Sections, v.Sections...)
		r.Placebos = append(r.Placebos, v.Placebos...)
		r.Sensitivity = append(r.Sensitivity, v.Sensitivity...)
		if why := whyNoGate(v, all[k].LimitsIn(sp)); why != "" && slices.Contains(sp.FailOn, v.Name) {
			r.Notes = append(r.Notes, fmt.Sprintf("`fail_on` names the %s check, which %s.", v.Name, why))
		}
	}
	return nil
}

// isMoot reports whether a verdict is on propensities or confounding, where the chances of the arms were set by design.
func isMoot(in study.Case, v study.Verdict) bool {
	fitted := slices.ContainsFunc(in.Assignments, func(g study.Assignment) bool { return !g.Known })
	return len(in.Assignments) > 0 && !fitted && (v.Status == result.Pass || v.Status == result.Skipped) &&
		slices.Contains([]string{"overlap", "calibration", "sensitivity"}, v.Name)
}

// whyNoGate says why a check cannot fail the run, or is empty if it can.
func whyNoGate(v study.Verdict, l study.Limits) string {
	switch {
	case v.Status == result.Skipped:
		return "was skipped and so cannot fail the run"
	case math.IsNaN(l.Fail):
		return "only warns unless `thresholds` gives it a `fail` limit"
	}
	return ""
}
