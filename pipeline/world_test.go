package pipeline_test

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// A world says how a simulated table departs from the plain one, in which a
// linear model is right for both treatment and outcome, and the effect is 2.
type world struct {
	rows                       int
	bentOutcome, bentTreatment bool    // x² matters too, which a linear model misses
	clusterSize                int     // rows that share their arm and some noise
	noise                      float64 // added to the outcome's standard deviation of 1
}

func one(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (w world) draw(seed num.Seed) *table.Table {
	random, columns := seed.Rand(), map[string][]float64{}
	var x, a, shared float64
	for i := range w.rows {
		if i%max(w.clusterSize, 1) == 0 {
			x, shared = 3*random.Float64()-1.5, one(w.clusterSize > 1)*random.NormFloat64()
			a = one(random.Float64() < num.Sigmoid(0.8*x+one(w.bentTreatment)*(x*x-0.75)))
		}
		z, u := random.NormFloat64(), random.Float64()
		arm := one(u < 0.3+0.1*x) + 2*one(u > 0.7)
		base := 5 + x + z + 2*one(w.bentOutcome)*x*x + shared + (1+w.noise)*random.NormFloat64()
		for name, v := range map[string]float64{
			"x":       x,
			"z":       z,
			"a":       a,
			"y":       base + 2*a,
			"before":  x + random.NormFloat64(),
			"side":    one(z > 0),
			"visits":  2 + a,
			"arm3":    arm,
			"y3":      base + arm*arm,
			"cluster": float64(i / max(w.clusterSize, 1)),
			"w":       math.Exp(0.6 * random.NormFloat64()),
		} {
			columns[name] = append(columns[name], v)
		}
	}
	var all []*table.Column
	for _, name := range []string{"x", "z", "a", "y", "before", "side", "visits", "arm3", "y3", "cluster", "w"} {
		all = append(all, table.Numbers(name, columns[name]))
	}
	data, _ := table.New(all...)
	return data
}

const plainStudy = "{treatment: a, outcome: y, covariates: [x, z], learners: linear, " +
	"placebo: false, sensitivity: false}"

// runOn runs the plain study with some keys set.
func runOn(t *testing.T, data *table.Table, o pipeline.Options, assignments ...string) *pipeline.Output {
	t.Helper()
	o.Table = data
	out, err := pipeline.Run(t.Context(), plainWith(t, assignments...), o)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func estimatesOn(t *testing.T, data *table.Table, assignments ...string) []result.Estimate {
	t.Helper()
	return runOn(t, data, pipeline.Options{}, assignments...).Result.Estimates
}
