package suite

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// practice returns designs like real tables, on which auto is tuned.
func practice() []Design {
	severity := func(x row) float64 {
		vitals := beyond(x[0], -0.8, 0.3) + beyond(x[1], -0.4, 1) + 0.3*square(x[2]) + 0.8*beyond(x[3], -1, 0.3)
		others := 0.7*max(-x[4], 0) + 0.6*math.Abs(math.Log(x[5])) + 0.3*x[6] + 0.25*square(x[7]) + 0.5*x[8]
		return vitals + others + 0.5*max(x[0], 0)*max(-x[1], 0)
	}
	chance := func(x row) float64 { return 3 * (x[0] + 0.8*math.Log(x[1]) + 0.3*x[2] - 0.3) }
	return []Design{
		{
			Name: "customers", About: "spending on heavy-tailed histories", Rows: 2000, kinds: "hchucKbc", factor: 0.5,
			logit: func(x row) float64 {
				return 0.45*math.Log(x[0]) + 0.4*math.Log1p(x[1]) - 0.25*math.Log(x[2]) + 0.3*x[6] - 1.2
			},
			mean: func(x row, a float64) float64 {
				habit := 0.5*math.Log(x[0]) + 0.3*math.Log1p(x[1]) - 0.2*math.Log(x[2]) + 0.15*math.Log1p(x[4])
				return math.Exp(habit + 0.1*x.level(5, "y") + 0.2*a)
			},
			draw: spending,
		},
		{
			Name: "programme", About: "3% treated, a count outcome, the att",
			Rows: 4000, kinds: "nccbrbgln", factor: 0.4, Treated: true,
			logit: func(x row) float64 {
				return 0.3*x[0] + 0.7*math.Log1p(x[1]) + 0.3*math.Sqrt(x[2]) + 0.5*x[4] + 0.3*x.or(6, -0.5) - 4.9
			},
			mean: func(x row, a float64) float64 {
				need := 0.15*x[0] + 0.55*math.Log1p(x[1]) + 0.2*math.Sqrt(x[2]) + 0.3*x[4] + 0.15*x.or(6, -0.5)
				return math.Exp(need + 0.2*math.Log(x[7]) - 0.25*a)
			},
			draw: overdispersed,
		},
		{
			Name: "prognosis", About: "the sickest are treated", Rows: 800, kinds: "nnnnnlnnrnnnn", factor: 0.4,
			logit: func(x row) float64 { return 1.2*severity(x) - 2.8 },
			mean:  func(x row, a float64) float64 { return 1.4*severity(x) - 0.5*a },
			draw:  normal,
		},
		{
			Name: "faint", About: "a product of columns drives the treatment, and is faint in the outcome",
			Rows: 600, kinds: "uuuuuu",
			logit: func(x row) float64 { return num.Logit(num.Clamp(math.Sin(math.Pi*x[0]*x[1]), 0.1, 0.9)) },
			mean: func(x row, a float64) float64 {
				untreated := math.Sin(math.Pi*x[0]*x[1]) + 2*square(x[2]-0.5) + x[3] + 0.5*x[4]
				return untreated + (a-0.5)*(x[0]+x[1])/2
			},
			draw: normal,
		},
		{
			Name: "targeted", About: "little noise, and a quarter of rows all but sure of their arm",
			Rows: 2500, kinds: "nlbbbknnbbcbnu", factor: 0.2,
			logit: chance,
			mean: func(x row, a float64) float64 {
				untreated := -2*math.Sin(2*num.Sigmoid(chance(x))) + 2*math.Log(x[1])
				return 2*untreated + a*(0.5+x[3]*x[4]+x[8]-x[9])
			},
			draw: normal,
		},
		{
			Name: "labs", About: "informative gaps, a 0/1 outcome", Rows: 1500, kinds: "gglbgncm", factor: 0.5,
			logit: func(x row) float64 {
				return 0.5*x.or(0, -1) + 0.4*math.Abs(x.or(1, 0)) + 0.4*math.Log(x[2]) + 0.4*x.or(4, -1) - 0.4
			},
			mean: func(x row, a float64) float64 {
				risk := 0.6*x.or(0, -1) + 0.5*math.Abs(x.or(1, 0)) + 0.4*math.Log(x[2]) + 0.4*x.or(4, -1)*(1+x[3])
				return num.Sigmoid(risk + 0.3*x[5] - 1 - 0.4*a)
			},
			draw: bernoulli,
		},
		{
			Name: "branches", About: "40 levels that move both", Rows: 1500, kinds: "Knlkbc", factor: 0.2,
			logit: func(x row) float64 { return 0.5*x.level(0, "both") + 0.4*x[1] + 0.3*math.Log(x[2]) - 0.3 },
			mean: func(x row, a float64) float64 {
				own := 0.6*x.level(0, "both") + 0.4*x.level(0, "y") + 0.3*x.level(3, "y")
				return own + 0.6*x[1] + 0.5*math.Sqrt(x[2]) + a*(0.5+0.2*x[1])
			},
			draw: normal,
		},
		{
			Name: "survey", About: "weights and clusters", Rows: 1500, kinds: "Cnlbuck", factor: 0.3, clusterRows: 15,
			weight: func(x row) float64 { return math.Exp(0.4*x[1] - 0.6*x[3]) },
			logit:  func(x row) float64 { return 0.5*x[0] + 0.4*math.Log(x[2]) + 2*square(x[4]) - 0.3*x[1] - 0.8 },
			mean: func(x row, a float64) float64 {
				return 0.5*x[0] + 0.7*math.Log(x[2]) + 2*square(x[4]) + 0.4*x[1]*x[3] + a*(1+0.4*x[1])
			},
			draw: normal,
		},
		{
			Name: "offer", About: "an instrument that is random only given the covariates",
			Rows: 2000, kinds: "nhbcun", factor: 0.3,
			logit:  func(x row) float64 { return 0.5*math.Abs(x[0]) + 0.35*math.Log(x[1]) + 0.4*x[2] - 0.6 },
			uptake: func(x row, z float64) float64 { return num.Sigmoid(0.4*x[0] + 0.3*math.Log(x[1]) + 2.6*z - 1.6) },
			mean: func(x row, a float64) float64 {
				return 0.4*square(x[0]) + 0.6*math.Log(x[1]) + 0.5*x[2] + 0.3*math.Sqrt(x[3]) + a*(1+0.5*x[2])
			},
			draw: normal,
		},
		{
			Name: "trends", About: "two periods, with trends that bend in the covariates",
			Rows: 1000, kinds: "nlnbcu", factor: 0.3, Treated: true,
			logit: func(x row) float64 {
				return 0.8*math.Sin(1.3*x[0]) + 0.5*math.Log(x[1]) + 0.5*math.Tanh(x[2]*x[0]) + 0.4*x[3] - 1
			},
			before: func(x row) float64 { return 2*x[0] + x[1] },
			mean: func(x row, a float64) float64 {
				return 0.9*math.Sin(1.3*x[0]) + 0.5*math.Log(x[1]) + 0.6*math.Tanh(x[2]*x[0]) + 0.3*x[3] + a
			},
			draw: normal,
		},
	}
}
