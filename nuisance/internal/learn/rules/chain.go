package rules

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

// A regression is the posterior of the coefficients of some terms, kept up to date as terms come and go.
type regression struct {
	terms.Flat
	columns vec.Matrix // the response, then each term; the last two rows are for candidates

	terms   []terms.Term
	ridge   []float64   // each coefficient's prior precision, in units of the noise
	inverse [][]float64 // of the terms' Gram matrix plus the ridge
	beta    []float64
	rest    float64 // the squared residuals plus the penalty
}

func newRegression(f terms.Flat, room int) *regression {
	r := &regression{Flat: f, columns: vec.New((room+4)/4*4+2, len(f.Root))}
	copy(r.columns.Row(0), f.Response)
	for _, z := range f.Response {
		r.rest += float64(z) * float64(z)
	}
	return r
}

// A candidate is a term outside the regression, with its products.
type candidate struct {
	term           terms.Term
	values         []float32
	square, target float64   // with itself, and with the response
	products       []float64 // with each term of the regression
	ridge          float64

	// These follow from [regression.weigh].
	through   []float64 // its coefficients on those terms
	own, pull float64   // its square plus the ridge, and its product with the response, less what they explain
}

// measure takes the products of two candidates, which costs no more than those of one.
func (r *regression) measure(pair *[2]candidate) {
	width := r.columns.Cols
	two := r.columns.Part(r.columns.Rows-2, 0, 2, width)
	for k := range pair {
		c := &pair[k]
		c.values, c.products = two.Row(k), c.products[:0]
		r.Fill(c.values, c.term)
	}
	for first := 0; first <= len(r.terms); first += 4 {
		for k, product := range vec.Dots(r.columns.Part(first, 0, 4, width), two) {
			pair[k%2].products = append(pair[k%2].products, float64(product))
		}
	}
	squares := vec.Dots(r.columns.Part(r.columns.Rows-4, 0, 4, width), two)
	for k := range pair {
		c := &pair[k]
		c.square, c.target = float64(squares[4+3*k]), c.products[0]
		c.products = append(c.products[:0], c.products[1:len(r.terms)+1]...)
	}
}

// weigh finds what the regression leaves of a candidate.
func (r *regression) weigh(c *candidate) {
	c.through = slices.Grow(c.through[:0], len(r.terms))[:len(r.terms)]
	clear(c.through)
	for j, row := range r.inverse {
		floats.AddScaled(c.through, c.products[j], row)
	}
	c.own, c.pull = c.square+c.ridge-num.Dot(c.through, c.products), c.target-num.Dot(r.beta, c.products)
}

// without returns a weighed candidate's own and pull as they would be without term j.
func (r *regression) without(c *candidate, j int) (own, pull float64) {
	share := c.through[j] / r.inverse[j][j]
	return c.own + share*c.through[j], c.pull + share*r.beta[j]
}

// add takes in a weighed candidate.
func (r *regression) add(c *candidate) {
	m, beta := len(r.terms), c.pull/c.own
	last := make([]float64, m+1, r.columns.Rows)
	for j, t := range c.through {
		floats.AddScaled(r.inverse[j], t/c.own, c.through)
		last[j] = -t / c.own
		r.inverse[j] = append(r.inverse[j], last[j])
		r.beta[j] -= beta * t
	}
	last[m] = 1 / c.own
	r.terms, r.ridge = append(r.terms, c.term), append(r.ridge, c.ridge)
	r.inverse, r.beta, r.rest = append(r.inverse, last), append(r.beta, beta), r.rest-beta*c.pull
	copy(r.columns.Row(1+m), c.values)
}

// drop takes out term j, and puts the last in its place.
func (r *regression) drop(j int) {
	gone, beta := r.inverse[j], r.beta[j]
	for k, row := range r.inverse {
		if k != j {
			floats.AddScaled(row, -gone[k]/gone[j], gone)
			r.beta[k] -= beta * gone[k] / gone[j]
		}
	}
	r.rest += beta * beta / gone[j]
	copy(r.columns.Row(1+j), r.columns.Row(len(r.terms)))
	r.terms, r.ridge, r.beta, r.inverse = cut(r.terms, j), cut(r.ridge, j), cut(r.beta, j), cut(r.inverse, j)
	for k, row := range r.inverse {
		r.inverse[k] = cut(row, j)
	}
}

// cut removes an entry by putting the last in its place.
func cut[T any](list []T, j int) []T {
	list[j] = list[len(list)-1]
	return list[:len(list)-1]
}
