package nuisance

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
)

func TestAutoAdjustsForHundredsOfLevels(t *testing.T) {
	// Each store moves x, the treatment and the outcome. The effect is 1.
	const n, stores = 3000, 300
	r := num.Seed(1).Rand()
	store := num.Map(stores, func(int) float64 { return r.NormFloat64() })
	x := num.Map(n, func(i int) float64 { return store[i/10] + r.NormFloat64() })
	a := num.Map(n, func(i int) float64 { return num.Indicator(r.Float64() < num.Sigmoid(store[i/10])) })
	y := num.Map(n, func(i int) float64 { return x[i] + 2*store[i/10] + a[i] + 0.3*r.NormFloat64() })
	m := Model{
		X: []*table.Column{table.Texts("store", num.Map(n, func(i int) string { return fmt.Sprint(i / 10) }))},
		Y: table.Numbers("y", y), Arm: table.Numbers("a", a), Arms: 2, Unshrunk: true,
	}
	m.X = append(m.X, table.Numbers("x", x))
	p := fitKind(t, 1, alternating(n, 3), m, "auto")
	effect := num.Mean(p.Values[1], nil) - num.Mean(p.Values[0], nil)
	missed := math.Sqrt(num.MeanOf(n, nil, func(i int) float64 {
		miss := p.Values[0][i] - x[i] - 2*store[i/10]
		return miss * miss
	}))
	if !near.Equal(effect, 1, 0.05) || !near.AtMost(missed, 0.2) {
		t.Errorf("the effect is %v, and the control's outcome is missed by %v", effect, missed)
	}
	if !reflect.DeepEqual(p, fitKind(t, 3, alternating(n, 3), m, "auto")) {
		t.Error("three threads change the answer")
	}
}
