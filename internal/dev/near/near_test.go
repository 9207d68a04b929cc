package near

import (
	"math"
	"testing"
)

// A witness notes a failure, and does not pass it on.
type witness struct {
	testing.TB
	failed bool
}

func (w *witness) Errorf(string, ...any) { w.failed = true }

func TestEachComparisonHoldsOnlyWhereItShouldAndNeverForNaN(t *testing.T) {
	type three = [3]float64
	passes := func(check func(testing.TB)) bool {
		w := &witness{TB: t}
		check(w)
		return !w.failed
	}
	for name, c := range map[string]struct {
		holds   func(three) bool
		yes, no three
	}{
		"Equal": {func(v three) bool { return Equal(v[0], v[1], v[2]) }, three{1, 3, 2}, three{1, 3, 1.9}},
		"Relative": {
			func(v three) bool { return Relative(v[0], v[1], v[2]) },
			three{-3, -4, 0.25},
			three{-4, -3, 0.25},
		},
		"Apart":   {func(v three) bool { return Apart(v[0], v[1], v[2]) }, three{1, 3, 2}, three{1, 3, 2.1}},
		"Between": {func(v three) bool { return Between(v[0], v[1], v[2]) }, three{1, 1, 1}, three{3, 1, 2}},
		"All":     {func(v three) bool { return All(v[:1], v[1:2], v[2]) }, three{1, 3, 2}, three{1, 3, 1}},
		"Check": {
			func(v three) bool { return passes(func(t testing.TB) { Check(t, "", v[0], v[1], v[2]) }) },
			three{1, 3, 2}, three{1, 3, 1},
		},
		"CheckAll": {
			func(v three) bool { return passes(func(t testing.TB) { CheckAll(t, "", v[:1], v[1:2], v[2]) }) },
			three{1, 3, 2}, three{1, 3, 1},
		},
	} {
		if !c.holds(c.yes) || c.holds(c.no) {
			t.Errorf("%s should hold for %v, and not for %v", name, c.yes, c.no)
		}
		for k := range c.yes {
			unknown := c.yes
			unknown[k] = math.NaN()
			if c.holds(unknown) {
				t.Errorf("%s holds for %v", name, unknown)
			}
		}
	}
	if All([]float64{1}, []float64{1, 1}, 1) {
		t.Error("All holds for lists of different lengths")
	}
	// The standard error of a fair coin's share in 100 runs is 0.05.
	if !Rate(0.64, 0.5, 100) || Rate(0.66, 0.5, 100) || Rate(math.NaN(), 0.5, 100) {
		t.Error("Rate should allow 0.5 ± 0.15 in 100 runs, and nothing else")
	}
}
