package fittedq

import (
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

func run(t *testing.T, log decide.Log, o Options) (*Result, *table.Table) {
	t.Helper()
	o.State, o.NextState, o.Action, o.Reward, o.Level = []string{"s"}, []string{"next"}, "a", "r", 0.95
	r, err := Run(t.Context(), nuisance.NewEngine(nuisance.Options{}), log, o)
	if err != nil {
		t.Fatal(err)
	}
	sheet, _, _ := r.Sheets[0].Tables()
	return r, sheet
}

func TestLearnersMatchTheHandSolution(t *testing.T) {
	// Working in low pays nothing now, and is best: L = 0.4L + 0.4H and H = 4 + 0.6H + 0.2L, so L = 10 and H = 15.
	log := logtest.Parse(t, "s,a,r,next "+strings.Repeat(`low,wait,1,low low,wait,1,low low,work,0,low low,work,0,high
		high,wait,4,high high,wait,4,high high,wait,4,high high,wait,4,low high,work,2,high `, 20))
	for _, kind := range []string{"linear", ""} {
		target := &decide.Target{Log: logtest.Parse(t, "s low high odd")}
		o := Options{Learner: spec.Learner{Kind: kind}, Iterations: 100, Apply: target}
		o.Discount = 0.8
		_, sheet := run(t, log, o)
		near.Check(t, "working in low", sheet.Column("value_work").Values()[0], 10, 0.02)
		near.Check(t, "waiting in high", sheet.Column("value_wait").Values()[1], 15, 0.02)
		c, remark := sheet.Column("recommended"), sheet.Column("remark")
		if c.Text(0) != "work" || c.Text(1) != "wait" || remark.Text(1) != "" || remark.Text(2) == "" {
			t.Errorf("%q recommends %s and %s, and says %q of a new state", kind, c.Text(0), c.Text(1), remark.Text(2))
		}
	}
}

func TestAnActionIsNotExtrapolatedInSilence(t *testing.T) {
	// Action 1 is taken only below 0, where it pays s. A line through that promises more above 0.
	b, random := logtest.New("s,a,r,next"), num.Seed(1).Rand()
	for range 1500 {
		s := 2*random.Float64() - 1
		a := num.Indicator(s < 0 && random.Float64() < 0.5)
		b.Add(s, a, a*s, s)
	}
	o := Options{Learner: spec.Learner{Kind: "linear"}, Apply: &decide.Target{Log: logtest.Parse(t, "s 0.8")}}
	if _, sheet := run(t, b.Log(t), o); sheet.Column("recommended").Text(0) != "0" {
		t.Error("an action that was never tried there is recommended")
	}
	o.MinShare = new(0.0)
	r, sheet := run(t, b.Log(t), o)
	if sheet.Column("remark").Text(0) != "hardly tried" || r.Checks[0].Status != result.Warn {
		t.Errorf("with no bar the remark is %q and the check %+v", sheet.Column("remark").Text(0), r.Checks[0])
	}
}

func TestHeldOutValueIsHonestWhenThereIsNothingToLearn(t *testing.T) {
	slow.Test(t)
	var value, gain logtest.Tally
	optimism := 0.0
	for seed := range logtest.Runs(30) {
		b, random := logtest.New("s,a,r,next"), seed.Rand()
		for range 420 {
			b.Add(random.Float64(), float64(random.IntN(2)), random.NormFloat64(), random.Float64())
		}
		o := Options{Iterations: 3, Seed: seed}
		o.Discount = 0.8
		r, _ := run(t, b.Log(t), o)
		value.Add(r.HeldOut.Value, 0)
		gain.Add(r.HeldOut.Gain, 0)
		optimism += float64(r.Value) / float64(logtest.Runs(30))
	}
	value.Honest(t, "the held-out value")
	gain.Honest(t, "the held-out gain")
	t.Logf("in sample the value averages %.3f", optimism)
	if !near.AtLeast(optimism, 0.2) {
		t.Error("the simulation offers no optimism to avoid")
	}
}
