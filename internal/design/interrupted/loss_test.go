package interrupted_test

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

func TestUnevenLossAroundTheStartIsFlagged(t *testing.T) {
	whole := world{before: 100, after: 20}.draw(1)
	for want, lost := range map[result.Status][]int{
		result.Pass: {5, 25, 45, 65, 85, 105},
		result.Warn: {102, 105, 108, 111},
		result.Fail: {101, 102, 104, 105, 107, 108, 110, 111, 113, 115, 117},
	} {
		times, y := slices.Clone(whole.Column("t").Values()), slices.Clone(whole.Column("y").Values())
		times[10] = math.NaN()
		for _, i := range lost {
			y[i] = math.NaN()
		}
		data, _ := table.New(table.Numbers("t", times), table.Numbers("y", y))
		if got := status(run(t, data, "missing=drop"), "attrition"); got != want {
			t.Errorf("without the rows %v, attrition is %s, not %s", lost, got, want)
		}
	}
}
