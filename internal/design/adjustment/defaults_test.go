package adjustment

import (
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func TestAutosClipFollowsTheRowsTheArmsAndTheEstimand(t *testing.T) {
	const rows = 10_000
	for name, c := range map[string]struct {
		treated  int
		estimand string
		want     float64
	}{
		"1.5 over the root of the rows": {4000, "ate", 0.015},
		"over the controls' share":      {4000, "atc", 0.025},
		"at most 0.05":                  {2800, "att", 0.05},
		"a fifth of a rare arm's share": {100, "ate", 0.002},
	} {
		a := table.Numbers("a", num.Map(rows, func(i int) float64 { return float64(min(1, i/(rows-c.treated))) }))
		data, err := table.New(a, table.Numbers("y", num.Map(rows, func(i int) float64 { return float64(i % 7) })))
		if err != nil {
			t.Fatal(err)
		}
		s, err := study.Bind(Design, study.Whole(data),
			spec.Spec{
				Treatment: "a", Outcome: []spec.Outcome{{Name: "y"}}, Covariates: []string{}, Estimand: c.estimand,
			})
		if err != nil {
			t.Fatal(err)
		}
		if got := *s.Spec.Propensity.Clip; got != c.want {
			t.Errorf("%s: the clip is %v, want %v", name, got, c.want)
		}
	}
}
