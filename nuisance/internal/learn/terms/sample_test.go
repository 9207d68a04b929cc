package terms

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
)

// u and v are standardised already, and orthogonal. y = 10 + 4u + 3uv is 0.8u + 0.6uv on the working scale.
var (
	u  = []float64{-1, -1, 1, 1}
	v  = []float64{-1, 1, -1, 1}
	y  = []float64{9, 3, 11, 17}
	uv = Term{{Linear, 0, 0}, {Linear, 1, 0}}
)

// sampleOf returns a sample of so many copies of the rows. A target of 0 and 1 is binary.
func sampleOf(copies, folds int, target []float64, x ...[]float64) (*Sample, learn.Data) {
	d := learn.Data{Y: slices.Repeat(target, copies), Train: num.Every(copies * len(target))}
	d.Binary = table.Numbers("y", target).Kind() == table.Binary
	for _, values := range x {
		d.X = append(d.X, table.Numbers("x", slices.Repeat(values, copies)))
	}
	return NewSample(d, NewTarget(d), dense.New(d), folds, 1), d
}

func TestAPoolsMomentsMatchHandArithmetic(t *testing.T) {
	// The rows fill several blocks and end in a part of one. Five terms fill neither pairs nor fours.
	const n = 4 * 777
	perRow := func(sums ...float64) []float64 {
		return num.Map(len(sums), func(j int) float64 { return sums[j] / n })
	}
	for _, folds := range []int{1, 3} {
		s, _ := sampleOf(n/4, folds, y, u, v)
		p, err := NewPool(t.Context(), s, []Term{{}, Of(0), Of(1), uv, {{Above, 0, 0}}})
		if err != nil {
			t.Fatal(err)
		}
		if err := p.Fetch(t.Context(), []int{4, 0, 1, 2, 3}); err != nil {
			t.Fatal(err)
		}
		if len(p.Folds) != folds {
			t.Errorf("%d folds, want %d", len(p.Folds), folds)
		}
		near.Check(t, "the energy", p.Energy/n, 1, 1e-5)
		near.CheckAll(t, "the products with the response", perRow(p.Target...), []float64{0, 0.8, 0, 0.6, 0.4}, 1e-5)
		near.CheckAll(t, "the squares", perRow(p.Square...), []float64{1, 1, 1, 1, 0.5}, 1e-5)
		near.CheckAll(t, "the spreads", perRow(p.Spread(0), p.Spread(1), p.Spread(4)), []float64{0, 1, 0.25}, 1e-5)
		for j, want := range [][]float64{
			{1, 0, 0, 0, 0.5},
			{0, 1, 0, 0, 0.5},
			{0, 0, 1, 0, 0},
			{0, 0, 0, 1, 0},
			{0.5, 0.5, 0, 0, 0.5},
		} {
			near.CheckAll(t, "a row of the Gram matrix", perRow(p.Gram[j]...), want, 1e-5)
		}
	}
}

func TestScreeningRanksTermsByWhatTheModelLeaves(t *testing.T) {
	s, _ := sampleOf(25, 1, y, u, v)
	candidates := []Term{uv, Of(1), Of(0), {}}
	for name, c := range map[string]struct {
		model Model
		gains []float64 // 100 rows times the share of the residual that the term explains
		best  []Term
	}{
		"no term": {s.Null(), []float64{36, 0, 64, 0}, []Term{Of(0), uv}},
		"u":       {Model{Terms: []Term{Of(0)}, Beta: []float64{0.8}}, []float64{100, 0, 0, 0}, []Term{uv}},
	} {
		leads, err := s.Leads(t.Context(), c.model, candidates)
		if err != nil {
			t.Fatal(err)
		}
		gains := num.Map(len(leads), func(j int) float64 { return leads[j].Gain })
		near.CheckAll(t, "the gains after "+name, gains, c.gains, 1e-3)
		if best, err := s.Screen(t.Context(), c.model, candidates, 3, 1); err != nil || !slices.Equal(best, c.best) {
			t.Errorf("after %s the best are %v (%v), want %v", name, best, err, c.best)
		}
	}
}

func TestATermThatFitsALoneOutlierGainsAboutOne(t *testing.T) {
	// The outlier is √99 standard deviations out, so its term explains all 100 of the deviance, against a noise of 99.
	lone := make([]float64, 100)
	lone[7] = 5
	s, _ := sampleOf(1, 1, lone, lone)
	leads, err := s.Leads(t.Context(), s.Null(), []Term{{{Above, 0, 1}}})
	if err != nil {
		t.Fatal(err)
	}
	near.Check(t, "the noise", leads[0].Noise, 99, 1e-3)
	near.Check(t, "the gain", leads[0].Gain, 100.0/99, 1e-5)
}

func TestAStepThatOvershootsIsHalved(t *testing.T) {
	s, _ := sampleOf(1, 1, []float64{1, 1, 1, 0})
	constant := func(score float64) Model { return Model{Terms: []Term{{}}, Beta: []float64{score}} }
	free := func(Model) float64 { return 0 }
	best := math.Log(3)
	// The deviance is 5.55 at zero, 8.89 at four times the best score, and 5.24 at twice it, a chance of 0.9.
	got, gain := s.Step(constant(0), constant(4*best), free)
	near.Check(t, "the score", got.Beta[0], 2*best, 1e-12)
	near.Check(t, "the gain", gain, 2*(3*math.Log(0.9)+math.Log(0.1)-4*math.Log(0.5)), 1e-5)

	got, gain = s.Step(constant(best), constant(5), free)
	near.CheckAll(t, "the score and gain of a step from the best", []float64{got.Beta[0], gain}, []float64{best, 0}, 0)
}

func TestAFenceHoldsFeaturesNearTheirTrainingRange(t *testing.T) {
	s, d := sampleOf(1, 1, y, u, v)
	s.Fence()
	m := Model{Terms: []Term{Of(0)}, Beta: []float64{0.8}}
	for setting, want := range map[float64]float64{0.5: 12, 100: 10 + 4*1.5, -100: 10 - 4*1.5} {
		q := learn.Query{Rows: d.Train[:1], At: [][]learn.Setting{{{Column: 0, Value: setting}}}}
		out, err := s.Answer(t.Context(), m, q, s.Value())
		if err != nil {
			t.Fatal(err)
		}
		near.Check(t, "the prediction", out.Values[0][0], want, 1e-5)
	}
}
