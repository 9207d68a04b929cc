package datasets

import (
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
)

// campaign treats regions that were already growing fastest, so that a plain comparison of changes finds too much.
var campaign = Dataset{
	Name:  "campaign",
	About: "synthetic: does a campaign in 3 regions of 40 raise their weekly sales?",
	Rows:  3200,
	Study: `title: Does the campaign raise sales?
design: synthetic
unit: region
time: week
treatment: campaign
outcome: sales
`,
	draw: func(w *world, n int) float64 {
		const weeks, start, treated, effect = 80, 69, 3, 40
		for region := range max(12, n/weeks) {
			size, growth, season, drift := w.normal(1000, 150), w.normal(0, 1), w.normal(60, 25), 0.0
			if region < treated {
				growth = w.normal(0.9, 0.2)
			}
			for week := 1.0; week <= weeks; week++ {
				w.putText("region", fmt.Sprintf("R%02d", region+1))
				w.put("week", week, 0)
				on := w.put("campaign", num.Indicator(region < treated && week >= start), 0)
				drift = w.normal(0.7*drift, 8)
				expected := size + growth*week + season*math.Sin(2*math.Pi*week/52) + drift
				w.put("sales", w.normal(expected+effect*on, 10), 0)
			}
		}
		return effect
	},
}

// redesign has a series that was rising anyway, so that after less before finds several times too much.
var redesign = Dataset{
	Name:  "redesign",
	About: "interrupted: did a new site, shown to everyone from one day, raise daily orders?",
	Rows:  400,
	Study: `title: Did the new site raise orders?
design: interrupted
time: day
start: 0
outcome: orders
covariates: [market]
`,
	draw: func(w *world, n int) float64 {
		const effect = 40
		week, drift, market := []float64{10, 20, 15, 5, -10, -30, -10}, 0.0, 0.0
		for i := range n {
			day := w.put("day", float64(i-n+max(1, n/12)), 0)
			drift, market = w.normal(0.7*drift, 6), w.normal(0.95*market, 2)
			w.put("market", 100+market, 1)
			expected := 600 + 150*day/float64(n) + week[i%7] + 4*market + drift
			w.put("orders", w.normal(expected+effect*num.Indicator(day >= 0), 8), 0)
		}
		return effect
	},
}
