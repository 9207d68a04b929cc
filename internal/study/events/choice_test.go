package events_test

import (
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
)

func TestAnExperimentRanksByThePrimaryEstimand(t *testing.T) {
	// Arm 0 has 30% of events at month 1, and arm 1 has 60% at month 11: 8.7 and 11.4 months free.
	data, _, _ := world(1, 400, 0, func(i int, r row) {
		r["a"] = float64(i % 2)
		r["how"], r["months"] = num.Indicator(i/2%10 < 3+3*(i%2)), 13
		if r["how"] == 1 {
			r["months"] = 1 + 10*r["a"]
		}
	})
	for keys, want := range map[string]string{
		"minimize=relapse":               "Don't ship. It does harm: the risk of relapse",
		"minimize=relapse estimand=rmst": "Ship a = 1. It helps: the mean months free of relapse",
		"estimand=rmst":                  "about relapse, then going by the mean time free of it, choose a = 0",
	} {
		r := run(t, timed, data, strings.Fields("design=experiment "+keys)...)
		if answer := strings.Join(r.Answer, " "); !strings.Contains(answer, want) {
			t.Errorf("%s: %s", keys, answer)
		}
	}
}
