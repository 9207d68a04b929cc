package num

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

func TestFormatKeepsSensibleDigits(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0", 0.012345: "0.0123", -12.345: "-12.3", 999.7: "1,000", -1794.3: "-1,794", 1234567.8: "1,234,568",
		2e20: "2e+20", math.Inf(-1): "-∞",
	} {
		if got := Format(x); got != want {
			t.Errorf("Format(%v) = %q, want %q", x, got, want)
		}
	}
	if got := Format(math.Copysign(0, -1)); got != "0" {
		t.Errorf("Format(-0) = %q, want 0", got)
	}
}

func TestQuantileInterpolates(t *testing.T) {
	if got := Quantile([]float64{1, 2, 4, 8}, 0.75); got != 5 {
		t.Errorf("Quantile = %v, want 5", got)
	}
}

func TestSolverPassesOverACollinearColumn(t *testing.T) {
	// The second column is twice the first; the others solve [4 2; 2 3]x = (8, 8).
	s := NewSolver([]float64{4, 8, 2, 8, 16, 4, 2, 4, 3}, 3)
	got := s.Solve([]float64{8, 16, 8})
	if !slices.Equal(s.Dropped, []int{1}) || !near.Equal(got[0], 1, 1e-12) || got[1] != 0 ||
		!near.Equal(got[2], 2, 1e-12) {
		t.Errorf("Solve = %v dropping %v, want [1 0 2] dropping [1]", got, s.Dropped)
	}
}

func TestNeighbouringPathsGiveDifferentSeeds(t *testing.T) {
	seen := map[Seed]bool{}
	for s := range Seed(50) {
		for i := -1; i < 50; i++ {
			seen[s.At(i)] = true
		}
		seen[s.For("ab")], seen[s.For("ba")] = true, true
	}
	if want := 50 * 53; len(seen) != want {
		t.Errorf("%d distinct seeds, want %d", len(seen), want)
	}
}

func TestNestedLoopsKeepToTheThreadLimit(t *testing.T) {
	var running, visited atomic.Int64
	ctx := WithThreads(t.Context(), 3)
	err := Each(ctx, 8, 8, func(ctx context.Context, _ int) error {
		return For(ctx, 10, func(ctx context.Context, _ int) error {
			return For(ctx, 10, func(context.Context, int) error {
				defer running.Add(-1)
				if n := running.Add(1); n > 3 {
					return fmt.Errorf("%d bodies at once", n)
				}
				visited.Add(1)
				return nil
			})
		})
	})
	if err != nil || visited.Load() != 800 {
		t.Errorf("visited %d with error %v, want 800", visited.Load(), err)
	}
}

func TestAFailureOutranksTheCancellationsItCauses(t *testing.T) {
	cause := errors.New("cause")
	err := Each(t.Context(), 2, 2, func(ctx context.Context, i int) error {
		if i == 1 {
			return cause
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, cause) {
		t.Errorf("got %v, want the cause", err)
	}
}

func TestAPanicBecomesAnError(t *testing.T) {
	err := For(t.Context(), 4, func(context.Context, int) error { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v, want the panic's message", err)
	}
}
