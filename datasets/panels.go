package datasets

import "github.com/causal/causal/internal/base/num"

// refit has trends that are parallel only among shops of one size: large shops
// grow faster, and are likelier to be refitted.
var refit = Dataset{
	Name:  "refit",
	About: "did: does refitting a shop raise its sales, from one year before and one after?",
	Rows:  1500,
	Study: `title: Does a refit raise a shop's sales?
design: did
treatment: refitted
outcome: sales_after
outcome_before: sales_before
covariates: [floor_area, rivals, in_mall]
id: shop
`,
	draw: func(w *world, n int) float64 {
		total, treated := 0.0, 0.0
		for i := range n {
			w.put("shop", float64(i+1), 0)
			area := w.put("floor_area", 100+300*w.Float64(), 0)
			rivals := w.put("rivals", float64(w.IntN(6)), 0)
			mall := w.put("in_mall", w.chance(0.4), 0)
			site := w.normal(0, 1) // Hidden, and harmless: it moves the level of sales and not their trend.
			refitted := w.put("refitted", w.chance(num.Sigmoid(-0.8+(area-250)/130+0.5*site+0.3*mall)), 0)
			level, effect := 200+1.2*area+60*site, 20+10*mall
			w.put("sales_before", w.normal(level, 20), 0)
			w.put("sales_after", w.normal(level+0.25*area-6*rivals+refitted*effect, 20), 0)
			total, treated = total+refitted*effect, treated+refitted
		}
		return total / treated
	},
}

// rollout has effects that grow with time since adoption, which two-way fixed effects understates.
var rollout = Dataset{
	Name:  "rollout",
	About: "did, staggered: does online booking bring clinics more visits, when they adopt it in four waves?",
	Rows:  1000,
	Study: `title: Does online booking bring clinics more visits?
design: did
unit: clinic
time: year
first_treated: adopted
outcome: visits
covariates: [doctors, catchment, urban]
learners: linear
`,
	draw: func(w *world, n int) float64 {
		const firstYear, lastYear = 2015, 2024
		waves := []float64{2018, 2019, 2021, 2022}
		total, treated := 0.0, 0.0
		for i := range n {
			doctors, catchment, urban, quality := float64(2+w.IntN(9)), w.normal(20, 4), w.chance(0.5), w.normal(0, 1)
			adopted := 0.0
			if w.chance(num.Sigmoid(0.5+0.15*(doctors-6)+0.5*urban+0.3*quality)) == 1 {
				adopted = waves[w.IntN(len(waves))]
				total, treated = total+10+4*(lastYear-adopted)/2, treated+1
			}
			shock := w.normal(0, 15)
			for year := float64(firstYear); year <= lastYear; year++ {
				w.put("clinic", float64(i+1), 0)
				w.put("year", year, 0)
				w.put("adopted", adopted, 0)
				w.put("doctors", doctors, 0)
				w.put("catchment", catchment, 1)
				w.put("urban", urban, 0)
				shock = 0.5*shock + w.normal(0, 13)
				visits := 200 + 12*doctors + 3*catchment + 25*quality + (year-firstYear)*(0.5*doctors+2*urban) + shock
				if adopted > 0 && year >= adopted {
					visits += 10 + 4*(year-adopted)
				}
				w.put("visits", visits, 0)
			}
		}
		return total / treated
	},
}
