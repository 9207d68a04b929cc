package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// absurdGap marks a value so far out that it warns whatever the estimate does.
// It swamps its column's variance, by which other checks measure.
const absurdGap = 30

// judgeWildValues runs the study again without the rows that hold a wild value, if there are any.
func judgeWildValues(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	f := study.Skipped("")
	wilds, err := wildValues(ctx, in.Study)
	if err != nil || len(wilds) == 0 {
		return f, err
	}
	s, left := withoutWilds(in.Study, wilds)
	found := describeWilds(in.Study, wilds)
	advice := fmt.Sprintf("Correct %s if it is wrong, or list it in `na_values` if it is a code for missing. "+
		"If it is right, cap the column with `winsorize`, or leave the row out with `where`.",
		wilds[0].column.Text(wilds[0].rows[0].at))
	clean, err := analyseAgain(ctx, in.Fitter, s)
	if err != nil && !errors.Is(err, fault.ErrInput) {
		return f, err
	}
	for _, c := range clean.Estimates {
		k := slices.IndexFunc(in.Estimates, sameAs(c))
		if k < 0 || !interpret.IsHeadline(c) || !(c.StdError > 0) {
			continue
		}
		e, u := in.Estimates[k], unitOf(in, c.Outcome)
		message := fmt.Sprintf("%s Without %s, the effect on %s is %s (%s to %s), and not %s.",
			found, left, qualified(e.Outcome, e.By), u.amount(c.Estimate), u.digits(c.CILow), u.digits(c.CIHigh),
			u.digits(e.Estimate))
		if c.Estimate*e.Estimate < 0 {
			message += " That changes its sign."
		} else if holdsZero(c) != holdsZero(e) {
			message += " That changes whether its interval holds zero."
		}
		f = graver(f, l.Judge(math.Abs(float64((e.Estimate-c.Estimate)/c.StdError)), message, advice))
	}
	if f.Status == result.Skipped {
		f.Message = fmt.Sprintf("%s Without %s, the effect cannot be estimated.", found, left)
	}
	if f.Advice == "" && wilds[0].gap >= absurdGap {
		f.Status, f.Advice = result.Warn, advice
	}
	f.Revise = func(r *result.Result) { widen(r, clean, left) }
	return f, nil
}

func analyseAgain(ctx context.Context, f study.Fitter, s study.Study) (study.Findings, error) {
	s.Rerun, s.Spec.By, s.Spec.Bootstrap = true, nil, 0
	s.Spec.Propensity.Trim = 0 // These rows are what trimming left.
	if err := s.CheckTraining(); err != nil {
		return study.Findings{}, err
	}
	return study.Analyse(ctx, f, s)
}

func holdsZero(e result.Estimate) bool { return e.CILow <= 0 && 0 <= e.CIHigh }

func sameAs(e result.Estimate) func(result.Estimate) bool {
	return func(other result.Estimate) bool {
		return sameEffect(other, e) && other.Estimator == e.Estimator && other.Estimand == e.Estimand
	}
}

// withoutWilds leaves out the units that hold a wild value, and says how many they are.
func withoutWilds(s study.Study, wilds []wild) (_ study.Study, left string) {
	ofRow := func(i int) string { return fmt.Sprint(i) }
	ofUnit, noun := ofRow, "row"
	if s.Long != nil {
		name := s.Design.UseWith(s.Spec, study.NamesUnit).Column
		ofRow, ofUnit, noun = s.Long.Table.Column(name).Text, s.Table.Column(name).Text, "unit"
	}
	out := map[string]bool{}
	for _, w := range wilds {
		for _, r := range w.rows {
			out[ofRow(r.at)] = true
		}
	}
	left = "that one " + noun
	if len(out) > 1 {
		left = "those " + num.Counted(len(out), noun)
	}
	return s.Take(num.Where(s.Len(), func(i int) bool { return !out[ofUnit(i)] })), left
}

func describeWilds(s study.Study, wilds []wild) string {
	return "Far from all other values, " + someOf(len(wilds), func(j int) string {
		w := wilds[j]
		return fmt.Sprintf("the %s %s is %s", w.role, w.column.Name(), someOf(len(w.rows), func(k int) string {
			return fmt.Sprintf("%s in row %d", w.column.Text(w.rows[k].at), s.Rows().Position(w.rows[k].at)+1)
		}))
	}) + "."
}

// widen mends the intervals that wild values made narrower. A fit that bends to a row leaves it no residual,
// so the usual variance misses it. The new one is the variance without the rows, plus the square of their shift.
func widen(r *result.Result, clean study.Findings, left string) {
	const narrower = 0.9
	widened := false
	for j, c := range clean.Estimates {
		k := slices.IndexFunc(r.Estimates, sameAs(c))
		if k < 0 || !interpret.IsForAll(c) || !(r.Estimates[k].StdError < narrower*c.StdError) {
			continue
		}
		e := &r.Estimates[k]
		shift := float64(e.Estimate - c.Estimate)
		variance := float64(c.Variance) + shift*shift
		i := infer.Around(float64(e.Estimate), variance, clean.Intervals[j].DF, clean.Study.Spec.Level)
		if float64(e.CILow) <= i.Low && i.High <= float64(e.CIHigh) {
			continue // The interval for a thin sample is wider already.
		}
		e.Interval, e.PValue, e.Variance = infer.Reported(i), result.Number(i.PValue), result.Number(variance)
		e.VarianceMethod, e.Relative, widened = string(estimators.Approximate), nil, true
		e.Risks = result.Risks{}
	}
	if widened {
		r.Notes = append(r.Notes, fmt.Sprintf("The values that the influence check names made an overall interval "+
			"too narrow. Its variance is now that without %s, plus the square of the shift in the estimate.", left))
	}
}
