package datasets

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// exercise has a column of every kind that misleads: adjusting for all of them,
// or for none, gives the wrong answer, and the graph picks the right ones.
var exercise = Dataset{
	Name:  "graph",
	About: "a graph picks the covariates: does exercise lower blood pressure?",
	Rows:  3000,
	Study: `title: Does exercise lower blood pressure?
treatment: exercises
outcome: pressure
graph: |
  dag {
    age -> {exercises diet pressure}
    habits [latent]
    habits -> {exercises diet}
    diet -> pressure
    gym_nearby -> exercises
    exercises -> weight -> pressure
    exercises -> pressure
    exercises -> checkups <- pressure
  }
`,
	draw: func(w *world, n int) float64 {
		const direct, onWeight, perKilogram = -2, -4, 0.5
		for range n {
			age, habits := w.put("age", 30+40*w.Float64(), 0), w.NormFloat64()
			diet := w.put("diet", w.normal(5+habits+(age-50)/30, 1), 1)
			gym := w.put("gym_nearby", w.chance(0.4), 0)
			exercises := w.put("exercises", w.chance(num.Sigmoid(-0.5+0.7*habits-(age-50)/20+gym)), 0)
			weight := w.put("weight", w.normal(78+onWeight*exercises, 8), 1)
			expected := 130 + 0.4*(age-50) - 2.5*(diet-5) + perKilogram*(weight-78) + direct*exercises
			pressure := w.put("pressure", w.normal(expected, 6), 0)
			w.put("checkups", max(0, w.normal(3+(pressure-130)/10+exercises, 1)), 0)
		}
		return direct + onWeight*perKilogram
	},
}

// adverts are shown to those who would buy anyway, for a reason that no column records.
var adverts = Dataset{
	Name:  "frontdoor",
	About: "frontdoor: does an advert raise spending, when it is aimed at hidden intent?",
	Rows:  4000,
	Study: `title: Does the advert raise spending?
design: frontdoor
treatment: advert
mediator: visited
outcome: spending
graph: |
  dag {
    intent [latent]
    advert <- intent -> spending
    advert -> visited -> spending
    member -> {advert visited spending}
  }
`,
	draw: func(w *world, n int) float64 {
		const onVisits, perVisit = 0.4, 10
		for range n {
			member, intent := w.put("member", w.chance(0.3), 0), w.NormFloat64()
			advert := w.put("advert", w.chance(num.Sigmoid(1.2*intent+0.6*member-0.2)), 0)
			visited := w.put("visited", w.chance(0.2+0.15*member+onVisits*advert), 0)
			w.put("spending", w.normal(50+8*intent+6*member+perVisit*visited, 6), 2)
		}
		return onVisits * perVisit
	},
}

// tutoring has a few tutored pupils so far behind that no other pupil resembles them.
var tutoring = Dataset{
	Name:  "matching",
	About: "matching: does tutoring raise test scores, against the most alike of the untutored?",
	Rows:  2000,
	Study: `title: Does tutoring raise test scores?
treatment: tutored
outcome: score
covariates: [score_before, absences, grade]
estimand: att
estimators: [matching, aiptw, difference]
matching: {exact: [grade], matches: 2, caliper: 0.5, bias_correction: true}
`,
	draw: func(w *world, n int) float64 {
		const effect = 4
		for range n {
			grade := w.put("grade", float64(7+w.IntN(3)), 0)
			before, absences := w.put("score_before", w.normal(60, 12), 0), w.put("absences", 5*w.ExpFloat64(), 0)
			tutored := w.put("tutored", w.chance(num.Sigmoid(-1.8-(before-60)/16+0.05*absences+0.2*(grade-8))), 0)
			w.put("score", w.normal(14+0.8*before-0.4*absences+2*(grade-8)+effect*tutored, 5), 0)
		}
		return effect
	},
}

// coupons pay off with new customers and those who have stayed away, and not at all with others.
var coupons = Dataset{
	Name:  "heterogeneity",
	About: "row effects: for which customers does a coupon raise spending?",
	Rows:  4000,
	Study: `title: For whom does the coupon work?
treatment: coupon
outcome: spending
covariates: [months_as_customer, days_since_order, basket, mobile]
id: customer
heterogeneity: true
`,
	draw: func(w *world, n int) float64 {
		total := 0.0
		for i := range n {
			w.put("customer", float64(i+1), 0)
			months, days := w.put("months_as_customer", 60*w.Float64(), 0), w.put("days_since_order", 90*w.Float64(), 0)
			basket, mobile := w.put("basket", math.Exp(w.normal(3.6, 0.3)), 2), w.put("mobile", w.chance(0.6), 0)
			coupon := w.put("coupon", w.chance(num.Sigmoid((days-45)/50+0.4*mobile-0.3)), 0)
			effect := 8*math.Exp(-months/15) + 6*num.Sigmoid((days-55)/8)
			w.put("spending", w.normal(30+0.8*basket+0.15*months-0.15*days+coupon*effect, 8), 2)
			total += effect
		}
		return total / float64(n)
	},
}

// fertiliser has diminishing returns, and the poorest soil gets the most of it.
var fertiliser = Dataset{
	Name:  "dose",
	About: "a continuous treatment: how does yield follow the amount of fertiliser?",
	Rows:  2000,
	Study: `title: How does yield follow fertiliser?
treatment: fertiliser
outcome: yield
covariates: [soil, rainfall]
`,
	draw: func(w *world, n int) float64 {
		// The response is quadratic and the dose's noise symmetric, so the partial slope is the mean derivative.
		const rise, bend = 0.6, 0.002
		total := 0.0
		for range n {
			soil, rainfall := w.put("soil", w.normal(5, 1), 1), w.put("rainfall", w.normal(600, 80), 0)
			dose := w.put("fertiliser", max(0, w.normal(100-12*(soil-5)+(rainfall-600)/20, 22)), 1)
			w.put("yield", w.normal(20+6*(soil-5)+(rainfall-600)/25+rise*dose-bend*dose*dose, 4), 1)
			total += rise - 2*bend*dose
		}
		return total / float64(n)
	},
}
