package frontdoor

import (
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// The mediator raises the outcome by x, and so by nothing on average, which is
// all that a linear outcome model can see. The treatment does nothing. Nearly
// all of the estimate's error then comes from the mediator's model.
func TestFrontdoorCoversWhenTheMediatorsEffectVaries(t *testing.T) {
	slow.Test(t)
	const rows, draws = 600, 100
	for _, levels := range []int{2, 3} {
		random, covered := num.Seed(levels).Rand(), 0.0
		for range draws {
			x := num.Map(rows, func(int) float64 { return random.NormFloat64() })
			a := num.Map(rows, func(int) float64 { return float64(random.IntN(2)) })
			m := num.Map(rows, func(int) float64 { return float64(random.IntN(levels)) })
			y := num.Map(rows, func(i int) float64 { return 3*m[i]*x[i] + random.NormFloat64() })
			data, _ := table.New(
				table.Numbers("x", x), table.Numbers("a", a), table.Numbers("m", m), table.Numbers("y", y))
			linear := spec.Learner{Kind: "linear"}
			s, err := study.Bind(Design, study.Whole(data), spec.Spec{
				Design: "frontdoor", Treatment: "a", Mediator: "m",
				Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x"},
				Learners: spec.Learners{Outcome: linear, Treatment: linear, Mediator: linear},
			})
			if err != nil {
				t.Fatal(err)
			}
			found, err := run(t.Context(), nuisance.NewEngine(nuisance.Options{}), s)
			if err != nil {
				t.Fatal(err)
			}
			covered += num.Indicator(found.Effects[0].Interval.PValue > 0.05)
		}
		t.Logf("%d levels: %v of %d", levels, covered, draws)
		if !near.AtLeast(covered, 0.88*draws) || covered == draws {
			t.Errorf("with %d levels, %v of %d intervals cover", levels, covered, draws)
		}
	}
}
