package instrument

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
)

// A Spline is a basis of natural cubic splines: a straight line, then one term
// for each inner knot. Its leading terms are the basis with fewer knots.
type Spline struct {
	Low, Middle, High float64 // the outer knots, and the median between them

	inner []float64 // on the scale that puts the outer knots at 0 and 1
}

// NewSpline returns a basis for x of at most the given number of terms, up to 6.
// It has fewer where x has too few distinct values.
func NewSpline(x []float64, terms int) Spline {
	sorted := slices.Sorted(slices.Values(x))
	at := func(p float64) float64 { return sorted[int(p*float64(len(sorted)-1))] }
	s := Spline{Low: at(0.025), Middle: at(0.5), High: at(0.975)}
	if s.Low == s.High {
		s.Low, s.High = at(0), at(1)
	}
	for _, p := range []float64{0.5, 0.25, 0.75, 0.1, 0.9} {
		knot := (at(p) - s.Low) / (s.High - s.Low)
		if s.Terms() < terms && knot > 0 && knot < 1 && !slices.Contains(s.inner, knot) {
			s.inner = append(s.inner, knot)
		}
	}
	return s
}

// Terms returns the size of the basis.
func (s Spline) Terms() int { return 1 + len(s.inner) }

// At returns one term at x. Term 0 is x itself.
func (s Spline) At(term int, x float64) float64 {
	if term == 0 {
		return x
	}
	u := (x - s.Low) / (s.High - s.Low)
	cube := func(v float64) float64 { v = max(v, 0); return v * v * v }
	bend := func(knot float64) float64 { return (cube(u-knot) - cube(u-1)) / (1 - knot) }
	return bend(s.inner[term-1]) - bend(0)
}

// StrongCurve is the Strength from which a curve's band can be trusted.
const StrongCurve = 10

// A Curve estimates f in Y = f(A) + h(X) + U, where the confounder U adds to the
// outcome and has mean zero given the instruments and X (Newey and Powell, 2003).
type Curve struct {
	Spline
	// Strength is the first-stage F of the combination of terms that the instruments predict worst.
	Strength float64

	coefficients []estimators.Estimate
}

// Curve regresses Y on the residuals of the treatment's spline terms, with Z,
// the residuals of the instruments' terms, as instruments. It takes the most
// terms whose Strength reaches StrongCurve, and at least two. It reports false where
// the instruments can tell nothing more than a straight line.
func (r Residuals) Curve(basis Spline, terms [][]float64) (Curve, bool) {
	predicted, rank := r.project(terms...), len(r.Z)-len(r.Redundant())
	for n := min(len(terms), rank); n >= 2; n-- {
		c := Curve{Spline: basis, Strength: r.weakest(terms[:n], predicted[:n], rank)}
		if c.Strength >= StrongCurve || n == 2 && c.Strength > 0 {
			c.inner, c.coefficients = c.inner[:n-1], r.regress(r.Y, terms[:n], predicted[:n])
			undefined := func(e estimators.Estimate) bool { return math.IsNaN(e.Value) }
			return c, !slices.ContainsFunc(c.coefficients, undefined)
		}
	}
	return Curve{}, false
}

// weakest returns Cragg and Donald's (1993) statistic, from the least canonical
// correlation between the terms and the instruments.
func (r Residuals) weakest(terms, predicted [][]float64, instruments int) float64 {
	n := len(terms)
	whole, explained := r.gram(terms), r.gram(predicted)
	solver := num.NewSolver(whole, n)
	shares := mat.NewDense(n, n, nil)
	for j := range n {
		shares.SetRow(j, solver.Solve(explained[j*n:(j+1)*n]))
	}
	var eigen mat.Eigen
	if solver.Rank() < n || !eigen.Factorize(shares, mat.EigenNone) {
		return 0
	}
	values := eigen.Values(nil)
	least := slices.Min(num.Map(n, func(j int) float64 { return real(values[j]) }))
	return float64(r.size()-instruments) / float64(instruments) * least / max(1-least, 1e-12)
}

// A CurvePoint is f(Dose) - f(the median dose), with its pointwise interval and simultaneous band.
type CurvePoint struct {
	Dose           float64
	Interval, Band estimators.Interval
}

// Points evaluates the curve at evenly spaced doses between its outer knots.
func (c Curve) Points(count int, sampling infer.Sampling, level float64, seed num.Seed) []CurvePoint {
	fit, n := sampling.Family(c.coefficients...), c.Terms()
	doses := num.Map(count, func(k int) float64 { return c.Low + (c.High-c.Low)*float64(k)/float64(count-1) })
	rows := num.Map(count, func(k int) []float64 {
		return num.Map(n, func(term int) float64 { return c.At(term, doses[k]) - c.At(term, c.Middle) })
	})
	path := infer.Family{
		Values: num.Map(count, func(k int) float64 { return num.Dot(rows[k], fit.Values) }),
		Covariance: num.Map(count*count, func(kl int) float64 {
			withTerm := func(term int) float64 { return num.Dot(rows[kl%count], fit.Covariance[term*n:]) }
			return num.Dot(rows[kl/count], num.Map(n, withTerm))
		}),
	}
	band := path.BandLevel(level, seed)
	return num.Map(count, func(k int) CurvePoint {
		value, variance := path.Values[k], max(path.Covariance[k*count+k], 0)
		pointwise := infer.Around(value, variance, fit.DF, level)
		return CurvePoint{doses[k], pointwise, infer.Around(value, variance, fit.DF, band)}
	})
}
