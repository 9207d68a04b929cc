package longitudinal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A chain is one backward pass: an estimator's, for one outcome column under one regime.
type chain struct {
	estimator string
	y         *table.Column
	regime    int
}

// fits are one split's weights and scores.
type fits struct {
	followings []following
	scores     map[chain][]float64 // Z₁
}

func run(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	a, c := study.Analysis{Study: s}, courseOf(s)
	all, err := fitChances(ctx, f, &a)
	if err != nil {
		return a, err
	}
	var fitted fits
	for _, r := range c.regimes {
		one, err := follow(s, r, all)
		if err != nil {
			return a, err
		}
		fitted.followings = append(fitted.followings, one)
		a.Keep("weight_"+r.Name, one.weight)
	}
	noteClipping(&a, all)
	if s.HasHiddenGroups() {
		a.Misses = misses(s, all)
	}
	if *s.Spec.Propensity.Normalize && s.Reads(study.Normalizing) {
		a.Steps.Say("Each period's weights were normalised.")
	}
	if err := fitted.regress(ctx, f, &a); err != nil {
		return a, err
	}
	if !s.Rerun {
		a.Evidence = fitted.followings
	}
	reference := slices.IndexFunc(c.regimes, func(r regime) bool { return r.Name == s.Spec.Reference })
	for _, g := range s.Groups() {
		for _, o := range s.Outcomes {
			for k := range c.regimes {
				if k == reference {
					continue
				}
				if err := fitted.compare(&a, g, o, [2]int{reference, k}); err != nil {
					return a, study.CannotEstimate(o.Name, err)
				}
			}
		}
	}
	return a, ctx.Err()
}

// regress runs every chain from the last period to the first:
//
//	outcome: Z_t = Q_t        aiptw: Z_t = Q_t + ρ_t·(Z_{t+1} − Q_t)
//
// where Q_t predicts Z_{t+1} under the regime's treatment. All the regressions share the study's folds.
func (f *fits) regress(ctx context.Context, fitter study.Fitter, a *study.Analysis) error {
	s, c := a.Study, courseOf(a.Study)
	chains := chainsOf(s)
	f.scores = map[chain][]float64{}
	for _, ch := range chains { // No model reads the zeros, which keep a 0/1 outcome binary.
		f.scores[ch] = num.Map(s.Len(), func(i int) float64 { return orZero(ch.y.Values()[i]) })
	}
	for t := range slices.Backward(c.periods) {
		requests := num.Map(len(chains), func(k int) study.Request { return f.request(s, chains[k], t) })
		fitted, err := a.Fit(ctx, fitter, requests...)
		if err != nil {
			return err
		}
		for k, ch := range chains {
			r, z, predicted := f.followings[ch.regime], f.scores[ch], fitted[k].Values
			f.scores[ch] = num.Map(s.Len(), func(i int) float64 {
				q := orZero(predicted[min(int(r.treats[t][i]), len(predicted)-1)][i])
				if ch.estimator == plugIn {
					return q
				}
				return q + r.ratios[t][i]*(z[i]-q)
			})
		}
	}
	return nil
}

func orZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}

// chainsOf lists the chains that a study's estimators need. The plug-in needs aiptw's too, for its variance.
func chainsOf(s study.Study) (chains []chain) {
	var needed []string
	if slices.Contains(s.Spec.Estimators, plugIn) {
		needed = []string{robust, plugIn}
	} else if slices.Contains(s.Spec.Estimators, robust) {
		needed = []string{robust}
	}
	for _, estimator := range needed {
		for _, y := range s.OutcomeColumns() {
			for k := range s.Spec.Regimes {
				chains = append(chains, chain{estimator, y, k})
			}
		}
	}
	return chains
}

// request asks for a chain's Q in period t: under both arms or, where one is scarce and can be spared, under the other.
func (f *fits) request(s study.Study, ch chain, t int) study.Request {
	const scarce = 10
	c, name := courseOf(s), ch.y.Name()
	p, regime := c.periods[t], c.regimes[ch.regime]
	if t+1 < len(c.periods) {
		name = fmt.Sprintf("%s under %s, from %s", name, regime.Name, c.name(t))
	}
	r := model(s, study.OutcomeRole, table.Numbers(name, f.scores[ch]), t, p.stays)
	for arm := range 2 {
		units, needed := len(p.inArm(r.Train, arm)), slices.Contains(num.Take(regime.treats[t], r.On), float64(arm))
		if units == 0 || units < scarce && !needed { // If the regime needs an arm that none has, overlap says so.
			r.Train = p.inArm(r.Train, 1-arm)
			return r
		}
	}
	r.Arm, r.Arms = p.treatment, 2
	return r
}

// compare adds every estimator's effect of the second regime against the first.
func (f *fits) compare(a *study.Analysis, g study.Group, o study.Outcome, pair [2]int) error {
	s := a.Study
	reference, compared := f.followings[pair[0]], f.followings[pair[1]]
	sides := sidesOf(s, o, reference, compared)
	sides.Units = g.Units
	tooFew := a.TooFew(g, sides.Arm)
	var by result.By
	if len(f.followings) > 2 {
		by = result.By{regimeKey: result.Text(compared.Name)}
	}
	for _, name := range s.Spec.Estimators {
		e := g.Effect(s, o.Name, name, by)
		e.EffectOf = fmt.Sprintf("the regime %s, rather than %s,", compared.describe(s), reference.describe(s))
		if by != nil {
			e.Compares, e.Family = regimeKey, cmp.Or(e.Family, "regimes")
		}
		if g.By == nil && a.IsPrimary(e) && !s.Rerun {
			e.Weights = overTheMean(sides)
		}
		e.Estimate = study.Unknown
		if !tooFew {
			e.Sides = &sides
			err := e.FromMeans(o, func(y *table.Column) (estimators.Effect, error) {
				to, from := f.mean(s, chain{name, y, pair[1]}, g.Units), f.mean(s, chain{name, y, pair[0]}, g.Units)
				return estimators.Effect{Estimate: to.Minus(from), Treated: to, Control: from}, nil
			})
			if err != nil {
				return err
			}
		}
		a.Add(e)
	}
	return nil
}

// sidesOf says what a comparison rests on: each regime's followers. Those of both go to the sides in turn,
// and the estimate is then no difference between two sets of outcomes.
func sidesOf(s study.Study, o study.Outcome, reference, compared following) infer.Sides {
	arm, weight, shared := num.Filled(s.Len(), -1), make([]float64, s.Len()), 0
	for i := range arm {
		weights := [2]float64{reference.weight[i], compared.weight[i]}
		side := int(num.Indicator(weights[1] > 0))
		if weights[0] > 0 && weights[1] > 0 {
			side, shared = shared%2, shared+1
		}
		if weights[side] > 0 {
			arm[i], weight[i] = float64(side), weights[side]*num.Weight(s.Weights.Values(), i)
		}
	}
	if shared > 0 || o.Denominator != nil {
		return infer.Sides{Arm: arm, Weight: weight}
	}
	seen := o.Y.Values()[slices.Index(arm, 1)] // stands in for the gaps, which are on neither side
	o.Y = table.Numbers(o.Name, num.Map(s.Len(), func(i int) float64 {
		if y := o.Y.Values()[i]; !math.IsNaN(y) {
			return y
		}
		return seen
	}))
	return o.Sides(arm, weight)
}

// overTheMean returns each unit's weight over the mean on its side, or 0 if it is on neither.
func overTheMean(sides infer.Sides) []float64 {
	var means [2]float64
	for side := range means {
		followers := num.Where(len(sides.Arm), func(i int) bool { return sides.Arm[i] == float64(side) })
		means[side] = num.Mean(num.Take(sides.Weight, followers), nil)
	}
	return num.Map(len(sides.Arm), func(i int) float64 { return sides.Weight[i] / means[int(max(sides.Arm[i], 0))] })
}

// mean estimates the mean outcome under a regime.
func (f *fits) mean(s study.Study, ch chain, units []int32) (e estimators.Estimate) {
	w := s.Weights.Values()
	switch ch.estimator {
	case weighted:
		weight := f.followings[ch.regime].weight
		terms := num.Map(s.Len(), func(i int) float64 { return weight[i] * orZero(ch.y.Values()[i]) })
		e = estimators.Mean(terms, w, units).Over(estimators.Mean(weight, w, units))
		e.Basis = estimators.Conservative
	case plugIn: // The spread of Q leaves out the error of the fits.
		e = estimators.Mean(f.scores[chain{robust, ch.y, ch.regime}], w, units)
		e.Value, e.Basis = estimators.Mean(f.scores[ch], w, units).Value, estimators.Approximate
	default:
		e = estimators.Mean(f.scores[ch], w, units)
	}
	return s.Widener(nil)(e)
}
