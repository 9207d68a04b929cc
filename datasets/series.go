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
