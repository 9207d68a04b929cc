package nuisance

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
)

// absorbs reports whether the model has levels to fit in sample. The mean ignores them, as it does all of X.
func (m Model) absorbs() bool {
	return m.Learner.Kind != "mean" && slices.ContainsFunc(m.X, m.isAbsorbed)
}

func (m Model) isAbsorbed(c *table.Column) bool { return slices.Contains(m.Absorb, c.Name()) }

// isSet reports whether At gives the named column a value.
func (m Model) isSet(name string) bool {
	return slices.ContainsFunc(m.At, func(set map[string]float64) bool { _, has := set[name]; return has })
}

// fitAbsorbed fits the levels, the arms and a linear term for each other column by least squares in sample.
// The learner is cross-fitted to what the levels leave, and its prediction then joins those terms.
func (e *Engine) fitAbsorbed(ctx context.Context, folds Folds, m Model, kind learnerKind) (Prediction, error) {
	p := Prediction{Learner: kind.name, Refit: m.Learner}
	l, err := newWithin(ctx, folds, m)
	if err != nil {
		return p, err
	}
	y := m.Y.Values()
	levels, index, err := l.fit(ctx, y)
	if err != nil {
		return p, err
	}
	rest := m.observed()
	rest.X, rest.On = slices.DeleteFunc(slices.Clone(m.X), m.isAbsorbed), nil
	if len(rest.X) > 0 && (kind.name != "linear" || m.Arm != nil) {
		// The target keeps its mean, since a learner may take its logarithm.
		centre := num.MeanOf(len(y), l.w, func(i int) float64 { return levels[i] })
		rest.Y = table.Numbers(m.Y.Name(), num.Map(len(y), func(i int) float64 { return y[i] - levels[i] + centre }))
		if p, err = e.fit(ctx, folds, rest); err != nil {
			return p, err
		}
		if levels, index, err = l.fitBeside(ctx, p.Values); err != nil {
			return p, err
		}
	}
	if m.Y.Kind() == table.Binary && !m.LeastSquares {
		if levels, err = l.toChances(ctx, index); err != nil {
			return p, err
		}
	} else {
		for _, vector := range index {
			num.Added(vector, levels)
		}
	}
	p.Values, p.Correction = m.asked(index), nil
	p.scorers, err = l.scorers(ctx, folds, levels, p.scorers)
	return p, err
}

// A within is the least-squares part of a model that absorbs levels.
type within struct {
	Model
	w       []float64 // zero outside the training rows
	factors []absorb.Factor
	terms   []linearTerm
	*absorb.Regression
	last *solution
}

// A solution is the coefficients of a within's latest fit.
type solution struct {
	beta  []float64 // of the terms
	share float64   // of the learner's prediction
	slope float64   // of the log odds on the index
}

// A linearTerm is a column's value, the mark of its gaps, or the indicator of a level or an arm.
type linearTerm struct {
	values []float64
	column scorer.Column // gives the values from X, unless the term is an arm's
	// under gives its value in all rows under an arm and a setting of At, if they fix it.
	under func(arm int, set map[string]float64) (value float64, fixed bool)
}

func newWithin(ctx context.Context, folds Folds, m Model) (l within, err error) {
	n := len(folds.Of)
	l.Model, l.w, l.last = m, make([]float64, n), &solution{}
	for _, i := range m.training(folds, part{arm: -1}) {
		l.w[i] = num.Weight(m.W.Values(), i)
	}
	for arm := 1; arm < m.Arms; arm++ {
		l.terms = append(l.terms, linearTerm{
			num.Map(n, func(i int) float64 { return num.Indicator(m.armOf(int32(i)) == arm) }),
			scorer.Column{},
			func(under int, _ map[string]float64) (float64, bool) { return num.Indicator(under == arm), true },
		})
	}
	for j, c := range m.X {
		if m.isFactor(c) {
			l.factors = append(l.factors, absorb.FactorOf(c))
		} else {
			l.terms = append(l.terms, linearTerms(c, j)...)
		}
	}
	columns := num.Map(len(l.terms), func(j int) []float64 { return l.terms[j].values })
	l.Regression, err = absorb.New(l.w, l.factors...).Regression(ctx, columns...)
	return l, err
}

func (m Model) isFactor(c *table.Column) bool {
	return m.isAbsorbed(c) || c.Kind() == table.Category && !m.isSet(c.Name())
}

// linearTerms returns the terms of the column at a place in X.
func linearTerms(c *table.Column, place int) (terms []linearTerm) {
	add := func(steps ...scorer.Step) {
		of := func(values []float64) []float64 { scorer.Apply(steps, values); return values }
		terms = append(terms, linearTerm{
			of(slices.Clone(c.Values())),
			scorer.Column{From: place, Steps: steps},
			func(_ int, set map[string]float64) (float64, bool) {
				value, fixed := set[c.Name()]
				return of([]float64{value})[0], fixed
			},
		})
	}
	for level := 1; level < len(c.Levels()); level++ {
		add(scorer.Is(float64(level), 1, 0), scorer.Fill(0))
	}
	if first := slices.IndexFunc(c.Values(), num.Finite); first >= 0 && c.Kind() != table.Category {
		add(scorer.Scale(c.Values()[first], 1), scorer.Fill(0))
	}
	if c.Missing() > 0 {
		add(scorer.Gap(1, 0))
	}
	return terms
}

// fit regresses y on the levels and the terms. It returns the levels' part of
// each row's prediction, and the terms' part for each vector of [Model.observed].
func (l within) fit(ctx context.Context, y []float64) (levels []float64, index [][]float64, err error) {
	beta, levels, err := l.Fit(ctx, y)
	if err != nil {
		return nil, nil, err
	}
	l.last.beta = beta
	settings := l.observed().At
	if len(settings) == 0 {
		settings = []map[string]float64{nil}
	}
	for arm := range max(l.Arms, 1) {
		for _, set := range settings {
			vector := make([]float64, len(y))
			for j, t := range l.terms {
				value, fixed := t.under(arm, set)
				for i, x := range t.values {
					if fixed {
						x = value
					}
					vector[i] += beta[j] * x
				}
			}
			index = append(index, vector)
		}
	}
	for i, own := range l.asSeen(index) {
		levels[i] -= own
	}
	return levels, index, nil
}

// asSeen picks, from an answer to [Model.observed], each row's value as the row is.
func (m Model) asSeen(values [][]float64) []float64 {
	settings := len(values) / max(m.Arms, 1)
	return num.Map(len(values[0]), func(i int) float64 { return values[(m.armOf(int32(i))+1)*settings-1][i] })
}

// fitBeside is [within.fit] of Y with a learner's answer as one more term. Its coefficient restores
// what the levels took from the learner's target, which in levels of two rows is half of any curve.
func (l within) fitBeside(ctx context.Context, learned [][]float64) (levels []float64, index [][]float64, err error) {
	const most = 2.0
	y, own := l.Y.Values(), l.asSeen(learned)
	_, fitted, err := l.Fit(ctx, own)
	if err != nil {
		return nil, nil, err
	}
	_, ofY, err := l.Fit(ctx, y)
	if err != nil {
		return nil, nil, err
	}
	var shared, spread, noise float64
	for i, w := range l.w {
		if w > 0 {
			curve, miss := own[i]-fitted[i], y[i]-ofY[i]
			shared, spread, noise = shared+w*curve*miss, spread+w*curve*curve, noise+w*miss*miss
		}
	}
	share := 0.0
	if spread > 1e-12*noise {
		share = num.Clamp(shared/spread, 0, most)
	}
	l.last.share = share
	levels, index, err = l.fit(ctx, num.Map(len(y), func(i int) float64 { return y[i] - share*own[i] }))
	for k, vector := range index {
		for i := range vector {
			vector[i] += share * learned[k][i]
		}
	}
	return levels, index, err
}

// farthest bounds the log odds of a row as it is.
const farthest = 14.0

// toChances turns the index into probabilities, by a logistic regression on it and the levels.
// It returns the levels' part of each row's log odds.
func (l within) toChances(ctx context.Context, index [][]float64) (levels []float64, err error) {
	const mostSteps, settled, longest = 50, 1e-6, 2.0 // all but the first in log odds
	y, own := l.softened(), l.asSeen(index)
	n, slope := len(y), 0.0
	score := num.Filled(n, num.Clamp(num.Logit(num.Mean(y, l.w)), -farthest, farthest))
	for range mostSteps {
		w, working := make([]float64, n), make([]float64, n)
		for i, s := range score {
			p := num.Sigmoid(s)
			w[i], working[i] = l.w[i]*p*(1-p), s+(y[i]-p)/(p*(1-p))
		}
		r, err := absorb.New(w, l.factors...).Regression(ctx, own)
		if err != nil {
			return nil, err
		}
		beta, next, err := r.Fit(ctx, working)
		if err != nil {
			return nil, err
		}
		moved := 0.0
		for i, s := range score {
			score[i] = num.Clamp(s+num.Clamp(next[i]-s, -longest, longest), -farthest, farthest)
			moved = max(moved, math.Abs(score[i]-s))
		}
		slope, levels = beta[0], next
		if moved < settled {
			break
		}
	}
	for _, vector := range index {
		for i := range vector {
			vector[i] = num.Sigmoid(score[i] + slope*(vector[i]-own[i]))
		}
	}
	l.last.slope = slope
	return num.Map(n, func(i int) float64 { return levels[i] - slope*own[i] }), nil
}

// softened returns the 0/1 target as if each level that has only one of the two
// values also had a row at the overall mean. Its log odds would otherwise be infinite.
func (l within) softened() []float64 {
	y := num.Map(len(l.w), func(i int) float64 { return num.Indicator(l.Y.Values()[i] == 1) })
	mean, soft := num.Mean(y, l.w), slices.Clone(y)
	for _, f := range l.factors {
		rows := f.Totals(func(i int) float64 { return num.Indicator(l.w[i] > 0) })
		ones := f.Totals(func(i int) float64 { return num.Indicator(l.w[i] > 0) * y[i] })
		for i, level := range f.Of {
			if ones[level] == 0 || ones[level] == rows[level] {
				soft[i] = (ones[level] + mean) / (rows[level] + 1)
			}
		}
	}
	return soft
}
