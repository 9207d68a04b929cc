package pipeline_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// leaving simulates a study whose rows lose y by their arm and x, so that the rest are not comparable.
// The effect is 2 + x, and x averages zero. Bent adds curves and a product that no linear model has.
func leaving(rows int, bent bool, seed num.Seed) *table.Table {
	random, columns := seed.Rand(), map[string][]float64{}
	names := []string{"x", "z", "side", "a", "arm3", "y", "y3", "kept", "event", "cluster", "w", "noise"}
	for i := range rows {
		x, z := 3*random.Float64()-1.5, random.NormFloat64()
		a, arm := one(random.Float64() < num.Sigmoid(0.5*x+0.4*one(bent)*math.Sin(2*z))), float64(random.IntN(3))
		base := x + z + one(bent)*(2*x*x+math.Sin(2*z)+x*math.Tanh(z)) + random.NormFloat64()
		seen := func(arm, y float64) float64 {
			logOdds := 1 - arm*x
			if bent {
				logOdds = 1 - 1.3*x + 0.6*(1-2*arm)*(x*x-0.75)
			}
			if random.Float64() < num.Sigmoid(logOdds) {
				return y
			}
			return math.NaN()
		}
		y := base + a*(2+x)
		for j, v := range []float64{
			x, z, one(x > 0), a, arm, seen(a, y), seen(arm/2, base+arm*(2+x)), y, seen(a, one(y > 1)),
			float64(i / 4), math.Exp(0.4 * random.NormFloat64()), one(random.Float64() < 0.5),
		} {
			columns[names[j]] = append(columns[names[j]], v)
		}
	}
	data, _ := table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], columns[names[j]])
	})...)
	return data
}

func replaced(t *testing.T, data *table.Table, name string, value func(i int, v float64) float64) *table.Table {
	t.Helper()
	columns := slices.Clone(data.Columns())
	j := slices.Index(data.Names(), name)
	old := columns[j].Values()
	columns[j] = table.Numbers(name, num.Map(len(old), func(i int) float64 { return value(i, old[i]) }))
	data, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var saturated = []string{"missing=adjust", "covariates=[side]", "crossfit.folds=1", "propensity.clip=0"}

// With one 0/1 covariate, every estimator is the average of the observed cells' differences, with one variance.
func TestAdjustingForGapsStandardisesTheObservedCells(t *testing.T) {
	lossy := leaving(500, false, 1)
	a, side, kept := lossy.Column("a").Values(), lossy.Column("side").Values(), lossy.Column("kept").Values()
	oneArm := replaced(t, lossy, "y", func(i int, v float64) float64 { return []float64{kept[i], v}[int(a[i])] })
	for _, data := range []*table.Table{lossy, oneArm} {
		y, w := data.Column("y").Values(), data.Column("w").Values()
		cell := func(arm, s float64) float64 {
			return num.Mean(y, num.Map(len(y), func(i int) float64 {
				return w[i] * one(a[i] == arm && side[i] == s && !math.IsNaN(y[i]))
			}))
		}
		effects := []float64{cell(1, 0) - cell(0, 0), cell(1, 1) - cell(0, 1)}
		for estimand, counts := range map[string][2]float64{"ate": {1, 1}, "att": {0, 1}, "atc": {1, 0}} {
			population := num.Map(len(y), func(i int) float64 { return w[i] * counts[int(a[i])] })
			want := num.MeanOf(len(y), population, func(i int) float64 { return effects[int(side[i])] })
			found := estimatesOn(t, data, append(saturated,
				"weights=w", "estimand="+estimand, "estimators=[aiptw, outcome, iptw, hajek, tmle]")...)
			for _, e := range found {
				near.Check(t, estimand+" by "+e.Estimator, e.Estimate, want, 1e-6)
				near.Check(t, estimand+" error of "+e.Estimator, e.StdError, found[0].StdError, 1e-6)
			}
		}
	}
}

func TestTheDifferenceUsesTheObservedRows(t *testing.T) {
	data := leaving(300, false, 2)
	kept := estimatesOn(t, data, "missing=adjust", "estimators=[difference]")[0]
	dropped := estimatesOn(t, data, "missing=drop", "estimators=[difference]")[0]
	near.CheckAll(t, "estimate and interval", []result.Number{kept.Estimate, kept.CILow, kept.CIHigh},
		[]result.Number{dropped.Estimate, dropped.CILow, dropped.CIHigh}, 1e-9)
	if kept.N != 300 {
		t.Errorf("n is %d, want all 300", kept.N)
	}
}

func TestTheTippingShiftUndoesTheEffect(t *testing.T) {
	data := leaving(400, false, 3)
	a := data.Column("a").Values()
	out := runOn(t, data, pipeline.Options{}, append(saturated, "sensitivity=true")...)
	if len(out.Result.LostRows) != 2 {
		t.Fatalf("got %v, want a shift for each arm", out.Result.LostRows)
	}
	for _, lost := range out.Result.LostRows {
		filled := replaced(t, data, "y", func(i int, v float64) float64 {
			if math.IsNaN(v) && fmt.Sprint(a[i]) == lost.Arm {
				return float64(lost.Assumed + lost.Shift)
			}
			return v
		})
		e := estimatesOn(t, filled, saturated...)[0]
		near.Check(t, "the effect after shifting arm "+lost.Arm, e.Estimate, 0, 1e-6)
	}
}

func TestIntervalsCoverWithLostOutcomes(t *testing.T) {
	slow.Test(t)
	const runs = 60
	for name, c := range map[string]struct {
		keys  []string
		truth result.Number
	}{
		"a wrong outcome model": {[]string{"estimators=[hajek, iptw]", "learners.outcome=mean"}, 2},
		"clusters and weights":  {[]string{"estimators=[aiptw, tmle, outcome]", "cluster=cluster", "weights=w"}, 2},
		"a third arm": {
			[]string{"design=experiment", "estimators=[aiptw, hajek]", "treatment=arm3", "outcome=y3", "treated=2"}, 4,
		},
	} {
		covered := map[string]float64{}
		for run := range runs {
			data := leaving(400, false, num.Seed(4).For(name).At(run))
			for _, e := range estimatesOn(t, data, append(c.keys, "missing=adjust", "crossfit.folds=3")...) {
				covered[e.Estimator] += one(e.CILow <= c.truth && c.truth <= e.CIHigh) / runs
			}
		}
		for estimator, share := range covered {
			if !near.Rate(share, 0.95, runs) {
				t.Errorf("%s: %s covers %.3f of the time", name, estimator, share)
			}
		}
	}
}

func TestEveryCheckReadsGaps(t *testing.T) {
	out := runOn(t, leaving(1200, false, 5), pipeline.Options{}, "missing=adjust", "outcome=[y, kept, event]",
		"by=[side]", "crossfit.repeats=2", "sensitivity=true", "placebo={treatments: [noise], outcomes: [z]}",
		"heterogeneity=true")
	for _, c := range out.Result.Checks {
		want := map[bool]result.Status{false: result.Pass, true: result.Warn}[c.Name == "attrition"]
		if !c.Inapplicable && (c.Status != want || !num.Finite(float64(c.Value))) {
			t.Errorf("%s: %s at %v, want %s: %s", c.Name, c.Status, c.Value, want, c.Message)
		}
	}
	// The outcome without gaps shows what the others should.
	s := out.Result.Sensitivity
	near.Check(t, "robustness value", s[0].RobustnessValue, s[1].RobustnessValue, 0.05)
	if methods := out.Result.Question.Methods; !strings.Contains(methods, "rows without y, and weighted") {
		t.Errorf("the methods paragraph is silent on the gaps: %s", methods)
	}
}

func TestRowsThatAreNeverObservedFailACheck(t *testing.T) {
	data := leaving(800, false, 6)
	x := data.Column("x").Values()
	data = replaced(t, data, "kept", func(i int, v float64) float64 {
		if x[i] > 0.8 {
			return math.NaN()
		}
		return v
	})
	checks := runOn(t, data, pipeline.Options{}, "missing=adjust", "outcome=kept").Result.Checks
	c := checks[slices.IndexFunc(checks, func(c result.Check) bool { return c.Name == "observed" })]
	if c.Status != result.Fail {
		t.Errorf("got %s: %s", c.Status, c.Message)
	}
}

func TestWhatCannotAdjustForGapsIsRefused(t *testing.T) {
	data := leaving(200, false, 7)
	for want, keys := range map[string][]string{
		"`matching` cannot adjust": {"estimators=[matching]"},
		"`partial` cannot adjust":  {"estimators=[partial]"},
		"is a dose":                {"treatment=w"},
		"iv design cannot adjust":  {"design=iv", "instrument=noise"},
		`"event" is missing in`:    {"treatment=event"},
		`"y" is missing in`:        {"outcome={name: r, numerator: y, denominator: w}"},
		"missing in every row":     {"where=missing(y)"},
		"an arm needs at least 2":  {"where=a == 0 || missing(y)"},
	} {
		s := plainWith(t, append(keys, "missing=adjust")...)
		_, err := pipeline.Run(t.Context(), s, pipeline.Options{Table: data})
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", keys, err, want)
		}
	}
}

// This takes minutes, so it runs only if CAUSAL_LONG is set.
func TestAutoCoversWithLostOutcomes(t *testing.T) {
	const runs = 200
	if os.Getenv("CAUSAL_LONG") == "" {
		t.Skip("set CAUSAL_LONG")
	}
	covered, bias := map[string]float64{}, map[string]float64{}
	for run := range runs {
		data := leaving(1000, true, num.Seed(8).At(run))
		for _, rule := range []string{"adjust", "drop"} {
			e := estimatesOn(t, data, "learners=auto", "estimators=[aiptw]", "missing="+rule)[0]
			covered[rule] += one(e.CILow <= 2 && 2 <= e.CIHigh)
			bias[rule] += (float64(e.Estimate-2) - bias[rule]) / float64(run+1)
		}
		if (run+1)%10 == 0 {
			t.Logf("of %d runs, covered %v with bias %v", run+1, covered, bias)
		}
	}
	if !near.AtLeast(covered["adjust"], 0.92*runs) {
		t.Error("under 92% of the intervals cover")
	}
}
