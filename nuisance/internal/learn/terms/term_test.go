package terms

import (
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func TestEachShapeMatchesHandArithmetic(t *testing.T) {
	s, d := sampleOf(1, 1, []float64{1, 2, 3, 4}, u, v)
	for name, c := range map[string]struct {
		term Term
		want []float64
	}{
		"the intercept":        {Term{}, []float64{1, 1, 1, 1}},
		"a feature":            {Of(1), v},
		"a rising hinge":       {Term{{Rising, 0, 0.25}}, []float64{0, 0, 0.75, 0.75}},
		"a falling hinge":      {Term{{Falling, 0, 0.25}}, []float64{1.25, 1.25, 0, 0}},
		"a step up":            {Term{{Above, 0, 0.25}}, []float64{0, 0, 1, 1}},
		"a step down":          {Term{{Below, 0, 0.25}}, []float64{1, 1, 0, 0}},
		"a step up at a tie":   {Term{{Above, 0, -1}}, []float64{0, 0, 1, 1}},
		"a step down at a tie": {Term{{Below, 0, 1}}, []float64{1, 1, 0, 0}},
		"a product":            {Term{{Falling, 0, 0.25}, {Linear, 1, 0}}, []float64{-1.25, 1.25, 0, 0}},
	} {
		got, err := s.Scores(t.Context(), Model{Terms: []Term{c.term}, Beta: []float64{1}}, d.Train, nil)
		if err != nil {
			t.Fatal(err)
		}
		near.CheckAll(t, name, got, c.want, 1e-6)
	}
}

func TestEqualProductsAreOneTerm(t *testing.T) {
	x, step := Of(0), Term{{Above, 1, 0.5}}
	both := []Term{x, step}
	// A step times itself is the step, and the order of factors is nothing.
	want := []Term{{x[0], x[0]}, {x[0], step[0]}, step}
	if got := Union(Products(both, both)); !slices.Equal(got, want) {
		t.Errorf("the products are %v, want %v", got, want)
	}
	full := Term{x[0], x[0], x[0], step[0]}
	if got := Products([]Term{full}, both); !slices.Equal(got, []Term{full}) {
		t.Errorf("a term of four factors gives %v, want only itself", got)
	}
}

func TestHingesOpenTowardsTheNearerTail(t *testing.T) {
	// 0 to 4 have mean 2 and variance 2. A column of two values can have no hinge.
	x := []float64{0, 1, 2, 3, 4}
	s, _ := sampleOf(1, 1, x, x, []float64{0, 1, 0, 1, 1})
	got := s.Hinges(s.Linear(), 0.1, 0.3, 0.7, 0.9)
	if len(got) != 2 || got[0][0].Shape != Falling || got[1][0].Shape != Rising {
		t.Fatalf("the hinges are %v, want a falling one and a rising one", got)
	}
	cuts := num.Map(2, func(k int) float32 { return got[k][0].Cut })
	near.CheckAll(t, "the cuts", cuts, []float32{-0.707107, 0.707107}, 1e-6)
}

func TestAPartOfAStepMixesTheTermsOfBothModels(t *testing.T) {
	from := Model{Terms: []Term{{}, Of(0)}, Beta: []float64{4, 8}}
	got := from.Towards(Model{Terms: []Term{Of(1), {}}, Beta: []float64{12, 8}}, 0.25)
	if !slices.Equal(got.Terms, []Term{Of(1), {}, Of(0)}) || !slices.Equal(got.Beta, []float64{3, 5, 6}) {
		t.Errorf("a quarter of the way is %v, want 5 + 6·x0 + 3·x1", got)
	}
}
