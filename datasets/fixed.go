package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// discounts go to weak shops and in slow weeks, so that a regression without fixed effects finds that they do harm.
var discounts = Dataset{
	Name:  "discounts",
	About: "regression with fixed effects: how many more units does a shop sell for each point of discount?",
	Rows:  6000,
	Study: `title: What does a point of discount sell?
treatment: discount
outcome: units
covariates: [rainfall]
fixed_effects: [shop, week]
cluster: shop
second_cluster: week
`,
	draw: func(w *world, n int) float64 {
		const effect = 3
		weeks := int(num.Clamp(math.Sqrt(float64(n)), 2, 50))
		season := num.Map(weeks, func(int) float64 { return w.normal(0, 1) })
		var site, lingering float64
		for i := range n {
			week := i % weeks
			if week == 0 {
				site = w.normal(0, 1)
			}
			w.put("shop", float64(i/weeks+1), 0)
			w.put("week", float64(week+1), 0)
			rain := w.put("rainfall", 10*w.ExpFloat64(), 1)
			discount := w.put("discount", max(0, w.normal(10-3*site-2*season[week]+0.1*rain, 3)), 0)
			lingering = w.normal(0.5*lingering, 20)
			w.put("units", 500+60*site+40*season[week]-rain+effect*discount+lingering, 0)
		}
		return effect
	},
}
