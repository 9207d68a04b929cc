// Package testroll sizes a two-arm test so that the test and the roll-out that
// follows it earn the most together (Feit and Berman, 2019).
package testroll

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
)

// Options describe a test that is yet to be run.
type Options struct {
	Population int     // everyone who will get one arm or the other
	Mean       float64 // the expected outcome of one person
	PriorSD    float64 // how far an arm's true mean may lie from Mean
	NoiseSD    float64 // the spread between people; zero for a rate
	// Effect, Level and Power set up the classical calculation. A zero Effect
	// stands for the gap between the arms that the prior expects.
	Effect, Level, Power float64
}

func (o Options) rate() bool { return o.NoiseSD == 0 }

func (o Options) validate() error {
	problems := []error{decide.CheckLevel(o.Level)}
	need := func(ok bool, problem *fault.Error) {
		if !ok {
			problems = append(problems, problem)
		}
	}
	// The bounds keep the squares and their ratio within floating point.
	sized := func(x float64) bool { return x >= 1e-50 && x <= 1e50 }
	need(o.Population >= 2, fault.New("--population is %d, and a test needs at least 2 people", o.Population))
	need(math.Abs(o.Mean) <= 1e50, fault.New("--mean is %v, which is not a usable number", o.Mean))
	need(sized(o.PriorSD), fault.New("--prior-sd is %v, and must be a positive number", o.PriorSD).
		Try("give the standard deviation of the arms' true means, as seen in past tests"))
	need(o.rate() || sized(o.NoiseSD), fault.New("--noise-sd is %v, and must be a positive number", o.NoiseSD))
	need(o.Effect == 0 || sized(o.Effect), fault.New("--effect is %v, and must be a positive number", o.Effect))
	need(o.Power >= 0.5 && o.Power < 1, fault.New("--power is %v, and must be at least 0.5 and below 1", o.Power))
	if errors.Join(problems...) == nil && o.rate() {
		if o.Mean <= 0 || o.Mean >= 1 {
			return fault.New("--mean is %v, which is not a rate between 0 and 1", o.Mean).
				Try("write 5%% as 0.05; for an amount, add --noise-sd, the standard deviation between people")
		}
		need(o.PriorSD < o.noise(),
			fault.New("--prior-sd is %v, but rates that average %v cannot spread by %s or more",
				o.PriorSD, o.Mean, num.Format(o.noise())).
				Try("write 3 percentage points as 0.03"))
		need(o.Effect < 1, fault.New("--effect is %v, but two rates differ by less than 1", o.Effect).
			Try("write 2 percentage points as 0.02"))
	}
	return errors.Join(problems...)
}

func (o Options) noise() float64 {
	if o.rate() {
		return math.Sqrt(o.Mean * (1 - o.Mean))
	}
	return o.NoiseSD
}

// priorRows is u = σ²/s², the number of people that the prior is worth.
func (o Options) priorRows() float64 { return math.Pow(o.noise()/o.PriorSD, 2) }

// bestSize is √(Nu/4 + (3u/4)²) − 3u/4, rearranged so that nothing cancels when u is large.
func (o Options) bestSize() float64 {
	people := float64(o.Population)
	size := people / (3 + math.Sqrt(9+4*people/o.priorRows()))
	return max(1, math.Round(size))
}

// gain is what a test of n in each arm adds to picking an arm blindly.
func (o Options) gain(n float64) float64 {
	return (float64(o.Population) - 2*n) * o.PriorSD / math.Sqrt(math.Pi*(1+o.priorRows()/n))
}

func (o Options) blindTotal() float64 { return float64(o.Population) * o.Mean }

// perfectGain is what knowing the better arm from the start would add.
func (o Options) perfectGain() float64 { return float64(o.Population) * o.PriorSD / math.SqrtPi }

// errorRate is the chance that a test of n in each arm rolls out the worse one.
func (o Options) errorRate(n float64) float64 {
	return 0.5 - math.Atan(math.Sqrt(n/o.priorRows()))/math.Pi
}

// effect is the difference that the classical test is sized to detect.
func (o Options) effect() float64 {
	if o.Effect > 0 {
		return o.Effect
	}
	return 2 * o.PriorSD / math.SqrtPi
}

// classicalSize is 2σ²(z_level + z_power)²/effect², for a two-sided test.
func (o Options) classicalSize() float64 {
	z := num.Critical(o.Level, 0) + distuv.UnitNormal.Quantile(o.Power)
	return math.Ceil(2 * math.Pow(o.noise()*z/o.effect(), 2))
}
