package stack

import (
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

// orthogonal is evidence in which member k's error is sizes[k] times a pattern of signs of its own.
func orthogonal(sizes ...float64) Evidence {
	const rows = 8000
	return Evidence{
		Members: len(sizes), Rows: num.Map(rows, func(i int) int32 { return int32(i) }), Y: make([]float64, rows),
		Predicted: func(k int, i int32) float64 { return sizes[k] * float64(1-2*(i>>k&1)) },
	}
}

func TestIndependentErrorsAreWeighedByTheirPrecision(t *testing.T) {
	got, want := Weigh(orthogonal(1, 2, 2)).Shares, []float64{4.0 / 6, 1.0 / 6, 1.0 / 6}
	if !near.All(got, want, 0.002) {
		t.Errorf("shares %v, want %v", got, want)
	}
}

func TestNoShareIsNegative(t *testing.T) {
	// Twice the first member less the second would be exact.
	ev := orthogonal(1, 1)
	ev.Predicted = func(k int, _ int32) float64 { return float64(k + 1) }
	if got := Weigh(ev).Shares; !near.All(got, []float64{1, 0}, 0.002) {
		t.Errorf("shares %v, want 1 and 0", got)
	}
}

func TestAnAllowanceMovesTheShares(t *testing.T) {
	// Over n, the loss is s² + (1-s)² - s/2, which is least at 5/8.
	ev := orthogonal(1, 1)
	ev.Allowance = []float64{4000, 0}
	if got := Weigh(ev).Shares; !near.All(got, []float64{0.625, 0.375}, 0.002) {
		t.Errorf("shares %v, want 0.625 and 0.375", got)
	}
}

func TestRowsCountByTheirWeights(t *testing.T) {
	// Each member is wrong on half the rows, and the second member's half weighs three times as much.
	ev := orthogonal(1, 1)
	ev.W = num.Map(8000, func(i int) float64 { return float64(1 + 2*(i%2)) })
	ev.Predicted = func(k int, i int32) float64 { return float64(1 - (int(i)+k)%2) }
	if got := Weigh(ev).Shares; !near.All(got, []float64{0.75, 0.25}, 0.002) {
		t.Errorf("shares %v, want 0.75 and 0.25", got)
	}
}

func TestAPartGetsItsOwnBlendOnlyWhereThatIsPlainlyBetter(t *testing.T) {
	ev := orthogonal(1, 1)
	part, same := ev.Rows[:400], ev.Predicted
	if _, own := Within(ev, part, Weigh(ev)); own {
		t.Error("a part like the whole got a blend of its own")
	}
	ev.Predicted = func(k int, i int32) float64 {
		if k == 1 && i < 400 {
			return 0
		}
		return same(k, i)
	}
	if b, own := Within(ev, part, Weigh(ev)); !own || !near.All(b.Shares, []float64{0, 1}, 0.002) {
		t.Errorf("where the second member is exact, the shares are %v", b.Shares)
	}
}

func TestAStretchFollowsTheDisagreementUpToTheResiduals(t *testing.T) {
	// The blend is 5 ± 2, and each member is 0.2 from it: the stretch is strength · 0.04/4.
	// The residuals' variance is 0.25, which allows 0.25/4.
	members, b := [][]float64{{3.2, 2.8, 7.2, 6.8}, {2.8, 3.2, 6.8, 7.2}}, Blend{Shares: []float64{0.5, 0.5}}
	ev := Evidence{
		Rows:      []int32{0, 1, 2, 3},
		Y:         []float64{3, 3, 7, 8},
		Predicted: func(k int, i int32) float64 { return members[k][i] },
	}
	for strength, want := range map[float64][]float64{0: {3, 4, 7}, 4: {3, 3.96, 7.08}, 1000: {3, 3.9375, 7.125}} {
		// The first would fall below every target.
		got := Stretches(ev, []Part{{ev.Rows, b}}, strength)[0].Apply([]float64{3, 4, 7})
		if !near.All(got, want, 0.002) {
			t.Errorf("strength %v gives %v, want %v", strength, got, want)
		}
	}
}
