package testroll

import (
	"errors"
	"math"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

var website = Options{Population: 100000, Mean: 0.68, PriorSD: 0.03, Level: 0.95, Power: 0.8}

func TestWebsiteExampleMatchesTheBook(t *testing.T) {
	// Murphy, Probabilistic Machine Learning: Advanced Topics, section 34.3.2.
	r, err := Run(website)
	if err != nil {
		t.Fatal(err)
	}
	if r.SizePerArm != 2284 || math.Round(float64(r.ExpectedTotal)) != 69536 || !near.Equal(r.ErrorRate, 0.1, 0.0005) {
		t.Errorf("plan = %+v, want 2284, 69536 and 0.10", r.Plan)
	}
}

func TestClassicalSizeMatchesHandArithmetic(t *testing.T) {
	// 2 × (1.95996 + 0.84162)² × (10/2)² = 392.4.
	r, err := Run(Options{Population: 500, Mean: 50, PriorSD: 1, NoiseSD: 10, Effect: 2, Level: 0.95, Power: 0.8})
	if err != nil {
		t.Fatal(err)
	}
	if r.Classical.SizePerArm != 393 || !math.IsNaN(float64(r.Classical.ExpectedTotal)) {
		t.Errorf("classical = %+v, want 393 in each arm and no total, since there are only 500 people", r.Classical)
	}
}

func TestNoSizeBeatsTheChosenOne(t *testing.T) {
	for _, o := range []Options{
		website,
		{Population: 2, PriorSD: 1, NoiseSD: 1},
		{Population: 900, Mean: -4, PriorSD: 1e-9, NoiseSD: 50},
		{Population: 5000, Mean: 20, PriorSD: 30, NoiseSD: 1},
	} {
		best := o.gain(o.bestSize())
		for n := range o.Population/2 + 1 {
			if gain := o.gain(float64(n)); !near.AtMost(gain, best*(1+1e-6)) {
				t.Fatalf("%+v: %d in each arm gains %v, more than %v at %v", o, n, gain, best, o.bestSize())
			}
		}
	}
}

func TestFormulasMatchSimulatedTests(t *testing.T) {
	o := Options{Population: 2000, Mean: 10, PriorSD: 1, NoiseSD: 20}
	const draws = 200000
	random, n := num.Seed(1).Rand(), o.bestSize()
	var gain, wrong float64
	for range draws {
		a, b := random.NormFloat64(), random.NormFloat64()
		if b-a+20*math.Sqrt(2/n)*random.NormFloat64() > 0 {
			a, b = b, a
		}
		gain += (n*(a+b) + (2000-2*n)*a) / draws
		if a < b {
			wrong += 1.0 / draws
		}
	}
	if !near.Equal(gain/o.gain(n), 1, 0.02) || !near.Equal(wrong, o.errorRate(n), 0.004) {
		t.Errorf("simulated gain %v and error rate %v; the formulas give %v and %v",
			gain, wrong, o.gain(n), o.errorRate(n))
	}
}

func TestImpossibleOptionsAreRefused(t *testing.T) {
	for name, change := range map[string]func(*Options){
		"a percentage for a rate": func(o *Options) { o.Mean = 68 },
		"a percentage for spread": func(o *Options) { o.PriorSD = 3 },
		"no spread":               func(o *Options) { o.PriorSD = 0 },
		"NaN":                     func(o *Options) { o.Mean = math.NaN() },
		"negative noise":          func(o *Options) { o.NoiseSD = -1 },
		"one person":              func(o *Options) { o.Population = 1 },
		"certain power":           func(o *Options) { o.Power = 1 },
	} {
		o := website
		change(&o)
		if _, err := Run(o); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%s: error = %v, want a refusal", name, err)
		}
	}
}
