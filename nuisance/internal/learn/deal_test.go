package learn

import (
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
)

func TestDealKeepsClustersTogetherAndSharesOutARareClass(t *testing.T) {
	d := Data{Y: make([]float64, 200), Binary: true, Train: num.Where(200, func(i int) bool { return i%2 == 0 })}
	for _, i := range []int{0, 10, 20, 30, 40} {
		d.Y[i] = 1
	}
	for _, part := range d.Deal(5, 1) {
		if ones := num.Sum(num.Take(d.Y, part)); len(part) != 20 || ones != 1 {
			t.Errorf("a part has %d rows and %v ones, want 20 and 1", len(part), ones)
		}
	}
	d.Cluster = num.Map(200, func(i int) int32 { return int32(i / 70 * 9) })
	parts := d.Deal(5, 1)
	if all := slices.Sorted(slices.Values(slices.Concat(parts...))); len(parts) != 3 || !slices.Equal(all, d.Train) {
		t.Fatalf("three clusters were dealt as %v", parts)
	}
	for _, part := range parts {
		if d.Cluster[part[0]] != d.Cluster[part[len(part)-1]] {
			t.Errorf("the part %v mixes clusters", part)
		}
	}
}
