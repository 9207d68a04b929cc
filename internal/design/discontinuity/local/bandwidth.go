package local

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// ErrNoNoise says that the outcome lies exactly on a polynomial near the cutoff, so no bandwidth is best.
var ErrNoNoise = errors.New("the outcome has no noise near the cutoff")

// justBeyond takes a bandwidth past a value, so that the kernel gives it weight.
const justBeyond = 1e-8

// Choose fills in the bandwidths that are zero with those that minimise the
// estimated mean squared error. A main bandwidth alone serves for the bias too.
func (s Sample) Choose(given Bandwidths) (b Bandwidths, err error) {
	if given.Main > 0 {
		return Bandwidths{given.Main, cmp.Or(given.Bias, given.Main)}, nil
	}
	p, left, right := s.Degree, s.Sides[Left], s.Sides[Right]
	if min(left.Distinct(), right.Distinct()) < p+5 {
		return b, ErrTooFew
	}
	if s.A != nil && (constant(s.A, left.Rows) || constant(s.A, right.Rows)) {
		s.A = nil
	}
	most, least := max(left.Reach(), right.Reach()), 0.0
	if hasMassPoints(left) || hasMassPoints(right) {
		least = max(left.nth(10), right.nth(10)) + justBeyond
	}
	pilot := max(min(s.ruleOfThumb(), most), least)
	b.Bias = given.Bias
	if b.Bias == 0 {
		d, err := s.step(pilot, p+2, p+2, [2]float64{left.Reach(), right.Reach()}, false)
		if err != nil {
			return b, err
		}
		d = max(min(d, most), least)
		if b.Bias, err = s.step(pilot, p+1, p+1, [2]float64{d, d}, true); err != nil {
			return b, err
		}
		b.Bias = min(b.Bias, most)
	}
	b.Main, err = s.step(pilot, p, 0, [2]float64{b.Bias, b.Bias}, true)
	b.Main = min(b.Main, most)
	return b, err
}

// Narrowest returns the bandwidth that holds, on each side, one more distinct value than the robust fit has terms.
func (s Sample) Narrowest() float64 {
	// The kernel must reach a further value to give the last a real weight.
	return max(s.Sides[Left].nth(s.Degree+4), s.Sides[Right].nth(s.Degree+4))
}

func constant(column []float64, rows []int32) bool {
	return !slices.ContainsFunc(rows, func(row int32) bool { return column[row] != column[rows[0]] })
}

func hasMassPoints(s Side) bool { return float64(s.Distinct()) <= 0.8*float64(s.Len()) }

// Sorted returns every x, in order.
func (s Sample) Sorted() []float64 {
	x := slices.Concat(s.Sides[Left].X, s.Sides[Right].X)
	slices.Reverse(x[:s.Sides[Left].Len()])
	return x
}

// scale returns the lesser of x's standard deviation and the one that its quartiles imply.
func (s Sample) scale() float64 {
	x := s.Sorted()
	n := float64(len(x))
	quartile := func(q float64) float64 {
		k := int(math.Ceil(n * q))
		if float64(k) == n*q {
			return (x[k-1] + x[k]) / 2
		}
		return x[k-1]
	}
	return min(math.Sqrt(num.Variance(x, nil)*n/(n-1)), (quartile(0.75)-quartile(0.25))/1.349)
}

func (s Sample) ruleOfThumb() float64 {
	distinct := float64(s.Sides[Left].Distinct() + s.Sides[Right].Distinct())
	return s.Kernel.pilot * s.scale() * math.Pow(distinct, -0.2)
}

// step returns the best bandwidth for one coefficient of a polynomial of that degree. The variance is
// measured at the pilot bandwidth, and the next coefficient, which makes the bias, within each side's reach.
// Regularising counts that coefficient's own noise, so that a bias near zero gives no vast bandwidth.
func (s Sample) step(pilot float64, degree, power int, reach [2]float64, regularised bool) (float64, error) {
	var variance, biasNoise float64
	var bias [2]float64
	for k, side := range s.Sides {
		near, err := s.fit(side, degree, pilot)
		if err != nil {
			return 0, err
		}
		wide, err := s.fit(side, degree+1, reach[k])
		if err != nil {
			return 0, err
		}
		multipliers := near.multipliers(power)
		target := s.linearised(near, multipliers)
		_, v := s.spread(near, near.Side, multipliers, s.values(target, near.Side))
		variance += v

		factor := math.Pow(pilot, float64(power-degree-1)) * near.moment(multipliers, degree+1)
		top, values := wide.multipliers(degree+1), s.values(target, wide.Side)
		bias[k] = factor * num.Dot(top, values)
		if regularised {
			_, v := s.spread(wide, wide.Side, top, values)
			biasNoise += 3 * factor * factor * v
		}
	}
	if !(variance > 0) {
		return 0, ErrNoNoise
	}
	gap, order := bias[Right]-bias[Left], float64(2*power+1)
	ratio := order * math.Pow(pilot, order) * variance / (2 * float64(degree+1-power) * (gap*gap + biasNoise))
	return math.Pow(ratio, 1/float64(2*degree+3)), nil
}

// linearised returns the variable whose error is that of one side's coefficient or, if fuzzy, of their ratio.
func (s Sample) linearised(f fit, multipliers []float64) variable {
	y, a := s.adjusted(f)
	if s.A == nil {
		return y
	}
	y.constant, a.constant = 0, 0 // The rule takes the ratio where the covariates are zero.
	ofY, ofA := num.Dot(multipliers, s.values(y, f.Side)), num.Dot(multipliers, s.values(a, f.Side))
	return variable{}.plus(1/ofA, y).plus(-ofY/(ofA*ofA), a)
}
