package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// coaching has a mediator that shares a curved cause with the outcome.
var coaching = Dataset{
	Name:  "coaching",
	About: "mediation: how much of coaching's effect on sales comes from making more calls?",
	Rows:  3000,
	Study: `title: Does coaching raise sales by way of more calls?
design: mediation
treatment: coached
mediator: calls
outcome: sales
covariates: [tenure, territory]
`,
	draw: func(w *world, n int) float64 {
		const moreCalls, perCall, direct = 4, 1.5, 5
		for range n {
			tenure := w.put("tenure", 10*w.Float64(), 1)
			territory := w.put("territory", w.normal(0, 1), 2)
			skill := math.Sqrt(tenure)
			coached := w.put("coached", w.chance(num.Sigmoid(1.2-0.6*skill+0.3*territory)), 0)
			calls := w.put("calls", w.normal(30+3*skill+2*territory+moreCalls*coached, 6), 0)
			w.put("sales", w.normal(40+8*skill+4*math.Abs(territory)+perCall*calls+direct*coached, 12), 1)
		}
		return moreCalls * perCall
	},
}
