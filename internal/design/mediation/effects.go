package mediation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
)

// A world gives everyone one arm's treatment, with the mediator that an arm would bring.
type world struct{ treatment, mediator int }

// A contrast is the difference between the mean outcomes of two worlds.
type contrast struct {
	estimand, label string
	to, from        world
	// minor marks the second way of splitting the total, which the headline leaves to the tables.
	minor bool
}

const (
	indirect = "nie"
	direct   = "nde"
	total    = "ate"
)

var contrasts = []contrast{
	{indirect, "indirect effect", world{1, 1}, world{1, 0}, false},
	{direct, "direct effect", world{1, 0}, world{0, 0}, false},
	{total, "total effect", world{1, 1}, world{0, 0}, false},
	{"nie_control", "indirect effect under control", world{0, 1}, world{0, 0}, true},
	{"nde_treated", "direct effect under treatment", world{1, 1}, world{0, 1}, true},
}

func placeOf(estimand string) int {
	return slices.IndexFunc(contrasts, func(c contrast) bool { return c.estimand == estimand })
}

// contrastsOf lists the contrasts, with the one that the study asks for first.
func contrastsOf(s study.Study) []contrast {
	k := placeOf(s.Spec.Estimand)
	return slices.Concat(contrasts[k:k+1], contrasts[:k], contrasts[k+1:])
}

// indirectOf returns the indirect effect that belongs with the study's headline.
func indirectOf(s study.Study) contrast {
	if contrasts[placeOf(s.Spec.Estimand)].minor {
		return contrasts[placeOf("nie_control")]
	}
	return contrasts[placeOf(indirect)]
}

// cause says what the contrast changes, as the subject of a sentence.
func (c contrast) cause(s study.Study) string {
	t, through := s.Treatment, num.Listed(study.Mediators(s.Spec))
	change := fmt.Sprintf("%s = %s (rather than %s)", s.Spec.Treatment, t.Arms[1], t.Arms[0])
	switch {
	case c.to.treatment == c.from.treatment:
		return change + ", acting only through " + through + ","
	case c.to.mediator == c.from.mediator:
		return change + ", acting other than through " + through + ","
	}
	return change + ", by all paths together,"
}

func run(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	s, err := arms.Trim(ctx, f, s, study.TreatmentRole, s.Treatment)
	if err != nil {
		return study.Analysis{}, err
	}
	a := study.Analysis{Study: s}
	fitted, err := fit(ctx, f, &a)
	if err != nil {
		return a, err
	}
	if !s.Rerun {
		a.Evidence = fitted
	}
	for _, g := range s.Groups() {
		tooFew := a.TooFew(g, s.Treatment.Column.Values())
		for _, o := range s.Outcomes {
			for _, name := range s.Spec.Estimators {
				for k, c := range contrastsOf(s) {
					e := g.Effect(s, o.Name, name, nil)
					e.Estimand, e.EffectName, e.EffectOf, e.Estimate = c.estimand, c.label, c.cause(s), study.Unknown
					if k > 0 {
						e.Aside, e.Family, e.Detail = true, "", c.minor && g.By == nil
					}
					if !tooFew {
						err = fitted.estimate(s, &e, o, c, g.Units)
					}
					if err != nil {
						return a, study.CannotEstimate(o.Name, err)
					}
					a.Add(e)
				}
			}
		}
	}
	return a, ctx.Err()
}

// estimate fills in one contrast, by the estimator that e names.
func (f fits) estimate(s study.Study, e *study.Effect, o study.Outcome, c contrast, units []int32) error {
	sides := o.Sides(f.g.A, f.g.Weights(s.Weights.Values()))
	sides.Units = units
	if c.estimand != total { // A part of the effect is no difference of the arms' own outcomes.
		sides.Y, sides.Events, sides.Per = nil, nil, nil
	}
	e.Sides, e.Doubt = &sides, f.doubt(s, o, c)
	return e.FromMeans(o, func(y *table.Column) (estimators.Effect, error) {
		to, from := f.mean(s, e.Estimator, y, c.to, units), f.mean(s, e.Estimator, y, c.from, units)
		effect := estimators.Effect{Estimate: to.Minus(from), Treated: to, Control: from}
		if *s.Spec.Propensity.VarianceFloor {
			effect.Estimate = f.floored(s, effect.Estimate, y, c)
		}
		return s.WidenedArms(effect, f.g), nil
	})
}

// doubt returns the likely bias of a contrast. The total compares the arms given the covariates,
// a direct effect compares them given the mediator too, and an indirect one is the first less the second.
func (f fits) doubt(s study.Study, o study.Outcome, c contrast) float64 {
	models, per := f.outcomes[o.Y], 1.0
	if o.Denominator != nil {
		per = math.Abs(num.Mean(o.Denominator.Values(), s.Weights.Values()))
	}
	switch {
	case c.estimand == total:
		return models.totalDoubt / per
	case c.to.mediator == c.from.mediator:
		return models.givenDoubt / per
	}
	return math.Hypot(models.totalDoubt, models.givenDoubt) / per
}

// mean estimates θ(a,a′), the mean outcome under treatment a and the mediator of a′, as the mean of
//
//	ν + [A=a′]/P(a′|X)·(μ − ν) + [A=a]·P(a′|M,X)/(P(a|M,X)·P(a′|X))·(Y − μ)
//
// Where a = a′, both μ and ν are the arm's model without the mediator.
// The plug-in is the mean of ν alone, whose spread leaves out the fits' error, so it borrows this variance.
func (f fits) mean(s study.Study, estimator string, y *table.Column, at world, units []int32) estimators.Estimate {
	models, w := f.outcomes[y], s.Weights.Values()
	var mu, nu []float64
	if at.treatment == at.mediator {
		mu, nu = models.total[at.treatment], models.total[at.treatment]
	} else {
		mu, nu = models.given[at.treatment], models.crossed[at.treatment]
	}
	ofMediator, ofOutcome := f.weights[at.mediator][at.mediator], f.weights[at.treatment][at.mediator]
	scale := func(weights []float64) float64 {
		if !*s.Spec.Propensity.Normalize {
			return 1
		}
		return 1 / estimators.Mean(weights, w, units).Value
	}
	first, second, values := scale(ofMediator), scale(ofOutcome), y.Values()
	e := estimators.Mean(num.Map(len(values), func(i int) float64 {
		return nu[i] + first*ofMediator[i]*(mu[i]-nu[i]) + second*ofOutcome[i]*(values[i]-mu[i])
	}), w, units)
	if estimator == plugIn {
		e.Value, e.Basis = estimators.Mean(nu, w, units).Value, estimators.Approximate
	}
	return e
}
