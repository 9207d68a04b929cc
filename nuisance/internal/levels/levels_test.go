package levels

import (
	"fmt"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
)

// pairs is a regression with two rows in each of 100 levels, whose targets are ±effect, then plus and minus 1.
func pairs(effect float64) (Data, []int32) {
	const n = 200
	return Data{
		Factors:   []Factor{{Of: num.Map(n, func(i int) int32 { return int32(i / 2) }), Count: n / 2}},
		Y:         num.Map(n, func(i int) float64 { return effect*float64(1-i&2) + float64(1-2*(i&1)) }),
		Predicted: make([]float64, n), Arm: func(int32) int { return 0 }, Arms: 1,
	}, num.Map(n, func(i int) int32 { return int32(i) })
}

func TestALevelGetsItsMeanOrItsBestPrediction(t *testing.T) {
	// A pair's product is effect² - 1 and its mean square effect² + 1. For an effect of 3 the
	// variances are so 8 between and 2 within, and the best prediction is 3·2/(2 + 2/8).
	for _, c := range []struct {
		effect   float64
		unshrunk bool
		want     float64
	}{{3, true, 3}, {3, false, 8.0 / 3}, {0.5, true, 0}} {
		d, rows := pairs(c.effect)
		d.Unshrunk = c.unshrunk
		if got := Fit(d, rows).Apply(0, 0, 0); !near.Equal(got, c.want, 1e-12) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestOnlyRareLevelsAreTakenAway(t *testing.T) {
	// Half the rows are in one city, and the rest in towns of four.
	const n = 800
	town := func(i int) int { return max(0, i/4-99) }
	x := []*table.Column{
		table.Texts("place", num.Map(n, func(i int) string { return fmt.Sprint(town(i)) })),
		table.Numbers("income", num.Map(n, func(i int) float64 { return float64(town(i) + i%2) })),
		table.Numbers("height", num.Map(n, func(i int) float64 { return float64(town(i)) })),
		table.Numbers("sex", num.Map(n, func(i int) float64 { return float64(i % 2) })),
	}
	columns, factors := Separate(x, func(string) bool { return false })
	names := num.Map(len(columns), func(k int) string { return columns[k].Name() })
	if !slices.Equal(names, []string{"place", "income", "height", "sex", "mean of income by place"}) ||
		len(factors) != 1 {
		t.Fatalf("the columns are %q, with %d factors", names, len(factors))
	}
	of, mean := factors[0].Of, columns[4].Values()[n-1]
	if len(columns[0].Levels()) != 2 || of[0] != -1 || of[n-1] < 0 || !near.Equal(mean, 100.5, 1e-9) {
		t.Errorf("levels %q; the city is %d, the last town %d, and its mean %v",
			columns[0].Levels(), of[0], of[n-1], mean)
	}
	if _, factors := Separate(x, func(name string) bool { return name == "place" }); factors != nil {
		t.Error("a column that was to stay was taken away")
	}
}
