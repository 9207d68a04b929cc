package switchback

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const notOne = "The study is not a switchback."

var carryoverCheck = study.Check{
	Name: "carryover", Limits: study.Limits{Warn: 0.05, Fail: 0.001, Below: true},
	Run: carryover, Absent: notOne, Applies: func(c study.Case) bool { return Is(c.Study.Spec) },
}

// The column that tells what came before a row's period, and its levels.
const (
	history  = "the period before"
	steady   = "the same arm"
	switched = "another arm"
)

// carryover asks whether an arm's effect lasts into the next period. If it does not, the effect is the same among the
// periods that follow their own arm as among those that follow another. Its value is the smallest p-value of that
// difference, corrected for the number of effects.
func carryover(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if !Is(in.Study.Spec) {
		return study.Skipped(notOne), nil
	}
	s, err := byHistory(in.Study)
	if err != nil {
		return study.Verdict{}, err
	}
	found, err := study.Analyse(ctx, in.Fitter, s)
	if err != nil {
		return study.Verdict{}, err
	}
	pairs := pairsOf(found)
	if pairs == nil {
		v := study.Skipped("Too few periods follow their own arm, or too few follow another, to test for carry-over.")
		v.Status = result.Warn
		v.Advice = "If the arms alternate by a fixed rule, they were not assigned at random, and anything with " +
			"the same rhythm passes for an effect. Draw each period's arm by chance."
		return v, nil
	}
	span := func(e result.Estimate) string { return infer.Span(e.Interval, s.Spec.Level) }
	t := &result.Table{Columns: []string{"Effect on", "After " + steady, "After " + switched, "p"}}
	for _, p := range pairs {
		t.Rows = append(t.Rows, []result.Value{
			result.Text(p.subject), result.Text(span(p.steady)), result.Text(span(p.switched)), result.Num(p.pValue),
		})
	}
	section := result.Section{ID: "carryover", Title: "Does an arm's effect carry over?", Blocks: []result.Block{{
		Text: "If an arm's effect lasts into the next period, the periods after a switch mix the two arms, and the " +
			"estimate is not that of a roll-out. The periods that follow their own arm are nearer to one.",
	}, {Table: t}}}
	worst := slices.MinFunc(pairs, func(a, b pair) int { return cmp.Compare(a.pValue, b.pValue) })
	message := fmt.Sprintf("The effect on %s is %s in periods that follow the same arm, and %s after a switch.",
		worst.subject, span(worst.steady), span(worst.switched))
	advice := "An arm's effect seems to last into the next period, which biases the estimate. Leave out each " +
		"period's start by the switchback's `washout`, or lengthen it; if it would take most of a period, " +
		"run the test with longer ones."
	v := l.Judge(min(1, worst.pValue*float64(len(pairs))), message, advice, section)
	if v.Status == result.Pass {
		v.Message += " Chance can explain the difference, which does not rule out a carry-over of that size."
	}
	return v, nil
}

// byHistory returns the study by its primary estimator, in groups by the arm of the period before.
func byHistory(s study.Study) (study.Study, error) {
	c, err := scheduleOf(s)
	if err != nil {
		return s, err
	}
	arms := s.Treatment.Column.Values()
	codes := num.Map(s.Len(), func(i int) float64 {
		before := c.previous[c.Of[i]]
		if before < 0 {
			return math.NaN()
		}
		return num.Indicator(arms[c.first[before]] == arms[i])
	})
	s = s.Reduced()
	s.Spec.By = []string{history}
	s.Spec.Propensity.Trim, s.Spec.Crossfit.Repeats = 0, 1
	s.Spec.Propensity.Normalize = new(true) // Within a group, the arms' shares are not the planned ones.
	groups := table.Categories(history, codes, []string{switched, steady})
	s.Table, err = table.New(append(slices.Clone(s.Table.Columns()), groups)...)
	return s, err
}

// A pair is one effect after the same arm and after another, with the p-value of their difference.
type pair struct {
	subject          string
	steady, switched result.Estimate
	pValue           float64
}

func pairsOf(found study.Findings) (pairs []pair) {
	shown, look := interpret.AtAnyLook(found.Estimates), found.Study.Look()
	for _, e := range found.Estimates {
		if !interpret.IsHeadline(e) {
			continue
		}
		after := func(level string) int {
			by := result.By{history: result.Text(level)}
			maps.Copy(by, e.By)
			return slices.IndexFunc(found.Estimates, func(other result.Estimate) bool {
				return other.Outcome == e.Outcome && other.Estimand == e.Estimand && maps.Equal(other.By, by) &&
					other.StdError > 0
			})
		}
		if a, b := after(steady), after(switched); a >= 0 && b >= 0 {
			if p := found.Joint([]int{a, b}).AllEqual().PValue; num.Finite(p) {
				pairs = append(pairs, pair{study.Subject(e), shown[a], shown[b], look.PValue(p)})
			}
		}
	}
	return pairs
}
