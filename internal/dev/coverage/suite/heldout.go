package suite

import (
	"math"
	"math/rand/v2"

	"github.com/causal/causal/internal/base/num"
)

// HeldOut returns designs like real tables that have no part in tuning.
// Whoever tunes on one moves it to [practice], and writes another.
func HeldOut() []Design {
	distress := func(x row) float64 {
		strain := 1.6*square(x[0]) + 0.45*math.Log1p(x[1]) - 0.3*math.Log(x[2]) + 0.5*x[3]*num.Indicator(x[0] > 0.5)
		return strain + 0.35*math.Abs(x[4]) + 0.4*math.Tanh(x[5]) + 0.5*x[6]
	}
	return []Design{
		{
			Name: "donors", About: "gifts, on past gifts that are often zero",
			Rows: 1500, kinds: "zzcubhk", factor: 0.55,
			logit: func(x row) float64 {
				return 0.6*math.Log1p(x[0]) + 0.4*num.Indicator(x[1] > 0) + 0.15*min(x[2], 6) - 0.8*x[3] - 0.7
			},
			mean: func(x row, a float64) float64 {
				gifts := 0.4 + 0.7*math.Pow(x[0], 0.7) + 0.3*math.Sqrt(x[1]) + 0.1*x[2]
				return gifts * math.Pow(x[5], 0.15) * (1 + 0.2*a)
			},
			draw: spending,
		},
		{
			Name: "audits", About: "3% treated, by size and past faults; the att",
			Rows: 3000, kinds: "hckrlnb", factor: 0.35, Treated: true,
			logit: func(x row) float64 {
				return 0.45*math.Log(x[0]) + 0.25*min(x[1], 5) + 0.3*x.level(2, "both") + 0.7*x[3] - 4.5
			},
			mean: func(x row, a float64) float64 {
				faults := 0.9*math.Log1p(x[0]) + 0.5*math.Sqrt(x[1]) + 0.3*x.level(2, "both") + 0.6*x[3]*x[6]
				return faults + 0.2*x[4] - a*(0.4+0.1*math.Log(x[0]))
			},
			draw: func(r *rand.Rand, mean float64) float64 { return mean + 1.2*(r.ExpFloat64()-1) },
		},
		{
			Name: "arrears", About: "help goes to those whose outlook is worst",
			Rows: 900, kinds: "ucllnnrnnb", factor: 0.3,
			logit: func(x row) float64 { return 1.1*distress(x) - 1.7 },
			mean: func(x row, a float64) float64 {
				return distress(x) + 0.15*square(distress(x)) - a*(0.3+0.15*distress(x))
			},
			draw: normal,
		},
		{
			Name: "applicants", About: "gaps that tell, a 0/1 outcome", Rows: 1200, kinds: "gnghbmk", factor: 0.45,
			logit: func(x row) float64 {
				return 0.6*x.or(0, -1.2) + 0.3*x[1] + 0.7*num.Indicator(x.or(2, 0) > 0.5) + 0.2*math.Log(x[3]) - 0.2
			},
			mean: func(x row, a float64) float64 {
				merit := 0.7*x.or(0, -1.2) + 0.4*x[1] - 0.15*square(x[1]) + 0.5*x.or(2, -0.4) + 0.25*math.Log(x[3])
				return num.Sigmoid(merit + 0.3*x[4] - 0.3 + 0.5*a)
			},
			draw: bernoulli,
		},
		{
			Name: "postcodes", About: "120 levels that move both, a count outcome",
			Rows: 2000, kinds: "Mnclk", factor: 0.2,
			logit: func(x row) float64 {
				return 0.4*x.level(0, "both") + 0.2*x.level(0, "a") + 0.4*x[1] + 0.3*math.Log1p(x[2]) - 0.6
			},
			mean: func(x row, a float64) float64 {
				return math.Exp(0.25*x.level(0, "both") + 0.2*x[1] + 0.3*math.Log1p(x[2]) + 0.1*x[4] + 0.2*a + 0.5)
			},
			draw: poisson,
		},
		{
			Name: "schools", About: "weights and clusters", Rows: 1200, kinds: "Cnbhgu", factor: 0.3, clusterRows: 20,
			weight: func(x row) float64 { return 0.5 + 1.5*x[2] + x[5] },
			logit: func(x row) float64 {
				return 0.4*math.Abs(x[0]) - 0.7*math.Tanh(x[1]) - 0.25*math.Log(x[3]) + 0.5*x[2] - 0.6
			},
			mean: func(x row, a float64) float64 {
				ability := 1.1*x[1] - 0.15*square(x[1]) + 0.4*math.Log(x[3]) + 0.3*x.or(4, -0.5)
				return ability - 0.4*math.Abs(x[0]) - 0.3*x[2] + a*(0.4-0.2*x[1]+0.2*x[2])
			},
			draw: normal,
		},
		{
			Name: "distance", About: "an instrument that follows skewed covariates",
			Rows: 1500, kinds: "lnckbz", factor: 0.35,
			logit: func(x row) float64 {
				return 0.6*math.Log(x[0]) + 0.5*num.Indicator(x[1] > 0.5) + 0.3*math.Log1p(x[5]) - 0.3
			},
			uptake: func(x row, z float64) float64 { return 0.1 + 0.2*num.Sigmoid(x[1]) + z*(0.45+0.15*x[4]) },
			mean: func(x row, a float64) float64 {
				untreated := 1.2*math.Sqrt(x[0]) + max(x[1], 0) + 0.4*math.Log1p(x[5]) + 0.2*x.level(3, "y")
				return untreated + a*(0.8+0.3*math.Tanh(x[1]))
			},
			draw: normal,
		},
		{
			Name: "stores", About: "two periods, with growth that depends on size and age",
			Rows: 1000, kinds: "huncbk", factor: 0.3, Treated: true,
			logit: func(x row) float64 {
				return 0.4*math.Log(x[0]) + 1.5*math.Exp(-4*x[1]) + 0.5*x[2]*x[4] + 0.3*math.Sqrt(x[3]) - 1.6
			},
			before: func(x row) float64 { return 5 + x[0] },
			mean: func(x row, a float64) float64 {
				growth := 0.7*math.Log1p(x[0]) + 2*math.Exp(-4*x[1]) + 0.6*x[2]*x[4] + 0.15*min(x[3], 4)
				return growth + a*(0.5+0.3*x[4])
			},
			draw: normal,
		},
	}
}
