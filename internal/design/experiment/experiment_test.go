package experiment_test

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// trial draws units into arms 0, 1 and 2 by 50%, 30% and 20%. The arms add 0,
// 0.1 and 0.2 to y, of whose variance x explains three quarters. A unit has size rows.
func trial(t *testing.T, units, size int, seed num.Seed, change func(*spec.Spec)) *result.Result {
	t.Helper()
	names, random := []string{"unit", "arm", "x", "visits", "y"}, seed.Rand()
	values := make([][]float64, len(names))
	for unit := range units {
		arm := []float64{0, 0, 0, 0, 0, 1, 1, 1, 2, 2}[random.IntN(10)]
		x := random.NormFloat64()
		shared := random.NormFloat64()
		for range size {
			for j, v := range []float64{
				float64(unit), arm, x, float64(1 + random.IntN(3)), 5 + arm/10 + math.Sqrt(3)*x + shared,
			} {
				values[j] = append(values[j], v)
			}
		}
	}
	data, err := table.New(num.Map(len(names), func(j int) *table.Column {
		return table.Numbers(names[j], values[j])
	})...)
	if err != nil {
		t.Fatal(err)
	}
	s := spec.Spec{
		Design: "experiment", Treatment: "arm", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x"},
		Allocation: []spec.Share{{Arm: "2", Share: 0.2}, {Arm: "0", Share: 0.5}, {Arm: "1", Share: 0.3}},
		Learners:   spec.Learners{Outcome: spec.Learner{Kind: "linear"}}, Placebo: spec.Placebo{Off: true},
	}
	change(&s)
	out, err := pipeline.Run(t.Context(), s, pipeline.Options{Table: data})
	if err != nil {
		t.Fatal(err)
	}
	return out.Result
}

func TestExperimentStatesTheVarianceThatCovariatesRemove(t *testing.T) {
	e := trial(t, 20000, 1, 1, func(*spec.Spec) {}).Experiment[0]
	got := float64(*e.VarianceReduction)
	if !near.Equal(got, 0.75, 0.015) || !near.AtLeast(e.Arms[2].ProbabilityBest, 0.99) ||
		!near.AtLeast(e.Arms[0].ExpectedLoss, 0.15) {
		t.Errorf("variance removed = %v and arms = %+v, want 0.75 and arm 2 ahead of the control by 0.2", got, e.Arms)
	}
}

func TestClusteredExperimentCoversAndPassesItsSampleRatio(t *testing.T) {
	slow.Test(t)
	const runs = 100
	var covered, intervals, alarms float64
	for seed := range num.Seed(runs) {
		r := trial(t, 150, 4, seed, func(s *spec.Spec) {
			s.Cluster = "unit"
			s.Outcome = append(s.Outcome, spec.Outcome{Name: "per_visit", Numerator: "y", Denominator: "visits"})
		})
		for _, e := range r.Estimates {
			truth := e.By["arm"].Number / map[string]result.Number{"y": 10, "per_visit": 20}[e.Outcome]
			intervals++
			if e.CILow <= truth && truth <= e.CIHigh {
				covered++
			}
		}
		// Counted by rows, whole clusters would raise the alarm in a third of the runs.
		ratio := slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == "sample_ratio" })
		if r.Checks[ratio].Status != result.Pass {
			alarms++
		}
	}
	t.Logf("coverage %.3f, %v alarms in %d runs", covered/intervals, alarms, runs)
	if !near.AtLeast(covered/intervals, 0.91) || !near.AtMost(alarms, 4) {
		t.Error("the intervals are too narrow, or the check too quick to warn")
	}
}
