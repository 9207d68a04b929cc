package pipeline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// bytesOf returns a result as JSON. It must hold an estimate, since two results that hold none would be alike too.
func bytesOf(t *testing.T, r *result.Result) []byte {
	t.Helper()
	if e := r.Estimates[0]; !num.Finite(float64(e.Estimate + e.StdError)) {
		t.Errorf("the estimate is %v ± %v", e.Estimate, e.StdError)
	}
	data, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestResultsAreTheSameBytesAtAnyThreadCount(t *testing.T) {
	data := world{rows: 600, clusterSize: 2, bentOutcome: true}.draw(5)
	everything := []string{
		"placebo={outcomes: [before], treatments: [side]}", "sensitivity=true", "weights=w", "cluster=cluster",
		"crossfit.folds=3",
	}
	for _, keys := range [][]string{
		{"learners=auto"},
		{"learners={kind: boost, rounds: 10}", "crossfit.repeats=2", "by=side", "bootstrap=4"},
		{"propensity={trim: 0.3, calibrate: true}", "estimators=[tmle, outcome, iptw]"},
	} {
		var first []byte
		for _, threads := range []int{1, 2, 7} {
			got := bytesOf(t,
				runOn(t, data, pipeline.Options{Threads: threads}, slices.Concat(everything, keys)...).Result)
			if first == nil {
				first = got
			} else if !bytes.Equal(got, first) {
				t.Errorf("%v: %d threads give other bytes than 1", keys, threads)
			}
		}
	}
}

func TestTheResolvedStudyGivesTheSameResult(t *testing.T) {
	data := world{rows: 300}.draw(6)
	for _, keys := range [][]string{
		{"learners=auto", "covariates=['*']", "exclude=[y3, arm3, visits, cluster, w]", "where=z > -1", "placebo=true"},
		{"treatment=arm3", "outcome=y3", "categorical=arm3", "by=side"},
		{"treatment=arm3", "outcome=y3"},
		{"design=experiment", "learners=auto"},
	} {
		first := runOn(t, data, pipeline.Options{}, keys...)
		file, err := studyfile.Parse("resolved", studyfile.Marshal(first.Study))
		if err != nil {
			t.Fatal(err)
		}
		second, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data})
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(bytesOf(t, first.Result), bytesOf(t, second.Result)) {
			t.Errorf("%v: the result changed; the study went from\n%sto\n%s",
				keys, first.Result.Study, second.Result.Study)
		}
	}
}

func TestRowsHoldTheScoresBehindTheEstimate(t *testing.T) {
	data := world{rows: 200}.draw(7)
	out := runOn(t, data, pipeline.Options{}, "where=z > 0")
	column := func(name string) []float64 { return out.Rows.Column(name).Values() }
	for k, row := range column("row") {
		i := int(row) - 1
		y, a := data.Column("y").Values()[i], data.Column("a").Values()[i]
		g, q0, q1 := column("propensity")[k], column("q_control")[k], column("q_treated")[k]
		score, weight := q1-q0+a*(y-q1)/g-(1-a)*(y-q0)/(1-g), a/g+(1-a)/(1-g)
		if data.Column("z").Values()[i] <= 0 || !near.Equal(score, column("score")[k], 1e-9) ||
			!near.Equal(weight, column("weight")[k], 1e-9) {
			t.Fatalf("row %d has score %v and weight %v, want %v and %v",
				i+1, column("score")[k], column("weight")[k], score, weight)
		}
	}
	near.Check(t, "the estimate", out.Result.Estimates[0].Estimate, num.Mean(column("score"), nil), 1e-9)
	if got := out.Result.Data; got.RowsUsed != out.Rows.Len() || got.RowsUsed+got.Dropped[0].Rows != 200 {
		t.Errorf("the rows do not add up: %+v", got)
	}
}

func TestTrimmingAndClippingAreReported(t *testing.T) {
	data := world{rows: 1000}.draw(8)
	g := runOn(t, data, pipeline.Options{}).Rows.Column("propensity").Values()
	outside := len(num.Where(len(g), func(i int) bool { return g[i] < 0.3 || g[i] > 0.7 }))

	trimmed := runOn(t, data, pipeline.Options{}, "propensity.trim=0.3").Result
	d := trimmed.Data.Dropped
	if outside == 0 || len(d) != 1 || d[0].Reason != "trim" || d[0].Rows != outside ||
		trimmed.Estimates[0].N != 1000-outside {
		t.Errorf("dropped = %+v, want %d trimmed", d, outside)
	}
	if !strings.Contains(trimmed.Question.Population, "trimming") {
		t.Errorf("the population %q does not mention the trimming", trimmed.Question.Population)
	}
	clipped := runOn(t, data, pipeline.Options{}, "propensity.clip=0.3").Result
	if notes := strings.Join(clipped.Notes, " "); !strings.Contains(notes, "in "+num.Count(outside)+" of 1,000 rows") {
		t.Errorf("the notes do not count the %d rows clipped: %s", outside, notes)
	}
}

func TestFamiliesGetWiderBandsAndLargerPValues(t *testing.T) {
	estimates := estimatesOn(t, world{rows: 900}.draw(9), "treatment=arm3", "control=0", "outcome=[y3, before]",
		"estimators=[aiptw]")
	for k, truth := range []result.Number{1, 4, 0, 0} {
		e := estimates[k]
		if e.By["arm"] != result.Num(k%2+1) || !(*e.BandLow < e.CILow) || !near.AtLeast(*e.PAdjusted, e.PValue) ||
			!near.Between(truth, *e.BandLow, *e.BandHigh) {
			t.Errorf("estimate %d: %s %v is %v in the band %v to %v, where the truth is %v",
				k, e.Outcome, e.By, e.Estimate, *e.BandLow, *e.BandHigh, truth)
		}
	}
}

func TestPlanCountsTheFitsThatARunMakes(t *testing.T) {
	data := world{rows: 300}.draw(10)
	out := runOn(t, data, pipeline.Options{}, "placebo={outcomes: [before]}", "sensitivity=true")
	outline, err := pipeline.Plan(t.Context(), out.Study, pipeline.Options{Table: data})
	// Five folds of three models for the estimate, the permutation and two groups;
	// the placebo outcome shares the propensity.
	if want := 4*15 + 10; err != nil || outline.Fits != want || out.FitsRun != want {
		t.Errorf("planned %+v and ran %d, with error %v; want %d fits", outline, out.FitsRun, err, want)
	}
}

func TestCovariatesThatComputeTheOutcomeAreALeak(t *testing.T) {
	data := world{rows: 300}.draw(11)
	for covariates, want := range map[string]result.Status{
		"[x, before]":    result.Pass,
		"[x, before, y]": result.Warn,
		"[before, high]": result.Warn,
	} {
		checks := runOn(t, data, pipeline.Options{}, "derive={gain: y - before, high: y > 6}", "outcome=gain",
			"covariates="+covariates).Result.Checks
		got := checks[slices.IndexFunc(checks, func(c result.Check) bool { return c.Name == "leakage" })]
		if got.Status != want {
			t.Errorf("with %s, leakage is %s (%s), want %s", covariates, got.Status, got.Message, want)
		}
	}
}

func TestAGroupWithOneClusterInAnArmGetsNoEstimate(t *testing.T) {
	data := world{rows: 600, clusterSize: 10}.draw(12)
	a := data.Column("a").Values()
	pair := fmt.Sprintf("derive={pair: 'cluster in [%d, %d]'}", slices.Index(a, 0)/10, slices.Index(a, 1)/10)
	for _, design := range [][]string{
		{"design=experiment"},
		{"bootstrap=5"},
		{"design=frontdoor", "mediator=side", "covariates=x"},
	} {
		r := runOn(t, data, pipeline.Options{}, append(design, pair, "by=pair", "cluster=cluster")...).Result
		for _, e := range r.Estimates {
			if none := math.IsNaN(float64(e.StdError)); none != (e.By["pair"] == result.Num(1)) {
				t.Errorf("%v: %s in %v has the standard error %v", design, e.Estimator, e.By, e.StdError)
			}
		}
		if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, "1 cluster in one arm") {
			t.Errorf("%v: the notes do not say why: %s", design, notes)
		}
	}
}

func TestAPlaceboOutcomeIsEstimatedAsTheOutcomeWouldBe(t *testing.T) {
	data := world{rows: 600}.draw(13)
	iv := []string{
		"design=iv", "derive={dose: (arm3 == 1) + a}", "treatment=dose", "instrument=arm3", "categorical=arm3",
	}
	want := estimatesOn(t, data, append(iv, "outcome=before")...)[0].Interval
	got := runOn(t, data, pipeline.Options{}, append(iv, "placebo={outcomes: before}")...).Result.Placebos[0].Interval
	if got != want {
		t.Errorf("the placebo is %+v, want %+v", got, want)
	}
}

func TestAFewResamplesGiveAWideInterval(t *testing.T) {
	e := estimatesOn(t, world{rows: 500}.draw(1), "bootstrap=3")[0]
	// Student's t with two degrees of freedom.
	near.Check(t, "the half width, in standard errors", (e.CIHigh-e.Estimate)/e.StdError, 4.302653, 1e-5)
}
