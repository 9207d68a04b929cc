package bin

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
)

func sizes(c *Column) []int {
	rows := make([]int, c.Count)
	for _, code := range c.Codes {
		rows[code]++
	}
	return rows
}

func TestFewValuesGetABinEach(t *testing.T) {
	values := []float64{5, math.NaN(), math.Inf(-1), 0, math.Copysign(0, -1), math.Nextafter(5, 6), math.Inf(1)}
	c := Of(table.Numbers("", values), Max)
	want := []uint8{3, 0, 1, 2, 2, 4, 5}
	if !slices.Equal(c.Codes, want) || c.Count != 6 || c.Bin(1) != 2 || c.Bin(4) != 3 {
		t.Errorf("got %v in %d bins, want %v in 6", c.Codes, c.Count, want)
	}
}

func TestManyValuesFillTheBinsEvenlyAndInOrder(t *testing.T) {
	random := num.Seed(1).Rand()
	for _, common := range []float64{0, math.NaN()} {
		for _, share := range []float64{0.2, 0.99} {
			values := num.Map(200_000, func(int) float64 {
				if random.Float64() < share {
					return common
				}
				return math.Exp(5 * random.NormFloat64())
			})
			slices.Sort(values)
			c := Of(table.Numbers("", values), 100)
			others, even := sizes(c)[1:], (1-share)*200_000/100
			if !slices.IsSorted(c.Codes) || len(others) < 98 || len(others) > 100 ||
				!near.AtMost(slices.Max(others), 1.5*even) {
				t.Errorf("with %v in %v of the rows, the bins hold %v", common, share, sizes(c))
			}
		}
	}
}

func TestAColumnIsBinnedOnceForEachNumberOfBins(t *testing.T) {
	column := table.Numbers("", []float64{1, 2, 3})
	if first := Of(column, 9); Of(column, 9) != first || Of(column, 2) == first {
		t.Error("a view is not kept for each number of bins")
	}
}
