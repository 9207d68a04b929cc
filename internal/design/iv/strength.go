package iv

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// judgeStrength judges the first stage's effective F, and warns of instruments that disagree.
func judgeStrength(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	stages := c.Result.Instrument
	strength := float64(stages[0].EffectiveF)
	if !num.Finite(strength) {
		strength = 0
	}
	v := l.Judge(strength, fmt.Sprintf("The instrument moves the treatment clearly (F = %s).", num.Format(strength)),
		"Read the Anderson-Rubin set in place of the usual interval. "+
			"Only more data or a stronger instrument will narrow it.")
	v.Section = sectionID
	if v.Status != result.Pass {
		v.Message = fmt.Sprintf("The instrument is weak (F = %s), so the estimate may lean toward the confounded one, "+
			"and its usual interval may be too narrow.", num.Format(strength))
	}
	k := slices.IndexFunc(stages, func(i result.Instrument) bool {
		return i.Overidentification != nil && i.Overidentification.PValue < 0.01/result.Number(len(stages))
	})
	if k < 0 {
		return v, nil
	}
	v.Message += fmt.Sprintf(" The instruments disagree about the effect on %s (over-identification p = %s).",
		stages[k].Outcome, num.Format(float64(stages[k].Overidentification.PValue)))
	if v.Status == result.Pass {
		v.Status = result.Warn
		v.Advice = "Run the study with each instrument alone, and ask which could reach the outcome by another way."
	}
	return v, nil
}
