package confound

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

// small has errors of 1, -1, 3 and 1, and propensities that would show a swap of g and 1-g.
func small() Fit {
	return Fit{
		A: []float64{1, 0, 1, 0}, G: []float64{0.25, 0.5, 0.5, 0.2},
		Y: []float64{3, 0, 7, 2}, Q0: []float64{1, 1, 1, 1}, Q1: []float64{2, 2, 4, 4},
	}
}

func TestMomentsMatchHandArithmetic(t *testing.T) {
	f := small()
	m := f.Moments()
	near.Check(t, "σ²", m.Outcome, 3, 1e-10)
	near.Check(t, "the mean of g(1-g)", m.Treatment, (0.1875+0.25+0.25+0.16)/4, 1e-10)
	// r is 4, -2, 2, -1.25, and 1/g + 1/(1-g) is 16/3, 4, 4, 6.25.
	near.Check(t, "ν²", m.Riesz, (2*(16.0/3+14.25)-25.5625)/4, 1e-10)
	// For the att, p = 1/2: r is 2, -2, 2, -0.5, and the treated rows' 1/(p²(1-g)) are 16/3 and 8.
	f.OnTreated = true
	near.Check(t, "the att's ν²", f.Moments().Riesz, (2*(16.0/3+8)-12.25)/4, 1e-10)
}

func TestASurprisingRowFallsBackOnThePlainMeanSquare(t *testing.T) {
	f := small()
	f.G[0] = 0.01
	m := f.Moments()
	near.Check(t, "ν²", m.Riesz, (10000+4+4+1.5625)/4, 1e-10)
	if !m.PlainRiesz {
		t.Error("the fallback goes unreported")
	}
}

func TestAWeightOfTwoIsARowTwice(t *testing.T) {
	weighted, doubled := small(), small()
	weighted.W = []float64{2, 1, 1, 1}
	for _, column := range []*[]float64{&doubled.A, &doubled.G, &doubled.Y, &doubled.Q0, &doubled.Q1} {
		*column = append(*column, (*column)[0])
	}
	near.Check(t, "the robustness value",
		weighted.Moments().RobustnessValue(1), doubled.Moments().RobustnessValue(1), 1e-10)
	near.Check(t, "the curve", weighted.Curve().R2(0.3, 1), doubled.Curve().R2(0.3, 1), 1e-10)
}

func TestRobustnessValueSolvesItsEquation(t *testing.T) {
	// C = 9/(2·9) = 1/2, so (√(C²+4C) - C)/2 = 1/2.
	near.Check(t, "the robustness value", Moments{Outcome: 2, Riesz: 9}.RobustnessValue(-3), 0.5, 1e-10)
}

func TestBenchmarksMatchHandArithmetic(t *testing.T) {
	// Without the group g is 1/2, so ν² is 4, and the errors are 2, -1, 3 and 1.
	all, without := small(), small()
	without.G, without.Q1 = []float64{0.5, 0.5, 0.5, 0.5}, []float64{1, 2, 4, 4}
	all.G = []float64{0.6, 0.5, 0.5, 0.2}
	s := Compare(all, without).Strength
	// r is 5/3, -2, 2, -1.25, and 1/g + 1/(1-g) is 25/6, 4, 4, 6.25.
	riesz := (2*(25.0/6+14.25) - (25.0/9 + 9.5625)) / 4
	near.Check(t, "α", s.Alpha, 1-(0.24+0.25+0.25+0.16)/4/0.25, 1e-10)
	near.Check(t, "R²", s.R2, 1-3/3.75, 1e-10)
	near.Check(t, "G_Y", s.Outcome, 0.25, 1e-10)
	near.Check(t, "G_D", s.Weights, riesz/4-1, 1e-10)
	if s := Compare(without, all).Strength; s != (Strength{}) {
		t.Errorf("a group whose loss improves the fit has the strength %+v", s)
	}
	if b := Compare(all, all); b.Least != b.Most {
		t.Errorf("two fits that agree in every row leave noise: %+v", b)
	}
}

// DoubleML's bound is √(σ²ν²)·√(cf_y·cf_d/(1 - cf_d)).
func TestTheBoundGrowsWithoutLimitAsTheWeightsGainNearsOne(t *testing.T) {
	m := Moments{Outcome: 4, Riesz: 9}
	near.Check(t, "the bound", m.BiasBound(Strength{Outcome: 0.25, Weights: 0.8}), 6, 1e-10)
	if bound := m.BiasBound(Strength{Outcome: 0.25, Weights: 1}); !math.IsInf(bound, 1) {
		t.Errorf("a gain of 1 gives the bound %v", bound)
	}
}

func TestCurveMatchesKnownTrigammas(t *testing.T) {
	// With g = 1/2 and α = 1/3, each row adds ψ₁(2) + ψ₁(1) = π²/3 - 1, and δ = bias·2/4.
	f := small()
	f.G = []float64{0.5, 0.5, 0.5, 0.5}
	near.Check(t, "R²", f.Curve().R2(1.0/3, 1), 0.25*(math.Pi*math.Pi/3-1)/3, 1e-10)
	// The treated rows' mean squared error is 5, and the controls' 1.
	f.OnTreated = true
	near.Check(t, "the att's R²", f.Curve().R2(1.0/3, 1), 0.25*(math.Pi*math.Pi/3-1)/5, 1e-10)
	near.Check(t, "the atc's R²", f.Mirrored().Curve().R2(1.0/3, 1), 0.25*(math.Pi*math.Pi/3-1), 1e-10)
	near.Check(t, "ψ₁(1/2)", trigamma(0.5), math.Pi*math.Pi/2, 1e-10)
}
