package policy

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// world logs a confounded treatment whose effect depends on x and z, both uniform on [-1, 1].
func world(t *testing.T, rows int, seed num.Seed, effect func(x, z float64) float64) decide.Log {
	b, random := logtest.New("x,z,w,a,y"), seed.Rand()
	for range rows {
		x, z := 2*random.Float64()-1, 2*random.Float64()-1
		a := num.Indicator(random.Float64() < num.Sigmoid(x))
		b.Add(x, z, random.Float64(), a, 2*x+a*effect(x, z)+random.NormFloat64())
	}
	return b.Log(t)
}

func run(t *testing.T, log decide.Log, change func(*Options)) *Result {
	t.Helper()
	o, linear := Options{Budget: 1, Depth: 2, Holdout: 0.5}, spec.Learner{Kind: "linear"}
	change(&o)
	s := spec.Spec{
		Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"*"},
		Learners: spec.Learners{Outcome: linear, Treatment: linear},
	}
	r, err := Run(t.Context(), nuisance.NewEngine(nuisance.Options{}), log, s, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// trueGain integrates a rule's gain, and the share that it treats, over a grid.
func trueGain(t *testing.T, rule *Node, gain func(x, z float64) float64) (mean, share float64) {
	b := logtest.New("x,z,w")
	for i := range 10000 {
		b.Add(float64(i%100)/50-0.99, float64(i/100)/50-0.99, float64(i*7919%10007)/10007)
	}
	grid := b.Log(t)
	for i := range grid.Len() {
		treats := rule.find(grid.Table, i).treats() / 10000
		mean, share = mean+treats*gain(grid.Column("x").Values()[i], grid.Column("z").Values()[i]), share+treats
	}
	return mean, share
}

func TestFindsAnInteractionThatNoSingleSplitShows(t *testing.T) {
	effect := func(x, z float64) float64 { return math.Copysign(1, x*z) }
	r := run(t, world(t, 6000, 1, effect), func(*Options) {})
	gain, _ := trueGain(t, r.Rule, effect)
	near.Check(t, "the rule's true gain", gain, 0.5, 0.04)
	near.Check(t, "the reported gain", r.GainOverNone.Estimate, gain, 3*float64(r.GainOverNone.StdError))
}

func TestCostBudgetAndDirectionMoveTheThreshold(t *testing.T) {
	effect := func(_, z float64) float64 { return 2 + 4*z }
	log := world(t, 8000, 2, effect)
	for name, c := range map[string]struct {
		change func(*Options)
		share  float64
		gain   float64
	}{
		"free":     {func(*Options) {}, 0.75, 2.25},
		"costly":   {func(o *Options) { o.Cost = 4 }, 0.25, 0.25},
		"rationed": {func(o *Options) { o.Budget = 0.2 }, 0.2, 1.04},
		"lower":    {func(o *Options) { o.Minimize = true }, 0.25, 0.25},
		"blind":    {func(o *Options) { o.SplitOn = []string{"w"} }, 1, 2},
		"too dear": {func(o *Options) { o.Cost = 9 }, 0, 0},
	} {
		r := run(t, log, c.change)
		near.Check(t, name+": the share", r.ShareTreated, c.share, 0.04)
		near.Check(t, name+": the gain", r.GainOverNone.Estimate, c.gain, 0.13)
	}
}

func TestABudgetIsSpentEvenWhenEveryoneGainsAlike(t *testing.T) {
	effect := func(_, _ float64) float64 { return 3 }
	_, share := trueGain(t, run(t, world(t, 4000, 3, effect), func(o *Options) { o.Budget = 0.3 }).Rule, effect)
	near.Check(t, "the share", share, 0.29, 0.03)
}

func TestReportedGainIsHonest(t *testing.T) {
	for name, effect := range map[string]func(x, z float64) float64{
		"nothing to learn": func(_, _ float64) float64 { return 0 },
		"a weak signal":    func(_, z float64) float64 { return z / 2 },
	} {
		var overNone, overAll logtest.Tally
		for seed := range logtest.Runs(100) {
			r := run(t, world(t, 600, seed, effect), func(*Options) {})
			gain, share := trueGain(t, r.Rule, effect)
			// A rule that is one of the baselines has no error against it, and would flatter the coverage.
			if share > 0 {
				overNone.Add(r.GainOverNone, gain)
			}
			if share < 0.9999 {
				overAll.Add(r.GainOverAll, gain) // The effect averages zero.
			}
		}
		overNone.Honest(t, name+": the gain over no one")
		overAll.Honest(t, name+": the gain over everyone")
	}
}

func TestSearchMatchesBruteForceAndItsRuleMatchesItsBins(t *testing.T) {
	const rows = 120
	for seed := range num.Seed(20) {
		random := seed.Rand()
		cells := num.Map(rows, func(int) cell { return cell{1, 1, random.NormFloat64()} })
		d := data{budget: 1, minLeaf: 1, cells: cells, x: []*table.Column{
			table.Numbers("n", num.Map(rows, func(int) float64 {
				return []float64{-1, 0.5, 2, 7, math.NaN()}[random.IntN(5)]
			})),
			table.Texts("c", num.Map(rows, func(int) string { return []string{"p", "q", "r", ""}[random.IntN(4)] })),
		}}
		x, _ := table.New(d.x...)
		s := d.newSearch(num.Where(rows, func(int) bool { return true }))
		var splits []split
		for v := range s.views {
			for cut := range s.views[v].bins {
				splits = append(splits, split{&s.views[v], cut})
			}
		}
		want := 0.0
		for k := range len(splits) * len(splits) * len(splits) {
			n := len(splits)
			gain, _ := pack(s.leaves(shape{{}, splits[k%n], splits[k/n%n], splits[k/n/n]}), 0, rows)
			want = max(want, gain)
		}
		rule, err := s.best(t.Context(), 2)
		if err != nil {
			t.Fatal(err)
		}
		var stored Node
		if text, err := json.Marshal(rule); err != nil || json.Unmarshal(text, &stored) != nil {
			t.Fatal("the rule does not survive JSON")
		}
		gained := func(i int) float64 { return stored.find(x, i).treats() * d.cells[i].gain }
		near.Check(t, rule.outline(""), rows*num.MeanOf(rows, nil, gained), want, 1e-9)
	}
}

func TestThresholdsAreRound(t *testing.T) {
	for _, c := range [][3]float64{
		{0.2871, 0.3112, 0.3}, {-1243, -1187, -1200}, {-0.1, 4, 0}, {17.25, 17.25, 17.25}, {41, 43, 42},
	} {
		near.Check(t, "the threshold", roundest(c[0], c[1]), c[2], 0)
	}
}
