package experiment_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/spec"
)

func TestARandomisedDoseGivesTheSlopeOfLeastSquares(t *testing.T) {
	random := num.Seed(1).Rand()
	dose := num.Map(200, func(int) float64 { return random.Float64() })
	y := num.Map(200, func(i int) float64 { return 2*dose[i] + random.NormFloat64() })
	data, err := table.New(table.Numbers("dose", dose), table.Numbers("y", y))
	if err != nil {
		t.Fatal(err)
	}
	intercept, slope := stat.LinearRegression(dose, y, nil, false)
	mean, spread, meat := stat.Mean(dose, nil), 0.0, 0.0
	for i, a := range dose {
		moment := (a - mean) * (y[i] - intercept - slope*a)
		spread, meat = spread+(a-mean)*(a-mean), meat+moment*moment
	}
	s := spec.Spec{Design: "experiment", Treatment: "dose", Outcome: []spec.Outcome{{Name: "y"}}}
	for range 2 { // The second time with the defaults filled in.
		out, err := pipeline.Run(t.Context(), s, pipeline.Options{Table: data})
		if err != nil {
			t.Fatal(err)
		}
		near.Check(t, "the slope", out.Result.Estimates[0].Estimate, slope, 1e-6)
		near.Check(t, "its standard error", out.Result.Estimates[0].StdError, math.Sqrt(meat)/spread, 0.01)
		s = out.Study
	}
}

func TestADoseRandomisedWithinBlocksKeepsItsSlope(t *testing.T) {
	slow.Test(t)
	for _, blocks := range []int{4, 200} {
		random := num.Seed(blocks).Rand()
		levels := num.Map(blocks, func(k int) float64 { return float64(k%4) + random.NormFloat64() })
		block := num.Map(800, func(i int) float64 { return float64(i % blocks) })
		dose := num.Map(800, func(i int) float64 { return levels[i%blocks] + random.NormFloat64() })
		y := num.Map(800, func(i int) float64 { return 2*dose[i] + 3*levels[i%blocks] + random.NormFloat64() })
		data, err := table.New(table.Numbers("block", block), table.Numbers("dose", dose), table.Numbers("y", y))
		if err != nil {
			t.Fatal(err)
		}
		s := spec.Spec{
			Design: "experiment", Treatment: "dose", Outcome: []spec.Outcome{{Name: "y"}},
			Covariates: []string{"block"}, Categorical: []string{"block"},
		}
		for range 2 { // The second time with the defaults filled in.
			out, err := pipeline.Run(t.Context(), s, pipeline.Options{Table: data})
			if err != nil {
				t.Fatal(err)
			}
			near.Check(t, "the slope", out.Result.Estimates[0].Estimate, 2, 0.06)
			s = out.Study
		}
	}
}
