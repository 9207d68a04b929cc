package experiment_test

import (
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/studytest"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

func TestSampleRatioAllowsForRepeatedLooks(t *testing.T) {
	const even studytest.Study = "design: experiment\ntreatment: arm\noutcome: y\nallocation: 0.5\nplacebo: false\n"
	// Of 400 rows, each 10 beyond 200 are one standard error.
	for treated, want := range map[int][2]result.Status{
		228: {result.Warn, result.Pass}, 235: {result.Fail, result.Warn}, 260: {result.Fail, result.Fail},
	} {
		arm := num.Map(400, func(i int) float64 { return num.Indicator(i < treated) })
		data, _ := table.New(table.Numbers("arm", arm),
			table.Numbers("y", num.Map(400, func(i int) float64 { return float64(i % 7) })))
		once, daily := even.Run(t, data), even.Run(t, data, "sequential.planned_rows=1600")
		got := [2]result.Status{studytest.Status(once, "sample_ratio"), studytest.Status(daily, "sample_ratio")}
		if got != want {
			t.Errorf("%d treated give %v at one look and at many, want %v", treated, got, want)
		}
	}
}
