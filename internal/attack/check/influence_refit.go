package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// absurdGap marks a value so far out that it warns whatever the estimate does.
// It swamps its column's variance, by which other checks measure.
const absurdGap = 30

// SearchWild is the [study.WildSearch]. It runs the study again without the rows that hold a wild value.
func SearchWild(ctx context.Context, f study.Fitter, s study.Study) (*study.Wild, error) {
	wilds, err := wildValues(ctx, s)
	if err != nil || len(wilds) == 0 {
		return nil, err
	}
	wildest := wilds[0]
	w := &study.Wild{Found: describeWilds(s, wilds), Value: wildest.column.Text(wildest.rows[0].at), Gap: wildest.gap}
	s, w.Rows = withoutWilds(s, wilds)
	s.Rerun, s.Spec.Bootstrap = true, 0
	s.Spec.Propensity.Trim = 0 // These rows are what trimming left.
	if err := s.CheckTraining(); err != nil {
		return w, unlessInput(err)
	}
	clean, err := study.Analyse(ctx, f, s)
	w.Estimates, w.Intervals = interpret.AtAnyLook(clean.Estimates), clean.Intervals
	return w, unlessInput(err)
}

// judgeWildValues compares the headlines with those of the study without its wild values, if it has any.
func judgeWildValues(in study.Case, l study.Limits) study.Verdict {
	f, w := study.Skipped(""), in.Wild
	if w == nil {
		return f
	}
	advice := fmt.Sprintf("Correct %s if it is wrong, or list it in `na_values` if it is a code for missing. "+
		"If it is right, cap the column with `winsorize`, or leave the row out with `where`.", w.Value)
	for _, c := range w.Estimates {
		if !interpret.IsHeadline(c) || !(c.StdError > 0) {
			continue
		}
		k := slices.IndexFunc(in.Estimates, sameAs(c))
		if k < 0 {
			continue
		}
		e, u := in.Estimates[k], unitOf(in, c.Outcome)
		message := fmt.Sprintf("%s Without %s, the effect on %s is %s (%s to %s)%s.",
			w.Found, w.Rows, qualified(e.Outcome, e.By), u.amount(c.Estimate), u.digits(c.CILow), u.digits(c.CIHigh),
			u.andNot(c.Estimate, e.Estimate))
		if c.Estimate*e.Estimate < 0 {
			message += " That changes its sign."
		} else if holdsZero(c) != holdsZero(e) {
			message += " That changes whether its interval holds zero."
		}
		f = graver(f, l.Judge(math.Abs(float64((e.Estimate-c.Estimate)/c.StdError)), message, advice))
	}
	if f.Status == result.Skipped {
		f.Message = fmt.Sprintf("%s Without %s, the effect cannot be estimated.", w.Found, w.Rows)
	}
	if f.Advice == "" && w.Gap >= absurdGap {
		f.Status, f.Advice = result.Warn, advice
	}
	return f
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
