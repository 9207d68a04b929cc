package frontdoor

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

// A hidden coin moves both treatment and outcome. Given the covariate x, the
// treatment has the chance 0.4 + 0.2x, and the mediator's three levels these.
var chances = [2][3]float64{{0.6, 0.3, 0.1}, {0.2, 0.3, 0.5}}

// The outcome is m(1+x) + 3·coin + noise, so the effect is (1.3 - 0.5)·1.5.
const truth = 1.2

// draw returns a sample with the true predictions, except for the models that wrong names: g, m or q.
func draw(r *rand.Rand, n int, wrong map[string]bool) (s Sample, p Predictions) {
	x := num.Map(n, func(int) float64 { return float64(r.IntN(2)) })
	for i := range n {
		coin, a, m, u := float64(r.IntN(2)), 0, 0, r.Float64()
		if r.Float64() < 0.2+0.2*x[i]+0.4*coin {
			a = 1
		}
		for ; m < 2 && u > chances[a][m]; m++ {
			u -= chances[a][m]
		}
		s.A = append(s.A, float64(a))
		s.M = append(s.M, int32(m))
		s.Y = append(s.Y, float64(m)*(1+x[i])+3*coin+r.NormFloat64())
	}
	unless := func(model string, right, other float64) float64 {
		if wrong[model] {
			return other
		}
		return right
	}
	p.G = num.Map(n, func(i int) float64 { return unless("g", 0.4+0.2*x[i], 0.25) })
	for a := range 2 {
		for m := range 3 {
			p.M[a] = append(p.M[a], num.Filled(n, unless("m", chances[a][m], 1./3)))
			p.Q[a] = append(p.Q[a], num.Map(n, func(i int) float64 {
				heads := [2]float64{(0.4 - 0.2*x[i]) / (1.2 - 0.4*x[i]), (0.6 + 0.2*x[i]) / (0.8 + 0.4*x[i])}[a]
				return unless("q", float64(m)*(1+x[i])+3*heads, float64(a-m))
			}))
		}
	}
	p.Shift = num.Map(n, func(i int) float64 { return p.M[1-int(s.A[i])][s.M[i]][i] / p.M[int(s.A[i])][s.M[i]][i] })
	return s, p
}

func TestAIPTWSurvivesWrongModelsAndOutcomeDoesNot(t *testing.T) {
	for name, wrong := range map[string]map[string]bool{
		"none": nil, "the mediator's": {"m": true}, "the other two": {"g": true, "q": true},
	} {
		s, p := draw(rand.New(rand.NewPCG(1, 2)), 100_000, wrong)
		robust, plugIn := AIPTW(s, p).Value, Outcome(s, p, AIPTW(s, p)).Value
		plugInAsExpected := near.Equal(plugIn, truth, 0.05)
		if wrong != nil {
			plugInAsExpected = near.Apart(plugIn, truth, 0.05)
		}
		if !near.Equal(robust, truth, 0.05) || !plugInAsExpected {
			t.Errorf("with %s wrong, aiptw = %v and outcome = %v; the truth is %v", name, robust, plugIn, truth)
		}
	}
}

func TestIntervalCovers(t *testing.T) {
	r, covered := rand.New(rand.NewPCG(3, 4)), 0.0
	const draws = 600
	for range draws {
		e := AIPTW(draw(r, 300, nil))
		if _, influence := e.Influence(); near.Equal(e.Value, truth, 1.96*math.Sqrt(num.Dot(influence, influence))) {
			covered += 1. / draws
		}
	}
	if !near.Between(covered, 0.93, 0.97) {
		t.Errorf("95%% intervals cover %v", covered)
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const n, step = 12, 1e-6
	s, p := draw(rand.New(rand.NewPCG(5, 6)), n, map[string]bool{"q": true})
	s.W = num.Map(n, func(i int) float64 { return float64(1 + i%3) })
	s.Units = num.Where(n, func(i int) bool { return i != 4 })
	means := func() [2]float64 {
		p.Shift = num.Map(n, func(i int) float64 { return p.M[1-int(s.A[i])][s.M[i]][i] / p.M[int(s.A[i])][s.M[i]][i] })
		e := AIPTW(s, p)
		return [2]float64{e.Control.Value, e.Treated.Value}
	}
	for arm, before := range means() {
		means()
		for a, levels := range Gradient(s, p, arm) {
			for k := range len(levels) * n {
				entry := &p.M[a][k/n][k%n]
				*entry += step
				want := (means()[arm] - before) / step
				*entry -= step
				if got := levels[k/n][k%n]; !near.Equal(got, want, 1e-3) {
					t.Fatalf("arm %d's mean has the derivative %v in M[%d][%d][%d], want %v",
						arm, got, a, k/n, k%n, want)
				}
			}
		}
	}
}
