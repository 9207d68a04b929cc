package check

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A trial is the whole estimate again, on a study altered so that its true effect is zero.
type trial struct {
	kind, name string
	label      string // in a plot
	tested     string // completes "We estimated ..."
	// lenient marks a placebo that is also a covariate. It may be the very
	// confounder that the main estimate adjusts for, so it can only warn.
	lenient bool
	alter   func() (study.Study, error)

	found   []result.Placebo
	dropped int    // rows that lacked the placebo's value
	skip    string // why it was not run
	broken  bool   // it was not run because the data would not allow it
}

// placebo runs the trials. Its value is the smallest p-value, corrected for how many there are.
func placebo(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if in.Study.Spec.Placebo.Off {
		return study.Skipped("Placebos are turned off."), nil
	}
	trials := planTrials(in)
	if err := runTrials(ctx, in, trials); err != nil {
		return study.Verdict{}, err
	}
	more, err := lookAgain(ctx, in, trials, l)
	if err != nil {
		return study.Verdict{}, err
	}
	f := judgeTrials(in, trials, more, l)
	trials = append(trials, more...)
	for _, t := range trials {
		f.Placebos = append(f.Placebos, t.found...)
	}
	if len(trials) > 0 {
		f.Sections = []result.Section{placeboSection(in, trials)}
	}
	return f, nil
}

func runTrials(ctx context.Context, in study.Case, trials []*trial) error {
	run := func(ctx context.Context, k int) error { return trials[k].run(ctx, in) }
	return num.Each(ctx, len(trials), in.Study.Breadth(ctx), run)
}

// shuffle plans the k-th permutation.
func shuffle(in study.Case, k int) *trial {
	label := "shuffled assignment"
	if k > 0 || *in.Study.Spec.Placebo.Permutations > 1 {
		label += fmt.Sprint(" ", k+1)
	}
	return &trial{kind: "permutation", name: fmt.Sprintf("permutation %d", k+1), label: label,
		tested: "the effect of an assignment shuffled at random",
		alter: func() (study.Study, error) {
			shuffled := in.Study.Design.Permute(in.Quick(), in.Study.Seed().For("permutation").At(k))
			shuffled.Spec.Crossfit.Repeats = 1
			return shuffled.Split(0)
		}}
}

func countFound(trials []*trial) (count int) {
	for _, t := range trials {
		count += len(t.found)
	}
	return count
}

func planTrials(in study.Case) (trials []*trial) {
	const supplied = "predictions supplied as columns were made for the real %s, and cannot be refitted"
	s, asked := in.Study, in.Study.Spec.Placebo
	named := func(kind, name string, change func(spec.Spec) spec.Spec) *trial {
		return &trial{kind: kind, name: name, label: "placebo " + kind + " " + name,
			lenient: slices.Contains(s.Spec.Covariates, name),
			alter: func() (study.Study, error) {
				sp := change(s.Without(name).Reduced().Spec)
				sp.Placebo, sp.Sensitivity = spec.Placebo{Off: true}, spec.Sensitivity{Off: true}
				return s.Rebind(design.Of(sp), sp) // A placebo instrument is studied by another design.
			}}
	}
	for _, name := range asked.Outcomes {
		t := named("outcome", name, func(sp spec.Spec) spec.Spec { return s.Design.PlaceboOutcome(sp, name) })
		t.tested = fmt.Sprintf("the effect on %s, which the treatment cannot have changed", name)
		if s.Supplied(study.OutcomeRole) {
			t.skip = fmt.Sprintf(supplied, "outcome")
		}
		trials = append(trials, t)
	}
	var assignments []*trial
	for _, name := range asked.Treatments {
		t := named("treatment", name, func(sp spec.Spec) spec.Spec { return s.Design.PlaceboTreatment(sp, name) })
		t.tested = fmt.Sprintf("the effect of %s, which cannot have changed the outcome", name)
		if s.Design.PlaceboTreatment == nil {
			t.skip = "this design has no place for a placebo treatment"
		}
		assignments = append(assignments, t)
	}
	for k := 0; k < *asked.Permutations && in.Study.Design.Permute != nil; k++ {
		assignments = append(assignments, shuffle(in, k))
	}
	for _, t := range assignments {
		if s.AnySupplied() {
			t.skip = fmt.Sprintf(supplied, "treatment")
		}
	}
	return append(trials, assignments...)
}

func (t *trial) run(ctx context.Context, in study.Case) error {
	if t.skip != "" {
		return nil
	}
	s, err := t.alter()
	var found study.Findings
	if err == nil {
		found, err = study.Analyse(ctx, in.Fitter, s)
	}
	if problems := fault.All(err); len(problems) > 0 {
		t.skip, t.broken = problems[0].What, t.kind != "permutation"
		return nil
	} else if err != nil {
		return err
	}
	t.dropped = in.Study.Rows().Len() - s.Rows().Len()
	for k, e := range interpret.AtAnyLook(found.Estimates) {
		e.PValue = result.Number(s.Look().PValue(float64(found.Estimates[k].PValue)))
		if interpret.IsHeadline(e) && !math.IsNaN(float64(e.PValue)) {
			outcome := e.Outcome
			if t.kind == "outcome" {
				outcome = in.Effects[0].Outcome
			}
			t.found = append(t.found, result.Placebo{
				Kind: t.kind, Name: t.name, Outcome: outcome, By: e.By, Interval: e.Interval, PValue: e.PValue,
				Passed: e.CILow <= 0 && 0 <= e.CIHigh,
			})
		}
	}
	if t.found == nil {
		t.skip = "its estimate has no interval"
	}
	return nil
}

// judgeTrials gives the gravest verdict on the trials. More are the shuffles of a second look, if one was needed.
func judgeTrials(in study.Case, trials, more []*trial, l study.Limits) study.Verdict {
	count := countFound(trials)
	var skips []string
	for _, t := range trials {
		if t.skip != "" && len(skips) < 3 {
			skips = append(skips, fmt.Sprintf("The %s was not run: %s.", t.label, t.skip))
		}
	}
	f := study.Skipped("The study asks for no placebo.")
	if len(trials) > 0 {
		f.Message = ""
	}

	for _, t := range trials {
		for _, p := range t.found {
			candidate := t.judge(in, p, count, l)
			if t.kind == "permutation" && candidate.Status != result.Pass {
				candidate = judgeAgain(candidate, p, more, l)
			}
			worse := slices.Index(gravity, candidate.Status) - slices.Index(gravity, f.Status)
			if worse > 0 || worse == 0 && candidate.Value < f.Value {
				f = candidate
			}
		}
	}
	vague := func(t *trial) bool { return t.showsLittle(in) }
	if k := slices.IndexFunc(trials, vague); k >= 0 && f.Status == result.Pass {
		f.Message += fmt.Sprintf(" The interval of the %s is wider than the real effect, so its pass shows little.",
			trials[k].label)
	}
	f.Message = strings.TrimSpace(f.Message + " " + strings.Join(skips, " "))
	if slices.ContainsFunc(trials, func(t *trial) bool { return t.broken }) && f.Advice == "" {
		f.Status, f.Advice = result.Warn, "Correct or remove the placebo that could not be run."
	}
	return f
}

// judge gives the verdict on one of count placebo estimates, by Bonferroni's correction.
func (t *trial) judge(in study.Case, p result.Placebo, count int, l study.Limits) study.Verdict {
	corrected := min(1, float64(p.PValue)*float64(count))
	advice := "Something other than the treatment may separate the arms. " +
		"Look for a missing covariate before trusting the effect."
	switch {
	case t.lenient:
		l.Fail = study.Never
		advice = fmt.Sprintf("%s is also a covariate, and was left out of its own placebo. "+
			"It may be the very confounder that the main estimate adjusts for, "+
			"so this only shows that the other covariates are not enough without it.", t.name)
	case t.kind == "permutation":
		advice = "A shuffled assignment has no effect, so the intervals are too narrow. " +
			"Check whether an arm has very few units or events, or a few rows carry the estimate."
	}
	u := placeboUnit(in, p)
	message := fmt.Sprintf("We estimated %s, and found %s (%s to %s), where there should be none.", t.tested,
		u.amount(p.Estimate), u.digits(p.CILow), u.digits(p.CIHigh))
	f := l.Judge(corrected, message, advice)
	if f.Status == result.Pass {
		f.Message = fmt.Sprintf("We estimated %s, and as it should be, it is not clearly different from zero.",
			t.tested)
		if count > 1 {
			f.Message = fmt.Sprintf("We repeated the analysis for %d effects that should be zero "+
				"and, allowing for their number, none is clearly otherwise.", count)
		}
		f.Message += " That neither proves the real effect nor counts against it."
	}
	return f
}
