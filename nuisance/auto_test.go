package nuisance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/stat/doubt"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func normals(n int, seed num.Seed) []float64 {
	r := seed.Rand()
	return num.Map(n, func(int) float64 { return r.NormFloat64() })
}

func coins(chances []float64, seed num.Seed) *table.Column {
	r := seed.Rand()
	toss := func(i int) float64 { return num.Indicator(r.Float64() < chances[i]) }
	return table.Numbers("a", num.Map(len(chances), toss))
}

func TestAPropensityDoesNotRunAwayInALongTail(t *testing.T) {
	const n = 3000
	z := normals(n, 1)
	spend := num.Map(n, func(i int) float64 { return math.Exp(1.5 * z[i]) })
	spend[0] = 1e6
	truth := num.Map(n, func(i int) float64 { return num.Sigmoid(0.5*z[i] - 2) })
	m := Model{X: []*table.Column{table.Numbers("spend", spend)}, Y: coins(truth, 2)}
	p, _ := keptFit(t, NewEngine(Options{}), alternating(n, 2), m, 1e-9)
	near.Check(t, "the greatest propensity", slices.Max(p.Values[0]), slices.Max(truth), 0.15)
}

// The arms hardly meet beyond ±1, and the outcome bends just there. The effect is 1 everywhere.
func TestTheEffectIsHeldToItsTrendWhereAnArmIsSparse(t *testing.T) {
	const n = 2000
	u, v, w, noise := normals(n, 1), normals(n, 2), normals(n, 3), normals(n, 4)
	g := num.Map(n, func(i int) float64 { return num.Sigmoid(2 * (u[i] + v[i] + w[i])) })
	a := coins(g, 5)
	y := num.Map(n, func(i int) float64 { return -3*math.Sin(2*g[i]) + 2*v[i] + a.Values()[i] + 0.3*noise[i] })
	m := Model{
		X: []*table.Column{table.Numbers("u", u), table.Numbers("v", v), table.Numbers("w", w)},
		Y: table.Numbers("y", y), Arm: a, Arms: 2, Unshrunk: true,
	}
	p, _ := keptFit(t, NewEngine(Options{}), alternating(n, 3), m, 1e-9)
	if doubt.Of(&p).Moved == nil || !strings.Contains(p.Chosen, "sparse") {
		t.Fatalf("nothing was held: %s", p.Chosen)
	}
	near.Check(t, "the mean effect", num.Mean(p.Values[1], nil)-num.Mean(p.Values[0], nil), 1, 0.15)
	for i, moved := range doubt.Of(&p).Moved {
		if math.Abs(g[i]-0.5) < 0.1 && moved != 0 {
			t.Fatalf("row %d, whose propensity is %.2f, was moved by %v", i, g[i], moved)
		}
	}
}

func TestAShiftTakesAwayWhatStraysBeyondTheUsual(t *testing.T) {
	// The treated are sparse below 0.1. The bands from 0.05 and from 0.025 down are held by two thirds, and wholly.
	s := newSparseness(1, 0.5, 10_000)
	steps := s.shifts([]float64{0.04, 0.03, 0.02}, []float64{2, 4, -1}, 3)
	got := []float64{0.5, 0.07, 0.035, 0.015, 0.001}
	scorer.Apply(steps, got)
	near.CheckAll(t, "the shifts", got, []float64{0, 0, -3 * 0.9 * 2 / 3, 0.1, 0}, 1e-12)
}

func TestASharedSearchNeverSeesTheHeldOutRows(t *testing.T) {
	const n = 32_000
	u, v, noise := normals(n, 1), normals(n, 2), normals(n, 3)
	x := []*table.Column{table.Numbers("u", u), table.Numbers("v", v)}
	truth := num.Map(n, func(i int) float64 { return math.Abs(u[i]) + u[i]*v[i] })
	chances := num.Map(n, func(i int) float64 { return num.Sigmoid(truth[i] - 1) })
	folds := alternating(n, 4)
	for kind, c := range map[string]struct{ y, truth []float64 }{
		"rules":             {num.Added(slices.Clone(truth), noise), truth},
		"lasso_boost":       {coins(chances, 4).Values(), chances},
		"hasty_lasso_boost": {num.Added(slices.Clone(truth), noise), truth},
	} {
		m := Model{X: x, Y: table.Numbers("y", c.y), Learner: spec.Learner{Kind: kind}}
		p, _ := keptFit(t, NewEngine(Options{}), folds, m, 1e-9)
		missed := squaredError(p.Values[0], c.truth)
		near.Check(t, kind+": the share of the variance left", missed/num.Variance(c.truth, nil), 0, 0.02)

		m.On = num.Where(n, func(i int) bool { return folds.Of[i] == 1 })
		m.Y = table.Numbers("y", num.Map(n, func(i int) float64 { return c.y[i] * num.Indicator(folds.Of[i] != 1) }))
		blind, err := NewEngine(Options{}).Fit(t.Context(), folds, m)
		if err != nil || !slices.Equal(num.Take(blind[0].Values[0], m.On), num.Take(p.Values[0], m.On)) {
			t.Errorf("%s: a fold's own targets change its predictions (%v)", kind, err)
		}
	}
}

func TestFoldsThatShareASearchOfAWideTableShareItsColumns(t *testing.T) {
	const n, width = 25_000, 170
	x := num.Map(width, func(c int) *table.Column {
		return table.Numbers(fmt.Sprint("x", c), normals(n, num.Seed(c+1)))
	})
	u, v := x[0].Values(), x[width-1].Values()
	truth := num.Map(n, func(i int) float64 { return math.Abs(u[i]) + v[i] })
	y := table.Numbers("y", num.Added(normals(n, 999), truth))
	m := Model{X: x, Y: y, Learner: spec.Learner{Kind: "hasty_rules"}}
	p, _ := keptFit(t, NewEngine(Options{}), alternating(n, 4), m, 1e-9)
	missed := squaredError(p.Values[0], truth)
	near.Check(t, "the mean squared error", missed, 0, 0.03)
}

// No hinge or pair can see a box in two columns' signs.
func TestTreesTakeWhatALassoLeavesOfALargeTable(t *testing.T) {
	const n = 32_000
	u, v, w := normals(n, 1), normals(n, 2), normals(n, 3)
	truth := num.Map(n, func(i int) float64 { return 4 * num.Indicator(min(u[i], v[i]) > 0) })
	m := Model{
		X: []*table.Column{table.Numbers("u", u), table.Numbers("v", v), table.Numbers("w", w)},
		Y: table.Numbers("y", num.Added(normals(n, 4), truth)), Learner: spec.Learner{Kind: "hasty_lasso_boost"},
	}
	p, _ := keptFit(t, NewEngine(Options{}), alternating(n, 4), m, 1e-9)
	missed := squaredError(p.Values[0], truth)
	near.Check(t, "the share of the variance left", missed/num.Variance(truth, nil), 0, 0.06)
}

func squaredError(got, want []float64) float64 {
	return num.MeanOf(len(want), nil, func(i int) float64 { return (got[i] - want[i]) * (got[i] - want[i]) })
}
