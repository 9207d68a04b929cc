package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/pipeline/result"
)

// instrumentLimits warn where the usual interval is in doubt, and fail below the rule of Staiger and Stock (1997).
var instrumentLimits = limits{warn: design.WeakInstrument, fail: 10, below: true}

// instrumentStrength judges the first stage's effective F.
func instrumentStrength(_ context.Context, in Input, l limits) (finding, error) {
	if len(in.Instrument) == 0 {
		return skipped("The study has no instrument."), nil
	}
	strength := float64(in.Instrument[0].EffectiveF)
	if !num.Finite(strength) {
		strength = 0
	}
	f := l.verdict(strength, fmt.Sprintf("The instrument moves the treatment clearly (F = %s).", num.Format(strength)),
		"Read the Anderson-Rubin set in place of the usual interval. Only more data or a stronger instrument will narrow it.")
	if f.Section = design.InstrumentSection; f.Status != result.Pass {
		f.Message = fmt.Sprintf("The instrument is weak (F = %s), so the estimate may lean toward the confounded one, and its usual interval may be too narrow.", num.Format(strength))
	}
	disagree := func(i result.Instrument) bool {
		return i.Overidentification != nil && i.Overidentification.PValue < 0.01/result.Number(len(in.Instrument))
	}
	if k := slices.IndexFunc(in.Instrument, disagree); k >= 0 {
		f.Message += fmt.Sprintf(" The instruments disagree about the effect on %s (over-identification p = %s).", in.Instrument[k].Outcome, num.Format(float64(in.Instrument[k].Overidentification.PValue)))
		if f.Status == result.Pass {
			f.Status, f.Advice = result.Warn, "Run the study with each instrument alone, and ask which could reach the outcome by another way."
		}
	}
	return f, nil
}
