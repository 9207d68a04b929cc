package arms_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

var draws = flag.Int("draws", 0, "the draws of each world in the simulation of quantile intervals; 0 runs a few")

// A world draws a row's covariate and its outcome in each arm, given its cluster's effect.
type world struct {
	name           string
	clusters, rows int // rows is the mean size of a cluster; with 1 there are none
	q              float64
	outcome        func(z, arm float64) float64 // of a standard normal z; it must not fall as z rises
	within         bool                         // the arms are assigned within clusters
	confounded     bool
	keys           []string
}

func lognormal(z, arm float64) float64 { return math.Exp(4 + z*(0.6+0.1*arm)) }
func whole(z, arm float64) float64     { return math.Round(math.Exp(2 + 0.3*z + 0.05*arm)) }
func spend(z, arm float64) float64     { return 40 * math.Expm1(max(0, z-0.52+0.05*arm)) }
func steps(z, arm float64) float64     { return math.Ceil(z + 1e-4*(2*arm-1)) } // Each median is all but on an edge.

func (w world) truth() float64 {
	z := distuv.UnitNormal.Quantile(w.q)
	return w.outcome(z, 1) - w.outcome(z, 0)
}

// draw gives z a third of its variance from the covariate, a third from the cluster and a third from noise.
// Clusters' sizes are geometric.
func (w world) draw(seed int) *table.Table {
	random, columns := num.Seed(seed).For(w.name).Rand(), map[string][]float64{}
	for c := range w.clusters {
		shared, coin, size := random.NormFloat64(), random.Float64(), 1
		for random.Float64() > 1/float64(w.rows) {
			size++
		}
		for range size {
			x, chance := random.NormFloat64(), 0.5
			if w.confounded {
				chance = num.Sigmoid(0.8 * x)
			}
			if w.within {
				coin = random.Float64()
			}
			a := num.Indicator(coin < chance)
			y := w.outcome((x+shared+random.NormFloat64())/math.Sqrt(3), a)
			for name, v := range map[string]float64{
				"x": x, "a": a, "y": y, "user": float64(c), "w": math.Exp(0.7 * random.NormFloat64()),
				"half": float64(c % 2), "three": a * float64(1+c%2), "g": 0.5,
			} {
				columns[name] = append(columns[name], v)
			}
		}
	}
	return columnsOf(columns)
}

const plan studytest.Study = `{design: experiment, treatment: a, outcome: y, estimand: quantile, learners: linear,
placebo: false, sensitivity: false}`

func (w world) study() []string {
	keys := append([]string{fmt.Sprintf("quantiles=[%v]", w.q)}, w.keys...)
	if w.rows > 1 {
		keys = append(keys, "cluster=user")
	}
	if w.confounded {
		keys = append(keys, "design=adjustment", "covariates=[x]")
	}
	return keys
}

var worlds = []world{
	{name: "median of 60 rows", clusters: 60, rows: 1, q: 0.5, outcome: lognormal},
	{name: "p90 of 1,000 rows", clusters: 1000, rows: 1, q: 0.9, outcome: lognormal},
	{name: "p90 of 10,000 rows", clusters: 10000, rows: 1, q: 0.9, outcome: lognormal},
	{name: "p99 of 1,000 rows", clusters: 1000, rows: 1, q: 0.99, outcome: lognormal},
	{name: "p90 in 200 clusters", clusters: 200, rows: 8, q: 0.9, outcome: lognormal},
	{name: "median in 20 clusters", clusters: 20, rows: 30, q: 0.5, outcome: lognormal},
	{name: "p90 in 40 clusters", clusters: 40, rows: 30, q: 0.9, outcome: lognormal},
	{name: "p99 in 300 clusters", clusters: 300, rows: 15, q: 0.99, outcome: lognormal},
	{name: "arms within clusters", clusters: 50, rows: 30, q: 0.9, outcome: lognormal, within: true},
	{name: "weights", clusters: 600, rows: 1, q: 0.9, outcome: lognormal, keys: []string{"weights=w"}},
	{name: "a covariate", clusters: 600, rows: 1, q: 0.75, outcome: lognormal, keys: []string{"covariates=[x]"}},
	{name: "whole numbers in clusters", clusters: 200, rows: 8, q: 0.9, outcome: whole},
	{name: "at the edge of a mass at zero", clusters: 200, rows: 4, q: 0.7, outcome: spend},
	{name: "both arms on an edge", clusters: 600, rows: 1, q: 0.5, outcome: steps},
	{name: "confounded", clusters: 800, rows: 1, q: 0.9, outcome: lognormal, confounded: true},
	{name: "confounded clusters", clusters: 150, rows: 6, q: 0.5, outcome: lognormal, confounded: true, within: true},
	{
		name: "confounded, by hajek", clusters: 800, rows: 1, q: 0.75, outcome: lognormal, confounded: true,
		keys: []string{"estimators=[hajek]"},
	},
}

func TestQuantileIntervalsCover(t *testing.T) {
	slow.Test(t)
	each := cmp.Or(*draws, 8)
	var covered, given float64
	for _, w := range worlds {
		var hits, bounded, width, miss float64
		for seed := range each {
			e := plan.Run(t, w.draw(seed), w.study()...).Estimates[0]
			if low, high := float64(e.CILow), float64(e.CIHigh); !math.IsNaN(low + high) {
				hits, bounded = hits+num.Indicator(low <= w.truth()+1e-9 && w.truth()-1e-9 <= high), bounded+1
				width, miss = width+high-low, miss+math.Pow(float64(e.Estimate)-w.truth(), 2)
			}
		}
		t.Logf("%-30s covers %.3f of the %.0f with an interval, which is %.2f times as wide as the errors ask",
			w.name, hits/bounded, bounded, width/bounded/(2*1.96*math.Sqrt(miss/bounded)))
		if least := 0.93 - 2.5*math.Sqrt(0.05/bounded); !(hits/bounded >= least) {
			t.Errorf("%s: %v of %v intervals cover", w.name, hits, bounded)
		}
		covered, given = covered+hits, given+bounded
	}
	if !(covered/given > 0.93) {
		t.Errorf("%v of %v intervals cover", covered, given)
	}
}

func columnsOf(named map[string][]float64) *table.Table {
	names := slices.Sorted(maps.Keys(named))
	t, _ := table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], named[names[j]])
	})...)
	return t
}

// alternating puts the even rows in the control, and gives the k-th row of each arm its outcome.
func alternating(perArm int, outcome func(k, arm float64) float64) *table.Table {
	return columnsOf(map[string][]float64{
		"a": num.Map(2*perArm, func(i int) float64 { return float64(i % 2) }),
		"y": num.Map(2*perArm, func(i int) float64 { return outcome(float64(i/2), float64(i%2)) }),
	})
}

func TestAQuantileIsTheLeastValueWhoseShareOfWeightReachesIt(t *testing.T) {
	// The controls' shares are 0.1, 0.5, 0.6 and 1, and the treated's 0.4, 0.6, 0.9 and 1.
	data := columnsOf(map[string][]float64{
		"a": {0, 0, 0, 0, 1, 1, 1, 1}, "y": {1, 2, 3, 4, 10, 20, 30, 40}, "w": {.1, .4, .1, .4, .4, .2, .3, .1},
	})
	r := plan.Run(t, data, "weights=w", "quantiles=[0.1, 0.5, 0.6, 0.91]", "crossfit.folds=1")
	for k, want := range [][2]result.Number{{1, 10}, {2, 20}, {3, 20}, {4, 40}} {
		e := r.Estimates[k]
		if *e.QuantileControl != want[0] || *e.QuantileTreated != want[1] || e.Estimate != want[1]-want[0] {
			t.Errorf("%v: %v and %v, want %v", e.By, *e.QuantileControl, *e.QuantileTreated, want)
		}
	}
}

func TestEvenlySpreadValuesGiveTheTextbookInterval(t *testing.T) {
	// The densities are 1/10,000 and 1/20,000, and a median's variance is 1/(4n) over the density squared.
	data := alternating(10000, func(k, arm float64) float64 { return (k + 1) * (1 + arm) })
	e, se := plan.Run(t, data).Estimates[0], math.Hypot(50, 100)
	got := []float64{float64(e.StdError), float64(e.Estimate - e.CILow), float64(e.CIHigh - e.Estimate)}
	for k, want := range []float64{se, 1.96 * se, 1.96 * se} {
		if !(math.Abs(got[k]/want-1) < 0.02) {
			t.Errorf("the standard error and the reaches are %v, and the %dth should be %v", got, k, want)
		}
	}
	// The ratio is 2, and its logarithm has a standard error of √2 times 50 in 5,000.
	if r := e.Relative; r.Estimate != 1 || !(math.Abs(float64(r.CIHigh-r.CILow)/(4*1.96*math.Sqrt2/100)-1) < 0.02) {
		t.Errorf("the relative effect is %+v", r)
	}
}

func TestAMedianInsideAMassHasAnIntervalOfNoWidth(t *testing.T) {
	data := alternating(1000, func(k, arm float64) float64 { return max(0, k-800+50*arm) })
	r := plan.Run(t, data, "quantiles=[0.5, 0.9]")
	if e := r.Estimates[0]; e.Estimate != 0 || e.CILow != 0 || e.CIHigh != 0 || e.PValue != 1 || *e.BandHigh != 0 {
		t.Errorf("the median is %+v", e)
	}
	if e := r.Estimates[1]; e.Estimate != 50 || !(e.CILow > 0) || !(*e.BandLow < e.CILow) {
		t.Errorf("the 90th percentile is %+v", e)
	}
	if !strings.Contains(strings.Join(r.Notes, " "), "In both arms, the median of y is 0") {
		t.Errorf("the notes are %q", r.Notes)
	}
}

func TestAQuantileWithTooFewRowsBeyondItHasNoInterval(t *testing.T) {
	// With 300 rows an arm, all are below the 99th percentile 5% of the time; with 400, under 2%.
	for perArm, want := range map[int]result.Status{300: result.Warn, 400: result.Skipped} {
		r := plan.Run(t, alternating(perArm, func(k, _ float64) float64 { return k }), "quantiles=[0.99]")
		withheld := math.IsNaN(float64(r.Estimates[0].CIHigh))
		if got := studytest.Status(r, "clusters"); got != want || withheld != (want == result.Warn) {
			t.Errorf("with %d rows the check is %v, and the estimate %+v", perArm, got, r.Estimates[0].Interval)
		}
	}
}

func TestTheModelOfTheOutcomeMendsWrongPropensities(t *testing.T) {
	w := world{name: "wrong", clusters: 20000, rows: 1, q: 0.75, outcome: lognormal, confounded: true}
	r := plan.Run(t, w.draw(1), append(w.study(), "learners={outcome: linear, treatment: {columns: [g]}}")...)
	miss := func(e result.Estimate) float64 {
		return math.Abs((float64(e.Estimate) - w.truth()) / float64(e.StdError))
	}
	if robust, weighted := r.Estimates[0], r.Estimates[1]; !(miss(robust) < 2.5 && miss(weighted) > 8) {
		t.Errorf("aiptw misses by %v standard errors, and hajek by %v", miss(robust), miss(weighted))
	}
}

func TestAGroupAndAnArmGetTheQuantilesThatTheyWouldAlone(t *testing.T) {
	data := world{name: "parts", clusters: 300, rows: 4, outcome: lognormal}.draw(1)
	find := func(r *result.Result, by string) result.Estimate {
		return r.Estimates[slices.IndexFunc(r.Estimates, func(e result.Estimate) bool { return e.By.String() == by })]
	}
	run := func(keys ...string) *result.Result {
		return plan.Run(t, data, append(keys, "cluster=user", "weights=w")...)
	}
	for _, pair := range [][2]result.Estimate{
		{find(run("by=[half]"), "half = 1, quantile = 0.5"), run("where=half == 1").Estimates[0]},
		{
			find(run("treatment=three", "control=0"), "arm = 2, quantile = 0.5"),
			run("treatment=three", "control=0", "where=three != 1").Estimates[0],
		},
	} {
		if a, b := pair[0], pair[1]; a.Estimate != b.Estimate || a.CILow != b.CILow || a.CIHigh != b.CIHigh {
			t.Errorf("%v is %+v, and alone %+v", a.By, a.Interval, b.Interval)
		}
	}
}

func TestAQuantilesPValueAgreesWithItsInterval(t *testing.T) {
	for seed := range 12 {
		w := world{name: "agrees", clusters: 150, rows: 1 + seed%2*3, q: 0.9, outcome: lognormal, confounded: true}
		e := plan.Run(t, w.draw(seed), append(w.study(), fmt.Sprint("crossfit.repeats=", 1+seed%3))...).Estimates[0]
		if (e.CILow > 0 || e.CIHigh < 0) != (e.PValue < 0.05) {
			t.Errorf("seed %d: p is %v for %+v", seed, e.PValue, e.Interval)
		}
	}
}

func TestAQuantileStandsBesideAMean(t *testing.T) {
	data := world{name: "mixed", clusters: 500, rows: 1, outcome: lognormal}.draw(1)
	both := plan.Run(t, data, "estimand=ate", "outcome=[{name: y, quantile: 0.9}, w]", "covariates=[x]")
	quantile := plan.Run(t, data, "quantiles=[0.9]", "covariates=[x]")
	mean := plan.Run(t, data, "estimand=ate", "outcome=w", "covariates=[x]")
	if both.Estimates[0].Interval != quantile.Estimates[0].Interval ||
		both.Estimates[2].Interval != mean.Estimates[0].Interval {
		t.Errorf("together they are %+v", both.Estimates)
	}
}

func TestWhatQuantilesCannotDoIsRefused(t *testing.T) {
	data := world{name: "refused", clusters: 200, rows: 1, outcome: lognormal}.draw(1)
	for keys, want := range map[string]string{
		"quantiles=[90]":               "no quantile",
		"quantiles=[0.5, 0.5]":         "twice",
		"estimand=ate;quantiles=[0.5]": "is for the estimand quantile",
		"outcome=half":                 "0 or 1",
		"estimators=[tmle]":            "does not compare quantiles",
		"estimators=[regression]":      "does not compare quantiles",
		"bootstrap=100":                "does not work with quantiles",
		"heterogeneity=true":           "does not work with quantiles",
		"treatment=x":                  "too many to be arms",
		"design=iv;instrument=half":    "iv design does not compare quantiles",
		"outcome={name: r, numerator: y, denominator: w}": "has no quantile",
		"estimand=ate;outcome={name: y, quantile: 2}":     "no quantile",
	} {
		_, err := plan.Try(t, data, strings.Split(keys, ";")...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}
