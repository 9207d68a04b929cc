package estimators

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

// G is not all 0.5, which would hide a swap of G and 1-G.
var (
	four        = Sample{Y: []float64{3, 1, 5, 2}, A: []float64{1, 0, 1, 0}}
	fourFitted  = Predictions{Q0: []float64{1, 1, 1, 1}, Q1: []float64{2, 2, 4, 4}, G: []float64{.25, .5, .5, .75}}
	allEstimand = []Estimand{ATE, ATT, ATC, ATO}
)

type estimator func(Sample, Predictions, Options) (Effect, error)

var byName = map[string]estimator{"aiptw": AIPTW, "outcome": Outcome, "iptw": IPTW, "hajek": Hajek, "tmle": TMLE}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAIPTWMatchesHandArithmetic(t *testing.T) {
	got := must(AIPTW(four, fourFitted, Options{})) // The scores are 5, 1, 5, -1.
	want := []float64{2.5 / 4, -1.5 / 4, 2.5 / 4, -3.5 / 4}
	if got.Value != 2.5 || !slices.Equal(got.infl, want) {
		t.Errorf("AIPTW = %v with influence %v, want 2.5 with %v", got.Value, got.infl, want)
	}
}

func TestEachEstimandMatchesHandArithmetic(t *testing.T) {
	for _, c := range []struct {
		name      string
		estimand  Estimand
		normalize bool
		want      float64
	}{
		{"aiptw", ATT, false, (2 + 0 + 4 - 3) / 2.0},
		{"aiptw", ATC, false, (3 + 1 + 1 + 2) / 2.0},
		{"aiptw", ATO, false, (5*3 + 1*4 + 5*4 - 1*3) / 14.0}, // The weights are 3, 4, 4, 3 sixteenths.
		{"aiptw", ATE, true, 2 + 6/6.0 - 4/6.0},
		{"outcome", ATE, false, 2},
		{"outcome", ATT, false, (1 + 3) / 2.0},
		{"iptw", ATE, false, (12 - 2 + 10 - 8) / 4.0},
		{"iptw", ATT, false, (3 - 1 + 5 - 6) / 2.0},
		{"hajek", ATE, false, 22/6.0 - 10/6.0},
		{"hajek", ATT, false, 4 - 7/4.0},
	} {
		got := must(byName[c.name](four, fourFitted, Options{Estimand: c.estimand, Normalize: c.normalize}))
		if !near.Equal(got.Value, c.want, 1e-12) || !near.Equal(got.Treated.Value-got.Control.Value, c.want, 1e-12) {
			t.Errorf("%s of the %s = %v, want %v", c.name, c.estimand, got.Value, c.want)
		}
	}
}

func TestDifferenceHasWelchsVariance(t *testing.T) {
	got := Infer(must(Difference(four, true)).Estimate, nil, 0.95)
	if want := 2.0/2 + 0.5/2; got.Estimate != 2.5 || !near.Equal(got.Variance, want, 1e-12) {
		t.Errorf("got %v with variance %v, want 2.5 with %v", got.Estimate, got.Variance, want)
	}
}

func TestPartialMatchesHandArithmetic(t *testing.T) {
	s := Sample{Y: []float64{3, 1, 8}, A: []float64{2, 0, 3}}
	got := must(Partial(s, Conditional{Y: []float64{2, 2, 2}, A: []float64{1, 1, 1}}))
	if want := (1 + 1 + 12) / 6.0; !near.Equal(got.Value, want, 1e-12) {
		t.Errorf("Partial = %v, want %v", got.Value, want)
	}
}

// confounded draws a sample whose effect is 2 + x, with the true functions as its predictions.
func confounded(seed num.Seed, n int) (Sample, Predictions) {
	random := seed.Rand()
	var s Sample
	var p Predictions
	for range n {
		x := random.NormFloat64()
		g, q0, q1 := num.Sigmoid(0.7*x), x, 2+2*x
		a := num.Indicator(random.Float64() < g)
		s.Y = append(s.Y, a*q1+(1-a)*q0+random.NormFloat64())
		s.A, s.W = append(s.A, a), append(s.W, 0.2+random.Float64())
		p.Q0, p.Q1, p.G = append(p.Q0, q0), append(p.Q1, q1), append(p.G, g)
	}
	return s, p
}

func shifted(x []float64, scale, shift float64) []float64 {
	return num.Map(len(x), func(i int) float64 { return scale*x[i] + shift })
}

func TestInvariances(t *testing.T) {
	s, p := confounded(1, 300)
	same := func(t *testing.T, got, want Estimate) {
		t.Helper()
		g, w := Infer(got, nil, .95), Infer(want, nil, .95)
		if !near.Equal(g.Estimate, w.Estimate, 1e-9) || !near.Equal(g.StdError, w.StdError, 1e-9) {
			t.Errorf("got %v ± %v, want %v ± %v", g.Estimate, g.StdError, w.Estimate, w.StdError)
		}
	}
	for name, estimate := range byName {
		for _, estimand := range allEstimand {
			o := Options{Estimand: estimand, VarianceFloor: true}
			base := must(estimate(s, p, o)).Estimate
			t.Run(name+" "+string(estimand), func(t *testing.T) {
				heavier := s
				heavier.W = shifted(s.W, 1000, 0)
				same(t, must(estimate(heavier, p, o)).Estimate, base)

				swapped, mirror := s, o
				swapped.A = shifted(s.A, -1, 1)
				mirror.Estimand = map[Estimand]Estimand{ATE: ATE, ATT: ATC, ATC: ATT, ATO: ATO}[estimand]
				mirrored := Predictions{Q0: p.Q1, Q1: p.Q0, G: shifted(p.G, -1, 1)}
				same(t, must(estimate(swapped, mirrored, mirror)).Scale(-1), base)

				if name != "iptw" { // Its weights do not sum to one, so it moves with the outcome's origin.
					moved := s
					moved.Y = shifted(s.Y, 1, 50)
					raised := Predictions{Q0: shifted(p.Q0, 1, 50), Q1: shifted(p.Q1, 1, 50), G: p.G}
					same(t, must(estimate(moved, raised, o)).Estimate, base)
				}
			})
		}
	}
}

// The sandwich rests on the gradient, so it is held against finite differences.
func TestCorrectionReceivesTheTrueGradient(t *testing.T) {
	s, p := confounded(2, 12)
	for _, name := range []string{"aiptw", "outcome", "iptw", "hajek"} {
		for _, estimand := range allEstimand {
			o := Options{Estimand: estimand, Normalize: true}
			var arms []Predictions
			counted := p
			counted.Correction = func(d Predictions) (Estimate, error) {
				arms = append(arms, d)
				return Estimate{}, nil
			}
			base := must(byName[name](s, counted, o))
			for which, of := range map[string]func(Predictions) []float64{
				"Q0": func(p Predictions) []float64 { return p.Q0 },
				"Q1": func(p Predictions) []float64 { return p.Q1 },
				"G":  func(p Predictions) []float64 { return p.G },
			} {
				for i := range s.Y {
					const h = 1e-7
					of(p)[i] += h
					want := (must(byName[name](s, p, o)).Value - base.Value) / h
					of(p)[i] -= h
					got := 0.0
					for k, sign := range []float64{1, -1} {
						if d := of(arms[k]); d != nil {
							got += sign * d[i]
						}
					}
					if !near.Equal(got, want, 1e-5) {
						t.Errorf("%s %s: derivative in %s[%d] = %v, want %v", name, estimand, which, i, got, want)
					}
				}
			}
		}
	}
}

func TestIntervalsCoverGivenTheTrueFunctions(t *testing.T) {
	const runs = 600 // The Monte Carlo error is 0.009.
	for _, name := range []string{"aiptw", "tmle"} {
		covered := 0.0
		for run := range runs {
			s, p := confounded(num.Seed(3).At(run), 400)
			i := Infer(must(byName[name](s, p, Options{})).Estimate, nil, 0.95)
			covered += num.Indicator(i.Low < 2 && 2 < i.High) / runs
		}
		if !near.Equal(covered, 0.95, 0.027) {
			t.Errorf("%s covers %v of the time, want 0.95", name, covered)
		}
	}
}

func TestTMLEStaysInRangeWhereAIPTWLeavesIt(t *testing.T) {
	s := Sample{Y: []float64{1, 0, 1, 0}, A: []float64{1, 1, 0, 0}}
	p := Predictions{Q0: num.Filled(4, .5), Q1: num.Filled(4, .5), G: []float64{.01, .5, .5, .5}}
	if wild := must(AIPTW(s, p, Options{})).Treated.Value; !(wild > 1) {
		t.Fatalf("AIPTW's treated mean is %v; the case needs one above 1", wild)
	}
	if got := must(TMLE(s, p, Options{})).Treated.Value; !near.Between(got, 0, 1) {
		t.Errorf("TMLE's treated mean is %v, outside 0 to 1", got)
	}
}

func TestFloorCountsRegionsThatAnArmMissed(t *testing.T) {
	// Both arms' squared errors are 1, and no treated unit has the small propensity.
	s := Sample{Y: []float64{1, -1, 1, -1}, A: []float64{1, 1, 0, 0}}
	p := Predictions{Q0: make([]float64, 4), Q1: make([]float64, 4), G: []float64{.5, .5, .02, .02}}
	got := Infer(must(AIPTW(s, p, Options{VarianceFloor: true})).Estimate, nil, .95).Variance
	if want := (2*(2+2) + 2*(50+1/.98)) / 16; !near.Equal(got, want, 1e-9) {
		t.Errorf("variance = %v, want %v", got, want)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	for want, change := range map[string]func(*Sample, *Predictions){
		"infinite":          func(_ *Sample, p *Predictions) { p.G = []float64{0, .5, .5, .5} },
		"not a probability": func(_ *Sample, p *Predictions) { p.G = []float64{25, 50, 50, 75} },
		"Q1 has 1 values":   func(_ *Sample, p *Predictions) { p.Q1 = []float64{1} },
		"Y[1] is NaN":       func(s *Sample, _ *Predictions) { s.Y = []float64{1, math.NaN(), 1, 1} },
		"no unit has A = 0": func(s *Sample, _ *Predictions) { s.Units = []int32{0, 2} },
		"must increase":     func(s *Sample, _ *Predictions) { s.Units = []int32{1, 9} },
		"W[0] is -1":        func(s *Sample, _ *Predictions) { s.W = []float64{-1, 1, 1, 1} },
	} {
		s, p := four, fourFitted
		change(&s, &p)
		if _, err := AIPTW(s, p, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestFloorCountsTheErrorOfOverlapWeights(t *testing.T) {
	// With no residuals the ATO is (3·0 + 3·4)/6 = 2, and the fixed weights give influence ∓1.
	// The weights add (1-2G)(A-G)(Q1-Q0-2)/(6/16): 0.5·0.75·-2 and -0.5·-0.75·2 over 0.375, so ∓2.
	s := Sample{Y: []float64{0, 0}, A: []float64{1, 0}}
	p := Predictions{Q0: []float64{0, 0}, Q1: []float64{0, 4}, G: []float64{.25, .75}}
	got := must(AIPTW(s, p, Options{Estimand: ATO, VarianceFloor: true}))
	if got.Value != 2 || !near.Equal(got.infl[0], -3, 1e-12) || !near.Equal(got.infl[1], 3, 1e-12) {
		t.Errorf("AIPTW = %v with influence %v, want 2 with -3 and 3", got.Value, got.infl)
	}
}
