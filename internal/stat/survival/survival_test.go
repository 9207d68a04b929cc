package survival

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func TestKaplanMeierByHand(t *testing.T) {
	// The row censored at 2 is at risk then: S = 5/6 · 4/5 · 1/2, with no step at 3.
	f := FollowUp{[]float64{1, 2, 2, 3, 4, 9}, []Exit{Cause, Cause, Censored, Censored, Cause, Cause}}
	c := f.Curve(nil, num.Every(6), 5)
	near.Check(t, "risk", c.Risk(5).Value, 2.0/3, 1e-12)
	greenwood := (1.0/30 + 1.0/20 + 1.0/2) / 9
	near.Check(t, "variance", estimators.Infer(c.Risk(5), nil, 0.95).Variance, greenwood, 1e-12)
	near.Check(t, "time free", c.TimeFree().Value, 1+5.0/6+2*2.0/3+1.0/3, 1e-12)
	shares := make([]float64, 6)
	c.Redistribute(shares)
	for i, want := range []float64{1.0 / 6, 1.0 / 6, 0, 0, 1.0 / 3, 1.0 / 3} {
		near.Check(t, "share", shares[i], want, 1e-12)
	}
	if early := f.EndsEarly(nil, num.Every(4), 5); early != 3 || f.EndsEarly(nil, num.Every(5), 5) != -1 {
		t.Errorf("the follow-up ends early at row %d, want 3, and only where the last row is censored", early)
	}
}

func drawn(n int, tied bool) FollowUp {
	random, f := num.Seed(1).Rand(), FollowUp{}
	for range n {
		times := []float64{random.ExpFloat64() / 1.5, random.ExpFloat64(), random.ExpFloat64() * 2}
		time := slices.Min(times)
		f.Exit = append(f.Exit, Exit(slices.Index(times, time)))
		if tied {
			time = math.Ceil(8*time) / 8
		}
		f.Time = append(f.Time, time)
	}
	return f
}

func TestInfluenceIsTheDerivativeInAUnitsWeight(t *testing.T) {
	const n, nudge = 60, 1e-6
	f := drawn(n, true)
	even, odd := num.Where(n, func(i int) bool { return i%2 == 0 }), num.Where(n, func(i int) bool { return i%2 == 1 })
	for name, estimate := range map[string]func(w []float64) estimators.Estimate{
		"risk":         func(w []float64) estimators.Estimate { return f.Curve(w, num.Every(n), 0.7).Risk(0.5) },
		"time free":    func(w []float64) estimators.Estimate { return f.Curve(w, num.Every(n), 0.7).TimeFree() },
		"hazard ratio": func(w []float64) estimators.Estimate { return f.LogHazardRatio(w, even, odd, 0.7) },
	} {
		w := num.Map(n, func(i int) float64 { return 1 + float64(i%3) })
		e := estimate(w)
		_, influence := e.Influence()
		for i := range n {
			nudged := slices.Clone(w)
			nudged[i] *= 1 + nudge
			near.Check(t, name, influence[i], (estimate(nudged).Value-e.Value)/nudge, 1e-6)
		}
	}
}

func TestHazardRatioByHand(t *testing.T) {

	f := FollowUp{[]float64{1, 3, 2, 3}, []Exit{Cause, Censored, Cause, Censored}}
	// The partial likelihood r/(2r+2) · 1/(r+2) is greatest at r = √2.
	near.Check(t, "ratio", math.Exp(f.LogHazardRatio(nil, []int32{2, 3}, []int32{0, 1}, 5).Value), math.Sqrt2, 1e-9)
	if e := f.LogHazardRatio(nil, []int32{1, 3}, []int32{0, 2}, 5); !math.IsNaN(e.Value) {
		t.Errorf("with no event in an arm the log ratio is %v", e.Value)
	}
}

// inSteps averages the doubly robust risk, with the sample's own censoring and hazards of events that are far off.
func inSteps(f FollowUp, steps Steps) float64 {
	count := len(steps.Ends)
	h := Hazards{num.Filled(count, 0.3), num.Filled(count, 0.1), make([]float64, count)}
	spared := make([]float64, count)
	for i, time := range f.Time {
		last, exit := steps.Place(time, f.Exit[i])
		for k := range last {
			spared[k]++
		}
		spared[last] += num.Indicator(exit == Censored)
		h.Censoring[last] += num.Indicator(exit == Censored)
	}
	for k := range count {
		h.Censoring[k] /= spared[k]
	}
	risks := make([]float64, count)
	return num.MeanOf(len(f.Time), nil, func(i int) float64 {
		last, exit := steps.Place(f.Time[i], f.Exit[i])
		h.Risks(risks)
		h.Correct(risks, 1, last, exit, 0)
		return risks[count-1]
	})
}

func TestChosenStepsAgreeWithTheExactTimes(t *testing.T) {
	for tied, tolerance := range map[bool]float64{true: 1e-10, false: 0.001} {
		f := drawn(50_000, tied)
		exact := f.Curve(nil, num.Every(50_000), 1).Risk(1).Value
		near.Check(t, "risk in steps", inSteps(f, f.ChooseSteps(1)), exact, tolerance)
	}
}
