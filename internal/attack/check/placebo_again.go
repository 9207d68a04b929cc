package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// moreShuffles is how many shuffles follow one that seemed to have an effect.
const moreShuffles = 9

// lookAgain returns fresh shuffles, already run, if any shuffle among the trials would raise an alarm.
func lookAgain(ctx context.Context, in study.Case, trials []*trial, l study.Limits) ([]*trial, error) {
	count := countFound(trials)
	unlucky := slices.ContainsFunc(trials, func(t *trial) bool {
		return t.kind == "permutation" && slices.ContainsFunc(t.found, func(p result.Placebo) bool {
			return t.judge(in, p, count, l).Status != result.Pass
		})
	})
	if !unlucky {
		return nil, nil
	}
	more := num.Map(moreShuffles, func(k int) *trial { return shuffle(in, *in.Study.Spec.Placebo.Permutations+k) })
	return more, runTrials(ctx, in, more)
}

// judgeAgain revises the alarm that the shuffle p raised. It stands only as far as
// the fresh shuffles, by Fisher's combination of their p-values, also show effects.
func judgeAgain(alarm study.Verdict, p result.Placebo, more []*trial, l study.Limits) study.Verdict {
	const least = 1e-3 // so that no one shuffle decides
	statistic, count, excluded := 0.0, 0, 0
	for _, t := range more {
		for _, again := range t.found {
			if again.Outcome == p.Outcome && again.By.String() == p.By.String() {
				statistic -= 2 * math.Log(max(least, float64(again.PValue)))
				count, excluded = count+1, excluded+int(num.Indicator(!again.Passed))
			}
		}
	}
	if count == 0 {
		return alarm
	}
	combined := distuv.ChiSquared{K: float64(2 * count)}.Survival(statistic)
	tally := fmt.Sprintf("Of %d more shuffles, %d excluded zero", count, excluded)
	f := l.Judge(max(float64(alarm.Value), combined),
		fmt.Sprintf("%s %s, and together they stray further than chance explains.", alarm.Message, tally), alarm.Advice)
	if f.Status == result.Pass {
		f.Message = fmt.Sprintf("A shuffled assignment seemed to have an effect, so we looked again. %s, "+
			"and together they are as chance would have it. "+
			"That neither proves the real effect nor counts against it.", tally)
	}
	return f
}
