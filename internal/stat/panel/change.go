package panel

import (
	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// DoublyRobust is [estimators.AIPTW] for the effect on the treated, over all of
// s's units, in two passes and without the arms' means. A panel has a cell for
// each cohort and period, and the general form would take most of its time.
// It is the treated's mean of Y - Q0, minus the controls' weighted by G/(1-G).
func DoublyRobust(s estimators.Sample, p estimators.Predictions, normalize bool) (estimators.Estimate, error) {
	var treated, treatedMass, control, controlMass float64
	for i, y := range s.Y {
		w, a, miss := num.Weight(s.W, i), s.A[i], y-p.Q0[i]
		if a == 1 {
			treated, treatedMass = treated+w*miss, treatedMass+w
		} else {
			w *= p.G[i] / (1 - p.G[i])
			control, controlMass = control+w*miss, controlMass+w
		}
	}
	centre := 0.0 // Only the sandwich counts the weights' scale as estimated.
	if !normalize {
		controlMass = treatedMass
	} else if p.Correction != nil {
		centre = control / controlMass
	}
	n, tau := len(s.Y), treated/treatedMass-control/controlMass
	influence, d := make([]float64, n), estimators.Predictions{}
	if p.Correction != nil {
		d.Q0, d.G = make([]float64, n), make([]float64, n)
	}
	for i, y := range s.Y {
		w, miss := num.Weight(s.W, i), y-p.Q0[i]-centre
		var dQ0, dG float64
		if s.A[i] == 1 {
			dQ0 = -w / treatedMass
			influence[i] = -dQ0 * (miss - tau)
		} else {
			inverse := 1 / (1 - p.G[i])
			share := w * inverse / controlMass
			dQ0, dG = share*p.G[i], -share*inverse*miss
			influence[i] = -dQ0 * miss
		}
		if p.Correction != nil {
			d.Q0[i], d.G[i] = dQ0, dG
		}
	}
	e := estimators.New(tau, nil, influence)
	if !num.Finite(tau) {
		return e, errWeights
	} else if p.Correction == nil {
		return e, nil
	}
	correction, err := p.Correction(d)
	correction.Basis = estimators.Sandwich
	return e.Plus(correction), err
}
