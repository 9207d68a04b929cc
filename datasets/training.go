package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// training is confounded enough that the plain difference has the wrong sign:
// those who earn least are the likeliest to enrol.
var training = Dataset{
	Name:  "training",
	About: "adjustment: does a training course raise earnings, when the worst off enrol most?",
	Rows:  2000,
	Study: `title: Does the training course raise earnings?
treatment: trained
outcome: earnings
covariates: [age, schooling, region, married, earnings_before, months_jobless]
id: person
by: [region]
placebo: {outcomes: [earnings_long_before]}
sensitivity:
  groups:
    age: [age]
    schooling: [schooling]
    region: [region]
    earlier earnings: [earnings_before]
    time out of work: [months_jobless]
`,
	draw: func(w *world, n int) float64 {
		regions := []string{"coast", "hills", "plain"}
		total := 0.0
		for i := range n {
			w.put("person", float64(i+1), 0)
			age := w.put("age", 20+40*w.Float64(), 0)
			schooling := w.put("schooling", num.Clamp(w.normal(12, 2.5), 6, 20), 0)
			region := w.IntN(len(regions))
			w.putText("region", regions[region])
			married := w.put("married", w.chance(num.Sigmoid((age-35)/10)), 0)
			jobless := w.put("months_jobless", min(24, 4*w.ExpFloat64()), 0)
			standing := 24000 + 900*(schooling-12) - 9*(age-48)*(age-48) + 1200*float64(region-1)
			before := w.put("earnings_before", max(0, w.normal(standing, 3500)), 0)
			w.put("earnings_long_before", max(0, w.normal(0.8*before, 3000)), 0)

			propensity := num.Sigmoid(-0.9 - (before-22000)/9000 + 0.09*jobless - 0.02*(age-40) - 0.2*float64(region-1))
			trained := w.put("trained", w.chance(propensity), 0)
			effect := 1500 + 100*(12-schooling) + 300*float64(1-region)
			untrained := 0.6*before + 0.45*standing + 500*married - 1100*math.Sqrt(jobless)
			w.put("earnings", w.normal(untrained+trained*effect, 3000), 0)
			total += effect
		}
		return total / float64(n)
	},
}
