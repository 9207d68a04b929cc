package reports

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/pipeline/result"
)

// says checks that the page, the Markdown and the terminal all hold each phrase, and none that starts with "!".
func says(t *testing.T, r *result.Result, phrases ...string) {
	t.Helper()
	artifacts := render(t, r)
	for _, file := range []string{"report.html", "report.md", "summary"} {
		words := strings.ReplaceAll(strings.Join(strings.Fields(artifacts[file]), " "), "−", "-")
		for _, phrase := range phrases {
			if phrase, banned := strings.CutPrefix(phrase, "!"); strings.Contains(words, phrase) == banned {
				t.Errorf("%s: holding %q is %t, in\n%s", file, phrase, banned, artifacts["summary"])
			}
		}
	}
}

func TestARateMovesInPercentagePointsFromItsBase(t *testing.T) {
	r := rateStudy()
	r.Estimates[0].Relative = &result.Interval{Estimate: 0.2, CILow: 0.09, CIHigh: 0.31}
	says(t, r, "coupon = yes (rather than no) raises bought by 2 percentage points, from 10% to 12%",
		"for all customers", "Relative to the baseline")
	for file, content := range render(t, r) {
		if bare := regexp.MustCompile(`[^\d.]2(\.0*)?%`).FindString(content); bare != "" {
			t.Errorf("%s says %q", file, bare)
		}
	}
}

func TestTheAnswerClaimsNoMoreThanTheEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		alter   func(*result.Result)
		phrases []string
	}{
		"all pass": {func(*result.Result) {}, []string{"If the assumptions hold", "cannot prove the assumptions"}},
		"a fall": {
			func(r *result.Result) { r.Estimates[0] = effect("bought", -0.03, 0.005) },
			[]string{"lowers bought by 3 percentage points", "a fall of anything from 2 to 4"},
		},
		"two digits of the estimate": {
			func(r *result.Result) { r.Estimates[0] = effect("wage", 0.059, 0.036) },
			[]string{"a rise of 0.059"},
		},
		"zero inside": {
			func(r *result.Result) { r.Estimates[0] = effect("bought", 0.01, 0.02) },
			[]string{
				"do not settle", "a fall of 2.9 to a rise of 4.9 percentage points", "not proof of no effect",
				"!raises bought",
			},
		},
		"a failure": {
			func(r *result.Result) { r.Checks[0].Status, r.Checks[0].Advice = result.Fail, "Set trim." },
			[]string{"Do not rely on this result", "despite a failed check", "Set trim.", "!found no problem"},
		},
		"advice despite a failure": {
			func(r *result.Result) { r.Answer, r.Checks[0].Status = []string{"Choose yes."}, result.Fail },
			[]string{"do not act on what follows"},
		},
		"all skipped": {
			func(r *result.Result) { r.Checks[0].Status = result.Skipped },
			[]string{"unchecked", "!found no problem"},
		},
		"one of many": {
			func(r *result.Result) { r.Estimates[0].BandLow, r.Estimates[0].BandHigh = at(-0.001), at(0.041) },
			[]string{"allowing for that, this one could be zero"},
		},
		"weak instrument": {
			func(r *result.Result) {
				set := []result.Range{{Low: *at(math.Inf(-1)), High: -0.5}, {Low: 0.01, High: *at(math.Inf(1))}}
				r.Instrument = []result.Instrument{
					{Outcome: "bought", Weak: true, FirstStageF: 1.5, AndersonRubin: set},
				}
			},
			[]string{"could be below -50.0 or above 1.0", "not reliable", "!raises bought"},
		},
		"useless instrument": {
			func(r *result.Result) {
				r.Instrument = []result.Instrument{
					{
						Outcome:       "bought",
						Weak:          true,
						AndersonRubin: []result.Range{{Low: *at(math.Inf(-1)), High: *at(math.Inf(1))}},
					},
				}
			},
			[]string{"could be any value.", "!value percentage points"},
		},
		"continuous": {
			func(r *result.Result) { r.Question.Treated, r.Question.Control = "", "" },
			[]string{"one more unit of coupon raises"},
		},
		"an arm": {
			func(r *result.Result) { r.Estimates[0].By = result.By{"arm": result.Text("large")} },
			[]string{"coupon = large (rather than no)"},
		},
		"no estimate": {
			func(r *result.Result) { r.Estimates[0] = effect("bought", math.NaN(), 1) },
			[]string{"could not be estimated", "!NaN"},
		},
		"rows lost": {
			func(r *result.Result) { r.Data.RowsUsed = 1500 },
			[]string{"only the 1,500 rows used, of 2,000"},
		},
		"a note": {
			func(r *result.Result) { r.Notes = []string{"12 rows were clipped."} },
			[]string{"12 rows were clipped."},
		},
		"many outcomes": {
			func(r *result.Result) {
				r.Estimates = append(r.Estimates, effect("b", 5, 1), effect("c", -5, 1), effect("d", 1, 1))
			},
			[]string{"2 are rises, 1 is a fall and 1 is not settled"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rateStudy()
			c.alter(r)
			says(t, r, c.phrases...)
		})
	}
}

func TestAResultWithoutAQuestionShowsItsAnswerAndSectionsInOrder(t *testing.T) {
	table := &result.Table{
		Columns: []string{"set", "size"},
		Rows:    [][]result.Value{{result.Text("age"), result.Num(2284)}, {}},
	}
	r := &result.Result{Title: "Test size", Answer: []string{"Test 2,284 in each arm."}, Sections: []result.Section{
		{ID: "z", Title: "First", Blocks: []result.Block{{Table: table}}},
		{ID: "a", Title: "Second", Blocks: paragraph("Words.")},
	}}
	says(t, r, "Test 2,284 in each arm.", "age", "Words.", "!assumptions", "!Methods")
	if md := render(t, r)["report.md"]; strings.Index(md, "## First") > strings.Index(md, "## Second") {
		t.Errorf("the sections changed places:\n%s", md)
	}
}

func TestASeriesInTimeGetsATableAndNoPlot(t *testing.T) {
	r := rateStudy()
	for _, by := range []result.By{{"event_time": result.Num(2)}, {"region": result.Num(7)}} {
		e := effect("bought", 0.03, 0.01)
		e.By = by
		r.Estimates = append(r.Estimates, e)
	}
	artifacts := render(t, r)
	plots := filter(slices.Collect(maps.Keys(artifacts)), func(name string) bool {
		return strings.HasPrefix(name, "plots/")
	})
	if !slices.Equal(plots, []string{"plots/by-region-bought.svg"}) ||
		!strings.Contains(artifacts["report.md"], "| 2 | 3.0 pp | 1.0 to 5.0 |") {
		t.Errorf("plots %v, with\n%s", plots, artifacts["report.md"])
	}
}

func TestRenderingIsRepeatableAndLeavesTheResultAlone(t *testing.T) {
	r := crowded("A b", 2, 9)
	if !maps.Equal(render(t, r), render(t, r)) || r.Sections[0].ID != "A b" {
		t.Error("rendering changed the result, or gave other bytes the second time")
	}
}

func TestDigitsFollowTheUncertainty(t *testing.T) {
	for _, c := range []struct {
		value, stdError float64
		want            string
	}{
		{1794.342, 671, "1,794: 479 to 3,110"},
		{0.0123456, 0.001, "0.0123: 0.0104 to 0.0143"},
		{-1234567.89, 0.1, "−1,234,567.89: −1,234,568.09 to −1,234,567.69"},
		{1.963, 1, "2.0: 0.003 to 3.9"}, // 0.0 would hide that the interval is clear of zero
		{2.5, 0, "2.50: 2.50 to 2.50"},
		{3e-11, 1e-11, "3e-11: 1.04e-11 to 4.96e-11"},
	} {
		e := effect("y", c.value, c.stdError)
		r := newRuler(e.Interval, false)
		if got := r.cell(e.Estimate) + ": " + r.span(e.CILow, e.CIHigh); got != c.want {
			t.Errorf("%v ± %v is written %q, want %q", c.value, c.stdError, got, c.want)
		}
	}
}

func TestAColumnOfNumbersLinesUp(t *testing.T) {
	for want, numbers := range map[string][]float64{
		"1.50 0.12 −3.00":      {1.5, 0.123, -3},
		"2004 2011":            {2004, 2011},
		"12,000 7":             {12000, 7},
		"69,536 0.100 1.2e-12": {69536.2, 0.1, 1.2e-12},
		"n/a 0.500":            {math.NaN(), 0.5},
	} {
		var values []result.Value
		for _, x := range numbers {
			values = append(values, result.Num(x))
		}
		if got := strings.Join(formatColumn(values, false), " "); got != want {
			t.Errorf("%v are written %q, want %q", numbers, got, want)
		}
	}
}

func TestAWarningIsNotRepeatedAsANote(t *testing.T) {
	r := rateStudy()
	const lone = "There is a single treated unit."
	r.Notes = []string{lone}
	says(t, r, lone)
	r.Checks[0].Status, r.Checks[0].Message, r.Checks[0].Advice = result.Warn, lone, "Gather more."
	if summary := render(t, r)["summary"]; strings.Count(summary, lone) != 1 {
		t.Error(summary)
	}
}

func TestADiscontinuityTellsItsBandwidth(t *testing.T) {
	r := rateStudy()
	r.Discontinuity = []result.Discontinuity{{Outcome: "bought", Bandwidth: 0.25, NLeft: 1200, NRight: 900}}
	says(t, r, "A bandwidth of 0.25 takes in 1,200 rows below the cutoff and 900 above.")
}

func TestAPanelsRowsAreCountedByCohort(t *testing.T) {
	got := study{rateStudy()}.armCounts([]result.Count{{Arm: "cohort 5", Rows: 210}, {Arm: "never treated", Rows: 90}})
	if got != "210 in cohort 5; 90 never treated" {
		t.Error(got)
	}
}
