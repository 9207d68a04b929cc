package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Sides returns what an effect on the outcome rests on, given each unit's arm and its weight in that arm.
func (o Outcome) Sides(arm, weight []float64) infer.Sides {
	y := o.Y.Values()
	return infer.Sides{Arm: arm, Weight: weight, Y: y, Events: infer.EventsOf(y), Per: o.Denominator.Values()}
}

// SlopeSides returns what a slope over some units rests on, given what the covariates leave of
// the dose or of each instrument. A unit counts by its share of their squares.
func (s Study) SlopeSides(units []int32, residuals ...[]float64) *infer.Sides {
	w, leverage := s.Weights.Values(), make([]float64, s.Len())
	for _, r := range residuals {
		total := num.Dot(r, r)
		for i, v := range r {
			leverage[i] += num.Weight(w, i) * v * v / total
		}
	}
	return &infer.Sides{Weight: leverage, Units: units}
}

// SlopesInSample counts the slopes of a linear model that is fitted to the very rows that it predicts.
func (s Study) SlopesInSample() (slopes float64) {
	if s.Folds.Count != 1 || s.Supplied(OutcomeRole) {
		return 0
	}
	for _, c := range s.X {
		slopes += float64(max(1, len(c.Levels())-1))
	}
	return slopes
}

// IntervalWords says how the headline's interval allows for a thin sample, or is empty.
func (a Analysis) IntervalWords() string {
	t := a.Effects[0].Method
	if t == nil || t.Method == infer.Inversion {
		return ""
	}
	return fmt.Sprintf("%s, so the %s is %s.",
		whyThin[t.Method], a.Study.intervalName(), infer.MethodWords[t.Method])
}

var whyThin = map[string]string{
	infer.SmallSample: "The estimate rests on few independent values, or on a skewed outcome",
	infer.Exact:       "An arm has few rows with the event, or few without",
}

var briefly = map[string]string{
	infer.SmallSample: "a small-sample one, wider than its standard error suggests",
	infer.Exact:       "built from exact binomial limits",
}

// noteThin says which of the primary estimator's intervals are not the usual ones.
func (found *Findings) noteThin() {
	for _, method := range []string{infer.SmallSample, infer.Exact} {
		var which []string
		for k, e := range found.Estimates {
			t := found.methods[k]
			if e.Primary && t != nil && t.Method == method && !slices.Contains(which, Subject(e)) {
				which = append(which, Subject(e))
			}
		}
		if which != nil {
			found.Note("%s, so the interval for %s is %s.", whyThin[method], Some(which), briefly[method])
		}
	}
}

// Subject names an estimate's outcome and group.
func Subject(e result.Estimate) string {
	if interpret.IsQuantile(e) {
		e.Outcome, e.By = cmp.Or(e.EffectOn, e.Outcome), interpret.Keys(e)
	}
	if len(e.By) == 0 {
		return e.Outcome
	}
	return fmt.Sprintf("%s (%s)", e.Outcome, e.By)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const most = 3
	if len(names) > most+1 {
		names = append(names[:most:most], num.Counted(len(names)-most, "other"))
	}
	return num.Listed(names)
}

// rounding returns the size below which an effect on the outcome, or its standard error, is an artefact of arithmetic.
func (s Study) rounding(o Outcome) float64 {
	const ofSize, ofSpread = 1e-14, 1e-10
	low, high := extent(o.Y)
	noise := max(ofSize*max(-low, high), ofSpread*(high-low))
	if c := s.Rows().Table.Column(o.Name); c != nil && o.Denominator == nil { // o.Y may hold its changes.
		low, high = extent(c)
		noise = max(noise, ofSize*max(-low, high))
	}
	if o.Denominator != nil {
		low, high = extent(o.Denominator)
		noise /= max(-low, high)
	}
	if low, high := extent(s.Treatment.Column); s.Treatment.Arms == nil && high > low {
		noise /= high - low
	}
	return noise
}

// extent returns the least and the greatest of a column's values, or zeros if it has none.
func extent(c *table.Column) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range c.Values() {
		if num.Finite(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	if low > high {
		return 0, 0
	}
	return low, high
}

// dropRounding withholds an interval that has no width but for rounding, and takes an effect of that size as zero.
func (found *Findings) dropRounding(p *summary, noise float64) {
	if math.Abs(p.effect.Estimate) <= noise && !(p.effect.StdError > noise) {
		p.effect.Estimate = 0
	}
	if p.effect.StdError <= noise {
		p.effect, p.method = infer.Withheld(p.effect), nil
		found.Note("Where nothing is left of the outcome's variation but rounding, " +
			"chance cannot be measured, and no interval is given.")
	}
}
