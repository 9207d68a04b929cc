package did_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

var tidy = draw(1, 90, 5, 0.3, 0, 3, 4)

func TestEveryWayOfSayingWhenUnitsAdoptAgrees(t *testing.T) {
	want := run(t, tidy.table())
	near.Check(t, "a cell", find(t, want, "cohort = 3, time = 5").Estimate, tidy.byHand(3, 2, 5, never), 1e-8)
	same(t, "a switch", run(t, tidy.table(), "first_treated:", "treatment: on").Estimates[0], want.Estimates[0])
	for _, code := range []float64{math.NaN(), 9999} {
		coded := tidy.column("cohort", func(r row) float64 {
			return []float64{r.cohort, code}[int(num.Indicator(r.cohort == 0))]
		})
		same(t, fmt.Sprint("never as ", code), run(t, tidy.table(coded)).Estimates[0], want.Estimates[0])
	}
	shuffled := slices.Clone(tidy)
	num.Seed(1).Rand().Shuffle(len(shuffled), func(a, b int) { shuffled[a], shuffled[b] = shuffled[b], shuffled[a] })
	inOrder := run(t, tidy.table(), "covariates: [x]").Estimates[0]
	same(t, "shuffled rows", run(t, shuffled.table(), "covariates: [x]").Estimates[0], inOrder)

	one := tidy.without(func(r row) bool { return r.cohort == 4 })
	for _, group := range []*table.Column{
		one.column("g", func(r row) float64 { return num.Indicator(r.cohort > 0) }),
		one.column("g", func(r row) float64 { return num.Indicator(r.cohort > 0 && r.period >= 3) }),
	} {
		flagged := run(t, one.table(group), "first_treated:", "treatment: g", "start: 3")
		same(t, "a flag", flagged.Estimates[0], run(t, one.table()).Estimates[0])
	}
}

func TestTwoLongPeriodsAreTheWideStudy(t *testing.T) {
	two := tidy.without(func(r row) bool { return r.cohort == 4 || r.period != 2 && r.period != 3 })
	before := two.without(func(r row) bool { return r.period == 3 })
	after := two.without(func(r row) bool { return r.period == 2 })
	options := []string{"covariates: [x]", "propensity: {trim: 0.3}"}
	long := run(t, two.table(), options...)
	wide := run(t, after.table(before.column("y0", func(r row) float64 { return r.y })),
		append(options, "time:", "unit:", "first_treated:", "treatment: on", "outcome_before: y0")...)
	same(t, "the long study", long.Estimates[0], wide.Estimates[0])
	d := long.Data
	if d.RowsUsed != 2*wide.Data.RowsUsed || d.Dropped[0].Rows != len(two)-d.RowsUsed || d.Dropped[0].Rows == 0 {
		t.Errorf("the long data is %+v", d)
	}
	treated := after.without(func(r row) bool { return r.cohort == 0 })
	meanAfter := result.Number(num.MeanOf(len(treated), nil, func(i int) float64 { return treated[i].y }))
	near.Check(t, "the treated's mean after", *run(t, two.table()).Estimates[0].MeanTreated, meanAfter, 1e-8)
}

func TestAnyCalendarComparesWithTheLastPeriodSeen(t *testing.T) {
	want := run(t, tidy.table())
	recode := func(values ...float64) (period, cohort []float64) {
		values = append([]float64{math.NaN()}, values...)
		periods := tidy.column("", func(r row) float64 { return values[int(r.period)] })
		cohorts := tidy.column("", func(r row) float64 { return values[int(r.cohort)] })
		return periods.Values(), cohorts.Values()
	}
	quarters := func(name string, values []float64) *table.Column {
		return table.Categories(name, values, []string{"2023-Q3", "2023-Q4", "2024-Q1", "2024-Q2", "2024-Q3"})
	}
	month := func(m time.Month) float64 { return float64(time.Date(2024, m, 1, 0, 0, 0, 0, time.UTC).Unix() / 86400) }
	for _, c := range []struct {
		column            func(string, []float64) *table.Column
		values            []float64
		cell, event, unit string
	}{
		{table.Numbers, []float64{2001, 2004, 2006, 2011, 2012}, "cohort = 2006, time = 2011", "1", "observed periods"},
		{
			table.Numbers, []float64{202311, 202312, 202401, 202402, 202403},
			"cohort = 202401, time = 202402", "1", "observed periods",
		},
		{table.Numbers, []float64{1990, 1995, 2000, 2005, 2010}, "cohort = 2000, time = 2005", "5", "units of"},
		{
			table.Dates, []float64{month(1), month(2), month(3), month(4), month(5)},
			"cohort = 2024-03-01, time = 2024-04-01", "1", "observed periods",
		},
		{quarters, []float64{0, 1, 2, 3, 4}, "cohort = 2024-Q1, time = 2024-Q2", "1", "observed periods"},
	} {
		period, cohort := recode(c.values...)
		got := run(t, tidy.table(c.column("period", period), c.column("cohort", cohort)))
		same(t, c.cell, find(t, got, c.cell), find(t, want, "cohort = 3, time = 4"))
		same(t, "an event time", find(t, got, "event_time = "+c.event), find(t, want, "event_time = 1"))
		noted(t, got, "Event time counts "+c.unit)
	}
	period, _ := recode(2001, 2004, 2006, 2011, 2012)
	_, between := recode(0, 0, 2005, 2008, 0)
	got := run(t, tidy.table(table.Numbers("period", period), table.Numbers("cohort", between)))
	same(t, "adoption between periods",
		find(t, got, "cohort = 2005, time = 2006"), find(t, want, "cohort = 3, time = 3"))
	noted(t, got, "between two periods")
	monthName := func(i int) string { return time.Month(tidy[i].period).String() }
	names := table.Texts("period", num.Map(len(tidy), monthName))
	refused(t, "order is not plain", tidy.table(names), "first_treated:", "treatment: on")
}

func TestAnUnbalancedPanelUsesEachPairOfPeriodsAndCountsTheRest(t *testing.T) {
	gappy := tidy.without(func(r row) bool { return int(r.unit+2*r.period)%7 == 0 })
	r := run(t, gappy.table())
	near.Check(t, "a cell", find(t, r, "cohort = 4, time = 5").Estimate, gappy.byHand(4, 3, 5, never), 1e-8)
	noted(t, r, "unbalanced")
	baseless := gappy.without(func(r row) bool { return r.cohort == 0 || int(r.unit+2*(r.cohort-1))%7 != 0 })
	d := r.Data
	if len(d.Dropped) != 1 || d.Dropped[0].Rows != len(baseless) || d.RowsUsed != len(gappy)-len(baseless) {
		t.Errorf("the data is %+v, want %d rows dropped", d, len(baseless))
	}
}

func TestUnitsTreatedFromTheStartAreCountedAndNeverControls(t *testing.T) {
	more := append(slices.Clone(tidy), row{-1, 1, 1, 0, 0}, row{-1, 2, 1, 0, 50}, row{-1, 3, 1, 0, 900})
	for _, how := range [][]string{{"controls: not_yet"}, {"controls: not_yet", "first_treated:", "treatment: on"}} {
		r := run(t, more.table(), how...)
		same(t, "the effect", r.Estimates[0], run(t, tidy.table(), how...).Estimates[0])
		noted(t, r, "all of cohort 1")
		if r.Data.Dropped[0].Rows != 3 || r.Data.Units != 90 {
			t.Errorf("the data is %+v", r.Data)
		}
	}
}

func TestBrokenPanelsAreRefusedWithTheCause(t *testing.T) {
	refused(t, `unit "1" has duplicate rows for period 3`, append(slices.Clone(tidy), tidy[7]).table())
	off := tidy.column("on", func(r row) float64 { return num.Indicator(r.cohort > 0 && r.period == r.cohort) })
	refused(t, "turns off", tidy.table(off), "first_treated:", "treatment: on")
	everTreated := tidy.column("on", func(r row) float64 { return num.Indicator(r.cohort > 0) })
	refused(t, "add `start`", tidy.table(everTreated), "first_treated:", "treatment: on")
	refused(t, "remove `start`", tidy.table(), "first_treated:", "treatment: on", "start: 3")
	refused(t, "not after the first period", tidy.table(), "first_treated:", "treatment: on", "start: 1")
	refused(t, "0 is also a period", tidy.table(tidy.column("period", func(r row) float64 { return r.period - 1 })))
	shifting := tidy.column("cohort", func(r row) float64 { return r.cohort * num.Indicator(r.period > 1) })
	refused(t, "is both", tidy.table(shifting))
	refused(t, "changes within unit", tidy.table(), "cluster: on")
	refused(t, "only the period 2", tidy.table(), "where: period == 2")
	refused(t, "no unit adopts", tidy.table(), "anticipation: 9")
	refused(t, "cannot tell when", tidy.table(), "unit:", "first_treated:", "treatment: on")
	refused(t, "must hold 0", tidy.table(), "event_window: [1, 2]")
}

func TestDroppingRowsNamesWhatWasLost(t *testing.T) {
	refused(t, "never treated, so there are no controls; where (cohort > 0) took", tidy.table(), "where: cohort > 0")
	lacking := func(cohort float64) *table.Table {
		return tidy.table(tidy.column("y", func(r row) float64 {
			return []float64{r.y, math.NaN()}[int(num.Indicator(r.cohort == cohort))]
		}))
	}
	refused(t, "no controls; missing (y) took", lacking(0), "missing: drop")
	noted(t, run(t, lacking(4), "missing: drop"), "lost cohort 4")
	noted(t, run(t, tidy.table(), "where: period <= 3", "first_treated:", "treatment: on"), "lost cohort 4")
	r := run(t, lacking(0), "missing: drop", "controls: not_yet")
	onlyLeft := tidy.byHand(3, 2, 3, func(c float64) bool { return c == 4 })
	near.Check(t, "the only comparison left", r.Estimates[0].Estimate, onlyLeft, 1e-8)
	for _, note := range []string{
		"lost the never treated", "No effect is estimated for cohort 4", "cohort 3 in 4 and cohort 3 in 5",
	} {
		noted(t, r, note)
	}
}

func TestLaterValuesOfACovariateChangeNothing(t *testing.T) {
	for _, controls := range []string{"controls: never", "controls: not_yet"} {
		with := func(after float64) *result.Result {
			x := tidy.column("x", func(r row) float64 {
				return r.x + math.Sin(r.unit*r.period) + after*r.y*num.Indicator(effect(r.cohort, r.period) > 0)
			})
			return run(t, tidy.table(x), "covariates: [x]", controls)
		}
		got, want := with(10), with(0)
		for k, e := range got.Estimates {
			same(t, e.By.String(), e, want.Estimates[k])
		}
		noted(t, got, "always before treatment")
	}
}

func TestAGlobTakesNoRoleOfAPanel(t *testing.T) {
	r := run(t, tidy.table(), `covariates: ["*"]`, "exclude: [on]")
	if !slices.Equal(r.Data.Covariates, []string{"x"}) {
		t.Errorf("the covariates are %q", r.Data.Covariates)
	}
}

func TestAnticipationMovesTheBaseAndTheControls(t *testing.T) {
	all := draw(2, 90, 6, 0, 0, 4, 5, 6)
	r := run(t, all.table(), "anticipation: 1", "controls: not_yet", "event_window: [-3, 1]")
	first := find(t, r, "cohort = 4, time = 4").Estimate
	second := find(t, r, "cohort = 4, time = 5").Estimate
	near.Check(t, "a cell", first, all.byHand(4, 2, 4, func(c float64) bool { return c == 0 || c == 6 }), 1e-8)
	near.Check(t, "a cohort", find(t, r, "cohort = 4").Estimate, (first+second)/2, 1e-8)
	got := num.Map(len(r.Placebos), func(k int) string { return r.Placebos[k].Name })
	if strings.Join(got, "; ") != "cohort = 4, time = 1; cohort = 5, time = 2; cohort = 6, time = 3" {
		t.Errorf("the placebos are %q", got)
	}
}

func TestALoneUnitIsRefusedOrFlagged(t *testing.T) {
	lone := slices.Concat(tidy, rows{
		{-1, 1, 5, 0, 1}, {-1, 2, 5, 0, 2}, {-1, 3, 5, 0, 4}, {-1, 4, 5, 0, 3}, {-1, 5, 5, 0, 9},
	})
	refused(t, "too small to cross-fit: its treated side is 1 unit", lone.table(), "covariates: [x]")
	r := run(t, lone.table())
	noted(t, r, "single treated unit in cohort 5")
	if find(t, r, "cohort = 5").VarianceMethod != "placebo" || checkOf(r, "clusters").Status != result.Warn {
		t.Errorf("cohort 5 has %+v, and the check %+v", find(t, r, "cohort = 5"), checkOf(r, "clusters"))
	}
	state := func(single float64) *table.Table {
		state := func(r row) float64 { return (r.unit + 1) * num.Indicator(r.cohort != single) }
		return tidy.table(tidy.column("state", state))
	}
	noted(t, run(t, state(3), "cluster: state"), "single treated cluster in cohort 3")
	refused(t, "are a single cluster", state(0), "cluster: state")
	refused(t, "is a single cluster", state(3), "cluster: state", "where: period in [2, 3]")
}

func TestWeightsActAsCopiesOfAUnit(t *testing.T) {
	copies := slices.Clone(tidy)
	for _, r := range tidy.without(func(r row) bool { return r.x < 0 }) {
		r.unit += 1000
		copies = append(copies, r)
	}
	origin := copies.column("origin", func(r row) float64 { return math.Mod(r.unit, 1000) })
	weighted := tidy.table(
		tidy.column("w", func(r row) float64 { return 700 * (1 + num.Indicator(r.x >= 0)) }),
		tidy.column("origin", func(r row) float64 { return r.unit }))
	for _, unit := range []string{"unit: unit", "unit:"} {
		study := []string{
			unit, "covariates: [x]", "cluster: origin", "crossfit: {folds: 1}",
			"estimators: [aiptw, outcome, iptw, hajek, difference]",
		}
		got, want := run(t, weighted, append(study, "weights: w")...), run(t, copies.table(origin), study...)
		for k, e := range got.Estimates {
			same(t, e.Estimator+" "+e.By.String(), e, want.Estimates[k])
		}
	}
}

func TestAGroupsEffectIsThatOfItsUnitsAlone(t *testing.T) {
	data := tidy.table(tidy.column("half", func(r row) float64 { return math.Mod(r.unit, 2) }))
	for _, unit := range []string{"unit: unit", "unit:"} {
		inGroup := find(t, run(t, data, unit, "by: [half]"), "half = 1")
		same(t, unit, inGroup, run(t, data, unit, "where: half == 1").Estimates[0])
	}
}

// The exact sandwich is the sum of squared derivatives of the estimate in each row's weight.
func TestCrossSectionErrorsCountTheFittedModels(t *testing.T) {
	slow.Test(t)
	all := draw(3, 50, 2, 0.3, 0, 2)
	with := func(row int, weight float64) []result.Estimate {
		w := num.Filled(len(all), 1)
		w[row] = weight
		return run(t, all.table(table.Numbers("w", w)), "unit:", "weights: w", "covariates: [x]",
			"crossfit: {folds: 1}", "estimators: [aiptw, outcome, iptw, hajek, difference]").Estimates
	}
	estimates, variances := with(0, 1), make([]float64, 5)
	for i := range all {
		for k, moved := range with(i, 1+1e-5) {
			variances[k] += math.Pow(float64(moved.Estimate-estimates[k].Estimate)/1e-5, 2)
		}
	}
	for k, e := range estimates {
		if !near.Equal(float64(e.Variance)/variances[k], 1, 1e-3) {
			t.Errorf("%s has the variance %v, want %v", e.Estimator, e.Variance, variances[k])
		}
	}
}

func TestUnitsThatMayAnticipateAnAdoptionAfterTheDataAreNoControls(t *testing.T) {
	refused(t, "may already respond", draw(31, 300, 5, 0, 0, 4, 6).table(), "anticipation: 1")
	refused(t, "may already respond", draw(31, 300, 5, 0, 0, 4, 6).table(), "anticipation: 1", "unit:")
	// The data ends on 1 March 2021, 28 days after the period before, and 31 before the adoption.
	monthly := draw(31, 300, 3, 0, 0, 3, 4)
	dates := func(name string, of func(row) float64) *table.Column {
		return table.Dates(name, num.Map(len(monthly), func(i int) float64 {
			return []float64{math.NaN(), 18628, 18659, 18687, 18718}[int(of(monthly[i]))]
		}))
	}
	period := dates("period", func(r row) float64 { return r.period })
	cohort := dates("cohort", func(r row) float64 { return r.cohort })
	refused(t, "may already respond", monthly.table(period, cohort), "anticipation: 1")
	noted(t, run(t, draw(31, 300, 5, 0, 0, 4, 7).table(), "anticipation: 1"), "counted as never treated")
}

func TestALoneUnitCannotBeResampled(t *testing.T) {
	all := slices.Concat(draw(32, 40, 5, 0, 0), draw(33, 41, 5, 0, 4)[40*5:])
	refused(t, "resampling cannot vary", all.table(), "bootstrap: 20")
}
