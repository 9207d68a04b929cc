package learn

import (
	"runtime"
	"testing"
	"time"

	"github.com/causal/causal/io/table"
)

func TestAViewLivesAsLongAsItsColumn(t *testing.T) {
	var views Views[string, int]
	column := table.Numbers("", []float64{1, 2, 3})
	views.Of(column, "a", func() int { return 1 })
	if got := views.Of(column, "a", func() int { return 2 }); got != 1 {
		t.Errorf("the second request got %d, want the first one's 1", got)
	}
	for range 1000 {
		runtime.GC()
		empty := true
		for range views.entries.Range {
			empty = false
		}
		if empty {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	t.Error("views outlive their columns")
}
