package matching

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/num"
)

// variance sets r.Variance to
//
//	(Σ w²(τ_i - τ)² + Σ (K² - L + 2wK)σ²) / (Σ w)²
//
// where w is a row's Own weight, K its Lent weight, L the sum of its squared
// shares, and σ² the variance of its outcome. The first sum counts each use of
// a match as a new row, and the second puts back what reusing it adds.
func (m *matcher) variance(ctx context.Context, r *Result, squares, residuals []float64) error {
	terms := make([]float64, len(m.Y))
	for i, w := range r.Own {
		if w > 0 {
			gap := w * (r.outcome[1][i] - r.outcome[0][i] - r.Effect)
			terms[i] = gap * gap
		}
	}
	reuse := func(row int32) float64 { return r.Lent[row]*(r.Lent[row]+2*r.Own[row]) - squares[row] }
	for arm := range 2 {
		whole := sync.OnceValue(func() *tree { return newTree(m.Columns, m.arms[arm]) })
		var known sync.Map // from a site to its moments
		err := m.eachSite(ctx, arm, func(_ int, s *site, stratum [2]*tree) {
			if !slices.ContainsFunc(s.rows, func(row int32) bool { return reuse(row) > 0 }) {
				return
			}
			own := stratum[arm]
			if len(own.sites) == 1 && len(s.rows) == 1 {
				own = whole() // a row alone in its stratum looks beyond it
			}
			var all moments
			for _, c := range own.nearest(s.point, 2, math.Inf(1)) { // the row itself is one of the two
				all = all.merge(momentsOf(&own.sites[c.site], residuals, &known))
			}
			for _, row := range s.rows {
				terms[row] += reuse(row) * all.squares / (all.n - 1)
			}
		})
		if err != nil {
			return err
		}
	}
	total := num.Sum(r.Own)
	r.Variance = num.Sum(terms) / (total * total)
	if len(num.Where(len(r.Own), func(i int) bool { return r.Own[i] > 0 })) < 2 {
		r.Variance = math.NaN() // one difference says nothing of its own spread
	}
	return nil
}

// moments are a count, a mean and the sum of squared distances from it.
type moments struct{ n, mean, squares float64 }

func (a moments) merge(b moments) moments {
	n, gap := a.n+b.n, b.mean-a.mean
	return moments{n, a.mean + gap*b.n/n, a.squares + b.squares + gap*gap*a.n*b.n/n}
}

func momentsOf(s *site, y []float64, known *sync.Map) (all moments) {
	if len(s.rows) == 1 {
		return moments{1, y[s.rows[0]], 0}
	}
	if value, ok := known.Load(s); ok {
		return value.(moments)
	}
	for _, row := range s.rows {
		all = all.merge(moments{1, y[row], 0})
	}
	known.Store(s, all)
	return all
}
