package adjustment

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

func TestAStrongSlopeIsNotShrunkByTheDosesError(t *testing.T) {
	// Given the true functions, the standard error is 1/√400.
	const n, effect = 400, 50.0
	r := num.Seed(1).Rand()
	x := num.Map(n, func(int) float64 { return r.NormFloat64() })
	dose := num.Map(n, func(i int) float64 { return math.Sin(2*x[i]) + r.NormFloat64() })
	y := num.Map(n, func(i int) float64 { return effect*dose[i] + math.Abs(x[i]) + r.NormFloat64() })
	data, _ := table.New(table.Numbers("x", x), table.Numbers("dose", dose), table.Numbers("y", y))
	s, err := study.Bind(Design, study.Whole(data),
		spec.Spec{
			Treatment: "dose", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{"x"},
			Crossfit: spec.Crossfit{Folds: 3},
		})
	if err != nil {
		t.Fatal(err)
	}
	found, err := study.Analyse(t.Context(), nuisance.NewEngine(nuisance.Options{}), s)
	if err != nil {
		t.Fatal(err)
	}
	if i := found.Intervals[0]; !near.Equal(i.Estimate, effect, 0.15) || !near.AtMost(i.StdError, 0.07) {
		t.Errorf("the slope is %v ± %v, want %v ± 0.05", i.Estimate, i.StdError, effect)
	}
}
