package reports

import (
	"strings"
	"testing"

	"github.com/causal/causal/pipeline/result"
)

func TestEstimatesCSVEndsWithTheRisks(t *testing.T) {
	out, err := estimatesCSV([]result.Estimate{{Risks: result.Risks{
		RiskRatio: &result.Ratio{Estimate: 2, CILow: 1, CIHigh: 4},
		OddsRatio: &result.Ratio{Estimate: 3, CILow: 1.5, CIHigh: 6},
		Needed:    &result.NumberNeeded{Estimate: -5}, EValue: &result.EValue{Estimate: 3.4, Interval: 1},
	}}, {}})
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(out), "\n")
	for k, want := range []string{
		",risk_ratio,risk_ratio_ci_low,risk_ratio_ci_high,odds_ratio,odds_ratio_ci_low,odds_ratio_ci_high," +
			"number_needed_to_treat,e_value,e_value_interval",
		",2,1,4,3,1.5,6,-5,3.4,1", ",,,,,,,,,",
	} {
		if !strings.HasSuffix(lines[k], want) {
			t.Errorf("%q does not end with %q", lines[k], want)
		}
	}
}
