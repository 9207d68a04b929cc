package infer

import (
	"cmp"
	"fmt"
	"math"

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

// Summed is [Sides.Thin] for an estimate that comes from sums. It can allow for few clusters, whose totals are kept.
// For few rows or few events it has no method, and reports that the usual interval is not enough.
func (s Sides) Summed(e estimators.Estimate, usual estimators.Interval) (_ *Thin, enough bool) {
	p := s.Tally.Unweighted()
	events := cmp.Or(s.Events, &Events{None: math.NaN()})
	none := p.Fixed("none", func() float64 { return events.None })
	binary := p.Fixed("binary", func() float64 { return num.Indicator(events.Binary) }) == 1
	enough = true
	for arm := range 2 {
		name, weight := fmt.Sprint("side ", arm), s.weightIn(arm)
		total := p.Total(name, weight)
		rows := total * total / p.Total(name+" squared", func(i int) float64 { return weight(i) * weight(i) })
		share := p.Total(name+" eventful", func(i int) float64 { return weight(i) * num.Indicator(s.Y[i] != none) })
		share /= total
		if binary {
			share = min(share, 1-share)
		}
		enough = enough && rows >= fewestDF && share*rows >= fewestEvents
	}
	if !p.Book().Clustered {
		return nil, enough
	}
	return s.fromCells(p, e, usual), enough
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
	if p.Book().Writing() || p.Cells() == nil {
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
