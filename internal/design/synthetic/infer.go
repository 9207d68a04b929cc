package synthetic

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
)

const jackknife estimators.Basis = "jackknife"

// A span picks the treated cells that an effect averages: one cohort's or all, in one period or all.
type span struct{ cohort, period int }

const every = -1

var overall = span{every, every}

// shares returns each cohort's part of the span's cells, and their number.
func (s span) shares(p plan) (shares []float64, cells float64) {
	shares = num.Map(len(p.cohorts), func(k int) float64 {
		c := p.cohorts[k]
		switch {
		case s.cohort != every && s.cohort != k:
			return 0
		case s.period != every:
			return float64(len(c.units)) * num.Indicator(s.period >= c.start)
		}
		return float64(len(c.units) * (c.end - c.start))
	})
	cells = num.Sum(shares)
	return num.Map(len(shares), func(k int) float64 { return shares[k] / cells }), cells
}

// mean averages a cohort's path over the span's periods.
func (s span) mean(c cohort, path []float64) float64 {
	if s.period != every {
		return path[s.period]
	}
	return num.Mean(path[c.start:c.end], nil)
}

// effect averages the fits' gaps, with the cohorts' given shares.
func (s span) effect(fits []fit, shares []float64) float64 {
	return num.Dot(shares, num.Map(len(fits), func(k int) float64 { return s.mean(fits[k].cohort, fits[k].gap) }))
}

func (p plan) basis(estimator string) estimators.Basis {
	const fewest = 10
	if p.treated() >= fewest && estimator != sc {
		return jackknife
	}
	return panel.Placebo
}

func (p plan) placeboCount(estimator string) int {
	const shown, sets, mostAlone = 40, 200, 1000
	switch {
	case p.basis(estimator) == jackknife:
		return shown
	case p.treated() == 1:
		return min(len(p.controls), mostAlone)
	}
	return sets
}

// placebo returns the k-th plan in which controls stand in for the treated, and the places of the other controls.
// Where controls are too few for that, the stand-ins are fewer than the treated, and so noisier.
func (p plan) placebo(k int, seed num.Seed) (plan, []int32) {
	n, treated := len(p.controls), p.treated()
	order := seed.At(k).Rand().Perm(n)
	if treated == 1 {
		order = seed.Rand().Perm(n)[k:]
	}
	cohorts, taken := slices.Clone(p.cohorts), []int32(nil)
	for j, c := range cohorts {
		size := len(c.units)
		if n < treated+2 {
			size = 1 + size*max(0, n/2-len(cohorts))/treated
		}
		cohorts[j].units = num.Map(size, func(i int) int32 { return p.controls[order[len(taken)+i]] })
		taken = append(taken, cohorts[j].units...)
	}
	return plan{cohorts, p.controls}.without(taken)
}

// An estimation is a model's fits to a plan, with those to its placebos.
type estimation struct {
	model
	plan
	fits     []fit
	placebos [][]fit
	noises   [][]float64 // of each cohort, for each placebo and then for the treated
}

// estimate fits a plan. With the jackknife, placebos are only fitted to be shown, or for a cohort of one.
func estimate(ctx context.Context, s study.Study, y [][]float64, name string, p plan, show bool) (estimation, error) {
	m, err := newModel(y, name, p)
	e := estimation{model: m, plan: p}
	if err == nil {
		e.fits, err = m.fit(p, nil, nil)
	}
	lone := slices.ContainsFunc(p.cohorts, func(c cohort) bool { return len(c.units) == 1 })
	if err != nil || p.basis(name) == jackknife && !show && !lone {
		return e, err
	}
	e.placebos = make([][]fit, p.placeboCount(name))
	e.noises = make([][]float64, len(e.placebos)+1)
	noisesOf := func(fits []fit) []float64 { return num.Map(len(fits), func(k int) float64 { return fits[k].noise() }) }
	err = num.For(ctx, len(e.placebos), func(_ context.Context, k int) error {
		pretended, kept := p.placebo(k, s.Seed().For("placebo units"))
		fits, err := m.fit(pretended, e.fits, kept)
		e.placebos[k], e.noises[k] = fits, noisesOf(fits)
		for j, f := range fits {
			fits[j] = fit{cohort: f.cohort, gap: f.gap, misfit: f.misfit}
		}
		return err
	})
	if err == nil {
		e.noises[len(e.placebos)] = noisesOf(e.fits)
		e.steadyNoises()
	}
	return e, err
}

// steadyNoises draws each noise toward the usual one, by more where the past is short.
func (e estimation) steadyNoises() {
	const priorPeriods, least = 2, 1e-6
	for k, c := range e.cohorts {
		usual := num.Median(num.Map(len(e.noises), func(j int) float64 { return e.noises[j][k] }))
		for _, noise := range e.noises {
			noise[k] += max(usual, least*e.sigma[k]*e.sigma[k]) * priorPeriods / float64(c.start-1)
		}
	}
}

// An inference is an effect's interval, with the textbook's variance, which may not be the interval's own.
type inference struct {
	estimators.Interval
	textbook float64
	basis    estimators.Basis
}

func (e estimation) infer(s span, level float64) inference {
	shares, _ := s.shares(e.plan)
	effect, df := s.effect(e.fits, shares), len(e.controls)-1
	if e.basis(e.estimator) == jackknife {
		variance, free := e.jackknife(s, effect)
		if free > 0 {
			return inference{infer.Around(effect, variance, float64(free), level), variance, jackknife}
		}
	}
	textbook, variance := e.placeboVariance(s, shares)
	return inference{infer.Around(effect, variance, float64(df), level), textbook, panel.Placebo}
}

// placeboVariance returns the plain variance of the placebo effects, and one that suits the treated's own noise.
// That is the larger of two: from every placebo, rescaled to that noise, and from those not much noisier, as they are.
func (e estimation) placeboVariance(s span, shares []float64) (plain, suited float64) {
	const noisier, fewest = 4, 10 // in variance; placebos
	n := len(e.placebos)
	effects := num.Map(n, func(j int) float64 { return s.effect(e.placebos[j], shares) })
	squares := num.Map(len(shares), func(k int) float64 { return shares[k] * shares[k] })
	noises := num.Map(n+1, func(j int) float64 { return num.Dot(squares, e.noises[j]) })
	rescaled := noises[n] * num.MeanOf(n, nil, func(j int) float64 { return effects[j] * effects[j] / noises[j] })
	limit := max(noisier*noises[n], slices.Sorted(slices.Values(noises[:n]))[min(n, fewest)-1])
	alike := num.Take(effects, num.Where(n, func(j int) bool { return noises[j] <= limit }))
	bias := num.Dot(shares, num.Map(len(shares), func(k int) float64 { return e.fits[k].bias }))
	return spread(effects), max(rescaled, num.Dot(alike, alike)/float64(len(alike))) + bias*bias
}

// jackknife leaves out each unit in turn, at fixed weights. The span of one treated unit has no df.
func (e estimation) jackknife(s span, effect float64) (variance float64, df int) {
	shares, _ := s.shares(e.plan)
	var left []float64
	moves := make([]float64, len(e.controls))
	for k, f := range e.fits {
		if shares[k] == 0 {
			continue
		}
		change := func(path []float64) float64 { return s.mean(f.cohort, path) - e.base(k, path) }
		changes := num.Map(len(moves), func(i int) float64 { return change(e.y[e.controls[i]]) })
		control, share := num.Dot(f.omega.Weights, changes), shares[k]/float64(len(f.units))
		for _, u := range f.units {
			left = append(left, (effect-share*(change(e.y[u])-control))/(1-share))
		}
		for i, w := range f.omega.Weights {
			others := (num.Sum(changes) - changes[i]) / float64(len(changes)-1) // for a control with all the weight
			if w < 1-1e-9 {
				others = (control - w*changes[i]) / (1 - w)
			}
			moves[i] += shares[k] * (control - others)
		}
	}
	df = min(len(left), len(moves)) - 1
	for _, move := range moves {
		left = append(left, effect+move)
	}
	return float64(len(left)-1) * spread(left), df
}

func (e estimation) base(cohort int, path []float64) float64 {
	return num.Dot(e.fits[cohort].lambda.Weights, path)
}
