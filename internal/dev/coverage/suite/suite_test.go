package suite

import (
	"slices"
	"testing"

	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
)

func scoresOf(t *testing.T, designs []Design, learner string, seeds int) []Score {
	t.Helper()
	var rounds [][]Trial
	for seed := range seeds {
		trials, err := Round(t.Context(), designs, learner, 2001+seed)
		if err != nil {
			t.Fatal(err)
		}
		rounds = append(rounds, trials)
	}
	return Scores(designs, rounds)
}

// A slice of the suite. Two seeds say little about coverage, but the distance from
// the oracle's estimate on the same sample is steady enough to catch a regression.
func TestAutoStaysNearTheOracle(t *testing.T) {
	slow.Test(t)
	designs := slices.DeleteFunc(Designs(), func(d Design) bool { return d.Rows > 5000 })
	scores := scoresOf(t, designs, "auto", 2)
	s := Overall(scores)
	if !near.AtLeast(s.Coverage, 0.85) || !near.AtMost(s.Gap, 0.55) || !near.AtMost(s.Width, 1.2) {
		t.Errorf("overall: %+v", s)
	}
	for k, s := range scores {
		if !near.AtMost(s.Gap, 1.5) || !near.AtMost(s.Width, 1.6) {
			t.Errorf("%s: %+v", designs[k].Name, s)
		}
	}
}

func TestEveryDesignIsConfounded(t *testing.T) {
	slow.Test(t)
	designs := Designs()
	for k, s := range scoresOf(t, designs, "mean", 6) {
		if !near.Apart(s.Bias, 0, 1) {
			t.Errorf("%s: ignoring the covariates costs only %.2f standard errors", designs[k].Name, s.Bias)
		}
	}
}
