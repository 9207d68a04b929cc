package lasso

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

// A path solves the lasso at falling penalties by coordinate descent with
// covariance updates (Friedman, Hastie and Tibshirani, 2010), on all rows and on
// each fold's complement at once. They share one working set, so the Gram matrix
// is needed only for terms that some problem is about to use.
type path struct {
	pool      *terms.Pool
	scale     []float64 // each term's share of the penalty; 0 is free, and infinity is unusable
	set       []int     // the working set, without the intercept
	problems  []*problem
	tolerance float64 // a gain in mean deviance that is not worth another sweep
}

// A problem is the lasso on some rows, with the intercept taken out by centring.
type problem struct {
	heldOut *terms.Moments // nil for all rows
	share   float64        // of the rows' weight
	sums    []float64      // of each term of the pool
	target  []float64      // each centred term of the pool with the response
	mean    float64        // of the response

	// These are indexed by place in the working set.
	gram        [][]float64
	beta, slope []float64
}

func newPath(pool *terms.Pool, scale []float64, validate bool, tolerance float64) *path {
	p := &path{pool: pool, scale: scale, tolerance: tolerance}
	p.problems = append(p.problems, newProblem(pool, nil))
	for k := range pool.Folds {
		if validate && pool.Folds[k].Gram[0][0] < 0.99*pool.Gram[0][0] {
			p.problems = append(p.problems, newProblem(pool, &pool.Folds[k]))
		}
	}
	return p
}

func newProblem(pool *terms.Pool, heldOut *terms.Moments) *problem {
	p := &problem{heldOut: heldOut, sums: slices.Clone(pool.Gram[0]), target: slices.Clone(pool.Target)}
	if heldOut != nil {
		floats.Sub(p.sums, heldOut.Gram[0])
		floats.Sub(p.target, heldOut.Target)
	}
	p.share, p.mean = p.sums[0]/pool.Gram[0][0], p.target[0]/p.sums[0]
	floats.AddScaled(p.target, -p.mean, p.sums)
	return p
}

// admit adds terms to the working set.
func (p *path) admit(ctx context.Context, added []int) error {
	if err := p.pool.Fetch(ctx, added); err != nil {
		return err
	}
	for _, j := range added {
		p.set = append(p.set, j)
		for _, pr := range p.problems {
			row := num.Map(len(p.set), func(a int) float64 {
				k := p.set[a]
				product := p.pool.Gram[j][k] - pr.sums[j]*pr.sums[k]/pr.sums[0]
				if pr.heldOut != nil {
					product -= pr.heldOut.Gram[j][k]
				}
				return product
			})
			for a := range pr.gram {
				pr.gram[a] = append(pr.gram[a], row[a])
			}
			pr.slope = append(pr.slope, pr.target[j]-num.Dot(pr.beta, row))
			pr.gram, pr.beta = append(pr.gram, row), append(pr.beta, 0)
		}
	}
	return nil
}

// descend solves one problem over the working set.
func (p *path) descend(pr *problem, penalty float64) {
	const mostSweeps = 2000
	for range mostSweeps {
		greatest := 0.0
		for a, j := range p.set {
			curvature := pr.gram[a][a]
			if curvature <= terms.Precision*p.pool.Square[j] {
				continue // constant in these rows
			}
			pull := pr.slope[a] + curvature*pr.beta[a]
			beta := math.Copysign(max(math.Abs(pull)-penalty*pr.share*p.scale[j], 0), pull) / curvature
			if step := beta - pr.beta[a]; step != 0 {
				floats.AddScaled(pr.slope, -step, pr.gram[a])
				pr.beta[a], greatest = beta, max(greatest, step*step*curvature)
			}
		}
		if greatest <= p.tolerance {
			return
		}
	}
}

// pulls returns, for each term outside the working set, the penalty below which some problem would use it.
func (p *path) pulls() []float64 {
	pulls := make([]float64, len(p.scale))
	for _, pr := range p.problems {
		slope := slices.Clone(pr.target)
		floats.AddScaled(slope, pr.mean-p.intercept(pr), pr.sums)
		for a, j := range p.set {
			if pr.beta[a] != 0 {
				floats.AddScaled(slope, -pr.beta[a], p.pool.Gram[j])
				if pr.heldOut != nil {
					floats.AddScaled(slope, pr.beta[a], pr.heldOut.Gram[j])
				}
			}
		}
		for j, scale := range p.scale {
			if pull := math.Abs(slope[j]) / (scale * pr.share); scale > 0 && pull > pulls[j] {
				pulls[j] = pull
			}
		}
	}
	for _, j := range p.set {
		pulls[j] = 0
	}
	return pulls
}

// solve solves every problem over the whole pool, and returns the penalty at which another term would enter.
func (p *path) solve(ctx context.Context, penalty float64) (float64, error) {
	for {
		for _, pr := range p.problems {
			p.descend(pr, penalty)
		}
		pulls := p.pulls()
		if next := slices.Max(pulls); next <= penalty {
			return next, ctx.Err()
		}
		// Terms that are nearly due come along, to save passes over the rows.
		if err := p.admit(ctx, terms.Best(pulls, max(8, len(p.set)/16*4))); err != nil {
			return 0, err
		}
	}
}

func (p *path) intercept(pr *problem) float64 {
	intercept := pr.mean
	for a, j := range p.set {
		intercept -= pr.beta[a] * pr.sums[j] / pr.sums[0]
	}
	return intercept
}

// used returns a problem's terms with a coefficient, and those coefficients. The intercept is first.
func (p *path) used(pr *problem) (indices []int, beta []float64) {
	indices, beta = []int{0}, []float64{p.intercept(pr)}
	for a, j := range p.set {
		if pr.beta[a] != 0 {
			indices, beta = append(indices, j), append(beta, pr.beta[a])
		}
	}
	return indices, beta
}

// model returns the solution on all rows.
func (p *path) model() terms.Model {
	indices, beta := p.used(p.problems[0])
	used := num.Map(len(indices), func(a int) terms.Term { return p.pool.Terms[indices[a]] })
	return terms.Model{Terms: used, Beta: beta}
}

// loss returns the deviance of each fold under the solution on the others, in total.
func (p *path) loss() float64 {
	total := 0.0
	for _, pr := range p.problems[1:] {
		indices, beta := p.used(pr)
		total += pr.heldOut.Energy
		for a, j := range indices {
			along, row := -2*pr.heldOut.Target[j], pr.heldOut.Gram[j]
			for b, k := range indices {
				along += beta[b] * row[k]
			}
			total += beta[a] * along
		}
	}
	return total
}
