package compare

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/result"
)

func TestAComparisonLeadsWithTheLatestMoveAndGivesEachAsData(t *testing.T) {
	runs := []Run{run("mon", 1, "level: 0.9"), run("tue", 3, "level: 0.8"), run("wed", 2.5, "level: 0.8")}
	runs[1].Estimates[0].StdError = 0.25
	for _, r := range runs {
		r.Question.Outcomes[0].Rate = true // The data stay in the units of results.json.
	}
	r, err := Runs(runs)
	if err != nil {
		t.Fatal(err)
	}
	for k, start := range []string{
		"From tue to wed, the effect on y moved from 300 pp to 250 pp, by 2.00 times", "The study is the same.",
		"From mon to wed", "The study differs in level.",
	} {
		if !strings.HasPrefix(r.Answer[k], start) {
			t.Errorf("sentence %d is %q, want %q", k, r.Answer[k], start)
		}
	}
	want := []result.Move{
		{From: "tue", To: "wed", Latest: true, Outcome: "y", Before: 3, After: 2.5, Change: -0.5, StdErrors: 2},
		{From: "mon", To: "tue", Outcome: "y", Before: 1, After: 3, Change: 2, StdErrors: 4},
	}
	if !reflect.DeepEqual(r.Moves, want) {
		t.Errorf("moves = %+v", r.Moves)
	}
}

func TestAChangedDecisionIsToldFirst(t *testing.T) {
	for decision, told := range map[string]bool{result.DontShip: true, result.KeepWaiting: false} {
		runs := []Run{run("mon", 1, ""), run("tue", 2, "")}
		runs[0].Scorecard = &result.Scorecard{Decision: result.KeepWaiting}
		runs[1].Scorecard = &result.Scorecard{Decision: decision}
		r, err := Runs(runs)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(r.Answer[0], `The decision was "Keep waiting"`) != told {
			t.Errorf("on to %s: %q", decision, r.Answer[0])
		}
	}
}

func TestTheGateClosesOnAMovePastItsLimitOrOneThatItCannotMeasure(t *testing.T) {
	nan := result.Number(math.NaN())
	for name, c := range map[string]struct {
		alter func(earlier, later *result.Estimate)
		want  string
	}{
		"at the limit":    {func(_, later *result.Estimate) { later.Estimate = 3 }, ""},
		"up":              {func(_, later *result.Estimate) { later.Estimate = 3.1 }, "moved by 2.20 standard errors"},
		"down":            {func(_, later *result.Estimate) { later.Estimate = 0.5 }, "moved by 3.00 standard errors"},
		"lost":            {func(_, later *result.Estimate) { later.Estimate = nan }, "new has no estimate"},
		"another outcome": {func(_, later *result.Estimate) { later.Outcome = "z" }, "new has no estimate"},
		"never there":     {func(earlier, later *result.Estimate) { earlier.Estimate, later.Estimate = nan, nan }, ""},
		"no error, still": {func(earlier, _ *result.Estimate) { earlier.StdError = nan }, ""},
		"no error, moved": {
			func(earlier, later *result.Estimate) { earlier.StdError, later.Estimate = 0, 2.1 }, "no standard error",
		},
	} {
		runs := []Run{run("long ago", 100, ""), run("old", 2, ""), run("new", 2, "")}
		c.alter(&runs[1].Estimates[0], &runs[2].Estimates[0])
		r, _ := Runs(runs)
		got, err := Gate(r, runs, 2)
		closes := c.want != ""
		if err != nil || !strings.Contains(got, c.want) || (got != "") != closes || r.Moves[0].TooFar != closes {
			t.Errorf("%s: got %q, %v and %+v, want %q", name, got, err, r.Moves[0], c.want)
		}
	}
}

func TestTheGateRefusesARunWithNoEstimate(t *testing.T) {
	runs := []Run{run("old", 2, ""), run("new", 2, "")}
	runs[0].Estimates = nil
	r, _ := Runs(runs)
	if _, err := Gate(r, runs, 2); !errors.Is(err, fault.ErrInput) {
		t.Errorf("err = %v, want an input error", err)
	}
}
