package lasso

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

const (
	innerFolds = 5
	decay      = 0.75  // from one penalty on the path to the next
	patience   = 2     // penalties in a row that fail to improve before the path ends
	slack      = 0.001 // how loosely each is solved, relative to the noise in its loss
	curveCost  = 1.5   // the penalty on a hinge or a product, over that on a plain feature
	mostTerms  = 400   // the largest working set that cross-validation explores
)

// A fit is one lasso. Its penalties apply to half the total deviance.
type fit struct {
	sample  *terms.Sample
	terms   []terms.Term // the free terms come first
	penalty float64      // 0 to choose one by cross-validation
	// floor is the least penalty that cross-validation may choose, and chosen the one it chose.
	floor, chosen float64
	enough        float64 // the least gain for which Newton's method takes another step
	// quick makes Newton's later steps choose only among the terms that the first looked at.
	quick bool
	scale []float64
}

// run fits the lasso, from a model on which the sample is centred. Under a curved
// link it solves one quadratic model of the deviance after another, and
// cross-validates within each.
func (f *fit) run(ctx context.Context, m terms.Model) (terms.Model, error) {
	steps := 8
	if f.penalty > 0 {
		steps, f.enough = 50, 1e-7*float64(f.sample.Rows)
	}
	for range steps {
		pool, err := terms.NewPool(ctx, f.sample, f.terms)
		if err != nil {
			return m, err
		}
		p, next, err := f.follow(ctx, pool)
		if err != nil || f.sample.Link == terms.Identity {
			return next, err
		}
		var gain float64
		penalty := func(m terms.Model) float64 { return 2 * f.chosen * f.norm(m) }
		if m, gain = f.sample.Step(m, next, penalty); gain < f.enough {
			break
		}
		if f.quick {
			kept := num.Where(len(f.terms), func(j int) bool { return j == 0 || slices.Contains(p.set, j) })
			f.terms, f.scale = num.Take(f.terms, kept), num.Take(f.scale, kept)
		}
	}
	return m, nil
}

// norm returns what the penalty multiplies.
func (f *fit) norm(m terms.Model) float64 {
	total := 0.0
	for k, t := range m.Terms {
		if j := slices.Index(f.terms, t); j >= 0 && m.Beta[k] != 0 && num.Finite(f.scale[j]) {
			total += f.scale[j] * math.Abs(m.Beta[k])
		}
	}
	return total
}

// follow goes down the path, and returns the model at the penalty that it chooses.
func (f *fit) follow(ctx context.Context, pool *terms.Pool) (*path, terms.Model, error) {
	p, penalty, err := f.start(ctx, pool)
	if err != nil {
		return nil, terms.Model{}, err
	}
	if f.penalty > 0 {
		for f.chosen = math.Inf(1); err == nil && f.chosen > f.penalty; {
			f.chosen = max(min(penalty, f.chosen)*decay, f.penalty)
			_, err = p.solve(ctx, f.chosen)
		}
		return p, p.model(), err
	}
	best, least, rows := p.model(), p.loss(), float64(f.sample.Rows)
	f.chosen = penalty
	smallest, misses := max(1e-5*penalty, f.floor), 0
	for penalty > smallest && misses < patience && len(p.set) < mostTerms {
		penalty = max(penalty*decay, smallest)
		p.tolerance = max(slack*least/math.Sqrt(rows), 1e-10*pool.Energy)
		if _, err := p.solve(ctx, penalty); err != nil {
			return nil, terms.Model{}, err
		}
		loss := p.loss()
		misses++
		if loss < least*(1-0.1/rows) {
			misses = 0
		}
		if loss < least {
			best, f.chosen, least = p.model(), penalty, loss
		}
	}
	f.enough = 2 * least / rows
	return p, best, nil
}

// start fits the free terms, and returns the least penalty that keeps all the others out.
func (f *fit) start(ctx context.Context, pool *terms.Pool) (*path, float64, error) {
	free := len(f.sample.Free())
	if f.scale == nil {
		f.scale = make([]float64, len(f.terms))
		for j := free; j < len(f.terms); j++ {
			if f.scale[j] = surcharge(f.terms[j]) * math.Sqrt(pool.Spread(j)/pool.Gram[0][0]); f.scale[j] == 0 {
				f.scale[j] = math.Inf(1)
			}
		}
	}
	p := newPath(pool, f.scale, f.penalty == 0, 1e-11*float64(f.sample.Rows))
	if err := p.admit(ctx, num.Map(free-1, func(j int) int { return j + 1 })); err != nil {
		return nil, 0, err
	}
	penalty, err := p.solve(ctx, math.MaxFloat64)
	return p, penalty, err
}

// surcharge makes a hinge or a product dearer than a plain feature.
func surcharge(t terms.Term) float64 {
	if t == terms.Of(int(t[0].Feature)) {
		return 1
	}
	return curveCost
}
