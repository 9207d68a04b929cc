package reports

import (
	"strings"
	"testing"

	"github.com/causal/causal/pipeline/result"
)

func rival(name string, value, stdError float64, outcome string) result.Estimate {
	e := effect(outcome, value, stdError)
	e.Estimator, e.Primary = name, false
	return e
}

func TestEstimatorsThatDifferDoNotReadAlike(t *testing.T) {
	r := rateStudy()
	r.Estimates = []result.Estimate{
		effect("wage", 3.44, 0.5), rival("iptw", 3.41, 0.5, "wage"), rival("hajek", 3.38, 0.5, "wage"),
	}
	says(t, r, "3.44", "3.41", "3.38", "!3.440")
}

func TestAWeakInstrumentsSetIsGivenInOneWayAndNoTableContradictsIt(t *testing.T) {
	r := rateStudy()
	r.Estimates = []result.Estimate{effect("bought", 0.8, 0.1), rival("2sls", 0.7, 0.1, "bought")}
	r.Instrument = []result.Instrument{
		{Outcome: "bought", Weak: true, FirstStageF: 4, AndersonRubin: []result.Range{{Low: -0.326, High: 1.7}}},
	}
	says(t, r, "-32.6 to 170.0", "!0.326", "!50.4 to 89.6", "!<0.001")
	r.Instrument[0].Weak = false
	if page := render(t, r)["report.md"]; !strings.Contains(page, "holds −32.6 to 170.0 percentage points") {
		t.Errorf("a strong instrument's set is not given:\n%s", page)
	}
}
