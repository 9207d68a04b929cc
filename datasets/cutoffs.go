package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// scholarship has a curved outcome, on which one straight line for each side finds far too little.
var scholarship = Dataset{
	Name:  "scholarship",
	About: "discontinuity: does a scholarship, given from an entrance score of 70, raise earnings?",
	Rows:  5000,
	Study: `title: Does the scholarship raise earnings?
design: discontinuity
running: score
cutoff: 70
outcome: earnings
covariates: [parents_income, age]
`,
	draw: func(w *world, n int) float64 {
		const cutoff, effect = 70, 2500
		for range n {
			income := w.put("parents_income", math.Exp(w.normal(10.6, 0.4)), 0)
			w.put("age", 18+float64(w.IntN(4)), 0)
			score := w.put("score", w.normal(64+8*math.Log(income/40_000), 12), 1)
			expected := 14_000 + 0.15*income + 12_000*num.Sigmoid((score-60)/6)
			w.put("earnings", w.normal(expected+effect*num.Indicator(score >= cutoff), 3000), 0)
		}
		return effect
	},
}
