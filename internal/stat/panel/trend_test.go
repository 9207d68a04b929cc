package panel_test

import (
	"testing"

	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/panel"
)

func TestBreakdownMatchesHandArithmetic(t *testing.T) {
	// The gaps 1, 0.2 and the base's 0 step by 0.8 over two periods and by 0.2 over one.
	// Only the effect, 3, has noise, of 0.5.
	family := infer.Family{Values: []float64{1, 0.2, 3}, Covariance: []float64{0, 0, 0, 0, 0, 0, 0, 0, 0.25}}
	b := panel.NewBreak(family, []int{3, 1}, 1.5, 1)
	estimate, interval := b.Breakdown(0.95)
	low, _ := b.Interval(interval, 0.95)
	near.Check(t, "the breakdown", estimate, 3/(0.4*1.5), 1e-8)
	if !near.Equal(interval, (3-0.98)/0.6, 0.05) || !near.Equal(low, 0, 1e-9) {
		t.Errorf("the interval breaks down at %v, where it starts at %v", interval, low)
	}
}
