package datasets

// checkout is a test of three arms, in which past spending explains most of the noise.
var checkout = Dataset{
	Name:  "checkout",
	About: "experiment: which of three checkout pages earns the most?",
	Rows:  6000,
	Study: `title: Which checkout page earns the most?
design: experiment
treatment: page
control: current
allocation: {current: 0.5, express: 0.25, guided: 0.25}
outcome:
  - spend
  - {name: spend_per_visit, numerator: spend, denominator: visits}
covariates: [spend_before, visits_before, device]
id: customer
`,
	draw: func(w *world, n int) float64 {
		pages, lifts := []string{"current", "current", "express", "guided"}, []float64{0, 0, 3, 2}
		devices := []string{"desktop", "phone", "tablet"}
		for i := range n {
			w.put("customer", float64(i+1), 0)
			device, habit := w.IntN(len(devices)), w.ExpFloat64()
			w.putText("device", devices[device])
			w.put("visits_before", 1+3*habit+2*w.Float64(), 0)
			w.put("spend_before", max(0, w.normal(50+30*habit, 8)), 2)
			page := w.IntN(len(pages))
			w.putText("page", pages[page])
			w.put("visits", 1+3*habit+2*w.Float64(), 0)
			w.put("spend", max(0, w.normal(60+30*habit-4*float64(device)+lifts[page], 14)), 2)
		}
		return lifts[2]
	},
}
