// Package matching estimates an effect by comparing each row with the nearest
// rows of the other arm, with replacement, and gives the variance of Abadie
// and Imbens (2006). Its memory is linear in the rows.
package matching

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// ErrNoMatch says that no row found a match.
var ErrNoMatch = errors.New("no row has a match")

// PoolWidth is what [Options.Pool] rounds to, in standard deviations.
const PoolWidth = 0.003

// Options say who may be matched with whom.
type Options struct {
	Estimand estimators.Estimand // ATT and ATC match one arm, and anything else both
	// Columns place the rows. Each is divided by its standard deviation, and
	// distance is Euclidean. With none, all rows of a stratum tie.
	Columns [][]float64
	Strata  []int32 // rows match only within one; nil is a single stratum
	Matches int     // how many neighbours each row takes, beside ties; 0 is 1
	Caliper float64 // the greatest distance of a match; 0 is no limit
	// Pool rounds a single column to [PoolWidth] if many rows share its values. It
	// is for a score of coarse covariates. There each value is a clump of like
	// rows, and a rare clump is as often the nearest as a common one, which
	// biases the estimate. Among tied rows each clump counts by its size.
	Pool bool
	// Regressors, if any, correct the bias left by inexact matches: each match's
	// outcome moves along a least-squares fit to where the row that it stands in
	// for lies (Abadie and Imbens, 2011).
	Regressors [][]float64
}

// A Result is an effect, and what each row did for it. Slices have an entry for every row.
type Result struct {
	Effect, Variance float64
	Treated, Control float64 // the mean outcomes whose difference is Effect
	// Own is the sampling weight of a row that sought a match and found one, and
	// Lent is what it weighs as a match for others.
	Own, Lent []float64
	Unmatched []int32 // the rows that sought a match and found none
	Short     int     // how many found some, but fewer than were asked for
	Farthest  float64 // the greatest distance of a match
	Pooled    bool    // the column was rounded

	outcome [2][]float64 // each matched row's outcome under each arm, seen or imputed
}

// A link joins the rows of a site to their matches.
type link struct {
	from *site
	to   []*site
}

type matcher struct {
	estimators.Sample
	Options
	arms   [2][]int32
	strata [][2]*tree
}

// Match estimates the effect as the mean, over the rows that find a match, of
// the difference between a row's outcome and its matches'. Given no unmeasured
// confounding it is consistent, but with several continuous columns its bias
// fades more slowly than its interval narrows, unless Regressors correct it.
func Match(ctx context.Context, s estimators.Sample, o Options) (*Result, error) {
	m := newMatcher(s, o)
	r := &Result{Pooled: m.Pool, Own: make([]float64, len(s.Y)), Lent: make([]float64, len(s.Y))}
	var links [2][]link
	for arm := range 2 {
		if o.Estimand == estimators.ATT && arm == 0 || o.Estimand == estimators.ATC && arm == 1 {
			continue
		}
		var err error
		if links[arm], err = m.link(ctx, arm, r); err != nil {
			return nil, err
		}
	}
	if len(links[0])+len(links[1]) == 0 {
		return nil, ErrNoMatch
	}
	slices.Sort(r.Unmatched)
	r.outcome = [2][]float64{slices.Clone(s.Y), slices.Clone(s.Y)}
	squares, residuals := make([]float64, len(s.Y)), slices.Clone(s.Y)
	for arm, own := range links {
		m.lend(own, r, squares)
		m.impute(own, 1-arm, r, residuals)
	}
	r.Treated = num.MeanOf(len(s.Y), r.Own, func(i int) float64 { return r.outcome[1][i] })
	r.Control = num.MeanOf(len(s.Y), r.Own, func(i int) float64 { return r.outcome[0][i] })
	r.Effect = r.Treated - r.Control
	return r, m.variance(ctx, r, squares, residuals)
}

func newMatcher(s estimators.Sample, o Options) *matcher {
	m := &matcher{Sample: s, Options: o}
	m.Matches = max(o.Matches, 1)
	units := s.Units
	if units == nil {
		units = num.Every(len(s.Y))
	}
	units = slices.DeleteFunc(slices.Clone(units), func(i int32) bool {
		inOtherArm := s.A[i] != 0 && s.A[i] != 1
		return inOtherArm || num.Weight(s.W, i) == 0
	})
	m.Columns = standardize(o.Columns, units, s.W)
	m.Pool = o.Pool && len(m.Columns) == 1 && pool(m.Columns[0], units)
	strata := map[int32][2][]int32{}
	for _, i := range units {
		arm, stratum := int(s.A[i]), int32(0)
		if o.Strata != nil {
			stratum = o.Strata[i]
		}
		rows := strata[stratum]
		rows[arm], m.arms[arm] = append(rows[arm], i), append(m.arms[arm], i)
		strata[stratum] = rows
	}
	for _, stratum := range slices.Sorted(maps.Keys(strata)) {
		arms := strata[stratum]
		m.strata = append(m.strata, [2]*tree{newTree(m.Columns, arms[0]), newTree(m.Columns, arms[1])})
	}
	return m
}

// standardize puts columns in standard units over the given rows, and leaves out the constant.
func standardize(columns [][]float64, rows []int32, w []float64) [][]float64 {
	var out [][]float64
	w, n := num.Take(w, rows), float64(len(rows))
	for _, column := range columns {
		if x := num.Take(column, rows); n > 1 && slices.Min(x) < slices.Max(x) {
			mean, spread := num.Mean(x, w), math.Sqrt(num.Variance(x, w)*n/(n-1))
			out = append(out, num.Map(len(column), func(i int) float64 { return (column[i] - mean) / spread }))
		}
	}
	return out
}

// pool rounds x, and reports that it did, if over a tenth of the rows repeat a value.
func pool(x []float64, rows []int32) bool {
	if distinct := slices.Compact(slices.Sorted(slices.Values(num.Take(x, rows)))); 10*len(distinct) >= 9*len(rows) {
		return false
	}
	for i := range x {
		x[i] = math.Round(x[i]/PoolWidth) * PoolWidth
	}
	return true
}

// eachSite calls body, in parallel, with every site of an arm, numbered in a fixed order.
func (m *matcher) eachSite(ctx context.Context, arm int, body func(i int, s *site, stratum [2]*tree)) error {
	const block = 256
	type job struct{ stratum, low, high, offset int }
	var jobs []job
	offset := 0
	for stratum, trees := range m.strata {
		n := len(trees[arm].sites)
		for low := 0; low < n; low += block {
			jobs = append(jobs, job{stratum, low, min(low+block, n), offset})
		}
		offset += n
	}
	return num.For(ctx, len(jobs), func(ctx context.Context, j int) error {
		trees := m.strata[jobs[j].stratum]
		for i := jobs[j].low; i < jobs[j].high; i++ {
			body(jobs[j].offset+i, &trees[arm].sites[i], trees)
		}
		return ctx.Err()
	})
}

// link finds the matches of one arm's rows, and notes in r who has too few.
func (m *matcher) link(ctx context.Context, arm int, r *Result) ([]link, error) {
	limit := math.Inf(1)
	if m.Caliper > 0 {
		limit = m.Caliper * m.Caliper
	}
	links, farthest := make([]link, len(m.arms[arm])), make([]float64, len(m.arms[arm]))
	err := m.eachSite(ctx, arm, func(i int, s *site, stratum [2]*tree) {
		links[i].from = s
		for _, c := range stratum[1-arm].nearest(s.point, m.Matches, limit) {
			links[i].to, farthest[i] = append(links[i].to, &stratum[1-arm].sites[c.site]), c.distance
		}
	})
	for i, l := range links {
		found := 0
		for _, s := range l.to {
			found += len(s.rows)
		}
		if l.from != nil && found == 0 {
			r.Unmatched = append(r.Unmatched, l.from.rows...)
		} else if l.from != nil && found < m.Matches {
			r.Short += len(l.from.rows)
		}
		r.Farthest = max(r.Farthest, math.Sqrt(farthest[i]))
	}
	return slices.DeleteFunc(links, func(l link) bool { return len(l.to) == 0 }), err
}

// A tally is a sum over each site's rows, worked out once however often the site is used.
type tally struct {
	of   func(row int32) float64
	sums map[*site]float64
}

func newTally(of func(row int32) float64) tally { return tally{of, map[*site]float64{}} }

func (t tally) over(sites ...*site) (total float64) {
	for _, s := range sites {
		if len(s.rows) == 1 {
			total += t.of(s.rows[0])
			continue
		}
		sum, ok := t.sums[s]
		if !ok {
			for _, row := range s.rows {
				sum += t.of(row)
			}
			t.sums[s] = sum
		}
		total += sum
	}
	return total
}

func (m *matcher) weight(row int32) float64 { return num.Weight(m.W, row) }

// lend shares each row's weight among its matches, in proportion to theirs. It
// adds up each match's shares in r.Lent, and their squares in squares.
func (m *matcher) lend(links []link, r *Result, squares []float64) {
	weights := newTally(m.weight)
	rates := map[*site][2]float64{} // for each unit of a match's weight, and of its square
	for _, l := range links {
		var sum, sumOfSquares float64
		for _, row := range l.from.rows {
			w := m.weight(row)
			r.Own[row], sum, sumOfSquares = w, sum+w, sumOfSquares+w*w
		}
		total := weights.over(l.to...)
		for _, s := range l.to {
			rates[s] = [2]float64{rates[s][0] + sum/total, rates[s][1] + sumOfSquares/(total*total)}
		}
	}
	for s, rate := range rates { // each row is written once, so the order is of no account
		for _, row := range s.rows {
			w := m.weight(row)
			r.Lent[row], squares[row] = w*rate[0], w*w*rate[1]
		}
	}
}

// impute gives the linked rows their outcome under the arm of their matches, and
// takes any fit of the regressors out of that arm's residuals.
func (m *matcher) impute(links []link, arm int, r *Result, residuals []float64) {
	if len(links) == 0 {
		return
	}
	fit := m.regress(m.arms[arm], r.Lent)
	for _, row := range m.arms[arm] {
		residuals[row] -= fit(row)
	}
	weights, sums := newTally(m.weight), newTally(func(row int32) float64 { return m.weight(row) * residuals[row] })
	for _, l := range links {
		mean := sums.over(l.to...) / weights.over(l.to...)
		for _, row := range l.from.rows {
			r.outcome[arm][row] = mean + fit(row)
		}
	}
}

// regress fits the outcome's slopes in the regressors, by least squares under the weights w.
func (m *matcher) regress(rows []int32, w []float64) func(row int32) float64 {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return w[row] == 0 })
	x := standardize(m.Regressors, rows, w)
	k := len(x)
	gram, moments := make([]float64, k*k), make([]float64, k)
	for _, row := range rows {
		for a := range k {
			scaled := w[row] * x[a][row]
			moments[a] += scaled * m.Y[row]
			for b := range a + 1 {
				gram[a*k+b] += scaled * x[b][row]
			}
		}
	}
	slopes := num.NewSolver(gram, k).Solve(moments)
	return func(row int32) (fitted float64) {
		for a, slope := range slopes {
			fitted += slope * x[a][row]
		}
		return fitted
	}
}
