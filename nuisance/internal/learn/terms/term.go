// Package terms is the ground of the learners that choose a few terms among
// many: the lasso and the rules model. A term is a product of features, hinges
// and steps. No matrix of terms is ever stored: they are made again for each
// block of rows, which costs less than fetching them, and a learner works from
// the few rows of their Gram matrix that it asks for.
package terms

import (
	"cmp"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// A Shape is a function of one feature.
type Shape int8

// The shapes. The zero Shape is the constant 1.
const (
	Linear  Shape = iota + 1 // x
	Rising                   // max(x - cut, 0)
	Falling                  // max(cut - x, 0)
	Above                    // 1 where x > cut
	Below                    // 1 where x < cut
)

// A Factor is a shape applied to a feature.
type Factor struct {
	Shape   Shape
	Feature int32
	Cut     float32
}

// A Term is a product of factors, in a fixed order with the constants last, so
// that equal products compare equal. The zero Term is the intercept.
type Term [4]Factor

// Of returns the term that is one feature as it stands.
func Of(feature int) Term { return Term{{Shape: Linear, Feature: int32(feature)}} }

// Factors returns the factors other than constants.
func (t *Term) Factors() []Factor {
	n := 0
	for n < len(t) && t[n].Shape != 0 {
		n++
	}
	return t[:n]
}

// Times returns the product of two terms, or false if it has too many factors.
func (t Term) Times(u Term) (Term, bool) {
	n := len(t.Factors())
	for _, f := range u.Factors() {
		if f.Shape >= Above && slices.Contains(t[:n], f) {
			continue
		}
		if n == len(t) {
			return Term{}, false
		}
		t[n] = f
		n++
	}
	slices.SortFunc(t[:n], func(a, b Factor) int {
		return cmp.Or(cmp.Compare(a.Feature, b.Feature), cmp.Compare(a.Shape, b.Shape), cmp.Compare(a.Cut, b.Cut))
	})
	return t, true
}

// fill sets out to start times the term, over the features x.
func (t *Term) fill(out, start []float32, x vec.Matrix) {
	if t[0].Shape == 0 {
		copy(out, start)
	}
	for _, f := range t.Factors() {
		switch values := x.Row(int(f.Feature)); f.Shape {
		case Linear:
			vec.Times(out, start, values)
		case Rising:
			vec.Gate(out, start, values, f.Cut, 1, 0, 1)
		case Falling:
			vec.Gate(out, start, values, f.Cut, -1, 0, 1)
		case Above:
			vec.Gate(out, start, values, f.Cut, 1, 1, 0)
		case Below:
			vec.Gate(out, start, values, f.Cut, -1, 1, 0)
		}
		start = out
	}
}

// Products returns every product of a term of left and a term of right.
func Products(left, right []Term) []Term {
	var out []Term
	for _, t := range left {
		for _, u := range right {
			if product, ok := t.Times(u); ok {
				out = append(out, product)
			}
		}
	}
	return out
}

// Union returns each distinct term once, in order of first appearance.
func Union(lists ...[]Term) []Term {
	all := slices.Concat(lists...)
	seen := make(map[Term]bool, len(all))
	return slices.DeleteFunc(all, func(t Term) bool {
		repeated := seen[t]
		seen[t] = true
		return repeated
	})
}

// Free returns the terms that every model keeps unshrunk: the intercept, then the arms.
func (s *Sample) Free() []Term { return append([]Term{{}}, num.Map(s.Encoder.Arm, Of)...) }

// Linear returns a term for each feature but the arms.
func (s *Sample) Linear() []Term { return num.Map(s.Encoder.Width(), Of)[s.Encoder.Arm:] }

// Hinges returns, for each of the linear terms whose feature takes more than two
// values, hinges at those quantiles. Each opens towards the nearer tail, which
// keeps it far from collinear with the feature.
func (s *Sample) Hinges(linear []Term, quantiles ...float64) []Term {
	var out []Term
	for _, t := range linear {
		sorted := s.Glance(t[0].Feature)
		for _, p := range quantiles {
			f := Factor{Shape: Rising, Feature: t[0].Feature, Cut: sorted[int(p*float64(len(sorted)))]}
			if p < 0.5 {
				f.Shape = Falling
			}
			if f.Cut > sorted[0] && f.Cut < sorted[len(sorted)-1] {
				out = append(out, Term{f})
			}
		}
	}
	return Union(out)
}

// A Model is a weighted sum of terms, which predicts a score.
type Model struct {
	Terms []Term
	Beta  []float64
}

// Towards returns the model that lies a share of the way from m to next.
func (m Model) Towards(next Model, share float64) Model {
	out := Model{Terms: Union(next.Terms, m.Terms)}
	out.Beta = make([]float64, len(out.Terms))
	for k, beta := range next.Beta {
		out.Beta[k] = share * beta
	}
	for k, t := range m.Terms {
		out.Beta[slices.Index(out.Terms, t)] += (1 - share) * m.Beta[k]
	}
	return out
}

// score writes the model's scores over the features x, and returns them.
func (m Model) score(scratch []float32, x vec.Matrix) []float32 {
	total, term := scratch[:x.Cols], scratch[x.Cols:][:x.Cols]
	clear(total)
	for k := range m.Terms {
		m.Terms[k].fill(term, ones, x)
		vec.Blend(total, term, 1, float32(m.Beta[k]))
	}
	return total
}

var ones = slices.Repeat([]float32{1}, blockRows)
