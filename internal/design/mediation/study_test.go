package mediation_test

import (
	"errors"
	"flag"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

var (
	runs  = flag.Int("runs", 0, "the draws of the simulation with auto; 0 skips it")
	first = flag.Int("first", 0, "its first seed")
)

// A row holds one draw's columns by name.
type row map[string]float64

// world has a treatment that raises the mediator by 0.7, and an outcome with slope 1 in the mediator among controls and
// 1.5 among the treated. So nie is 1.05, nie_control 0.7, and nde 1 + 0.5·E[M(0)] = 1. Bend curves the confounding.
func world(seed, n int, bend float64) *table.Table {
	random, columns := num.Seed(seed).Rand(), map[string][]float64{}
	for i := range n {
		x, z, hidden := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		curve := bend * (math.Abs(x) - math.Sqrt(2/math.Pi))
		a := num.Indicator(random.Float64() < num.Sigmoid(0.5*z+curve))
		m := 0.7*a + 0.5*z + curve + hidden
		y := a + (1+0.5*a)*m + x + 2*curve + bend*math.Sin(2*z) + random.NormFloat64()
		for name, v := range (row{
			"x": x, "z": z, "a": a, "m": m, "y": y, "copy": a, "noise": random.NormFloat64(), "site": float64(i % 40),
			"half": float64(i % 2), "w": 0.5 + random.Float64(), "two": 2,
			// The mediator has no effect on this one, but their hidden causes correlate by 0.6.
			"fooled": a + x + 0.6*hidden + 0.8*random.NormFloat64(),
		}) {
			columns[name] = append(columns[name], v)
		}
	}
	names := slices.Sorted(maps.Keys(columns))
	t, _ := table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], columns[names[j]])
	})...)
	return t
}

var truth = map[string]float64{"nie": 1.05, "nde": 1, "ate": 2.05, "nie_control": 0.7, "nde_treated": 1.35}

const base = "design: mediation\ntreatment: a\nmediator: m\noutcome: y\ncovariates: [x, z]\nlearners: linear\n"

func try(t *testing.T, data *table.Table, text string, keys ...string) (*pipeline.Output, error) {
	t.Helper()
	return studytest.Study(text).Try(t, data, keys...)
}

func run(t *testing.T, data *table.Table, keys ...string) *result.Result {
	t.Helper()
	return studytest.Study(base).Run(t, data, keys...)
}

func check(r *result.Result, name string) result.Check {
	return r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == name })]
}

func TestEveryKeyFindsTheFiveEffectsAndTheFilledInStudyRepeatsThem(t *testing.T) {
	data := world(1, 800, 0)
	for _, keys := range [][]string{
		nil,
		{"mediator=[m, noise]", "estimand=nde"},
		{"cluster=site", "weights=w", "by=half", "crossfit.repeats=2"},
		{"propensity={trim: 0.2, normalize: true, calibrate: true}", "placebo.outcomes=noise"},
		{"bootstrap=20", "crossfit.folds=1", "estimand=nie_control"},
	} {
		r := run(t, data, keys...)
		for _, e := range r.Estimates {
			slack := 3.5 * min(e.StdError, 0.3)
			if !near.Between(truth[e.Estimand], e.Estimate-slack, e.Estimate+slack) {
				t.Errorf("%v: %s by %s is %v ± %v", keys, e.Estimand, e.Estimator, e.Estimate, e.StdError)
			}
		}
		again, err := try(t, data, r.Study)
		if err != nil || !reflect.DeepEqual(again.Result.Estimates, r.Estimates) {
			t.Errorf("%v: the filled-in study differs: %v\n%s", keys, err, r.Study)
		}
	}
}

func TestARatioOverAConstantIsScaledByIt(t *testing.T) {
	r := run(t, world(2, 500, 0), "outcome=[y, {name: half_y, numerator: y, denominator: two}]")
	for k, e := range r.Estimates[:10] {
		near.Check(t, e.Estimand, float64(r.Estimates[10+k].Estimate), float64(e.Estimate)/2, 1e-9)
	}
}

// Rows with a high mediator are nearly all treated, so the few controls among them would weigh heavily.
func TestTheFloorCountsHeavyWeightsThatWereNotDrawn(t *testing.T) {
	slow.Test(t)
	const draws = 60
	var plain, floored []float64
	for seed := range draws {
		data := world(seed, 200, 0)
		keys := []string{"estimand=nde_treated", "estimators=aiptw", "placebo=false", "sensitivity=false"}
		without := run(t, data, keys...).Estimates[0]
		with := run(t, data, append(keys, "propensity.variance_floor=true")...).Estimates[0]
		if with.Estimate != without.Estimate || !near.AtLeast(float64(with.StdError), float64(without.StdError)) {
			t.Fatalf("the floor turned %+v into %+v", without, with)
		}
		plain, floored = append(plain, float64(without.StdError)), append(floored, float64(with.StdError))
	}
	if !near.AtLeast(slices.Min(floored), 1.03*slices.Min(plain)) {
		t.Errorf("the least standard error is %v, and %v without the floor", slices.Min(floored), slices.Min(plain))
	}
}

func TestTheShareIsGivenOnlyWhereTheTotalIsClear(t *testing.T) {
	r := run(t, world(3, 2000, 0), "outcome=[y, noise]")
	if share := r.Mediation[0].Share; share == nil || !near.Between(1.05/2.05, share.CILow, share.CIHigh) {
		t.Errorf("the share of y is %+v", share)
	}
	if r.Mediation[1].Share != nil {
		t.Errorf("noise has the share %+v", r.Mediation[1].Share)
	}
}

func TestSensitivityFindsTheCorrelationThatMadeAFalseEffect(t *testing.T) {
	r := run(t, world(4, 8000, 0), "outcome=fooled", "placebo=false")
	near.Check(t, "correlation", float64(*r.Mediation[0].Correlation), 0.6, 0.05)
	near.Check(t, "the check's value", float64(check(r, "sensitivity").Value), 0.6, 0.05)
}

func TestAMediatorThatCopiesTheTreatmentFails(t *testing.T) {
	if c := check(run(t, world(5, 300, 0), "mediator=copy"), "mediator_overlap"); c.Status != result.Fail {
		t.Errorf("got %+v", c)
	}
}

func TestAGraphIsHeldToTheDesignsOwnConditions(t *testing.T) {
	const sound = "x -> y; z -> a; z -> m; z -> y; a -> m; m -> y; a -> y; "
	data := world(6, 300, 0)
	for _, c := range []struct{ edges, mediator, want string }{
		{"", "m", "remove all confounding"},
		{"m <-> y", "m", "from the mediator m to the outcome"},
		{"a <-> m", "m", "is biased"},
		{"a -> noise; noise -> m; noise -> y", "m", "noise is affected by the treatment"},
		{"a -> noise; noise -> m; noise -> y", "[m, noise]", "remove all confounding"},
		{"a -> noise; noise -> m", "m", "remove all confounding"},
	} {
		r := run(t, data, "graph=dag { "+sound+c.edges+" }", "mediator="+c.mediator)
		if got := check(r, "graph").Message; !strings.Contains(got, c.want) {
			t.Errorf("%q through %s: %s", c.edges, c.mediator, got)
		}
	}
	chosen := run(t, data, "covariates=null", "graph=dag { z -> a; z -> m; x -> m; x -> y; a -> m; m -> y }")
	if got := chosen.Data.Covariates; !slices.Equal(got, []string{"x", "z"}) {
		t.Errorf("the graph chose %v", got)
	}
}

func TestKeysThatCannotWorkAreRefused(t *testing.T) {
	data := world(7, 100, 0)
	for _, keys := range [][]string{
		{"estimand=att"}, {"mediator=[m, m]"}, {"mediator=two"}, {"mediator=null"}, {"treatment=site"},
		{"covariates=[m]"}, {"covariates=null"}, {"sensitivity.bias=1"}, {"heterogeneity=true"},
		{"learners.outcome={columns: [x, z]}"},
		{"design=frontdoor", "mediator=[half, copy]"},
	} {
		if _, err := try(t, data, base, keys...); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v: got %v", keys, err)
		}
	}
}

func TestAutoCoversInACurvedWorld(t *testing.T) {
	if *runs == 0 {
		t.Skip("takes minutes; pass -runs")
	}
	for _, learners := range []string{"linear", "auto"} {
		covered := map[string]float64{}
		for seed := range *runs {
			r := run(t, world(1000+*first+seed, 1000, 1), "learners="+learners, "placebo=false", "sensitivity=false")
			for _, e := range r.Estimates[:5] {
				covered[e.Estimand] += num.Indicator(near.Between(truth[e.Estimand], e.CILow, e.CIHigh))
				t.Logf("%s, %s: off by %.4f with standard error %.4f",
					learners, e.Estimand, float64(e.Estimate)-truth[e.Estimand], e.StdError)
			}
		}
		t.Logf("%s: of %d, %v cover", learners, *runs, covered)
		if learners == "auto" && slices.Min(slices.Collect(maps.Values(covered))) < 0.92*float64(*runs) {
			t.Error("the intervals cover too seldom")
		}
	}
}
