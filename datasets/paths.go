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

// dosing has a confounder that each dose lowers, so that neither adjusting for it nor leaving it out is right.
var dosing = Dataset{
	Name:  "dosing",
	About: "longitudinal: what does a dose at every visit do, when doses go to the sickest and some drop out?",
	Rows:  4000,
	Study: `title: Does dosing at every visit improve recovery?
design: longitudinal
unit: patient
time: visit
treatment: dosed
outcome: recovery
covariates: [age, severity]
regimes: {always: 1, when_severe: severity > 0, never: 0}
missing: adjust
`,
	draw: func(w *world, n int) float64 {
		const visits, kept, relief, harm, direct = 3, 0.6, 0.5, 4, 1
		for patient := range n {
			age := math.Round(w.normal(55, 10))
			severity, dosed, recovery := w.normal((age-55)/30, 1), 0.0, 60-0.2*(age-55)
			for visit := 1; visit <= visits; visit++ {
				w.put("patient", float64(patient+1), 0)
				w.put("visit", float64(visit), 0)
				w.put("age", age, 0)
				severity = w.put("severity", severity, 2)
				dosed = w.put("dosed", w.chance(num.Sigmoid(0.5*severity+1.2*dosed-0.4)), 0)
				recovery += direct*dosed - harm*severity
				lost := w.chance(num.Sigmoid(0.5*severity-3)) == 1
				if lost || visit < visits {
					w.put("recovery", math.NaN(), 0)
				} else {
					w.put("recovery", w.normal(recovery, 5), 1)
				}
				if lost {
					break
				}
				severity = w.normal(kept*severity+0.2-relief*dosed, 0.8)
			}
		}
		return visits*direct + harm*relief*(2+kept)
	},
}
