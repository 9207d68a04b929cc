package mediation_test

import (
	"flag"
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

var draws = flag.Int("draws", 10, "the draws of each world that tries mediator_fit")

// crossedWorld has a treatment that moves the mediator only where z is 1, and a mediator that moves the outcome
// by 1 where z is 0, and by slope where z is 1. So both indirect effects are half of slope.
func crossedWorld(seed, n int, slope float64) *table.Table {
	random := num.Seed(seed).Rand()
	x := num.Map(n, func(int) float64 { return random.NormFloat64() })
	z := num.Map(n, func(i int) float64 { return float64(i % 2) })
	a := num.Map(n, func(i int) float64 { return num.Indicator(random.Float64() < num.Sigmoid(0.5*x[i])) })
	m := num.Map(n, func(i int) float64 { return a[i]*z[i] + 0.5*x[i] + random.NormFloat64() })
	y := num.Map(n, func(i int) float64 { return a[i] + (1+(slope-1)*z[i])*m[i] + x[i] + random.NormFloat64() })
	t, _ := table.New(table.Numbers("x", x), table.Numbers("z", z), table.Numbers("a", a), table.Numbers("m", m),
		table.Numbers("y", y))
	return t
}

func TestAMediatorWhoseEffectVariesUnseenIsCaught(t *testing.T) {
	r := run(t, crossedWorld(1, 2000, 0), "placebo=false", "sensitivity=false")
	c, e := check(r, "mediator_fit"), r.Estimates[0]
	if c.Status != result.Warn || !near.AtLeast(float64(c.Value), 0.5*math.Abs(float64(e.Estimate/e.StdError))) {
		t.Errorf("a true 0 is estimated as %v ± %v, and the check gives %+v", e.Estimate, e.StdError, c)
	}
}

func TestMediatorFitWarnsOfWrongSplitsAlone(t *testing.T) {
	slow.Test(t)
	for name, c := range map[string]struct {
		data   func(seed int) *table.Table
		keys   []string
		flawed bool
	}{
		"plain":     {data: func(seed int) *table.Table { return world(seed, 1000, 0) }},
		"200 rows":  {data: func(seed int) *table.Table { return world(seed, 200, 0) }},
		"one slope": {data: func(seed int) *table.Table { return crossedWorld(seed, 2000, 1) }},
		"every key": {
			data: func(seed int) *table.Table { return world(seed, 1000, 0) },
			keys: []string{"mediator=[m, noise]", "cluster=site", "weights=w", "by=half"},
		},
		"two slopes": {data: func(seed int) *table.Table { return crossedWorld(seed, 2000, 0) }, flawed: true},
	} {
		warned := 0
		for seed := range *draws {
			r := run(t, c.data(seed), append(c.keys, "placebo=false", "sensitivity=false")...)
			warned += int(num.Indicator(check(r, "mediator_fit").Status != result.Pass))
		}
		t.Logf("%s: %d of %d warn", name, warned, *draws)
		if c.flawed && warned < *draws*9/10 || !c.flawed && warned > 1+*draws/20 {
			t.Errorf("%s: %d of %d warn", name, warned, *draws)
		}
	}
}
