package longitudinal_test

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

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

var (
	runs  = flag.Int("runs", 0, "the draws of the simulation with auto; 0 skips it")
	first = flag.Int("first", 0, "its first seed")
)

// A row holds one period of one unit, by column.
type row map[string]float64

// A world has three periods. A confounder l draws treatment and dropout, and each treatment lowers the next l.
type world struct {
	bend float64 // curves what l does
	// treat, if not nil, sets the treatment, and then no unit is lost.
	treat func(l float64) float64
}

func (w world) rows(seed, units int) (rows []row) {
	random := num.Seed(seed).Rand()
	coin := func(logOdds float64) float64 { return num.Indicator(random.Float64() < num.Sigmoid(logOdds)) }
	for unit := range units {
		x, weight := random.NormFloat64(), 0.5+random.Float64()
		l, a, y := x/2+random.NormFloat64(), 0.0, x
		for t := range 3 {
			curve := w.bend * (min(math.Abs(l), 2) - 0.8)
			a = coin(0.4*l + 0.8*curve + 1.4*a - 0.3*float64(min(t, 1)) - 0.2)
			lost := coin(0.5*l+0.5*curve-3) == 1
			if w.treat != nil {
				a, lost = w.treat(l), false
			}
			y += a/2 - l/2 + curve
			r := row{
				"unit": float64(unit), "t": float64(t + 1), "x": x, "l": l, "a": a, "y": math.NaN(), "two": 2,
				"w": weight, "site": float64(unit % 50), "half": float64(unit % 2), "noise": random.NormFloat64(),
			}
			rows = append(rows, r)
			if lost {
				break
			}
			if t == 2 {
				r["y"] = y + random.NormFloat64()
			}
			l = l/2 + 0.3 - 0.6*a + 0.8*random.NormFloat64()
		}
	}
	return rows
}

func tableOf(rows []row) *table.Table {
	names := slices.Sorted(maps.Keys(rows[0]))
	t, _ := table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], num.Map(len(rows), func(i int) float64 { return rows[i][names[j]] }))
	})...)
	return t
}

// straight is the effect of always in a world with no bend: three treatments,
// and half of what they take from the second and the third l.
const straight = 3*0.5 + (0.6+0.9)/2

const base = "design: longitudinal\nunit: unit\ntime: t\ntreatment: a\noutcome: y\ncovariates: [x, l]\n" +
	"learners: linear\nmissing: adjust\n"

func try(t *testing.T, rows []row, text string, keys ...string) (*pipeline.Output, error) {
	t.Helper()
	return studytest.Study(text).Try(t, tableOf(rows), keys...)
}

func run(t *testing.T, rows []row, keys ...string) *result.Result {
	t.Helper()
	return studytest.Study(base).Run(t, tableOf(rows), keys...)
}

var status = studytest.Status

func TestEveryKeyFindsTheEffectAndTheFilledInStudyRepeatsIt(t *testing.T) {
	rows := world{}.rows(1, 1000)
	for _, keys := range [][]string{
		nil,
		{"cluster=site", "weights=w", "by=half", "crossfit.repeats=2"},
		{"propensity={normalize: true, calibrate: true}", "placebo.outcomes=noise"},
		{"bootstrap=10", "crossfit.folds=1"},
		{"regimes={always: t > 0, also: l < 99, off: 0}", "reference=off"},
	} {
		r := run(t, rows, keys...)
		for _, e := range r.Estimates {
			slack := 3.5 * min(e.StdError, 0.4)
			if !near.Between(straight, e.Estimate-slack, e.Estimate+slack) {
				t.Errorf("%v: %s (%s) is %v ± %v", keys, e.Estimator, e.By, e.Estimate, e.StdError)
			}
		}
		for _, c := range r.Checks {
			if c.Status == result.Warn || c.Status == result.Fail {
				t.Errorf("%v: %s: %s", keys, c.Name, c.Message)
			}
		}
		again, err := try(t, rows, r.Study)
		if err != nil || !reflect.DeepEqual(again.Result.Estimates, r.Estimates) {
			t.Errorf("%v: the filled-in study differs: %v\n%s", keys, err, r.Study)
		}
	}
}

func TestTheOrderOfRowsAndEarlierOutcomesChangeNothing(t *testing.T) {
	rows := world{}.rows(2, 300)
	want := run(t, rows).Estimates
	slices.Reverse(rows)
	for _, r := range rows {
		if r["t"] < 3 {
			r["y"] = r["noise"]
		}
	}
	for k, e := range run(t, rows).Estimates {
		near.Check(t, e.Estimator, float64(e.Estimate), float64(want[k].Estimate), 1e-9)
	}
}

func TestARatioOverAConstantIsScaledByIt(t *testing.T) {
	r := run(t, world{}.rows(3, 300), "outcome=[y, {name: half_y, numerator: y, denominator: two}]")
	for k, e := range r.Estimates[:3] {
		near.Check(t, e.Estimator, float64(r.Estimates[3+k].Estimate), float64(e.Estimate)/2, 1e-9)
	}
}

func TestDroppingCountsEveryRowOfTheLostUnitsAndWarns(t *testing.T) {
	rows, finished := world{}.rows(4, 500), 0
	for _, r := range rows {
		finished += int(num.Indicator(!math.IsNaN(r["y"])))
	}
	r := run(t, rows, "missing=drop")
	if d := r.Data; d.Units != finished || d.RowsUsed != 3*finished || d.Dropped[0].Rows != len(rows)-3*finished {
		t.Errorf("%d units finished, but got %+v", finished, d)
	}
	if got := status(r, "attrition"); got == result.Pass {
		t.Errorf("attrition: %s", got)
	}
}

func TestAGapInOneRowDropsItsWholeUnit(t *testing.T) {
	rows := world{treat: func(l float64) float64 { return num.Indicator(math.Sin(99*l) > 0) }}.rows(8, 400)
	for unit := range 100 {
		rows[3*unit+1]["l"] = math.NaN()
	}
	r := run(t, rows, "missing=complete")
	if got := status(r, "attrition"); got != result.Fail || r.Data.Units != 300 || r.Data.Dropped[0].Rows != 300 {
		t.Errorf("attrition: %s, with %+v", got, r.Data)
	}
}

func TestFewFollowersAndAForbiddenTreatmentFail(t *testing.T) {
	few := run(t, world{}.rows(5, 150), "regimes={zigzag: t == 2, never: 0}")
	if got := status(few, "followers"); got != result.Fail {
		t.Errorf("followers: %s", got)
	}
	rows := world{}.rows(6, 1000)
	for _, r := range rows {
		if r["t"] == 2 && r["half"] == 1 {
			r["a"] = 0
		}
	}
	if got := status(run(t, rows, "covariates=[x, l, half]"), "overlap"); got != result.Fail {
		t.Errorf("overlap: %s", got)
	}
	spared := run(t, rows, "covariates=[x, l, half]", "regimes={spared: t != 2 || half == 0, never: 0}")
	if got := status(spared, "overlap"); got != result.Pass {
		t.Errorf("overlap of a rule that spares them: %s", got)
	}
}

func TestBadRowsAndKeysAreRefusedByName(t *testing.T) {
	whole := world{treat: func(l float64) float64 { return num.Indicator(l > 0) }}.rows(7, 60)
	for _, c := range []struct {
		rows      []row
		key, want string
	}{
		{slices.Delete(slices.Clone(whole), 4, 5), "", `"1" has no row for t 2, but has one for 3, in row 5`},
		{whole[1:], "", `"0" has no row for t 1`},
		{append(slices.Clone(whole), whole[3]), "", "two rows for t 1: rows 4 and 181"},
		{whole[:179], "missing=refuse", "whose last row is row 179"},
		{whole, "cluster=noise", `changes within the unit "0", in row 2`},
		{whole, "regimes={against: l < 0, never: 0}", "too few to tell"},
		{whole, "regimes={peek: y > 0, never: 0}", `reads "y"`},
		{whole, "regimes={dose: l, never: 0}", "not 1, 0 or a condition"},
		{whole, "reference=none", "no regime"},
		{whole, "graph=dag { a -> y }", "graph"},
		{whole, "propensity.trim=0.1", "trim"},
		{whole, "placebo.permutations=1", "shuffled"},
		{whole, "learners.treatment={columns: [w]}", "columns"},
		{whole, "heterogeneity=true", "heterogeneity"},
	} {
		_, err := try(t, c.rows, base, cmp.Or(c.key, "level=0.95"))
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.key, err, c.want)
		}
	}
}

func TestAutoCoversInACurvedWorld(t *testing.T) {
	if *runs == 0 {
		t.Skip("takes minutes; pass -runs")
	}
	const many = 100_000
	mean := func(treat func(l float64) float64) float64 {
		rows := world{1, treat}.rows(0, many)
		return num.MeanOf(many, nil, func(i int) float64 { return rows[3*i+2]["y"] })
	}
	never := mean(func(float64) float64 { return 0 })
	truth := []float64{
		mean(func(float64) float64 { return 1 }) - never,
		mean(func(l float64) float64 { return num.Indicator(l > 0) }) - never,
	}
	for _, learners := range []string{"linear", "auto"} {
		var covered, bias [2]float64
		for seed := range *runs {
			r := run(t, world{bend: 1}.rows(1000+*first+seed, 1000), "learners="+learners, "estimators=aiptw",
				"regimes={always: 1, rule: l > 0, never: 0}")
			for k, e := range r.Estimates {
				covered[k] += num.Indicator(near.Between(truth[k], e.CILow, e.CIHigh))
				bias[k] += float64(e.Estimate) - truth[k]
			}
			n := float64(seed + 1)
			if (seed+1)%10 == 0 {
				t.Logf("%s: of %v, %v cover %.3f; bias %.3f, %.3f", learners, n, covered, truth, bias[0]/n, bias[1]/n)
			}
		}
		if learners == "auto" && covered[0]+covered[1] < 0.92*2*float64(*runs) {
			t.Error("the intervals cover too seldom")
		}
	}
}

func TestOverlapSeesAKindThatHardlyFollowsARegime(t *testing.T) {
	for _, c := range []struct {
		periods int
		chance  float64 // of treatment, for one unit in eight
		want    result.Status
	}{{3, 0.93, result.Fail}, {2, 0.87, result.Fail}, {3, 0.5, result.Pass}, {7, 0.5, result.Pass}} {
		random := num.Seed(1).Rand()
		var rows []row
		for unit := range 800 {
			x := num.Indicator(unit%8 == 0)
			for period := range c.periods {
				rows = append(rows, row{
					"unit": float64(unit), "t": float64(period), "x": x, "l": random.NormFloat64(),
					"a": num.Indicator(random.Float64() < 0.5+x*(c.chance-0.5)), "y": random.NormFloat64(),
				})
			}
		}
		if got := status(run(t, rows), "overlap"); got != c.want {
			t.Errorf("%+v: overlap is %v", c, got)
		}
	}
}
