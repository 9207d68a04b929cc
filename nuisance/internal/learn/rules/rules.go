// Package rules is a regression on a few terms chosen from many: features,
// hinges, the nodes of boosted trees (Friedman and Popescu, 2008), and products
// of them (Friedman, 1991). The chosen terms are fitted without shrinkage, so
// that no share of a confounder's effect is left to be credited to the treatment.
package rules

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/lasso"
	"github.com/causal/causal/nuisance/internal/learn/terms"
	"github.com/causal/causal/pipeline/spec"
)

const (
	passes    = 4
	shortlist = 150  // the candidates of a pass that are kept for their gain alone
	batch     = 8    // rows of the Gram matrix fetched at once
	enough    = 20.0 // a gain that is worth another pass
	prior     = 0.5  // the precision of each coefficient of a binary target
	mostTerms = 120
)

// New returns the learner, which has no options.
func New(s spec.Learner) (learn.Learner, error) { return lasso.Screened(learner{}), learn.Takes(s) }

// NewAveraged returns the learner that goes on from the chosen terms to average over many models like them.
func NewAveraged(s spec.Learner) (learn.Learner, error) {
	return lasso.Screened(learner{averages: true}), learn.Takes(s)
}

type learner struct{ averages bool }

func (learner) Bytes(rows, cols int) int64 {
	const scoutCells = 1 << 23 // as many as a sample keeps
	return terms.SearchBytes(rows, cols) + 12*min(scoutCells, int64(rows)*int64(2*cols+dense.MaxLevels))
}

func (l learner) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	d.Ranked = d.Binary
	search := func(ctx context.Context, s *terms.Sample, few learn.Data, seed num.Seed) (terms.Model, error) {
		m, err := choose(ctx, s, newScout(s, few), seed)
		if err != nil || !l.averages || len(few.Train) < len(d.Train) || len(s.Linear()) == 0 {
			return m, err
		}
		return average(ctx, s, m, seed.For("average"))
	}
	s, m, err := terms.Search{Folds: 1, Choose: search}.Fit(ctx, d, seed)
	if err != nil {
		return learn.Output{}, err
	}
	if s.Constant {
		return s.Flat(q), nil
	}
	return s.Answer(ctx, m, q, s.Tame())
}

// choose searches in passes. Each builds its candidates around the terms of the pass before.
func choose(ctx context.Context, s *terms.Sample, scout scout, seed num.Seed) (terms.Model, error) {
	free, linear := s.Free(), s.Linear()
	basis := slices.Concat(s.Hinges(linear, 0.15, 0.38, 0.62, 0.85), terms.Products(free[1:], linear))
	m := s.Null()
	for pass := range passes {
		var nodes []terms.Term
		var err error
		if pass > 0 {
			if nodes, err = scout.rules(ctx, m, seed.At(pass)); err != nil {
				return m, err
			}
		}
		chosen := terms.Union(free, m.Terms)
		near, far := around(s, chosen[len(free):])
		if far, err = s.Screen(ctx, m, terms.Union(basis, nodes, far), shortlist, 0.5); err != nil {
			return m, err
		}
		w, err := start(ctx, s, terms.Union(chosen, linear, near, far), len(chosen))
		if err != nil {
			return m, err
		}
		leads, err := s.Leads(ctx, m, w.pool.Terms)
		if err != nil {
			return m, err
		}
		w.price = num.Map(len(leads), func(j int) float64 { return price(w.pool.Terms[j], s) * leads[j].Noise })
		before := w.rest
		if err := w.search(ctx); err != nil {
			return m, err
		}
		next := w.model()
		if s.Link == terms.Identity {
			m = next
		} else if m, err = refit(ctx, s, m, next.Terms); err != nil {
			return m, err
		}
		if pass > 0 && before-w.rest < enough*w.noise() {
			break
		}
	}
	return m, nil
}

// start returns a search among the candidates that has chosen the first few.
func start(ctx context.Context, s *terms.Sample, candidates []terms.Term, chosen int) (*stepwise, error) {
	pool, err := terms.NewPool(ctx, s, candidates)
	if err != nil {
		return nil, err
	}
	w := &stepwise{sample: s, pool: pool, free: len(s.Free())}
	return w, w.restart(ctx, indices(chosen))
}

// refit fits exactly those terms, by Newton's method from a model on which the sample is centred.
func refit(ctx context.Context, s *terms.Sample, m terms.Model, chosen []terms.Term) (terms.Model, error) {
	chosen = terms.Union(s.Free(), chosen)
	penalty := func(m terms.Model) (total float64) {
		for k, t := range m.Terms {
			if !slices.Contains(s.Free(), t) {
				total += prior * m.Beta[k] * m.Beta[k]
			}
		}
		return total
	}
	for step := range 12 {
		w, err := start(ctx, s, chosen, len(chosen))
		if err != nil {
			return m, err
		}
		if s.Link == terms.Identity {
			return w.model(), nil
		}
		if step == 0 && slices.ContainsFunc(m.Terms, func(t terms.Term) bool { return !slices.Contains(chosen, t) }) {
			m = w.model() // A part of a step would keep the terms just dropped.
			s.Centre(m)
			continue
		}
		var gain float64
		if m, gain = s.Step(m, w.model(), penalty); gain < 0.3 {
			break
		}
	}
	return m, nil
}
