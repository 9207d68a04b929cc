// Package stack weighs several learners by their out-of-fold predictions (Breiman, 1996).
package stack

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// evenness is the pull towards equal shares, in rows' worth of error.
const evenness = 2.0

// Evidence is what the members predicted for rows that they did not learn from.
type Evidence struct {
	Members int
	Binary  bool
	Rows    []int32
	Y, W    []float64 // by the table's row; W may be nil
	// Allowance is, for each member, how much of its loss to overlook, in rows' worth of noise. It may be nil.
	Allowance []float64
	Predicted func(member int, row int32) float64
}

// A Blend is a weighted mean of the members.
type Blend struct {
	Shares []float64 // none negative, and 1 in total
	Loss   []float64 // of each member alone, on a scale that serves only to compare them
	Joint  float64   // the blend's own, on that scale
}

// Weigh returns the blend of least squared error. For a binary target each row's
// error counts over its variance, which near the optimum is the log loss.
// Members that the rows cannot tell apart get like shares.
func Weigh(ev Evidence) Blend {
	b := Blend{Shares: num.Filled(ev.Members, 1/float64(ev.Members)), Loss: make([]float64, ev.Members)}
	if ev.Members == 1 || len(ev.Rows) == 0 {
		return b
	}
	passes := 1
	if ev.Binary {
		passes = 2
	}
	for range passes {
		products := ev.errorProducts(b.Shares)
		for k := range b.Loss {
			b.Loss[k] = products[k][k]
		}
		plain := num.Map(len(products), func(k int) []float64 { return slices.Clone(products[k]) })
		noise := slices.Min(b.Loss) / float64(len(ev.Rows))
		for k := range products {
			products[k][k] += evenness * noise
		}
		for k, allowance := range ev.Allowance {
			for j := range products { // Shares sum to 1, so this lowers the loss in proportion to the k-th.
				products[j][k] -= allowance * noise / 2
				products[k][j] -= allowance * noise / 2
			}
		}
		b.Shares = onSimplex(products)
		b.Joint = num.Dot(b.Shares, num.Map(len(plain), func(k int) float64 { return num.Dot(b.Shares, plain[k]) }))
	}
	return b
}

// Within returns the blend for a part of the rows, such as an arm: one of its own
// if that is plainly better there than the whole's, and otherwise the whole's.
func Within(ev Evidence, part []int32, whole Blend) (b Blend, own bool) {
	const fewest, plainly = 30, 2.5 // rows, and standard errors
	if len(part) < fewest {
		return whole, false
	}
	share, allowance := float64(len(part))/float64(len(ev.Rows)), ev.Allowance
	ev.Rows, ev.Allowance = part, num.Map(len(allowance), func(k int) float64 { return share * allowance[k] })
	b = Weigh(ev)
	errors, unit := make([]float64, ev.Members), ev.unit()
	gains := num.Map(len(part), func(j int) float64 {
		ev.errorsAt(errors, part[j], unit)
		before, after := num.Dot(whole.Shares, errors), num.Dot(b.Shares, errors)
		return num.Weight(ev.W, part[j]) * (before*before - after*after)
	})
	if num.Mean(gains, nil) > plainly*math.Sqrt(num.Variance(gains, nil)/float64(len(gains))) {
		return b, true
	}
	return whole, false
}

// unit returns a scale for errors that keeps their squares within a float64.
func (ev Evidence) unit() float64 {
	unit := 0.0
	for _, i := range ev.Rows {
		unit = max(unit, math.Abs(ev.Y[i]-ev.Y[ev.Rows[0]]))
	}
	return cmp.Or(unit, 1)
}

func (ev Evidence) errorsAt(errors []float64, row int32, unit float64) {
	for k := range errors {
		errors[k] = (ev.Predicted(k, row) - ev.Y[row]) / unit
	}
}

// errorProducts returns the weighted sums of products of the members' errors.
func (ev Evidence) errorProducts(shares []float64) [][]float64 {
	products := num.Map(ev.Members, func(int) []float64 { return make([]float64, ev.Members) })
	errors, unit := make([]float64, ev.Members), ev.unit()
	for _, i := range ev.Rows {
		ev.errorsAt(errors, i, unit)
		w := num.Weight(ev.W, i)
		if ev.Binary {
			p := ev.Y[i] + num.Dot(shares, errors)
			w /= max(p*(1-p), 0) + 1/math.Sqrt(float64(100*len(ev.Rows)))
		}
		for j, row := range products {
			for k := range row {
				row[k] += w * errors[j] * errors[k]
			}
		}
	}
	return products
}

// onSimplex minimises s'·a·s over shares s, by moving weight between one pair at a time.
func onSimplex(a [][]float64) []float64 {
	s := num.Filled(len(a), 1/float64(len(a)))
	for sweep, moved := 0, 1.0; sweep < 1000 && moved > 1e-10; sweep++ {
		moved = 0
		for j := range s {
			for k := range j {
				curvature := a[j][j] + a[k][k] - 2*a[j][k]
				if !(curvature > 1e-14*a[j][j]) || !num.Finite(curvature) {
					continue
				}
				step := num.Clamp((num.Dot(a[k], s)-num.Dot(a[j], s))/curvature, -s[j], s[k])
				s[j], s[k], moved = s[j]+step, s[k]-step, max(moved, math.Abs(step))
			}
		}
	}
	return s
}

// Apply blends the members' predictions.
func (b Blend) Apply(members [][]float64) []float64 {
	// Adding differences to one member leaves a value on which all agree, such as 0 or 1, exact.
	lead := slices.Index(b.Shares, slices.Max(b.Shares))
	out := slices.Clone(members[lead])
	for k, values := range members {
		for i, v := range values {
			out[i] += b.Shares[k] * (v - members[lead][i])
		}
	}
	return out
}
