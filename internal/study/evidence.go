package study

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// An Assignment is one arm against the control, with each unit's propensity.
type Assignment struct {
	Name             string // the column
	Treated, Control string
	By               result.By // tells it from the study's other assignments
	Estimand         estimators.Estimand
	X                []*table.Column // the covariates, if they are from another period than the study's

	A         []float64 // 1, 0, or -1 in a third arm
	G, G0     []float64 // clipped; G0, the control's, is nil where it is 1-G
	Raw, Raw0 []float64 // the same before clipping
	Clip      float64   // the study's clip
	Low, High float64   // the range that it moved G into
	Clipped   int       // the units whose propensity was moved
	Lacking   float64   // see [Study.Lacking]
	Matched   []float64 // where the primary estimator matches, each unit's weight in it
	Known     bool      // the propensity is a constant of the design

	// Correction is the sandwich term of the propensity's model, or nil if it has none.
	Correction func(dG, dG0 []float64) ([]float64, error)
}

// Divisors reports whether an estimand's weights divide by the chance of treatment, and by that of being a control.
func Divisors(e estimators.Estimand) (treated, control bool) {
	return e == estimators.ATE || e == estimators.ATC, e == estimators.ATE || e == estimators.ATT
}

// Bounds completes "the propensity was clipped to". It is empty if the clip bounds nothing.
func (a Assignment) Bounds() string {
	low, high := num.Format(a.Low), num.Format(a.High)
	switch _, control := Divisors(a.Estimand); {
	case a.Low > 0 && a.High < 1:
		return "between " + low + " and " + high
	case a.High < 1:
		return "at most " + high
	case a.Low > 0:
		return "at least " + low
	case a.G0 != nil && control && a.Clip > 0:
		return "leave a chance of at least " + num.Format(a.Clip) + " of being a control"
	}
	return ""
}

// Propensities returns the clipped probabilities of unit i being treated and being a control.
func (a *Assignment) Propensities(i int) (g, g0 float64) {
	if a.G0 == nil {
		return a.G[i], 1 - a.G[i]
	}
	return a.G[i], a.G0[i]
}

// Weights returns, for each unit, the factor that makes its arm resemble the
// estimand's population, times its entry of w, which may be nil. It is 0 in a third arm.
func (a Assignment) Weights(w []float64) []float64 {
	weights := make([]float64, len(a.A))
	everyone, overlap := a.Estimand == estimators.ATE, a.Estimand == estimators.ATO
	treated := a.Estimand == estimators.ATT
	for i, arm := range a.A {
		if arm < 0 {
			continue
		}
		g, g0 := a.Propensities(i)
		chances := [2]float64{g0, g}
		own, other := chances[int(arm)], chances[1-int(arm)]
		weights[i] = num.Weight(w, i)
		switch {
		case everyone:
			weights[i] *= 1 / own
		case overlap:
			weights[i] *= other / (own + other)
		case treated != (arm == 1):
			weights[i] *= other / own
		}
	}
	return weights
}

// An OutcomeFit is an outcome with its predictions under the two arms of an assignment.
type OutcomeFit struct {
	Name       string
	Assignment Assignment
	Y, Q0, Q1  []float64
	// Seen is not nil if Y has gaps.
	Seen *Seen
	// Model, if the study keeps it, gives Q0 as its first vector, and Q1 as vector Arm.
	Model *scorer.Model
	Arm   int
}

// Seen holds each unit's chance of having its outcome observed, as a control and as treated.
type Seen struct {
	Chance, Raw [2][]float64 // after the clip, and before
}

// Stands returns how many units of its kind and arm unit i stands for: none if its outcome is lost.
func (o OutcomeFit) Stands(i int) float64 {
	switch arm := o.Assignment.A[i]; {
	case o.Seen == nil:
		return 1
	case arm < 0 || math.IsNaN(o.Y[i]):
		return 0
	default:
		return 1 / o.Seen.Chance[int(arm)][i]
	}
}

// Weights is [Assignment.Weights] for the units whose outcome is observed, which also stand for the lost.
func (o OutcomeFit) Weights(w []float64) []float64 {
	weights := o.Assignment.Weights(w)
	for i := range weights {
		weights[i] *= o.Stands(i)
	}
	return weights
}

// Scores returns unit i's doubly robust score for each arm. Its mean given the
// covariates is the outcome in that arm, if either model is right. Whatever the
// estimand, the scores divide by both chances, so the clip bounds both.
func (o OutcomeFit) Scores(i int) (control, treated float64) {
	control, treated = o.Q0[i], o.Q1[i]
	stands := o.Stands(i)
	if stands == 0 {
		return control, treated
	}
	switch g, g0 := o.Assignment.Propensities(i); o.Assignment.A[i] {
	case 0:
		control += stands * (o.Y[i] - control) / max(g0, o.Assignment.Clip)
	case 1:
		treated += stands * (o.Y[i] - treated) / max(g, o.Assignment.Clip)
	}
	return control, treated
}

// A DoseFit is an outcome and a continuous treatment, each with its prediction from the covariates alone.
type DoseFit struct {
	Name                       string
	Y                          *table.Column
	ExpectedY, A, ExpectedDose []float64
}

// Expected is a continuous column with its prediction from the covariates.
type Expected struct {
	Column *table.Column
	Values []float64
}
