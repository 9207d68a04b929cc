package mdp

import (
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
)

func TestTheLinearProgramsOccupancyMatchesHandArithmetic(t *testing.T) {
	// From 4/9 in low, the visits solve L = 4/9 + 0.4L + 0.2H with L + H = 5, so L = 65/36.
	r := run(t, logtest.Parse(t, byHand), options("linear-program", 0.8))
	near.Check(t, "high", *r.States[0].Occupancy, 23.0/36, 1e-12)
	near.Check(t, "low", *r.States[1].Occupancy, 13.0/36, 1e-12)
}

func TestTheLinearProgramAgreesWithValueIterationOnRandomProcesses(t *testing.T) {
	for seed := range 10 {
		b, random := logtest.New("s,a,r,next"), num.Seed(seed).Rand()
		for range 1500 {
			s, a := random.IntN(40), random.IntN(4)
			b.Add(float64(s), float64(a), random.NormFloat64()+float64(s%7), float64((s+a*random.IntN(4))%42))
		}
		discount := []float64{0.5, 0.99}[seed%2]
		want := run(t, b.Log(t), options("value-iteration", discount))
		for s, state := range run(t, b.Log(t), options("linear-program", discount)).States {
			near.Check(t, "the value of "+state.Name, state.Value, float64(want.States[s].Value), 1e-6)
			if state.Action != want.States[s].Action {
				t.Errorf("seed %d: in %s it takes %s, not %s", seed, state.Name, state.Action, want.States[s].Action)
			}
		}
	}
}

func TestMonteCarloAveragesTheReturnsOfFirstVisits(t *testing.T) {
	// At a half, the returns from x are 2 + 4/2 + 8/4 = 6 (and 8 from its second visit), and 1; from y, 8 and 2.
	log := logtest.Parse(t, "e,t,s,a,r 1,1,x,go,2 1,2,y,go,4 1,3,x,stop,8 2,1,y,go,1.5 2,2,x,stop,1")
	o := options("monte-carlo", 0.5)
	o.Episode, o.Step, o.NextState = "e", "t", nil
	r := run(t, log, o)
	near.Check(t, "x", r.States[0].Value, 3.5, 1e-12)
	near.Check(t, "stopping in x", r.States[0].Actions[1].Value, 4.5, 1e-12)
	near.Check(t, "y", r.States[1].Value, 5, 1e-12)
	near.Check(t, "the mean return", r.Returns.Estimate, 4, 1e-12)
}

func TestMonteCarloCompletesAnEpisodeThatTheLogCutsShort(t *testing.T) {
	// It pays 1 for ever, which is worth 10 however soon the log stops.
	o := options("monte-carlo", 0.9)
	o.Episode, o.Step = "e", "t"
	r := run(t, logtest.Parse(t, "e,t,s,a,r,next 1,1,x,go,1,x 1,2,x,go,1,x 2,1,x,go,1,x"), o)
	near.Check(t, "the value", r.Value, 10, 1e-9)
	if r.Returns != nil || !strings.Contains(strings.Join(r.Notes, " "), "stops before the end in 2 of 2") {
		t.Errorf("the returns are %v, and the notes %q", r.Returns, r.Notes)
	}
}

func TestMonteCarloReachesTheRandomWalksValues(t *testing.T) {
	log, o := walk(t, 4000, 2)
	o.Method = "monte-carlo"
	for s, state := range run(t, log, o).States {
		near.Check(t, state.Name, state.Value, float64(s+1)/6, 0.025)
	}
}

func TestAMethodRefusesWhatItCannotSolve(t *testing.T) {
	for method, want := range map[string]string{"monte-carlo": "--episode", "linear-program": "below 1"} {
		_, err := Run(t.Context(), logtest.Parse(t, byHand), options(method, 1))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", method, err)
		}
	}
}
