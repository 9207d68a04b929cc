package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// diet loses its heaviest patients from one arm and its lightest from the other, so the rest are not comparable.
var diet = Dataset{
	Name:  "diet",
	About: "lost outcomes: does a diet take off weight, in a trial that one patient in six left?",
	Rows:  2000,
	Study: `title: Does the diet take off weight?
design: experiment
treatment: diet
outcome: weight_change
covariates: [bmi, age, earlier_diets]
missing: adjust
`,
	draw: func(w *world, n int) float64 {
		const effect = -3
		for range n {
			heavy := (w.put("bmi", w.normal(32, 4), 1) - 32) / 4
			age := w.put("age", 25+float64(w.IntN(45)), 0)
			tries := w.put("earlier_diets", float64(w.IntN(5)), 0)
			treated := w.put("diet", w.chance(0.5), 0)
			change := w.normal(5*math.Tanh(heavy)+0.4*tries-0.03*age+effect*treated, 3)
			if w.chance(0.02+0.5*num.Sigmoid(3*(2*treated-1)*heavy-2)) == 1 {
				change = math.NaN()
			}
			w.put("weight_change", change, 1)
		}
		return effect
	},
}
