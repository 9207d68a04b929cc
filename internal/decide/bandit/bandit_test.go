package bandit

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
)

func run(t *testing.T, log decide.Log, change func(*Options)) *Result {
	t.Helper()
	o := Options{Action: "a", Reward: "r", Method: Thompson, Level: 0.95}
	change(&o)
	r, err := Run(t.Context(), log, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestThompsonMatchesHandIntegrals(t *testing.T) {
	// The densities are 2x, 2(1 − x) and, for the new arm, 1. So ∫2x·(2x − x²)·x = 3/5 and ∫2(1 − x)·x²·x = 1/10.
	log := logtest.Parse(t, "a,r won,1 lost,0")
	r := run(t, log, func(o *Options) { o.NewActions, o.Floor = []string{"new"}, new(0.19) })
	turned := run(t, log, func(o *Options) { o.NewActions, o.Minimize = []string{"new"}, true })
	for k, want := range []struct{ best, share, worst float64 }{{0.1, 0.19, 0.6}, {0.6, 0.54, 0.1}, {0.3, 0.27, 0.3}} {
		near.Check(t, "the chance of being best", r.Arms[k].Best, want.best, 1e-5)
		near.Check(t, "the share", r.Arms[k].Share, want.share, 1e-5)
		near.Check(t, "the chance of being lowest", turned.Arms[k].Best, want.worst, 1e-5)
		near.Check(t, "the mean, whichever is better", turned.Arms[k].Mean.CILow, float64(r.Arms[k].Mean.CILow), 1e-9)
	}
}

func TestChanceBestMatchesSampling(t *testing.T) {
	beliefs := []belief{{mean: 1, sd: 0.001}, {mean: 0, sd: 3}, {mean: 0.9, sd: 0.2}, {mean: 1.001, sd: 0.002}}
	const draws = 400000
	want, random := make([]float64, len(beliefs)), num.Seed(1).Rand()
	for range draws {
		x := num.Map(len(beliefs), func(k int) float64 { return beliefs[k].mean + beliefs[k].sd*random.NormFloat64() })
		want[slices.Index(x, slices.Max(x))] += 1.0 / draws
	}
	for _, grid := range []int{fineGrid, coarseGrid} {
		for k, got := range chanceBest(beliefs, grid) {
			near.Check(t, "the chance", got, want[k], 0.003)
		}
	}
}

func TestLargeCountsAgreeWithTheNormal(t *testing.T) {
	for _, n := range []float64{2e4, 9e4, 1e8} {
		// A lead of one standard error of the difference.
		lead := math.Sqrt(n / 2)
		beliefs := []belief{betaBelief(n/2+lead, n/2-lead), betaBelief(n/2, n/2)}
		near.Check(t, "the chance", chanceBest(beliefs, fineGrid)[0], 0.841345, 1e-4)
	}
}

func TestUpperBoundsMatchGivingRowsOutOneByOne(t *testing.T) {
	beliefs := []belief{{mean: 1, sd: 0.1, rows: 100}, {mean: 0.9, sd: 0.2, rows: 50}, {mean: 0, sd: 0.1, rows: 80}}
	given := make([]float64, len(beliefs))
	for range 2000 {
		bounds := num.Map(len(beliefs), func(k int) float64 {
			b := beliefs[k]
			return b.mean + 3*b.sd*math.Sqrt(b.rows/(b.rows+given[k]))
		})
		given[slices.Index(bounds, slices.Max(bounds))]++
	}
	for k, share := range upperBounds(beliefs, 3, 2000) {
		near.Check(t, "rows", 2000*share, given[k], 1)
	}
}

func TestFlooredSharesSumToOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shares := append(rapid.SliceOfN(rapid.Float64Range(0, 1), 1, 8).Draw(t, "shares"), 0.5)
		total, floor := num.Sum(shares), rapid.Float64Range(0, 1).Draw(t, "floor")/float64(len(shares))
		got := floored(num.Map(len(shares), func(k int) float64 { return shares[k] / total }), floor)
		if !(near.Equal(num.Sum(got), 1, 1e-9) && slices.Min(got) >= floor) {
			t.Errorf("shares = %v", got)
		}
	})
}

func TestEachRowGetsTheArmThatSuitsIt(t *testing.T) {
	b, next, random := logtest.New("x,a,r"), logtest.New("x"), num.Seed(1).Rand()
	for i := range 2000 {
		x, a := 100+10*random.NormFloat64(), float64(random.IntN(2))
		b.Add(x, a, 1000+a*(x-100)+5*random.NormFloat64())
		next.Add(float64(90 + 20*(i%2)))
	}
	for _, method := range []string{Thompson, ucb} {
		r := run(t, b.Log(t), func(o *Options) {
			o.Method, o.Covariates, o.Apply, o.Batches = method, []string{"x"}, &decide.Target{Log: next.Log(t)}, 2
		})
		sheet, _, _ := r.Sheets[1].Tables()
		suited := 0.0
		for i := range sheet.Len() {
			fits := num.Indicator(sheet.Column("a").Text(i) == []string{"0", "1"}[i%2])
			near.Check(t, "the logged probability", sheet.Column("logged_prob").Values()[i], 0.05+0.9*fits, 1e-9)
			suited += fits / 2000
		}
		near.Check(t, "the share drawn", suited, 0.95, 0.015)
		// The arms differ by E|x − 100| = 8 on average, and the floor gives the worse one 5% of the rows.
		near.Check(t, "an even split's regret per row", r.Regret[1].Even.Estimate/4000, 4, 0.8)
		near.Check(t, "the ratio of regrets", r.Regret[1].Adaptive.Estimate/r.Regret[1].Even.Estimate, 0.1, 0.01)
	}
}

func TestRegretIsBelowAnEvenSplits(t *testing.T) {
	log := logtest.Parse(t, "a,r "+strings.Repeat("x,1 x,0 y,0 y,1 z,0 z,0 ", 5))
	for _, method := range []string{Thompson, ucb} {
		for _, rewards := range []string{bernoulli, gaussian} {
			choose := func(o *Options) { o.Method, o.Rewards, o.Batch, o.Batches = method, rewards, 200, 5 }
			last := run(t, log, choose).Regret[4]
			if !(last.Adaptive.CIHigh < last.Even.CILow/2) {
				t.Errorf("%s, %s: %+v", method, rewards, last)
			}
		}
	}
}

func TestEqualRewardsGiveAnEvenSplit(t *testing.T) {
	for _, method := range []string{Thompson, ucb} {
		r := run(t, logtest.Parse(t, "a,r x,5 y,5 z,5"), func(o *Options) { o.Method, o.Batches = method, 1 })
		for _, arm := range r.Arms {
			near.Check(t, method, arm.Share, 1.0/3, 1e-6)
		}
	}
}
