package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// lottery has a hidden confounder, keenness, that makes attending look twice as good as it is.
var lottery = Dataset{
	Name:  "lottery",
	About: "iv: does tutoring raise scores, when only the invitation to it was drawn by lot?",
	Rows:  3000,
	Study: `title: Does tutoring raise exam scores?
design: iv
instrument: invited
treatment: tutored
outcome: score
covariates: [score_before, distance, school]
id: pupil
`,
	draw: func(w *world, n int) float64 {
		schools := []string{"east", "north", "west"}
		total, compliers := 0.0, 0.0
		for i := range n {
			w.put("pupil", float64(i+1), 0)
			school := w.IntN(len(schools))
			w.putText("school", schools[school])
			before := w.put("score_before", w.normal(60, 10), 0)
			distance := w.put("distance", 10*w.Float64(), 1)
			keen := w.normal(0, 1)
			// Each school held its own lottery, with its own odds.
			invited := w.put("invited", w.chance(0.35+0.15*float64(school)), 0)
			pull := keen - 0.15*(distance-5)
			tutored := 0.0
			if pull+1.7*invited > 1.3 {
				tutored = 1
			}
			effect := 4 - 0.1*(before-60)
			w.put("tutored", tutored, 0)
			w.put("score", w.normal(15+0.75*before+2*float64(school)+4*keen+tutored*effect, 5), 0)
			if pull > 1.3-1.7 && pull <= 1.3 {
				total, compliers = total+effect, compliers+1
			}
		}
		return total / compliers
	},
}

// fares are raised when demand is high, so that plain regression finds too little of their effect.
var fares = Dataset{
	Name:  "fares",
	About: "iv: how does a fare move ticket sales, with fuel costs and tolls as instruments?",
	Rows:  3000,
	Study: `title: How does the fare move ticket sales?
design: iv
instrument: [fuel_cost, toll]
treatment: fare
outcome: tickets
covariates: [distance, weekend]
learners: linear
`,
	draw: func(w *world, n int) float64 {
		sales := func(fare float64) float64 { return 900 - 500*math.Tanh((fare-15)/30) }
		push, fare := make([]float64, n), make([]float64, n)
		for i := range n {
			distance := w.put("distance", 50+100*w.Float64(), 0)
			weekend := w.put("weekend", w.chance(2.0/7), 0)
			push[i] = 8*(w.put("fuel_cost", w.normal(3, 0.6), 2)-3) + w.put("toll", 10*w.Float64(), 1) - 5
			demand := w.normal(0, 1)
			fare[i] = w.put("fare", w.normal(26+0.04*distance+2*weekend+push[i]+3*demand, 1), 2)
			w.put("tickets", w.normal(sales(fare[i])-0.5*distance+60*weekend+40*demand, 20), 0)
		}
		// The slope weights the curve's by how the instruments move the fare.
		centre, level := num.Mean(fare, nil), sales(num.Mean(fare, nil))
		reducedForm := num.MeanOf(n, nil, func(i int) float64 { return push[i] * (sales(fare[i]) - level) })
		firstStage := num.MeanOf(n, nil, func(i int) float64 { return push[i] * (fare[i] - centre) })
		return reducedForm / firstStage
	},
}
