package decide_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/io/table"
)

func TestStepsMayBeDates(t *testing.T) {
	episodes := func(days ...float64) ([][]int32, error) {
		data, err := table.New(table.Numbers("e", []float64{1, 1, 1, 2, 2}), table.Dates("day", days))
		if err != nil {
			t.Fatal(err)
		}
		return decide.Log{Table: data}.Episodes("e", "day")
	}
	if got, err := episodes(59, 0, 31, 90, 120); !reflect.DeepEqual(got, [][]int32{{1, 2, 0}, {3, 4}}) {
		t.Errorf("months give %v, %v", got, err)
	}
	for want, days := range map[string][]float64{
		"from 1970-01-08 to 1970-01-22, which is 2 times": {0, 7, 21, 3, 10},
		"has 1970-01-08 twice":                            {0, 7, 7, 3, 10},
	} {
		if _, err := episodes(days...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", days, err, want)
		}
	}
}
