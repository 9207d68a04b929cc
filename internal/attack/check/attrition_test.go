package check

import (
	"slices"
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

func TestASmallArmHidesNoLossBetweenLargeOnes(t *testing.T) {
	// 2 of 4 against 10% is the widest gap, but within chance. 30% against 10% of 1,000 each is not.
	least, most, chance := plainestGap([]loss{{"a", 1000, 100}, {"b", 4, 2}, {"c", 1000, 300}}, 0.03)
	if least.arm != "a" || most.arm != "c" || !near.AtMost(chance, 0.06) {
		t.Errorf("got %v and %v with a chance gap of %v, want a and c with 2.94·√(0.16/500) = 0.053",
			least, most, chance)
	}
}

func TestADoseIsJudgedInHalves(t *testing.T) {
	got := halves([]loss{{"10", 30, 3}, {"2", 5, 4}, {"9", 40, 20}, {"12", 10, 1}})
	if want := []loss{{"9 or less", 45, 24}, {"10 or more", 40, 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
