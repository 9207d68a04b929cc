package switchback_test

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

var draws = flag.Int("draws", 20, "the draws of each simulation")

const plan studytest.Study = `{design: experiment, treatment: a, outcome: y, learners: linear, allocation: [0.5, 0.5],
placebo: false, switchback: {period: window, unit: city, time: at}}`

// market has two cities and half-hour windows of six rows. The effect is 1, and for the first
// ten minutes of a window the arm before has the share lingers of it. Demand drifts from window to window.
func market(seed, windows int, lingers float64, arm func(window int, coin float64) float64) *table.Table {
	random, columns := num.Seed(seed).Rand(), map[string][]float64{}
	for city := range 2 {
		demand, before := 0.0, 0.0
		for window := range windows {
			a := arm(window, random.Float64())
			demand = 0.7*demand + 0.15*random.NormFloat64()
			for minute := 0; minute < 30; minute += 5 {
				x, felt := random.NormFloat64(), a
				if minute < 10 {
					felt += lingers * (before - a)
				}
				for name, v := range map[string]float64{
					"city": float64(city), "window": float64(window), "minute": float64(30*window + minute), "a": a,
					"x": x, "y": 5 + felt + demand + 0.3*x + 0.3*random.NormFloat64(), "day": float64(window / 4),
				} {
					columns[name] = append(columns[name], v)
				}
			}
			before = a
		}
	}
	minutes := columns["minute"]
	days := num.Map(len(minutes), func(i int) float64 { return 2e4 + minutes[i]/1440 })
	all := []*table.Column{table.Dates("at", days)}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		all = append(all, table.Numbers(name, columns[name]))
	}
	t, _ := table.New(all...)
	return t
}

func tossed(_ int, coin float64) float64 { return num.Indicator(coin < 0.5) }

func TestAWashoutRemovesTheBiasThatTheCheckFinds(t *testing.T) {
	for _, c := range []struct {
		lingers           float64
		washout           string
		biased, suspected bool
	}{{0, "0", false, false}, {1, "0", true, true}, {1, "10m", false, false}} {
		var covered, alarms, ratioAlarms float64
		for seed := range *draws {
			r := plan.Run(t, market(seed, 60, c.lingers, tossed), "switchback.washout="+c.washout, "covariates=[x]")
			covered += num.Indicator(r.Estimates[0].CILow <= 1 && 1 <= r.Estimates[0].CIHigh)
			alarms += num.Indicator(studytest.Status(r, "carryover") != result.Pass)
			ratioAlarms += num.Indicator(studytest.Status(r, "sample_ratio") != result.Pass ||
				studytest.Status(r, "duplicates") != result.Pass)
		}
		n := float64(*draws)
		t.Logf("%+v: %.3f cover, and %.3f are flagged", c, covered/n, alarms/n)
		if (covered/n < 0.8) != c.biased || (alarms/n > 0.25) != c.suspected || ratioAlarms/n > 0.1 {
			t.Errorf("%+v: of %v, %v cover, %v are flagged, and %v for their sizes", c, n, covered, alarms, ratioAlarms)
		}
	}
}

func TestAWashoutIsTheSameAsFilteringThoseRows(t *testing.T) {
	data := market(1, 30, 1, tossed)
	const later = "minute - 30 * window >= 10"
	byHand := studytest.Study("{design: experiment, treatment: a, outcome: y, cluster: window}").
		Run(t, data, "where="+later).Estimates[0]
	for _, keys := range [][]string{
		{"switchback.washout=10 minutes", "placebo={outcomes: [x]}"},
		{"switchback.washout=10", "switchback.time=minute"},
		{"switchback.washout=600s", "where=minute - 30 * window > 0"}, // A period starts before the rows that are kept.
	} {
		if r := plan.Run(t, data, keys...); r.Estimates[0].Interval != byHand.Interval || r.Data.RowsUsed != 240 {
			t.Errorf("%v: %+v from %d rows, want %+v", keys, r.Estimates[0].Interval, r.Data.RowsUsed, byHand.Interval)
		}
	}
}

func TestTheCheckWorksWithOtherKeys(t *testing.T) {
	data := market(2, 120, 1, tossed)
	for _, keys := range []string{
		"cluster=day", "estimand=quantile;quantiles=[0.25]", "estimators=[regression];fixed_effects=[city, day]",
		"by=[city];placebo={permutations: 2}",
		"derive={w: 1 + 0.01 * city};outcome={name: r, numerator: y, denominator: w}",
		"switchback={period: window, unit: city}", "derive={w: 1 + city};weights=w",
	} {
		if r := plan.Run(t, data, strings.Split(keys, ";")...); studytest.Status(r, "carryover") != result.Fail {
			t.Errorf("%s: %+v", keys, r.Checks)
		}
	}
}

func TestUnderSequentialTheCheckAllowsForTheLooks(t *testing.T) {
	data := market(3, 60, 0.5, tossed)
	carryover := func(r *result.Result) result.Check {
		return r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == "carryover" })]
	}
	once, halfway := plan.Run(t, data), plan.Run(t, data, "sequential=1440")
	// Halfway, a sequential interval reaches 3.36 standard errors, and Student's t takes it further.
	e := halfway.Estimates[0]
	if reach := (*e.SequentialHigh - e.Estimate) / e.StdError; !(reach > 3.36 && reach < 3.8) {
		t.Errorf("the interval reaches %v standard errors", reach)
	}
	if a, b := carryover(once), carryover(halfway); !(b.Value > 3*a.Value) || a.Message == b.Message {
		t.Errorf("at one look it is %+v, and at any look %+v", a, b)
	}
}

func TestStrictAlternationIsWarnedOf(t *testing.T) {
	r := plan.Run(t, market(1, 30, 0, func(window int, _ float64) float64 { return float64(window % 2) }))
	if got := studytest.Status(r, "carryover"); got != result.Warn {
		t.Errorf("the check is %v", got)
	}
}

func TestABrokenSwitchbackIsRefused(t *testing.T) {
	data := market(1, 30, 0, tossed)
	for keys, want := range map[string]string{
		"switchback={period: window}":                  "has the arm",
		"switchback={unit: city}":                      "needs its `period`",
		"switchback={period: window, washout: 5m}":     "needs each row's time",
		"switchback.washout=soon":                      "no length of time",
		"switchback.washout=5ms":                       "no length of time",
		"switchback.washout=10":                        "has no unit",
		"switchback.washout=1h":                        "leaves no row",
		"switchback.washout=5m;switchback.time=minute": "no known unit",
		"switchback.time=x":                            "has begun by row",
		"cluster=minute":                               "several clusters",
		"design=adjustment;covariates=[x]":             "no use for `switchback`",
	} {
		_, err := plan.Try(t, data, strings.Split(keys, ";")...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}
