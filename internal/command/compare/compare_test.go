package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/result"
)

func run(name string, value result.Number, study string) Run {
	return Run{name, &result.Result{
		Study: study, Question: &result.Question{Treatment: "a", Outcomes: []result.Outcome{{Name: "y"}}},
		Data: result.Data{
			Hash:     "h",
			RowsRead: 10,
			Columns:  []result.Column{{Name: "y", Hash: "1"}, {Name: "x", Hash: "2"}},
		},
		Estimates: []result.Estimate{{
			Outcome: "y", Estimand: "ate", Estimator: "aiptw", Primary: true,
			Interval: result.Interval{Estimate: value, StdError: 0.5, CILow: value - 1, CIHigh: value + 1},
		}},
		Checks: []result.Check{{Name: "overlap", Status: result.Pass}},
	}}
}

// told returns a comparison's answer and its tables' rows, as lines.
func told(t *testing.T, runs ...Run) string {
	t.Helper()
	r, err := Runs(runs)
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Clone(r.Answer)
	for _, s := range r.Sections {
		for _, b := range s.Blocks {
			if b.Table != nil {
				for _, row := range b.Table.Rows {
					lines = append(lines, fmt.Sprint(row))
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

func TestComparisonNamesWhatMovedAndWhatChanged(t *testing.T) {
	const study = "crossfit: {folds: 5, seed: 1}\ncovariates: [a, b, c, d, e, f, g, h, i]"
	for name, c := range map[string]struct {
		alter func(*result.Result)
		want  []string
	}{
		"nothing": {func(*result.Result) {}, []string{"stayed at 2", "The study is the same. The data are the same."}},
		"estimate": {
			func(r *result.Result) { r.Estimates = run("", 0.5, "").Estimates },
			[]string{
				"from 2 to 0.5, by 3.00 times", "was above zero, and is now not clear of zero", "[y new -1.5 3.00]",
			},
		},
		"nested key": {
			func(r *result.Result) { r.Study = strings.Replace(study, "seed: 1", "seed: 2", 1) },
			[]string{"The study differs in crossfit.seed.", "[crossfit.seed 1 2]"},
		},
		"long list": {
			func(r *result.Result) { r.Study = strings.Replace(study, " e,", " z,", 1) },
			[]string{"[covariates 9 names the same, with z, without e]"},
		},
		"cells": {
			func(r *result.Result) { r.Data.Hash, r.Data.Columns[1].Hash = "i", "3" },
			[]string{"The data differ in x."},
		},
		"columns": {
			func(r *result.Result) { r.Data.Hash, r.Data.Columns = "i", r.Data.Columns[:1] },
			[]string{"those that both runs read are the same"},
		},
		"check": {
			func(r *result.Result) { r.Checks[0].Status = result.Fail },
			[]string{"verdict changed for overlap", "[overlap pass fail]"},
		},
		"no estimate": {
			func(r *result.Result) { r.Estimates[0].Estimate = result.Number(math.NaN()) },
			[]string{"to n/a."},
		},
		"estimand": {
			func(r *result.Result) { r.Estimates[0].Estimand = "att" },
			[]string{"the estimand was ate, and is now att"},
		},
		"levels":  {func(r *result.Result) { r.Question.Treated = "B" }, []string{"different treatments"}},
		"outcome": {func(r *result.Result) { r.Estimates[0].Outcome = "z" }, []string{"no effect in common"}},
	} {
		later := run("new", 2, study)
		c.alter(later.Result)
		got := told(t, run("old", 2, study), later)
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q in\n%s", name, want, got)
			}
		}
	}
}

func TestRatesMoveInPercentagePoints(t *testing.T) {
	old, later := run("old", 0.02, ""), run("new", 0.03, "")
	old.Question.Outcomes[0].Rate, later.Question.Outcomes[0].Rate = true, true
	if got := told(t, old, later); !strings.Contains(got, "from 2 pp to 3 pp") {
		t.Errorf("got\n%s", got)
	}
}

func TestADamagedStudyIsTheUsersToFix(t *testing.T) {
	if _, err := Runs([]Run{run("old", 1, "a: [1"), run("new", 1, "")}); !errors.Is(err, fault.ErrInput) {
		t.Errorf("err = %v, want an input error", err)
	}
}

func TestTwoFiltersOfOneFileAreNotTheSameData(t *testing.T) {
	filtered := func(where string, kept int) Run {
		r := run(where, 2, "where: "+where)
		r.Data.RowsUsed, r.Data.Dropped = kept, []result.Dropped{{Reason: "where", Detail: where, Rows: 10 - kept}}
		return r
	}
	for want, other := range map[string]Run{
		"other rows were used: 5, and then 4": filtered("x > 1", 4),
		"may be different ones":               filtered("x > 0", 5),
		"The data are the same.":              filtered("x < 0", 5),
	} {
		if got := told(t, filtered("x < 0", 5), other); !strings.Contains(got, want) {
			t.Errorf("the comparison lacks %q:\n%s", want, got)
		}
	}
}
