package power

import (
	"flag"
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

var draws = flag.Int("draws", 40, "the experiments that are run at a planned size")

func planned(t *testing.T, n Numbers, o Options) Plan {
	t.Helper()
	n.ClusterSize, o.Level, o.Power = max(1, n.ClusterSize), 0.95, 0.8
	r, err := FromNumbers(n, o)
	if err != nil {
		t.Fatal(err)
	}
	return r.Plans[0]
}

func TestSizesMatchTheTextbooksFormulas(t *testing.T) {
	const z2 = 7.848879734 // (1.959964 + 0.841621)²
	for name, c := range map[string]struct {
		n    Numbers
		o    Options
		want float64
	}{
		"a mean":     {Numbers{Mean: 50, SD: 10}, Options{Effect: "1"}, 4 * 100 * z2},
		"relative":   {Numbers{Mean: 50, SD: 10}, Options{Effect: "-2%"}, 4 * 100 * z2},
		"a rate":     {Numbers{Mean: 0.1}, Options{Effect: "0.02"}, 2 * (0.09 + 0.12*0.88) * z2 / 0.0004},
		"unequal":    {Numbers{Mean: 0.1}, Options{Effect: "20%", Allocation: []float64{9, 1}}, 1.156 * z2 / 0.0004},
		"covariates": {Numbers{SD: 10, VarianceReduction: 0.4}, Options{Effect: "1"}, 0.6 * 400 * z2},
		"clusters":   {Numbers{SD: 100, ClusterSize: 11, ICC: 0.1}, Options{Effect: "1"}, 2 * 4e4 * z2},
		// Two comparisons each get 2.5%, and (2.241403 + 0.841621)² is 9.505037.
		"three arms": {Numbers{SD: 10}, Options{Effect: "1", Allocation: []float64{1, 1, 1}}, 600 * 9.505037},
	} {
		p := planned(t, c.n, c.o)
		near.Check(t, name, p.OneLook.RowsNeeded, c.want, 1+c.want*1e-4)
		c.o.Rows = int(p.OneLook.RowsNeeded)
		again := planned(t, c.n, c.o)
		near.Check(t, name+": the power", again.OneLook.Power, 0.8, 1e-3)
		near.Check(t, name+": the effect", again.OneLook.Detectable/p.Effect, 1, 1e-3)
		near.Check(t, name+": the cost of sequential", p.Sequential.RowsNeeded/p.OneLook.RowsNeeded, 1.3, 0.1)
	}
}

// visits draws users of one to nine rows, with a covariate that tells much of each one's spend.
func visits(seed, users int, effect float64) *table.Table {
	random := num.Seed(seed).Rand()
	var user, a, before, spend, pages []float64
	for u := range users {
		level, arm := random.NormFloat64(), float64(random.IntN(2))
		past := level + 0.5*random.NormFloat64()
		for range 1 + random.IntN(9) {
			user, a, before = append(user, float64(u)), append(a, arm), append(before, past)
			spend = append(spend, (10+2*level+2*random.NormFloat64())*(1+effect*arm))
			pages = append(pages, float64(1+random.IntN(3)))
		}
	}
	t, _ := table.New(table.Numbers("user", user), table.Numbers("a", a), table.Numbers("before", before),
		table.Numbers("spend", spend), table.Numbers("pages", pages))
	return t
}

func TestAStudyIsPlannedForItsGoalsAndGuardrails(t *testing.T) {
	file, err := studyfile.Parse("study", []byte("{design: experiment, treatment: a, outcome: [spend, pages, before], "+
		"goals: [spend], guardrails: {pages: 2%}, minimize: [pages]}"))
	if err != nil {
		t.Fatal(err)
	}
	r, err := FromPast(t.Context(), nuisance.NewEngine(nuisance.Options{}), decide.Log{Table: visits(1, 500, 0)},
		file.Spec, Options{Effect: "0.1", Power: 0.8, Level: 0.95})
	if err != nil || len(r.Plans) != 1 || len(r.Guardrails) != 1 {
		t.Fatalf("got %+v, %v", r, err)
	}
	// The squares are (1.959964 + 0.841621)² and, for one side, (1.644854 + 0.841621)².
	goal, guard := r.Plans[0], r.Guardrails[0]
	near.Check(t, "the goal", goal.OneLook.RowsNeeded, 4*7.84888*math.Pow(float64(goal.SD)/0.1, 2), 2)
	near.Check(t, "the margin", guard.Effect, 0.04, 0.001)
	near.Check(t, "the guardrail", guard.OneLook.RowsNeeded, 4*6.182558*math.Pow(float64(guard.SD/guard.Effect), 2), 2)
}

func TestExperimentsOfThePlannedSizeHaveThePower(t *testing.T) {
	slow.Test(t)
	for _, outcome := range []string{"spend", "{name: per_page, numerator: spend, denominator: pages}"} {
		text := "{design: experiment, treatment: a, cluster: user, covariates: [before], learners: linear, " +
			"placebo: false, outcome: " + outcome + "}"
		file, err := studyfile.Parse("study", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		r, err := FromPast(t.Context(), nuisance.NewEngine(nuisance.Options{}), decide.Log{Table: visits(-1, 4000, 0)},
			file.Spec, Options{Effect: "7%", Power: 0.8, Level: 0.95})
		if err != nil {
			t.Fatal(err)
		}
		users, found := int(r.Plans[0].OneLook.RowsNeeded)/5, 0.0
		for seed := range *draws {
			found += num.Indicator(studytest.Study(text).Run(t, visits(seed, users, 0.07)).Estimates[0].CILow > 0)
		}
		t.Logf("%s: %d users found it %.3f of the time", outcome, users, found/float64(*draws))
		near.Check(t, "the power", found/float64(*draws), 0.8, 0.03+2.5*math.Sqrt(0.16/float64(*draws)))
		if !(r.Plans[0].VarianceReduction > 0.3) {
			t.Errorf("the covariate removes %v", r.Plans[0].VarianceReduction)
		}
	}
}
