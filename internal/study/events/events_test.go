package events_test

import (
	"cmp"
	"errors"
	"flag"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

var runs = flag.Int("runs", 0, "the draws of the simulation with auto; 0 skips it")

const horizon = 12

// A row holds one draw's columns by name.
type row map[string]float64

// world has a frailty, curved in x and z, that drives the treatment, the event and the censoring.
// It returns the true effects in the sample on the risk and on the time free of the event.
func world(seed, n int, effect float64, alter func(i int, r row)) (_ *table.Table, risk, free float64) {
	random, columns := num.Seed(seed).Rand(), map[string][]float64{}
	for i := range n {
		x, z := random.NormFloat64(), 2*random.Float64()-1
		frailty := math.Sin(1.5*x) + 1.5*z*z - 0.5
		a := num.Indicator(random.Float64() < num.Sigmoid(0.8*frailty))
		const other = 0.01
		rate := func(a float64) float64 { return 0.05 * math.Exp(frailty+effect*a) }
		times := []float64{
			random.ExpFloat64() / (0.025 * math.Exp(0.4*a+(0.2+0.7*a)*frailty)),
			random.ExpFloat64() / rate(a), random.ExpFloat64() / other,
		}
		time := slices.Min(times)
		r := row{
			"x": x, "z": z, "frailty": frailty, "a": a, "months": time, "how": float64(slices.Index(times, time)),
			"site": float64(i % 60), "w": 0.5 + random.Float64(), "half": float64(i % 2), "noise": random.NormFloat64(),
			"coin": float64(random.IntN(3)),
		}
		for arm, sign := range []float64{-1, 1} {
			total := rate(float64(arm)) + other
			share, had := rate(float64(arm))/total, 1-math.Exp(-total*horizon)
			risk += sign * share * had / float64(n)
			free -= sign * share * (horizon - had/total) / float64(n)
		}
		if alter != nil {
			alter(i, r)
		}
		for name, v := range r {
			columns[name] = append(columns[name], v)
		}
	}
	names := slices.Sorted(maps.Keys(columns))
	t, _ := table.New(num.Map(len(names), func(j int) *table.Column {
		if strings.HasSuffix(names[j], "_on") {
			return table.Dates(names[j], columns[names[j]])
		}
		return table.Numbers(names[j], columns[names[j]])
	})...)
	return t, risk, free
}

const timed = `treatment: a
outcome: {name: relapse, time: months, event: how}
horizon: 12
covariates: [frailty]
learners: linear
placebo: false
`

func try(t *testing.T, study string, data *table.Table, keys ...string) (*result.Result, error) {
	t.Helper()
	file, err := studyfile.Parse("study", []byte(study))
	for _, key := range keys {
		err = errors.Join(err, file.Set(key))
	}
	if err != nil {
		t.Fatal(err)
	}
	out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data})
	if err != nil {
		return nil, err
	}
	return out.Result, nil
}

func run(t *testing.T, study string, data *table.Table, keys ...string) *result.Result {
	t.Helper()
	r, err := try(t, study, data, keys...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func overall(r *result.Result, estimator, estimand string) result.Estimate {
	return r.Estimates[slices.IndexFunc(r.Estimates, func(e result.Estimate) bool {
		return e.Estimator == estimator && e.Estimand == estimand && e.By == nil
	})]
}

func covers(e result.Estimate, truth float64) bool {
	return float64(e.CILow) <= truth && truth <= float64(e.CIHigh)
}

func followUp(r *result.Result) result.Check {
	return r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == "follow_up" })]
}

func TestEitherModelFindsTheTruth(t *testing.T) {
	data, risk, free := world(1, 3000, -0.4, nil)
	for _, learners := range []string{
		"linear", "{outcome: mean, treatment: linear, censoring: linear}",
		"{outcome: linear, treatment: mean, censoring: mean}",
	} {
		r := run(t, timed, data, "learners="+learners, "crossfit.folds=2")
		for estimand, truth := range map[string]float64{"risk_difference": risk, "rmst": free} {
			e, plain := overall(r, "aiptw", estimand), overall(r, "difference", estimand)
			if !near.Equal(e.Estimate, truth, 3*float64(e.StdError)) || covers(plain, truth) {
				t.Errorf("%s: %s is %+v, and the truth %v", learners, estimand, e.Interval, truth)
			}
		}
		e, curve := overall(r, "aiptw", "risk_difference"), r.Survival[0].Curves[1].Points
		if end := curve[len(curve)-1]; end.Time != horizon || end.Estimate != *e.MeanTreated ||
			!(end.BandLow < end.CILow && end.CILow < end.Estimate) {
			t.Errorf("the curve ends at %+v, and the treated's risk is %v", end, *e.MeanTreated)
		}
	}
}

func TestOtherKeys(t *testing.T) {
	data, _, _ := world(2, 400, -0.4, nil)
	plain := run(t, timed, data)
	for _, keys := range [][]string{
		{"cluster=site"}, {"weights=w"}, {"crossfit.repeats=2"}, {"bootstrap=5"}, {"grid=[4, 8]"},
		{"propensity.trim=0.3"}, {"propensity.normalize=true"}, {"propensity.clip=0.4"}, {"design=experiment"},
		{"learners.censoring=mean"}, {"outcome={name: relapse, time: months, event: how, cause: 2}"},
	} {
		r := run(t, timed, data, keys...)
		if e := r.Estimates[0]; !(e.StdError > 0) || e.StdError == plain.Estimates[0].StdError {
			t.Errorf("%v gives %+v", keys, e.Interval)
		}
		if again := run(t, r.Study, data); !reflect.DeepEqual(again.Estimates, r.Estimates) {
			t.Errorf("%v: the filled-in study gives other estimates", keys)
		}
	}
	r := run(t, timed, data, "estimand=rmst", "by=half", "placebo={outcomes: [noise], treatments: [half]}")
	if r.Estimates[0].Interval != overall(plain, "aiptw", "rmst").Interval || len(r.Estimates) != 3*8 ||
		len(r.Placebos) != 3 {
		t.Errorf("the estimates are %+v, and the placebos %+v", r.Estimates, r.Placebos)
	}
	r = run(t, timed, data, "design=experiment", "treatment=coin", "control=0", "minimize=relapse")
	ranked := r.Experiment[0].Arms
	best := slices.MaxFunc(ranked, func(a, b result.ExperimentArm) int {
		return cmp.Compare(b.ExpectedLoss, a.ExpectedLoss)
	})
	safest := slices.MinFunc(r.Survival[0].Curves, func(a, b result.RiskCurve) int {
		return cmp.Compare(a.Points[len(a.Points)-1].Estimate, b.Points[len(b.Points)-1].Estimate)
	})
	if len(ranked) != 3 || best.Arm != safest.Arm {
		t.Errorf("the best arm is %v, and the least risk is in %v", best.Arm, safest.Arm)
	}
}

func dated(i int, r row) {
	r["months"], r["how"] = math.Ceil(r["months"]), num.Indicator(r["how"] == 1)
	r["start_on"] = float64(19_000 + i)
	r["end_on"], r["event_on"] = r["start_on"]+r["months"], math.NaN()
	r["seen_on"] = r["end_on"] + 30*r["how"]
	if r["how"] == 1 {
		r["event_on"] = r["end_on"]
	}
}

func TestDatesAreDurations(t *testing.T) {
	data, _, _ := world(3, 300, 0, dated)
	want := run(t, timed, data).Estimates[0].Interval
	for _, columns := range []string{"end: end_on, event: how", "end: seen_on, event: event_on"} {
		e := run(t, timed, data, "outcome={name: relapse, start: start_on, "+columns+"}").Estimates[0]
		if e.Interval != want || e.EffectOn != "the risk of relapse within 12 days" {
			t.Errorf("%s gives %+v, want %+v", columns, e, want)
		}
	}
}

func TestTheSecondEstimandIsAsideAndStillShown(t *testing.T) {
	data, _, _ := world(3, 300, 0, dated)
	r := run(t, timed, data, "estimand=rmst")
	for k, shown := range interpret.Worded(r).Estimates {
		if e := r.Estimates[k]; e.Aside != (e.Estimand != "rmst") || shown.Aside {
			t.Errorf("%s by %s is aside: %v, and as shown: %v", e.Estimand, e.Estimator, e.Aside, shown.Aside)
		}
	}
}

func TestRefusals(t *testing.T) {
	data, _, _ := world(3, 300, 0, func(i int, r row) {
		dated(i, r)
		r["back"], r["late_on"], r["brief"] = r["months"], r["event_on"], min(r["months"], 7)
		r["early"] = r["how"] * num.Indicator(r["months"] < 7)
		if i == 16 {
			r["back"], r["late_on"] = -1, r["seen_on"]+1
		}
	})
	for key, want := range map[string]string{
		"outcome={name: y, time: back, event: how}":                        "-1 in row 17",
		"outcome={name: y, start: start_on, end: seen_on, event: late_on}": "in row 17 the event",
		"outcome={name: y, start: seen_on, end: start_on, event: how}":     "in row 1 the end",
		"outcome={name: y, start: start_on, end: event_on, event: how}":    "is missing in",
		"outcome={name: y, start: site, end: end_on, event: how}":          "dates, or numbers",
		"outcome={name: y, time: brief, event: early}":                     "ends at 7, in row",
		"outcome={name: y, time: months, event: how, cause: 3}":            "is never 3",
		"outcome={name: y, time: months, event: how, censored: 9}":         `no level "9"`,
		"outcome={name: y, time: months}":                                  "needs an `event`",
		"outcome=[{name: y, time: months, event: how}, x]":                 `"x" is not a time`,
		"outcome=x":           "no outcome is one",
		"horizon=0":           "`horizon` is missing",
		"horizon=0.5":         "no row has the event",
		"grid=[8, 4]":         "out of place",
		"estimand=att":        "no att",
		"estimators=[tmle]":   "for a time to an event",
		"heterogeneity=true":  "does not work",
		"sensitivity.bias=1":  "does not work",
		"treatment=x":         "is a dose",
		"design=frontdoor":    "does not take a time",
		"covariates=[months]": "cannot also be a covariate",
	} {
		_, err := try(t, timed, data, key)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", key, err, want)
		}
	}
}

func TestFollowUpCheck(t *testing.T) {
	data, _, _ := world(4, 1500, 0, func(_ int, r row) {
		r["relapsed"], r["recent"] = num.Indicator(r["how"] == 1), num.Indicator(r["z"] > 0.4)
		r["cut"], r["cut_how"], r["coded"] = r["months"], r["how"], r["relapsed"]+1
		if r["recent"] == 1 && r["months"] > 5 {
			r["cut"], r["cut_how"] = 5, 0
		}
	})
	const untimed = "treatment: a\ncovariates: [frailty]\nlearners: linear\nplacebo: false\nsensitivity: false\n"
	for _, c := range []struct {
		study string
		keys  []string
		want  result.Status
	}{
		{timed, nil, result.Pass},
		{timed, []string{"outcome={name: y, time: cut, event: cut_how}", "covariates=[frailty, recent]"}, result.Warn},
		{timed, []string{"outcome={name: y, time: months, event: coded}"}, result.Warn},
		{untimed, []string{"outcome=relapsed"}, result.Warn},
		{untimed, []string{"outcome=months"}, result.Warn},
		{untimed, []string{"outcome=relapsed", "treatment=half"}, result.Skipped},
		{untimed, []string{"outcome=noise"}, result.Skipped},
	} {
		if got := followUp(run(t, c.study, data, c.keys...)); got.Status != c.want {
			t.Errorf("%v: %s, want %s: %s", c.keys, got.Status, c.want, got.Message)
		}
	}
}

func TestAnArmThatStartedLaterIsNoticed(t *testing.T) {
	random := num.Seed(1).Rand()
	data, _, _ := world(5, 900, 0, func(i int, r row) {
		late := i % 2
		watched, lasted := 65+random.Float64()*float64(300-120*late), 250*random.ExpFloat64()
		clear(r)
		r["tenure"], r["churned"], r["late"] = min(watched, lasted), num.Indicator(lasted < watched), float64(late)
	})
	got := followUp(run(t, "{design: experiment, treatment: late, outcome: churned, placebo: false}", data))
	if got.Status != result.Warn {
		t.Errorf("%s: %s", got.Status, got.Message)
	}
}

func TestCoverageWithAuto(t *testing.T) {
	if *runs == 0 {
		t.Skip("it is slow: give -runs")
	}
	type tally struct{ covered, bias, squares, stdError float64 }
	tallies, share := map[string]tally{}, 1/float64(*runs)
	for seed := range *runs {
		data, risk, free := world(1000+seed, 1000, -0.4, nil)
		r := run(t, timed, data, "learners=auto", "covariates=[x, z, noise]")
		for _, e := range r.Estimates {
			truth := map[string]float64{"risk_difference": risk, "rmst": free}[e.Estimand]
			miss, name := float64(e.Estimate)-truth, e.Estimator+" "+e.Estimand
			t.Logf("draw %d, %s: off by %.4f, covers %t", seed, name, miss, covers(e, truth))
			sum := tallies[name]
			tallies[name] = tally{
				sum.covered + share*num.Indicator(covers(e, truth)), sum.bias + share*miss,
				sum.squares + share*miss*miss, sum.stdError + share*float64(e.StdError),
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		sum := tallies[name]
		t.Logf("%s covers %.3f, with bias %.4f, RMSE %.4f and standard error %.4f",
			name, sum.covered, sum.bias, math.Sqrt(sum.squares), sum.stdError)
		if strings.HasPrefix(name, "aiptw") && !(sum.covered >= 0.92) {
			t.Errorf("%s covers too seldom", name)
		}
	}
}

func TestNoTimeIsAddedPastTheLastRow(t *testing.T) {
	data, _, _ := world(3, 400, 0, func(i int, r row) {
		r["months"], r["how"] = min(r["months"], 10+30*r["a"]), num.Indicator(r["how"] == 1)
		if i < 2 {
			r["a"], r["months"], r["how"] = float64(i), 11+30*float64(i), 1
		}
	})
	if _, err := try(t, timed, data, "horizon=42"); err == nil || !strings.Contains(err.Error(), "at 41, in row 2") {
		t.Errorf("a horizon past the data gives %v", err)
	}
	r := run(t, timed, data, "horizon=40")
	for _, name := range []string{"aiptw", "outcome"} {
		near.Check(t, name, float64(*overall(r, name, "risk_difference").MeanControl), 1, 1e-9)
		if free := *overall(r, name, "rmst").MeanControl; !(free <= 11) {
			t.Errorf("%s gives the control %v months, and its last row has 11", name, free)
		}
	}
}

func TestWithCompetingEventsTheRiskStopsAtTheLastRow(t *testing.T) {
	data, _, _ := world(3, 400, 0, func(i int, r row) {
		r["a"], r["months"], r["how"] = float64(i%2), float64(1+i/2%5*(1+4*(i%2))), float64(1+i/10%2)
	})
	r := run(t, timed, data, "horizon=20", "estimators=[outcome, aiptw]", "learners={kind: linear, pooled: true}")
	points := r.Survival[0].Curves[0].Points
	last := slices.IndexFunc(points, func(p result.RiskPoint) bool { return p.Time == 5 })
	near.Check(t, "the risk past the last row", float64(points[len(points)-1].Estimate),
		float64(points[last].Estimate), 1e-12)
	near.Check(t, "the control's risk", float64(*overall(r, "aiptw", "risk_difference").MeanControl), 0.5, 0.02)
}

func TestOneLastEventDoesNotSpeakForTheCensored(t *testing.T) {
	data, _, _ := world(3, 600, 0, func(i int, r row) {
		if r["a"] == 0 && r["half"] == 0 && r["months"] > 5 {
			r["months"], r["how"] = 5, 0
		}
		if i == 0 {
			r["a"], r["months"], r["how"] = 0, 6, 1
		}
	})
	for _, e := range run(t, timed, data, "by=half").Estimates {
		if short := e.By.String() == "half = 0"; short != math.IsNaN(float64(e.Estimate)) {
			t.Errorf("%s by %q is %v", e.Estimator, e.By, e.Estimate)
		}
	}
	r := run(t, timed, data, "where=half == 0", "estimators=[difference]")
	if got := studytest.Status(r, "follow_up"); got != result.Fail {
		t.Errorf("follow_up is %v", got)
	}
}

func TestATimeThatOnlyEventsHaveIsNeverDropped(t *testing.T) {
	data, _, _ := world(3, 300, 0, func(i int, r row) {
		r["if_ended"], r["patchy"] = r["months"], r["months"]
		if r["how"] == 0 {
			r["if_ended"] = math.NaN()
		}
		if i%30 == 0 {
			r["patchy"] = math.NaN()
		}
	})
	for _, missing := range []string{"missing=refuse", "missing=drop"} {
		_, err := try(t, timed, data, "outcome={name: y, time: if_ended, event: how}", missing)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), "last known to have none") {
			t.Errorf("%s: %v", missing, err)
		}
	}
	if r := run(t, timed, data, "outcome={name: y, time: patchy, event: how}", "missing=drop"); r.Data.RowsUsed != 290 {
		t.Errorf("%d rows are used", r.Data.RowsUsed)
	}
}

func TestACapCountsRowsAndNotTheirSteps(t *testing.T) {
	data, risk, _ := world(5, 4000, -0.5, nil)
	all, capped := run(t, timed, data).Estimates[0], run(t, timed, data, "crossfit.train_rows=2000").Estimates[0]
	if capped.Estimate == all.Estimate || !covers(capped, risk) || !(capped.StdError < 1.3*all.StdError) {
		t.Errorf("half of the rows give %+v, and all %+v", capped.Interval, all.Interval)
	}
}
