package study

import (
	"math"
	"testing"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/stat/doubt"
	"github.com/causal/causal/nuisance"
)

func TestDoubtIsTheFitsErrorTimesTheSlopeOfTheLogOdds(t *testing.T) {
	// The outcome is 0 in half the rows, of which a quarter are treated, and 2 in the rest, of which 3/4 are.
	a, q := []float64{1, 0, 0, 0, 1, 1, 1, 0}, []float64{0, 0, 0, 0, 2, 2, 2, 2}
	g := Assignment{A: a, G: num.Filled(8, 0.5), Estimand: estimators.ATT}
	fit := nuisance.Prediction{Values: [][]float64{q, q}}
	doubt.Of(&fit).Apart = 0.25
	shared := 0.8 * 0.25 / (1 + 0.25) / 0.25 * 0.25
	near.Check(t, "from the members' distance", g.Doubt(fit), shared, 1e-12)

	doubt.Of(&fit).Moved = []float64{2, 9, 9, 9, 0, 0, 0, 9}
	near.Check(t, "with what was moved among the treated", g.Doubt(fit), math.Hypot(shared, 0.35*0.5), 1e-12)

	g.Known = true
	near.Check(t, "with known chances", g.Doubt(fit), 0, 0)
}
