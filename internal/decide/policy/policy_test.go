package policy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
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
		treats := float64(rule.find(grid.Table, i).action) / 10000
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
	slow.Test(t)
	effect := func(_, z float64) float64 { return 2 + 4*z }
	log := world(t, 8000, 2, effect)
	for name, c := range map[string]struct {
		change func(*Options)
		share  float64
		gain   float64
	}{
		"free":     {func(*Options) {}, 0.75, 2.25},
		"costly":   {func(o *Options) { o.Costs.All = 4 }, 0.25, 0.25},
		"rationed": {func(o *Options) { o.Budget = 0.2 }, 0.2, 1.04},
		"lower":    {func(o *Options) { o.Minimize = true }, 0.25, 0.25},
		"blind":    {func(o *Options) { o.SplitOn = []string{"w"} }, 1, 2},
		"too dear": {func(o *Options) { o.Costs.All = 9 }, 0, 0},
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
	slow.Test(t)
	for name, effect := range map[string]func(x, z float64) float64{
		"nothing to learn": func(_, _ float64) float64 { return 0 },
		"a weak signal":    func(_, z float64) float64 { return z / 2 },
	} {
		var rule, ranking logtest.Tally
		for seed := range logtest.Runs(20) {
			log := world(t, 400, seed, effect)
			r := run(t, log, func(o *Options) { o.Budget, o.Depth = 0.4, 1 })
			// A way that treats no one has no error, and would flatter the coverage.
			if gain, share := trueGain(t, r.Rule, effect); share > 0 {
				rule.Add(r.GainOverNone, gain)
			}
			if r.Ranking.ShareTreated > 0 {
				rows := world(t, 1000, 1000+seed, effect).Table
				truth := num.Map(rows.Len(), func(i int) float64 {
					return effect(rows.Column("x").Values()[i], rows.Column("z").Values()[i])
				})
				ranking.Add(r.Ranking.GainOverNone, earned([][]float64{truth}, ranked(t, r, rows)))
			}
		}
		rule.Honest(t, name+": the rule's gain")
		ranking.Honest(t, name+": the ranking's gain")
	}
}

// ranked returns the action that the stored ranking gives each row.
func ranked(t *testing.T, r *Result, rows *table.Table) []int {
	t.Helper()
	m, err := hetero.ReadModel(bytes.NewReader(r.Effects), "model")
	if err != nil {
		t.Fatal(err)
	}
	effects, err := m.Score(t.Context(), num.Map(len(m.Inputs), func(j int) *table.Column {
		return rows.Column(m.Inputs[j].Name)
	}))
	if err != nil {
		t.Fatal(err)
	}
	actions, _ := r.terms().allowance().rank(r.terms().gains(effects), nil, num.Every(rows.Len()))
	return actions
}

// earned returns the mean gain of the actions.
func earned(gains [][]float64, actions []int) float64 {
	return num.MeanOf(len(actions), nil, func(i int) float64 {
		if actions[i] == 0 {
			return 0
		}
		return gains[actions[i]-1][i]
	})
}

// bruteForce returns the best gain of any actions for the leaves from the first on.
func bruteForce(a allowance, leaves cells, first int, room float64) (most float64) {
	for action := 0; action < len(a.use) && first < leaves.len(); action++ {
		if use := a.use[action] * leaves.at(first).weight(); use <= room {
			most = max(most, leaves.at(first).gain(action)+bruteForce(a, leaves, first+1, room-use))
		}
	}
	return most
}

func TestSearchMatchesBruteForceAndItsRuleMatchesItsBins(t *testing.T) {
	const rows = 90
	for seed := range num.Seed(24) {
		random := seed.Rand()
		one, two := []float64{0, 1}, []float64{0, 1, 3}
		a := []allowance{{one, 1}, {one, 0.3}, {two, 3}, {two, 0.7}}[seed%4]
		d := data{allowance: a, byRow: cells{size: 1 + len(a.use)}, x: []*table.Column{
			table.Numbers("n", num.Map(rows, func(int) float64 {
				return []float64{-1, 0.5, 2, 7, math.NaN()}[random.IntN(5)]
			})),
			table.Texts("c", num.Map(rows, func(int) string { return []string{"p", "q", "r", ""}[random.IntN(4)] })),
		}}
		for range rows {
			row := cell{1, 1, random.NormFloat64(), 0.3 + random.NormFloat64()}
			d.byRow.values = append(d.byRow.values, row[:d.byRow.size]...)
		}
		x, _ := table.New(d.x...)
		s := d.newSearch(num.Every(rows), mostBins)
		splits := []split{{}}
		for v := range s.views {
			for cut := range s.views[v].bins - 1 {
				splits = append(splits, split{&s.views[v], cut})
			}
		}
		want, n := 0.0, len(splits)
		for k := range n * n * n {
			want = max(want, bruteForce(a, s.leaves(shape{{}, splits[k%n], splits[k/n%n], splits[k/n/n]}), 0, s.room))
		}
		for depth := 2; depth <= 4; depth++ {
			best, err := s.best(t.Context(), depth)
			if err != nil {
				t.Fatal(err)
			}
			rule, gain, use := best.rule(1), 0.0, 0.0
			for i := range rows {
				action := rule.find(x, i).action
				gain, use = gain+d.byRow.at(i).gain(action), use+a.use[action]
			}
			near.Check(t, rule.outline(""), gain, best.gain, 1e-9)
			if !(use <= s.room && gain > want-1e-9 && (depth > 2 || gain < want+1e-9)) {
				t.Errorf("seed %d, depth %d: gains %v for %v of %v; the best of depth 2 gains %v",
					seed, depth, gain, use, s.room, want)
			}
		}
	}
}

func TestTheRankingSpendsWhereItGainsMost(t *testing.T) {
	// For each unit spent: row 0 gains 3 from the cheap arm and 1 from the upgrade, row 1 gains 2
	// by going straight to the dear arm, row 2 gains 0.5 from the cheap one, and row 3 only loses.
	gains := [][]float64{{3, 1, 0.5, -1}, {5, 6, 0.2, -1}}
	for budget, want := range map[float64][]int{
		1: {1, 0, 0, 0}, 2: {1, 0, 1, 0}, 4: {1, 2, 0, 0}, 6: {2, 2, 0, 0}, 7: {2, 2, 1, 0}, 99: {2, 2, 1, 0},
	} {
		got, _ := allowance{[]float64{0, 1, 3}, budget / 4}.rank(gains, nil, num.Every(4))
		if !slices.Equal(got, want) {
			t.Errorf("with %v to spend the arms are %v, not %v", budget, got, want)
		}
	}
	got, places := allowance{[]float64{0, 1, 1}, 0.5}.rank(gains, nil, num.Every(4))
	if !slices.Equal(got, []int{2, 2, 0, 0}) || places[0] != 2 || places[1] != 1 {
		t.Errorf("with half to treat the arms are %v, in the order %v", got, places)
	}
	got, _ = allowance{[]float64{0, 1}, 0.5}.rank([][]float64{{3, 2, 1}}, []float64{1, 4, 1}, num.Every(3))
	if !slices.Equal(got, []int{1, 0, 1}) {
		t.Errorf("a row too heavy for the budget: the arms are %v", got)
	}
}

func TestCostsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]Costs{
		" 1e3":                    {All: 1000},
		"email=0.5, call = 4,":    {ByArm: []ArmCost{{"email", 0.5}, {"call", 4}}},
		"call, then mail=2,a=b=0": {ByArm: []ArmCost{{"call, then mail", 2}, {"a=b", 0}}},
	} {
		var got Costs
		if err := got.Set(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q is %+v: %v", text, got, err)
		}
	}
	for _, text := range []string{"", "0.5,4", "email=", "email=1,call", "email=0,5"} {
		if new(Costs).Set(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestThresholdsAreRound(t *testing.T) {
	for _, c := range [][3]float64{
		{0.2871, 0.3112, 0.3}, {-1243, -1187, -1200}, {-0.1, 4, 0}, {17.25, 17.25, 17.25}, {41, 43, 42},
	} {
		near.Check(t, "the threshold", roundest(c[0], c[1]), c[2], 0)
	}
}

// widest is a fitter that records the most rows that any model may learn from.
type widest struct {
	study.Fitter
	mu   sync.Mutex
	rows int
}

func (w *widest) Fit(ctx context.Context, folds nuisance.Folds, ms ...nuisance.Model) ([]nuisance.Prediction, error) {
	w.mu.Lock()
	for _, m := range ms {
		w.rows = max(w.rows, cmp.Or(len(m.Train), len(folds.Of)))
	}
	w.mu.Unlock()
	return w.Fitter.Fit(ctx, folds, ms...)
}

func TestARuleObeysTheCapOnTrainingRowsAndNamesWhatItLeavesOut(t *testing.T) {
	linear, f := spec.Learner{Kind: "linear"}, &widest{Fitter: nuisance.NewEngine(nuisance.Options{})}
	s := spec.Spec{
		Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"*"},
		Learners: spec.Learners{Outcome: linear, Treatment: linear}, Crossfit: spec.Crossfit{TrainRows: "200"},
		Labels: []spec.Label{{Column: "y"}},
	}
	log := world(t, 600, 1, func(_, z float64) float64 { return z })
	r, err := Run(t.Context(), f, log, s, Options{Budget: 1, Depth: 1, Holdout: 0.5})
	if err != nil {
		t.Fatal(err)
	}
	if f.rows != 200 {
		t.Errorf("a model learned from %d rows", f.rows)
	}
	said := fmt.Sprint(r.Notes, r.Checks)
	if !strings.Contains(said, "`labels` is not applied") || !strings.Contains(said, "do not allow for that") {
		t.Error(said)
	}
}

func TestARulesIntervalsAllowForStrata(t *testing.T) {
	// Strata 20 apart give 400 rows drawn freely a variance of 100/400. Half of a survey has half of that.
	b, random := logtest.New("x,stratum,a,y"), num.Seed(1).Rand()
	for i := range 800 {
		x, stratum, a := random.Float64(), float64(i%2), float64(random.IntN(2))
		b.Add(x, stratum, a, 20*stratum+a+random.NormFloat64())
	}
	linear := spec.Learner{Kind: "linear"}
	s := spec.Spec{
		Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x", "stratum"},
		Learners: spec.Learners{Outcome: linear, Treatment: linear}, Strata: "stratum", Bootstrap: 50,
	}
	r, err := Run(t.Context(), nuisance.NewEngine(nuisance.Options{}), b.Log(t), s,
		Options{Budget: 1, Depth: 1, Holdout: 0.5})
	if err != nil {
		t.Fatal(err)
	}
	near.Check(t, "the standard error of the value", r.Value.StdError, result.Number(math.Sqrt(0.125)), 0.04)
	if !slices.Contains(r.Notes, "The study's `bootstrap` is not applied to a rule.") {
		t.Errorf("the notes are %q", r.Notes)
	}
}
