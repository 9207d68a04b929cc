package rules

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

// A stepwise chooses terms of a pool by least squares. It carries a Cholesky
// factor of the chosen terms across the whole pool, so that the gain from adding
// any other term is known exactly, at no pass over the rows.
type stepwise struct {
	sample *terms.Sample
	pool   *terms.Pool
	free   int       // the first terms of the pool, which are never dropped
	price  []float64 // the gain that each term must bring, in units of the noise variance

	chosen []int
	axes   [][]float64 // axes[k][j] is term j along the k-th chosen term's own direction
	along  []float64   // the response along each of those
	own    []float64   // each term's square, less what the chosen explain
	pull   []float64   // each term's product with the residual
	rest   float64     // the residual's square
}

// ridge is a weak prior on each coefficient of a binary target, which keeps a rule that holds only one class finite.
func (w *stepwise) ridge(j int) float64 {
	switch {
	case w.sample.Link == terms.Identity || j == 0:
		return 0
	case j < w.free:
		return 0.02
	}
	return prior
}

// restart makes the choice those terms, less any that the ones before explain.
func (w *stepwise) restart(ctx context.Context, chosen []int) error {
	if err := w.pool.Fetch(ctx, chosen); err != nil {
		return err
	}
	w.chosen, w.axes, w.along = nil, nil, nil
	w.own = num.Map(len(w.pool.Terms), func(j int) float64 { return w.pool.Square[j] + w.ridge(j) })
	w.pull, w.rest = slices.Clone(w.pool.Target), w.pool.Energy
	for _, j := range chosen {
		if w.distinct(j) {
			w.add(j)
		}
	}
	return nil
}

func (w *stepwise) distinct(j int) bool { return w.own[j] > terms.Precision*w.pool.Square[j] }

func (w *stepwise) add(j int) {
	axis := slices.Clone(w.pool.Gram[j])
	axis[j] += w.ridge(j)
	for _, earlier := range w.axes {
		floats.AddScaled(axis, -earlier[j], earlier)
	}
	length := math.Sqrt(w.own[j])
	along := w.pull[j] / length
	for k := range axis {
		axis[k] /= length
		w.own[k] -= axis[k] * axis[k]
		w.pull[k] -= along * axis[k]
	}
	w.own[j], w.rest = 0, w.rest-along*along
	w.chosen, w.axes, w.along = append(w.chosen, j), append(w.axes, axis), append(w.along, along)
}

// noise returns the variance against which gains are judged.
func (w *stepwise) noise() float64 {
	if w.sample.Link == terms.Logit {
		return 1
	}
	// Each chosen term has taken several times its share of the residual, having been chosen for that.
	left := max(w.sample.Rows-3*len(w.chosen), w.sample.Rows/3, 1)
	return max(w.rest, 1e-6*w.pool.Energy) / float64(left)
}

// forward adds the term that most exceeds its price, while there is one.
func (w *stepwise) forward(ctx context.Context) error {
	surplus := make([]float64, len(w.pool.Terms))
	for len(w.chosen) < w.free+min(mostTerms, w.sample.Rows/6) {
		noise := w.noise()
		for j := range surplus {
			surplus[j] = 0
			if w.distinct(j) {
				surplus[j] = w.pull[j]*w.pull[j]/w.own[j] - w.price[j]*noise
			}
		}
		best := floats.MaxIdx(surplus)
		if surplus[best] <= 0 {
			break
		}
		if w.pool.Gram[best] == nil {
			if err := w.pool.Fetch(ctx, terms.Best(surplus, batch)); err != nil {
				return err
			}
		}
		w.add(best)
	}
	return nil
}

// inverse returns the inverse of the chosen terms' Gram matrix, and their coefficients.
func (w *stepwise) inverse() (inverse [][]float64, beta []float64) {
	n := len(w.chosen)
	inverse, beta = num.Map(n, func(int) []float64 { return make([]float64, n) }), make([]float64, n)
	lower := make([][]float64, n) // the inverse of the Cholesky factor
	for i, j := range w.chosen {
		lower[i] = make([]float64, i+1)
		lower[i][i] = 1
		for k := range i {
			floats.AddScaled(lower[i][:k+1], -w.axes[k][j], lower[k])
		}
		floats.Scale(1/w.axes[i][j], lower[i])
		floats.AddScaled(beta[:i+1], w.along[i], lower[i])
		for k, v := range lower[i] {
			floats.AddScaled(inverse[k][:i+1], v, lower[i])
		}
	}
	return inverse, beta
}

// backward returns the chosen terms that are still worth their price, dropping the worst first.
func (w *stepwise) backward() []int {
	inverse, beta := w.inverse()
	kept, noise := slices.Clone(w.chosen), w.noise()
	for {
		worst, deficit := -1, 0.0
		for k, j := range kept {
			if j < w.free {
				continue
			}
			if short := 0.95*w.price[j]*noise - beta[k]*beta[k]/inverse[k][k]; short > deficit {
				worst, deficit = k, short
			}
		}
		if worst < 0 {
			return slices.DeleteFunc(kept, func(j int) bool { return j < 0 })
		}
		row := slices.Clone(inverse[worst])
		floats.AddScaled(beta, -beta[worst]/row[worst], row)
		for k := range inverse {
			floats.AddScaled(inverse[k], -row[k]/row[worst], row)
		}
		kept[worst] = -1
	}
}

// search alternates forward and backward steps from the present choice.
func (w *stepwise) search(ctx context.Context) error {
	for range 3 {
		if err := w.forward(ctx); err != nil {
			return err
		}
		kept := w.backward()
		if len(kept) == len(w.chosen) {
			break
		}
		if err := w.restart(ctx, kept); err != nil {
			return err
		}
	}
	return nil
}

func (w *stepwise) model() terms.Model {
	_, beta := w.inverse()
	chosen := num.Map(len(beta), func(k int) terms.Term { return w.pool.Terms[w.chosen[k]] })
	return terms.Model{Terms: chosen, Beta: beta}
}
