package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
)

// summedFamily is [NewFamily] for estimates that come from sums, and whose influence is a gradient in those.
func summedFamily(book *tally.Book, es []estimators.Estimate) Family {
	size := len(es)
	f := Family{Values: make([]float64, size), Covariance: make([]float64, size*size)}
	inflation := num.Filled(size, 1)
	for k, e := range es {
		g := tally.GradientOf(e.Influence())
		f.Values[k] = e.Value
		for l, other := range es[:k+1] {
			product := book.Product(g, tally.GradientOf(other.Influence()))
			f.Covariance[k*size+l], f.Covariance[l*size+k] = product, product
		}
		f.Covariance[k*size+k] = max(0, f.Covariance[k*size+k]) // Rounding may take it below.
		if df := float64(book.Independent(g) - 1); df < 1 {
			inflation[k] = math.NaN()
		} else if book.Clustered {
			inflation[k], f.DF = math.Sqrt((df+1)/df), min(df, cmp.Or(f.DF, df))
		}
	}
	f.inflate(inflation)
	return f
}

// Summed is [Sides.Thin] for an estimate that comes from sums. It can allow for few clusters, whose totals are kept,
// and for skewness. For few rows or few events it has no method, and reports that the usual interval is not enough.
func (s Sides) Summed(e estimators.Estimate, usual estimators.Interval) (_ *Thin, enough bool) {
	p := s.Tally.Unweighted()
	events := cmp.Or(s.Events, &Events{None: math.NaN()})
	none := p.Fixed("none", func() float64 { return events.None })
	binary := p.Fixed("binary", func() float64 { return num.Indicator(events.Binary) }) == 1
	sides := [2]side{s.summedSide(p, 0, none), s.summedSide(p, 1, none)}
	enough = !slices.ContainsFunc(sides[:], func(d side) bool {
		share := d.eventful
		if binary {
			share = min(share, 1-share)
		}
		return !(d.rows >= fewestDF && share*d.rows >= fewestEvents)
	})
	if book := p.Book(); book.Clustered && (book.Writing() || p.Cells() != nil) {
		return s.fromCells(p, e, usual), enough
	}
	spread := sides[0].variance + sides[1].variance
	if !enough || !num.Finite(usual.Estimate+usual.Variance/spread) {
		return nil, enough
	}
	// The sums do not say which side a row's influence is on, so the variance is shared as the outcome's is.
	for arm := range sides {
		d := &sides[arm]
		d.variance *= usual.Variance / spread
		if !s.Unbiased {
			d.variance /= 1 - 1/d.size
		}
	}
	return s.method(sides, sides[0].variance+sides[1].variance, p.Book().Clustered, usual), true
}

// summedSide measures one side by its rows. Its variance is that of its mean outcome, on a scale that both share.
func (s Sides) summedSide(p *tally.Page, arm int, none float64) side {
	name, weight := fmt.Sprint("side ", arm), s.weightIn(arm)
	d := side{total: p.Total(name, weight), per: 1, inflate: 1}
	mean := func(what string, f func(i int) float64) float64 {
		return p.Total(name+" "+what, func(i int) float64 { return weight(i) * f(i) }) / d.total
	}
	d.rows = d.total / mean("weight", weight)
	d.eventful = mean("eventful", func(i int) float64 { return num.Indicator(s.Y[i] != none) })
	if s.Per != nil {
		d.per = mean("per", func(i int) float64 { return s.Per[i] })
	}
	if s.Uptake != nil {
		d.uptake = mean("uptake", func(i int) float64 { return s.Uptake[i] })
	}
	// Powers are taken near the mean and on the scale of the spread, so that they neither cancel nor overflow.
	centre := p.Fixed("centre", func() float64 { return num.Mean(s.Y, nil) })
	unit := p.Fixed("unit", func() float64 { return 1 / cmp.Or(math.Sqrt(num.Variance(s.Y, nil)), 1) })
	gap := func(i int) float64 { return (s.Y[i] - centre) * unit }
	first := mean("gap", gap)
	second := mean("gap squared", func(i int) float64 { g := gap(i); return g * g }) - first*first
	third := mean("gap cubed", func(i int) float64 { g := gap(i); return g * g * g }) - first*(3*second+first*first)
	d.size = d.rows
	if second > 1e-12 {
		d.variance, d.skewness = second/d.size, third/math.Pow(second, 1.5)
	}
	return d
}

func (s Sides) weightIn(arm int) func(i int) float64 {
	return func(i int) float64 { return num.Weight(s.Weight, i) * num.Indicator(s.Arm[i] == float64(arm)) }
}

// fromCells takes the rows of one cluster and arm as one unit, which leaves the sides' measures as they were.
func (s Sides) fromCells(p *tally.Page, e estimators.Estimate, usual estimators.Interval) *Thin {
	sides := [2]func(int) float64{s.weightIn(0), s.weightIn(1)}
	term := func(name string, f func(i int) float64) tally.Gradient {
		_, place := p.Term(name, f)
		return tally.GradientOf([]int32{place}, []float64{1})
	}
	weighted := func(name string, x []float64) tally.Gradient {
		return term(name, func(i int) float64 { return (sides[0](i) + sides[1](i)) * x[i] })
	}
	control, treated, outcome := term("side 0", sides[0]), term("side 1", sides[1]), weighted("outcome", s.Y)
	var uptake tally.Gradient
	if s.Uptake != nil {
		uptake = weighted("uptake", s.Uptake)
	}
	if p.Book().Writing() {
		return nil
	}
	cells, gradient := p.Cells(), tally.GradientOf(e.Influence())
	var units Sides
	var influence []float64
	clusters := make([]int32, len(cells.Keys))
	for k, key := range cells.Keys {
		terms := cells.Of(k)
		weight := control.At(terms) + treated.At(terms)
		units.Arm, units.Weight = append(units.Arm, num.Indicator(treated.At(terms) > 0)), append(units.Weight, weight)
		units.Y, influence = append(units.Y, outcome.At(terms)/weight), append(influence, gradient.At(terms))
		if s.Uptake != nil {
			units.Uptake = append(units.Uptake, uptake.At(terms)/weight)
		}
		if k > 0 { // A cluster's cells lie together.
			clusters[k] = clusters[k-1] + int32(num.Indicator(key.Cluster != cells.Keys[k-1].Cluster))
		}
	}
	return units.Thin(estimators.New(e.Value, nil, influence), clusters, usual)
}

// Biased returns an interval, and its method, with room for a bias of about that size.
func Biased(i estimators.Interval, t *Thin, bias, level float64) (estimators.Interval, *Thin) {
	wider := Around(i.Estimate, i.Variance+bias*bias, i.DF, level)
	wider.Low, wider.High = min(wider.Low, i.Low), max(wider.High, i.High)
	if t == nil {
		return wider, nil
	}
	widened := *t
	widened.margin = func(alpha float64) margin { return t.margin(alpha).widened(critical(alpha, 0) * bias) }
	return wider, &widened
}
