package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// churn has an offer that goes to those likeliest to cancel, and accounts that are
// lost from view at rates that depend on the same things.
var churn = Dataset{
	Name:  "churn",
	About: "a time to an event: does an onboarding call keep subscribers, when many are watched for under a year?",
	Rows:  3000,
	Study: `title: Does an onboarding call keep subscribers?
treatment: call
outcome: {name: cancelling, time: days, event: cancelled}
horizon: 365
covariates: [logins, seats, monthly_plan]
`,
	draw: func(w *world, n int) float64 {
		const horizon, lastDay, shape = 365, 540, 1.3
		effect := 0.0
		for range n {
			logins := w.put("logins", math.Exp(w.normal(2, 0.6)), 0)
			seats := w.put("seats", 1+float64(w.IntN(12)), 0)
			monthly := w.put("monthly_plan", w.chance(0.5), 0)
			frailty := 1.4*num.Sigmoid((6-logins)/1.5) + 0.7*monthly + 0.02*(seats-6)*(seats-6) - 1.1
			call := w.put("call", w.chance(num.Sigmoid(1.1*frailty)), 0)
			// The hazard, summed over the first year.
			yearly := func(call float64) float64 { return 0.5 * math.Exp(frailty-0.4*call) }
			cancels := horizon * math.Pow(w.ExpFloat64()/yearly(call), 1/shape)
			watched := min(lastDay, horizon*w.ExpFloat64()/(0.3*math.Exp(0.7*frailty+0.5*call)))
			w.put("days", math.Ceil(min(cancels, watched)), 0)
			w.put("cancelled", num.Indicator(cancels <= watched), 0)
			effect += (math.Exp(-yearly(0)) - math.Exp(-yearly(1))) / float64(n)
		}
		return effect
	},
}
