package infer

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A risk is one arm's chance of the event, with its limits.
type risk struct{ value, low, high float64 }

func (r risk) complement() risk { return risk{1 - r.value, 1 - r.high, 1 - r.low} }

func (r risk) odds() risk {
	return risk{r.value / (1 - r.value), r.low / (1 - r.low), r.high / (1 - r.high)}
}

// Risks restates a difference of two risks. It also returns the relative effect, which is the risk ratio less one.
func Risks(effect estimators.Interval, t *Thin, b Baseline, level float64) (result.Risks, *estimators.Interval) {
	relative := Relative(effect, t, b, level)
	if !num.Finite(effect.High - effect.Low) {
		return result.Risks{}, relative
	}
	r := result.Risks{Needed: numberNeeded(effect)}
	switch {
	case t != nil && t.Method == Exact:
		r.RiskRatio, r.OddsRatio = exactRatios(effect, t.margin(1-level), b.Mean)
	case relative != nil:
		r.RiskRatio, r.OddsRatio = logRatios(effect, b, level)
	}
	if r.RiskRatio == nil {
		return r, relative
	}
	// At the margin, the scales can disagree on whether there is an effect. The effect's own interval decides.
	null := effect.Low <= 0 && 0 <= effect.High
	if relative != nil && holdsOne(r.RiskRatio) != null {
		r.RiskRatio.CILow, r.RiskRatio.CIHigh = result.Number(1+relative.Low), result.Number(1+relative.High)
	}
	for _, ratio := range []*result.Ratio{r.RiskRatio, r.OddsRatio} {
		if ratio != nil && null {
			ratio.CILow, ratio.CIHigh = min(ratio.CILow, 1), max(ratio.CIHigh, 1)
		}
	}
	r.EValue = eValue(r.RiskRatio)
	if relative == nil || !num.Finite(float64(r.RiskRatio.CIHigh)) {
		return r, nil
	}
	relative.Estimate = float64(r.RiskRatio.Estimate) - 1
	relative.Low, relative.High = float64(r.RiskRatio.CILow)-1, float64(r.RiskRatio.CIHigh)-1
	return r, relative
}

func holdsOne(r *result.Ratio) bool { return r.CILow <= 1 && 1 <= r.CIHigh }

// logRatios takes each ratio's interval on the log scale, as many standard errors long as the effect's.
func logRatios(effect estimators.Interval, b Baseline, level float64) (risks, odds *result.Ratio) {
	control, treated := b.Mean, b.Mean+effect.Estimate
	if !(0 < min(control, treated) && max(control, treated) <= 1) {
		return nil, nil
	}
	// The logarithm moves by byTreated for each unit of the treated's risk, and against byControl for the control's.
	around := func(ratio, byTreated, byControl float64) *result.Ratio {
		both := byTreated - byControl
		variance := byTreated*byTreated*effect.Variance + 2*byTreated*both*b.Covariance + both*both*b.Variance
		stretch := math.Sqrt(variance) / effect.StdError
		if !num.Finite(stretch) {
			return nil
		}
		return &result.Ratio{
			Estimate: result.Number(ratio),
			CILow:    result.Number(ratio * math.Exp(stretch*(effect.Low-effect.Estimate))),
			CIHigh:   result.Number(ratio * math.Exp(stretch*(effect.High-effect.Estimate))),
		}
	}
	risks = around(treated/control, 1/treated, 1/control)
	if control+num.Critical(level, effect.DF)*math.Sqrt(b.Variance) >= 1 {
		return risks, nil // The control's odds could be infinite.
	}
	ratio := treated / (1 - treated) * (1 - control) / control
	return risks, around(ratio, 1/(treated*(1-treated)), 1/(control*(1-control)))
}

// exactRatios builds each ratio's interval from the arms' own limits, since an arm may have no events to take a log of.
func exactRatios(effect estimators.Interval, m margin, baseline float64) (risks, odds *result.Ratio) {
	rest := func(reach, control float64) float64 { return math.Sqrt(max(0, reach*reach-control*control)) }
	control, fine := riskWithin(baseline, m.controlAbove, m.controlBelow)
	treated, alsoFine := riskWithin(baseline+effect.Estimate,
		rest(m.below, m.controlBelow), rest(m.above, m.controlAbove))
	if !fine || !alsoFine {
		return nil, nil
	}
	risks = ratioOf(treated, control)
	if treated.value+control.value > 1 { // The odds of no event give the same ratio, and stay finite.
		treated, control = control.complement(), treated.complement()
	}
	return risks, ratioOf(treated.odds(), control.odds())
}

// riskWithin returns a risk that may be so far below and above its estimate, and whether that is a risk at all.
// A model leaves an arm without events a little off zero, but nothing then reaches below it.
func riskWithin(estimate, below, above float64) (_ risk, ok bool) {
	const slack, nothing = 0.01, 1e-6
	value := num.Clamp(estimate, 0, 1)
	switch {
	case below <= nothing*above && value < slack:
		value = 0
	case above <= nothing*below && value > 1-slack:
		value = 1
	}
	return risk{value, max(0, min(value, estimate-below)), min(1, max(value, estimate+above))},
		math.Abs(estimate-value) < slack
}

// ratioOf joins two independent quantities' limits into those of their ratio (Donner and Zou, 2012).
func ratioOf(above, below risk) *result.Ratio {
	lowest := func(a, b risk) float64 {
		own, other, product := a.low*(2*a.value-a.low), b.high*(2*b.value-b.high), a.value*b.value
		if low := own / (product + math.Sqrt(product*product-own*other)); num.Finite(low) {
			return low
		}
		return a.low / b.high
	}
	ratio, low, high := above.value/below.value, lowest(above, below), 1/lowest(below, above)
	if math.IsNaN(ratio + low + high) {
		return nil
	}
	return &result.Ratio{Estimate: result.Number(ratio), CILow: result.Number(low), CIHigh: result.Number(high)}
}

// numberNeeded inverts the effect's interval, which splits it in two if that holds zero (Altman, 1998).
func numberNeeded(effect estimators.Interval) *result.NumberNeeded {
	part := func(low, high float64) *result.Range {
		if high <= 0 {
			return nil
		}
		return &result.Range{Low: result.Number(1 / high), High: result.Number(1 / max(0, low))}
	}
	return &result.NumberNeeded{
		Estimate: result.Number(1 / effect.Estimate),
		OneMore:  part(effect.Low, effect.High), OneFewer: part(-effect.High, -effect.Low),
	}
}

func eValue(r *result.Ratio) *result.EValue {
	of := func(ratio result.Number) result.Number {
		x := float64(max(ratio, 1/ratio))
		return result.Number(x + math.Sqrt(x*(x-1)))
	}
	nearest := min(max(1, r.CILow), r.CIHigh)
	return &result.EValue{Estimate: of(r.Estimate), Interval: of(nearest)}
}
