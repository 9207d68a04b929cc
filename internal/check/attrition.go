package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/pipeline/result"
)

// attrition asks whether the arms lose rows to missing values unevenly. Its
// value is the widest gap between two arms' rates of loss, and its limits rise
// to what chance would give. It also warns of a filter that reads an outcome.
func attrition(_ context.Context, in Input, l limits) (finding, error) {
	f := unevenLoss(in.Study, l)
	for _, o := range in.Study.Spec.Outcome {
		for _, name := range []string{o.Name, o.Numerator, o.Denominator} {
			if slices.Contains(in.FilterReads, name) && f.Status != result.Fail {
				f.Status = result.Warn
				f.Message = fmt.Sprintf("The filter `where` reads the outcome %s, so the treatment may decide which rows are kept. %s", name, f.Message)
				f.Advice = "Filter only on what was fixed before treatment. To tame extreme outcomes, use `winsorize`."
				return f, nil
			}
		}
	}
	return f, nil
}

// A loss is the rows that one arm had, and those of them that lacked a value.
type loss struct {
	arm       string
	had, lost int
}

func (l loss) rate() float64 { return float64(l.lost) / float64(l.had) }

func unevenLoss(s design.Study, l limits) finding {
	var arms []loss
	tally := func(counts []result.Count, lost bool) {
		for _, c := range counts {
			k := slices.IndexFunc(arms, func(a loss) bool { return a.arm == c.Arm })
			if k < 0 {
				k, arms = len(arms), append(arms, loss{arm: c.Arm})
			}
			arms[k].had += c.Rows
			arms[k].lost += c.Rows * int(num.Indicator(lost))
		}
	}
	s.Frame = s.Rows()
	tally(s.CountArms(nil), false)
	missing := 0
	for _, d := range s.Dropped {
		if d.Reason == "missing" {
			missing += d.Rows
		}
		if d.Reason != "where" {
			tally(d.Arms, d.Reason == "missing")
		}
	}
	arms = slices.DeleteFunc(arms, func(a loss) bool { return a.had == 0 })
	switch {
	case missing == 0:
		return l.verdict(0, "No row was lost to missing values.", "")
	case len(arms) < 2:
		return skipped(fmt.Sprintf("%s lacked a value, but there are no arms to compare the loss between.", num.Counted(missing, "row")))
	}
	slices.SortStableFunc(arms, func(a, b loss) int { return cmp.Compare(a.rate(), b.rate()) })
	least, most := arms[0], arms[len(arms)-1]
	pooled := loss{had: least.had + most.had, lost: least.lost + most.lost}.rate()
	pairs := float64(len(arms) * (len(arms) - 1) / 2)
	chance := num.Critical(1-0.01/pairs, 0) * math.Sqrt(pooled*(1-pooled)*(1/float64(least.had)+1/float64(most.had)))
	l = l.atLeast(chance, 2*chance)
	return l.verdict(most.rate()-least.rate(),
		fmt.Sprintf("Missing values took %s of the rows with %s = %s, and %s of those with %[2]s = %[5]s.", percent(most.rate()), cmp.Or(s.Spec.Treatment, s.Spec.FirstTreated), most.arm, percent(least.rate()), least.arm),
		"The rows that remain may no longer be comparable. Find out why values are missing, and see how the effect moves when they are filled with high and with low values.")
}
