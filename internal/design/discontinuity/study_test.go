package discontinuity_test

import (
	"flag"
	"maps"
	"math"
	"math/rand/v2"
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

var runs = flag.Int("runs", 25, "the draws of each simulation")

// A row holds one draw's columns by name.
type row map[string]float64

// world draws a score x around a cutoff of 0, with an outcome that bends sharply on both sides and jumps by 1.
func world(seed, n int, alter func(r row, random *rand.Rand)) *table.Table {
	random, columns := num.Seed(seed).Rand(), map[string][]float64{}
	shocks := num.Map(50, func(int) float64 { return random.NormFloat64() / 2 })
	for i := range n {
		x, z := 0.5*random.NormFloat64()-0.2, random.NormFloat64()
		above := num.Indicator(x >= 0)
		y := above + math.Sin(3*x) + (1-3*above)*x*x + z/2 + random.NormFloat64()/2
		r := row{"x": x, "z": z, "y": y, "above": above, "site": float64(i % 50), "w": 0.5 + random.Float64()}
		r["shocked"] = y + shocks[i%50]*(1+above)
		r["took"] = num.Indicator(z/2+random.NormFloat64() < 2*above-1)
		r["fuzzy"] = y - above + r["took"]
		if alter != nil {
			alter(r, random)
		}
		for name, v := range r {
			columns[name] = append(columns[name], v)
		}
	}
	names := slices.Sorted(maps.Keys(columns))
	t, _ := table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], columns[names[j]])
	})...)
	return t
}

const usual studytest.Study = "design: discontinuity\nrunning: x\ncutoff: 0\noutcome: y\n"

var try, run, status = usual.Try, usual.Run, studytest.Status

func TestIntervalsCoverACurvedDiscontinuityAndChecksStayQuiet(t *testing.T) {
	slow.Test(t)
	for name, c := range map[string]struct {
		rows int
		keys []string
	}{
		"sharp":      {1000, nil},
		"small":      {200, nil},
		"covariates": {1000, []string{"covariates=[z]", "weights=w"}},
		"clusters":   {1000, []string{"outcome=shocked", "cluster=site"}},
		"fuzzy":      {4000, []string{"outcome=fuzzy", "treatment=took"}},
	} {
		var covered float64
		alarms := map[string]int{}
		for seed := range *runs {
			r := run(t, world(seed, c.rows, nil), c.keys...)
			covered += num.Indicator(near.Between(1, r.Estimates[0].CILow, r.Estimates[0].CIHigh))
			for _, check := range r.Checks {
				if check.Status == result.Warn || check.Status == result.Fail {
					alarms[check.Name+" "+string(check.Status)]++
				}
			}
		}
		t.Logf("%s: %.3f cover; alarms in %d runs: %v", name, covered/float64(*runs), *runs, alarms)
		if !near.AtLeast(covered, 0.93*float64(*runs)-3*math.Sqrt(0.065*float64(*runs))) {
			t.Errorf("%s: %v of %d intervals cover", name, covered, *runs)
		}
		for _, check := range []string{"manipulation", "continuity", "placebo_cutoffs", "bandwidth"} {
			if n := alarms[check+" warn"] + alarms[check+" fail"]; n > 2+*runs/12 {
				t.Errorf("%s: %s alarms in %d of %d sound studies", name, check, n, *runs)
			}
		}
	}
}

func TestEachFlawIsCaughtByItsCheck(t *testing.T) {
	for check, alter := range map[string]func(row, *rand.Rand){
		"manipulation": func(r row, random *rand.Rand) {
			if r["x"] < 0 && r["x"] > -0.1 && random.Float64() < 0.5 {
				r["x"] = -r["x"]
			}
		},
		"continuity":      func(r row, _ *rand.Rand) { r["z"] += r["above"] },
		"placebo_cutoffs": func(r row, _ *rand.Rand) { r["y"] += 2 * math.Floor(r["x"]/0.16) },
		"bandwidth":       func(r row, _ *rand.Rand) { r["y"] += 6 * r["above"] * num.Indicator(r["x"] < 0.006) },
	} {
		got := status(run(t, world(1, 5000, alter), "covariates=[z]"), check)
		if got != result.Warn && got != result.Fail {
			t.Errorf("%s is %s", check, got)
		}
	}
	weak := world(1, 2000, func(r row, random *rand.Rand) { r["took"] = float64(random.IntN(2)) })
	if r := run(t, weak, "treatment=took"); status(r, "instrument_strength") != result.Fail || !r.Instrument[0].Weak {
		t.Errorf("a treatment that ignores the cutoff gives %+v", r.Instrument)
	}
}

func TestAFlawInOneGroupOrAmongTheLostRowsIsCaught(t *testing.T) {
	data := world(5, 6000, func(r row, random *rand.Rand) {
		r["half"] = math.Mod(r["site"], 2)
		if r["x"] > 0 && r["x"] < 0.3 && r["y"] < 1.3 {
			r["gappy"] = math.NaN()
		} else {
			r["gappy"] = r["y"]
		}
		// Each half crowds onto its own side, so all rows together look smooth.
		side := 2*r["half"] - 1
		if math.Abs(r["x"]) < 0.1 && random.Float64() < 0.6 {
			r["sorted"] = side * math.Abs(r["x"])
		} else {
			r["sorted"] = r["x"]
		}
		r["some"] = r["took"]*r["half"] + (1-r["half"])*float64(random.IntN(2))
	})
	for check, keys := range map[string][]string{
		"continuity":          {"outcome=gappy", "missing=drop"},
		"manipulation":        {"running=sorted", "by=[half]"},
		"instrument_strength": {"treatment=some", "by=[half]", "bandwidth=1"},
	} {
		if got := status(run(t, data, keys...), check); got != result.Warn && got != result.Fail {
			t.Errorf("%v: %s is %s", keys, check, got)
		}
	}
}

func TestTheSameJumpHoweverItIsAsked(t *testing.T) {
	data := world(2, 2000, func(r row, _ *rand.Rand) { r["score"], r["half"] = 70+10*r["x"], math.Mod(r["site"], 2) })
	same := func(what string, got, want result.Estimate, sign result.Number) {
		t.Helper()
		near.Check(t, what, got.Estimate, sign*want.Estimate, 1e-7)
		near.Check(t, what+", its error", got.StdError, want.StdError, 1e-7)
	}
	plain := run(t, data).Estimates[0]
	same("another scale", run(t, data, "running=score", "cutoff=70").Estimates[0], plain, 1)
	same("the other side", run(t, data, "treated_side=below").Estimates[0], plain, -1)
	same("perfect compliance", run(t, data, "treatment=above").Estimates[0], plain, 1)
	same("a group", run(t, data, "by=[half]").Estimates[4], run(t, data, "where=half == 1").Estimates[0], 1)
	idle := run(t, data, "covariates=[half]", "where=half == 1")
	same("a constant covariate", idle.Estimates[0], run(t, data, "where=half == 1").Estimates[0], 1)

	first, err := try(t, data, "covariates=[z]", "placebo={outcomes: [w]}")
	if err != nil {
		t.Fatal(err)
	}
	again, err := pipeline.Run(t.Context(), first.Study, pipeline.Options{Table: data})
	if err != nil || again.Result.Study != first.Result.Study || status(again.Result, "placebo") != result.Pass {
		t.Fatalf("the filled-in study does not run alike: %v", err)
	}
}

func TestADateCanBeTheRunningVariable(t *testing.T) {
	data := world(3, 3000, func(r row, _ *rand.Rand) { r["x"] = math.Floor(100 * r["x"]) })
	const march = 19783 // 2024-03-01
	x := data.Column("x").Values()
	days := num.Map(len(x), func(i int) float64 { return x[i] + march })
	dated, _ := table.New(data.Column("y"), table.Dates("x", days))
	got := run(t, dated, "cutoff=2024-03-01").Estimates[0]
	near.Check(t, "the jump", got.Estimate, run(t, data).Estimates[0].Estimate, 1e-9)
}

func TestBadStudiesAreRefusedWithTheCause(t *testing.T) {
	data := world(4, 500, func(r row, _ *rand.Rand) { r["coarse"] = math.Floor(2 * r["x"]) })
	for want, keys := range map[string][]string{
		"no row is at or above the cutoff": {"cutoff=9"},
		"no row is below the cutoff":       {"where=x > 0"},
		"is not a number":                  {"cutoff=soon"},
		"too few distinct values":          {"running=coarse"},
		"widen `bandwidth`":                {"bandwidth=0.001"},
		"no noise":                         {"outcome=above"},
		"fits no learner":                  {"learners=linear"},
		"no use for `bootstrap`":           {"bootstrap=20"},
		"already says who was treated":     {"treatment=took", "treated_side=below"},
		"cannot also be a covariate":       {"covariates=[x]"},
	} {
		_, err := try(t, data, keys...)
		problems := fault.All(err)
		if len(problems) != 1 || !strings.Contains(problems[0].What+problems[0].Hint, want) {
			t.Errorf("%v gives %v, want %q", keys, err, want)
		}
	}
}
