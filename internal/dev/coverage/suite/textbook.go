package suite

import (
	"math"
	"math/rand/v2"

	"github.com/causal/causal/internal/base/num"
)

// textbook returns designs that each try one kind of function.
func textbook() []Design {
	return []Design{
		{
			Name: "linear", About: "linear, constant effect", Rows: 200, kinds: normals(5),
			logit: func(x row) float64 { return 0.5*x[0] - 0.4*x[1] + 0.3*x[2] },
			mean:  func(x row, a float64) float64 { return x[0] - 0.7*x[1] + 0.5*x[2] + 0.5*x[3] + a },
			draw:  normal,
		},
		{
			Name: "dense", About: "many small linear effects", Rows: 600, kinds: normals(30),
			logit: func(x row) float64 { return 0.3 * x.fading() },
			mean:  func(x row, a float64) float64 { return 0.6*x.fading() + a*(0.5+0.2*x[0]) },
			draw:  normal,
		},
		{
			Name: "smooth", About: "waves, squares and a varying effect", Rows: 500, kinds: normals(8),
			logit: func(x row) float64 { return 0.7*math.Sin(1.5*x[0]) + 0.3*(x[1]*x[1]-1) + 0.4*x[2] - 0.2 },
			mean: func(x row, a float64) float64 {
				untreated := 1.2*math.Sin(1.5*x[0]) + 0.5*x[1]*x[1] + math.Tanh(x[2]+x[3]) + 0.3*x[4]
				return untreated + a*(1+0.6*math.Tanh(x[0]))
			},
			draw: normal,
		},
		{
			Name: "steps", About: "steps and their products, with categories and gaps",
			Rows: 1000, kinds: "nlbkmnlbkm",
			logit: func(x row) float64 {
				steps := 0.9*num.Indicator(x[0] > 0.3) - 0.8*num.Indicator(x[1] > 1)*x[2]
				return steps + 0.7*num.Indicator(x[3] == 2) + 0.5*num.Indicator(math.IsNaN(x[4])) - 0.6
			},
			mean: func(x row, a float64) float64 {
				untreated := 1.5*num.Indicator(x[0] > 0.3) - 2*num.Indicator(x[1] > 1)*x[2] +
					num.Indicator(x[3] == 2) - num.Indicator(x[3] == 4) +
					num.Indicator(math.IsNaN(x[4])) + num.Indicator(x[4] > 0.5) +
					1.5*num.Indicator(x[5] < 0)*num.Indicator(x[0] > -0.5)
				return untreated + a*(1+num.Indicator(x[5] > 0.5))
			},
			draw: normal,
		},
		{
			Name: "products", About: "products of two and three columns", Rows: 1500, kinds: normals(10),
			logit: func(x row) float64 { return 0.8*math.Tanh(x[0]*x[1]) + 0.4*x[2] - 0.3*math.Abs(x[3]) },
			mean: func(x row, a float64) float64 {
				untreated := x[0]*x[1] + 0.8*x[2]*num.Indicator(x[4] > 0) - 0.7*math.Abs(x[3]) + 0.3*x[2]*x[5]*x[6]
				return untreated + a*(1+0.4*x[1]*x[2])
			},
			draw: normal,
		},
		{
			Name: "index", About: "exponential in a sum, the effect on a fifth treated",
			Rows: 750, kinds: normals(15), Treated: true,
			logit: func(x row) float64 { return 0.35*x.fading() - 1.5 },
			mean:  func(x row, a float64) float64 { return (1-a)*2*math.Exp(0.3*x.fading()) + a*(4+0.5*x.fading()) },
			draw:  normal,
		},
		{
			Name: "binary", About: "a 0/1 outcome", Rows: 1000, kinds: "nlbkmnlbkm",
			logit: func(x row) float64 { return 0.6*x[0] + 0.5*math.Log(x[1]) - 0.6*x[2] + 0.2 },
			mean: func(x row, a float64) float64 {
				untreated := x[0] + 0.7*math.Log(x[1]) - x[2] + 0.6*x[0]*x[5] + 0.5*num.Indicator(x[3] == 1) - 0.5
				return num.Sigmoid(untreated + a*(0.6+0.4*x[2]))
			},
			draw: bernoulli,
		},
		{
			Name: "rare", About: "a 0/1 outcome in 3% of rows", Rows: 2500, kinds: normals(8),
			logit: func(x row) float64 { return 0.5*x[0] + 0.4*math.Abs(x[1]) - 0.3*x[2] - 0.7 },
			mean: func(x row, a float64) float64 {
				return num.Sigmoid(0.7*x[0] + 0.6*math.Abs(x[1]) - 0.4*x[2] - 4.5 + 0.5*a)
			},
			draw: bernoulli,
		},
		{
			Name: "skewed", About: "a lognormal outcome", Rows: 1000, kinds: "nlbkmnlbkm",
			logit: func(x row) float64 { return 0.5*x[0] + 0.4*math.Log(x[1]) + 0.5*x[2] - 0.5 },
			mean: func(x row, a float64) float64 {
				return math.Exp(0.4*x[0] + 0.3*math.Log(x[1]) + 0.4*x[2] - 0.2*x[5] + 0.3*a)
			},
			draw: lognormal,
		},
		{
			Name: "zeros", About: "spending, 70% of it zero", Rows: 1000, kinds: normals(8),
			logit: func(x row) float64 { return 0.5*x[0] + 0.5*num.Indicator(x[1] > 0) - 0.3*x[2] - 0.3 },
			mean: func(x row, a float64) float64 {
				return math.Exp(0.4*x[0] + 0.5*num.Indicator(x[1] > 0) - 0.2*x[2] + 0.25*a)
			},
			draw: func(r *rand.Rand, mean float64) float64 {
				buys := mean / (mean + 3.3)
				return bernoulli(r, buys) * lognormal(r, mean/buys)
			},
		},
		{
			Name: "overlap", About: "a fifth of propensities beyond 0.05 or 0.95", Rows: 1000, kinds: normals(6),
			logit: func(x row) float64 { return 1.6*x[0] + x[1] - 0.8*x[2] + 0.8*x[3] },
			mean: func(x row, a float64) float64 {
				return x[0] + 0.6*x[1] + 0.3*x[1]*x[1] - math.Tanh(x[2]) + a*(1+0.3*x[0])
			},
			draw: normal,
		},
		{
			Name: "wide", About: "5 columns matter", Rows: 300, kinds: normals(60),
			logit: func(x row) float64 { return 0.6*x[0] - 0.5*x[10] + 0.4*x[20] },
			mean: func(x row, a float64) float64 {
				return x[0] - 0.8*x[10] + max(x[20], 0) + 0.6*x[30] + 0.4*x[40] + a
			},
			draw: normal,
		},
		{
			Name: "large", About: "smooth terms, steps and products", Rows: 20_000, kinds: "nlbkmnlbkm",
			logit: func(x row) float64 {
				additive := 0.6*math.Tanh(x[0]) + 0.3*math.Log(x[1]) + 0.4*num.Indicator(x[5] > 1)
				return additive + 0.4*x[2]*x[6]/(1+x[6]) - 0.5
			},
			mean: func(x row, a float64) float64 {
				additive := math.Sin(x[0]) + math.Sqrt(x[1]) + num.Indicator(x[5] > 1)
				untreated := additive + 0.5*x[2]*math.Log(x[6]) + 0.4*x[0]*x[5] + 0.3*x[3]
				return untreated + a*(1+0.5*x[7]*math.Tanh(x[5]))
			},
			draw: normal,
		},
	}
}
