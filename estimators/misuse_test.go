package estimators

import (
	"math"
	"testing"
)

func TestInferGivesNoIntervalForArgumentsThatMeanNothing(t *testing.T) {
	e := Mean([]float64{1, 2, 6}, nil, nil)
	for name, i := range map[string]Interval{
		"a level in percent": Infer(e, nil, 95),
		"no level":           Infer(e, nil, 0),
		"too few clusters":   Infer(e, []int32{0, 1}, 0.95),
		"empty clusters":     Infer(e, []int32{}, 0.95),
		"a missing cluster":  Infer(e, []int32{0, -1, 1}, 0.95),
	} {
		if i.Estimate != 3 || !math.IsNaN(i.Low) || !math.IsNaN(i.High) {
			t.Errorf("%s gives %+v", name, i)
		}
	}
}
