package study

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// Wild tells of a few values that lie far from all others, and of what the study finds without them.
type Wild struct {
	Found string  // a sentence that names them
	Rows  string  // counts what was left out, as in "that one row"
	Value string  // the wildest, as it was typed
	Gap   float64 // how many times as far out as any other that one lies

	// Estimates and Intervals are nil if nothing can be estimated without the rows.
	Estimates []result.Estimate
	Intervals []estimators.Interval
}

// A WildSearch looks for wild values in a study as it was analysed. It returns nil if there are none.
type WildSearch func(context.Context, Fitter, Study) (*Wild, error)

// widen mends the k-th effect's interval if wild values made it narrower, and reports whether it did.
// A fit that bends to a row leaves it no residual, so the usual variance misses it.
// The new one is the variance without the rows, plus the square of their shift.
func (found *Findings) widen(k int, p *summary) bool {
	const narrower = 0.9
	e, sp := &found.Effects[k], found.Study.Spec
	ofGroup := slices.ContainsFunc(sp.By, func(column string) bool {
		_, keyed := e.By[column]
		return keyed
	})
	if found.Wild == nil || !ofGroup && !interpret.IsForAll(found.report(*e, *p)) {
		return false
	}
	j := slices.IndexFunc(found.Wild.Estimates, func(c result.Estimate) bool {
		return c.Outcome == e.Outcome && c.Estimator == e.Estimator && c.Estimand == e.Estimand &&
			c.EffectOf == e.EffectOf && maps.Equal(c.By, e.By)
	})
	bent := ofGroup && found.widening != "" // The groups share the headline's fit, wherever the rows lie.
	if j < 0 || !bent && !(p.effect.StdError < narrower*found.Wild.Intervals[j].StdError) {
		return false
	}
	clean := found.Wild.Intervals[j]
	shift := p.effect.Estimate - clean.Estimate
	wider := infer.Around(p.effect.Estimate, clean.Variance+shift*shift, clean.DF, sp.Level)
	if !(wider.Low < p.effect.Low || p.effect.High < wider.High) {
		return false // The interval for a thin sample is wider already.
	}
	p.effect, p.method = wider, nil
	p.baseline.Variance = math.NaN() // It misses the rows too, so there is no ratio to the baseline.
	e.Interval, e.Method = wider, nil
	found.Note("The values that the influence check names made an interval too narrow. "+
		"Its variance is now that without %s, plus the square of the shift in the estimate.", found.Wild.Rows)
	if k == 0 {
		found.widening = fmt.Sprintf("The data has values far from all others, which made the interval too narrow. "+
			"Its variance was replaced by that without %s, plus the square of the shift in the estimate.",
			found.Wild.Rows)
	}
	return true
}
