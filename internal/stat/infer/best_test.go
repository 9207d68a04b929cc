package infer

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

func TestBestOfTwoMatchesNormalTables(t *testing.T) {
	// One standard error of 2 ahead: Φ(1) = 0.841345, and φ(1) − (1 − Φ(1)) = 0.083315.
	probability, loss := Family{Values: []float64{2}, Covariance: []float64{4}}.Best(1)
	near.CheckAll(t, "probability", probability, []float64{0.158655, 0.841345}, 1e-6)
	near.CheckAll(t, "loss", loss, []float64{2.166631, 0.166631}, 2e-6)
}

func TestBestOfThreeEqualArmsCountsTheSharedControl(t *testing.T) {
	// Three means with unit variance: each is best a third of the time, and the
	// largest of three normals averages 3/(2√π). Independent effects would give the control a quarter.
	probability, loss := Family{Values: []float64{0, 0}, Covariance: []float64{2, 1, 1, 2}}.Best(1)
	third, gap := 1.0/3, 1.5/math.SqrtPi
	near.CheckAll(t, "probability", probability, []float64{third, third, third}, 0.005)
	near.CheckAll(t, "loss", loss, []float64{gap, gap, gap}, 0.01)
}

func TestSimulatedStudentAgreesWithItsClosedForm(t *testing.T) {
	wantProbability, wantLoss := Family{Values: []float64{1}, Covariance: []float64{1}, DF: 5}.Best(1)
	probability, loss := Family{Values: []float64{1, -1e3}, Covariance: []float64{1, 0, 0, 1}, DF: 5}.Best(1)
	near.CheckAll(t, "closed form", wantProbability, []float64{0.181609, 0.818391}, 1e-6)
	near.CheckAll(t, "probability", probability[:2], wantProbability, 0.004)
	near.CheckAll(t, "loss", loss[:2], wantLoss, 0.006)
}
