package iv_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/datasets"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

func flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// offer draws rows in villages of one size, each offered z with a chance that rises with x.
// The given share comply, with an effect of 2 on a base of 10; always-takers have an effect of 5 and a higher base.
func offer(seed num.Seed, n, size int, compliers, always float64) *table.Table {
	random, columns := seed.Rand(), make([][]float64, 7)
	var x, z, shock float64
	for i := range n {
		if i%size == 0 {
			x, shock = random.NormFloat64(), random.NormFloat64()
			z = flag(random.Float64() < num.Sigmoid(0.6*x))
		}
		a, y := 0.0, 10+x+shock/2+random.NormFloat64()/2
		switch kind := random.Float64(); {
		case kind < compliers:
			a, y = z, y+2*z
		case kind < compliers+always:
			a, y = 1, y+3+5
		}
		weight := 1 + math.Floor(3*random.Float64())
		coin := flag(random.Float64() < 0.5)
		for j, v := range []float64{x, z, a, y, float64(i / size), weight, coin} {
			columns[j] = append(columns[j], v)
		}
	}
	t, _ := table.New(num.Map(7, func(j int) *table.Column {
		return table.Numbers([]string{"x", "z", "a", "y", "village", "w", "coin"}[j], columns[j])
	})...)
	return t
}

// try runs the usual study with some of its lines replaced.
func try(t *testing.T, data *table.Table, changes ...string) (*result.Result, error) {
	t.Helper()
	defaults := []string{
		"design: iv", "outcome: y", "treatment: a", "instrument: z", "covariates: [x]",
		"learners: linear", "placebo: false",
	}
	lines := slices.DeleteFunc(defaults, func(line string) bool {
		key := line[:strings.Index(line, ":")+1]
		return slices.ContainsFunc(changes, func(change string) bool { return strings.HasPrefix(change, key) })
	})
	file, err := studyfile.Parse("study.yaml", []byte(strings.Join(append(lines, changes...), "\n")))
	if err != nil {
		t.Fatal(err)
	}
	out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data, Threads: 1})
	if err != nil {
		return nil, err
	}
	return out.Result, nil
}

func run(t *testing.T, data *table.Table, changes ...string) *result.Result {
	t.Helper()
	r, err := try(t, data, changes...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func status(r *result.Result, name string) result.Status {
	return r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == name })].Status
}

func TestLATEAndItsSetCover(t *testing.T) {
	slow.Test(t)
	const runs = 250
	for _, c := range []struct {
		name              string
		size              int
		compliers, always float64
		study             []string
	}{
		{"two-sided", 1, 0.5, 0.2, nil},
		{"one-sided, with clusters and weights", 5, 0.6, 0, []string{"cluster: village", "weights: w"}},
		{"weak", 1, 0.015, 0.5, nil},
	} {
		var usual, set, base, weak float64
		for seed := range num.Seed(runs) {
			r := run(t, offer(seed, 800, c.size, c.compliers, c.always), append(c.study, "estimators: [late]")...)
			e := r.Estimates[0]
			usual += flag(e.CILow <= 2 && 2 <= e.CIHigh) / runs
			base += float64(*e.MeanControl) / runs
			weak += flag(r.Instrument[0].Weak && status(r, "instrument_strength") != result.Pass) / runs
			holdsTruth := func(p result.Range) bool { return p.Low <= 2 && 2 <= p.High }
			set += flag(slices.ContainsFunc(r.Instrument[0].AndersonRubin, holdsTruth)) / runs
		}
		t.Logf("%s: the interval covers %.3f and the set %.3f; %.3f are called weak; the compliers' base is %.2f",
			c.name, usual, set, weak, base)
		off := func(share float64) bool { return !near.Rate(share, 0.95, runs) }
		isWeak := c.compliers < 0.1
		miscalled := !near.Equal(weak, flag(isWeak), 0.01)
		if off(set) || off(usual) != isWeak || miscalled || !isWeak && !near.Equal(base, 10, 0.05) {
			t.Fail()
		}
	}
}

func TestWithoutCovariatesEveryEstimatorIsWalds(t *testing.T) {
	data := offer(1, 400, 1, 0.5, 0.2)
	gap := func(name string) float64 {
		v, z, w := data.Column(name).Values(), data.Column("z").Values(), data.Column("w").Values()
		offered := num.Map(400, func(i int) float64 { return w[i] * z[i] })
		others := num.Map(400, func(i int) float64 { return w[i] * (1 - z[i]) })
		return num.Mean(v, offered) - num.Mean(v, others)
	}
	for _, study := range [][]string{{"instrument: z"}, {"derive: {away: 2 - z}", "instrument: away"}} {
		r := run(t, data, append(study,
			"covariates: []", "weights: w", "crossfit: {folds: 1}", "estimators: [late, partial, 2sls]")...)
		for _, e := range r.Estimates {
			wald := gap("y") / gap("a")
			if !near.Equal(e.Estimate, wald, 1e-9) || !near.Equal(e.StdError, r.Estimates[0].StdError, 1e-9) {
				t.Errorf("%s = %v (%v), want %v (%v)",
					e.Estimator, e.Estimate, e.StdError, wald, r.Estimates[0].StdError)
			}
		}
		if got := math.Abs(float64(r.Instrument[0].FirstStage)); !near.Equal(got, gap("a"), 1e-9) {
			t.Errorf("the first stage is %v, want %v", got, gap("a"))
		}
	}
}

func TestPlacebosApplyToTheInstrument(t *testing.T) {
	for _, estimators := range []string{"[late]", "[partial]", "[2sls]"} {
		r := run(t, offer(2, 2000, 1, 0.5, 0.2),
			"estimators: "+estimators, "placebo: {treatments: [coin], outcomes: [w], permutations: 3}")
		passes := func(check string) bool { return status(r, check) == result.Pass }
		if len(r.Placebos) != 5 || !passes("placebo") || !passes("overlap") || !passes("balance") {
			t.Errorf("%s: %+v", estimators, r.Checks)
		}
		for _, p := range r.Placebos {
			if !near.AtMost(p.StdError, 0.3) { // A ratio over a first stage of zero would be far noisier.
				t.Errorf("%s: %+v", estimators, p)
			}
		}
	}
}

func TestPerfectComplianceIsStrong(t *testing.T) {
	r := run(t, offer(1, 400, 1, 1, 0), "crossfit: {repeats: 3}")
	set := r.Instrument[0].AndersonRubin
	strong := status(r, "instrument_strength") == result.Pass
	if !strong || len(set) != 1 || !near.Equal(set[0].Low, r.Estimates[0].CILow, 0.02) {
		t.Errorf("%+v beside %+v", r.Instrument, r.Estimates[0])
	}
}

func TestInstrumentsThatCannotWorkAreRefused(t *testing.T) {
	data := offer(1, 200, 1, 0.5, 0.2)
	for want, study := range map[string][]string{
		"in every row used":    {"where: z == 1"},
		"`late` needs":         {"instrument: [z, coin]", "estimators: [late]"},
		"adds nothing":         {"derive: {both: z + coin}", "instrument: [z, coin, both]", "estimators: [2sls]"},
		`fix "z" exactly`:      {"derive: {copy: 3 * z}", "covariates: [copy]", "estimators: [2sls]"},
		"cannot estimate the ": {"estimand: ate"},
	} {
		_, err := try(t, data, study...)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("with %q the error is %v, want one that says %q", study, err, want)
		}
	}
}

func TestADoseGetsItsCurveAndSpareInstrumentsTheirTest(t *testing.T) {
	fares, _ := datasets.Named("fares")
	data, _, _ := fares.Simulate(3000, 1)
	study := []string{"treatment: fare", "instrument: [fuel_cost, toll]", "covariates: [distance, weekend]"}
	r := run(t, data, append(study, "outcome: tickets")...)
	section := slices.IndexFunc(r.Sections, func(s result.Section) bool { return s.ID == "dose-response" })
	curve := r.Sections[section].Blocks[1].Figure.Series[0].Points
	sales := func(fare float64) float64 { return -500 * math.Tanh((fare-15)/30) }
	median := num.Median(data.Column("fare").Values())
	for _, p := range curve {
		// Beside the median the band shrinks to nothing, and the spline's own error shows.
		truth := result.Number(sales(float64(p.X)) - sales(median))
		if !near.Between(truth, *p.Low-1, *p.High+1) || !near.AtMost(*p.High-*p.Low, 40) {
			t.Errorf("at %v the band is %v to %v, and the truth %v", p.X, *p.Low, *p.High, truth)
		}
	}
	leaky := run(t, data, append(study, "derive: {leaky: tickets + 5 * toll}", "outcome: leaky")...)
	got := fmt.Sprint(status(r, "instrument_strength"), " ", status(leaky, "instrument_strength"))
	if got != "pass warn" || len(leaky.Instrument[0].AndersonRubin) != 0 {
		t.Errorf("the checks say %s, and the leaky set is %v", got, leaky.Instrument[0].AndersonRubin)
	}
}
