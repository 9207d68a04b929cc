// Package instrument is the mathematics of instrumental variables beyond a
// single ratio: two-stage least squares on residuals, its first stage and
// over-identification test, Anderson-Rubin sets, and the sieve curve.
package instrument

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
)

// ErrUnmoved says that the instruments predict nothing of the treatment, so that no slope exists.
var ErrUnmoved = errors.New("the instruments do not move the treatment at all")

// Residuals are what the covariates leave unexplained. If they come from least
// squares in sample, the estimates here are those of textbook two-stage least
// squares with the HC0 sandwich (Frisch, Waugh and Lovell).
type Residuals struct {
	Y, A  []float64
	Z     [][]float64
	W     []float64 // nil for equal weights
	Units []int32   // nil for all
	// Widen, if not nil, restores to an influence the noise that fits in sample took from the residuals.
	Widen func(estimators.Estimate) estimators.Estimate
}

func (r Residuals) widened(es []estimators.Estimate) []estimators.Estimate {
	if r.Widen == nil {
		return es
	}
	return num.Map(len(es), func(j int) estimators.Estimate { return r.Widen(es[j]) })
}

func (r Residuals) size() int {
	if r.Units == nil {
		return len(r.Y)
	}
	return len(r.Units)
}

func (r Residuals) unit(k int) int {
	if r.Units == nil {
		return k
	}
	return int(r.Units[k])
}

// inner returns Σ w·x·y over the units.
func (r Residuals) inner(x, y []float64) float64 {
	total := 0.0
	for k := range r.size() {
		i := r.unit(k)
		total += num.Weight(r.W, i) * x[i] * y[i]
	}
	return total
}

// gram returns the inner products of columns, by rows.
func (r Residuals) gram(columns [][]float64) []float64 {
	n := len(columns)
	g := make([]float64, n*n)
	for j := range n {
		for k := range j + 1 {
			g[j*n+k] = r.inner(columns[j], columns[k])
			g[k*n+j] = g[j*n+k]
		}
	}
	return g
}

func (r Residuals) inners(columns [][]float64, y []float64) []float64 {
	return num.Map(len(columns), func(j int) float64 { return r.inner(columns[j], y) })
}

func mix(columns [][]float64, coefficients []float64) []float64 {
	sum := make([]float64, len(columns[0]))
	for j, column := range columns {
		for i, x := range column {
			sum[i] += coefficients[j] * x
		}
	}
	return sum
}

// regress solves Σ w·proxy·(y - x·β) = 0, where each proxy is the projection of
// its x on some space, or that x itself. A collinear x has a NaN coefficient.
func (r Residuals) regress(y []float64, x, proxy [][]float64) []estimators.Estimate {
	n := len(x)
	solver := num.NewSolver(r.gram(proxy), n)
	beta := solver.Solve(r.inners(proxy, y))
	miss := num.Minus(y, mix(x, beta))
	es := num.Map(n, func(j int) estimators.Estimate {
		pick := make([]float64, n)
		pick[j] = 1
		lever := mix(proxy, solver.Solve(pick))
		return estimators.New(beta[j], r.Units, num.Map(r.size(), func(k int) float64 {
			i := r.unit(k)
			return num.Weight(r.W, i) * lever[i] * miss[i]
		}))
	})
	for _, j := range solver.Dropped {
		es[j].Value = math.NaN()
	}
	return r.widened(es)
}

// project returns the least-squares prediction of each of columns from the instruments.
func (r Residuals) project(columns ...[]float64) [][]float64 {
	solver := num.NewSolver(r.gram(r.Z), len(r.Z))
	return num.Map(len(columns), func(j int) []float64 { return mix(r.Z, solver.Solve(r.inners(r.Z, columns[j]))) })
}

// Redundant returns the instruments that those before them already explain.
func (r Residuals) Redundant() []int { return num.NewSolver(r.gram(r.Z), len(r.Z)).Dropped }

// Slope estimates the effect of one more unit of treatment as Σ Â·Y / Σ Â·A,
// where Â is the least-squares prediction of A from the instruments.
func (r Residuals) Slope() (estimators.Estimate, error) {
	predicted := r.project(r.A)
	slope := r.regress(r.Y, [][]float64{r.A}, predicted)[0]
	if !num.Finite(slope.Value) || r.inner(predicted[0], predicted[0]) <= 1e-24*r.inner(r.A, r.A) {
		return estimators.Estimate{}, ErrUnmoved
	}
	return slope, nil
}

// FirstStage returns each instrument's coefficient in the regression of A on them all.
func (r Residuals) FirstStage() []estimators.Estimate { return r.regress(r.A, r.Z, r.Z) }

// ReducedForm returns each instrument's coefficient in the regression of Y on them all.
func (r Residuals) ReducedForm() []estimators.Estimate { return r.regress(r.Y, r.Z, r.Z) }

// LeastSquares returns the coefficient in the regression of Y on A, with no instrument.
func (r Residuals) LeastSquares() estimators.Estimate {
	return r.regress(r.Y, [][]float64{r.A}, [][]float64{r.A})[0]
}

// EffectiveF returns the first stage's strength by Montiel Olea and Pflueger
// (2013). Unlike the robust F, it tracks the bias of the slope when there are
// several instruments and the noise is uneven. With one instrument the two agree.
func (r Residuals) EffectiveF(first infer.Family) float64 {
	gram, n := r.gram(r.Z), len(r.Z)
	explained := 0.0
	for j, coefficient := range first.Values {
		explained += coefficient * num.Dot(first.Values, gram[j*n:])
	}
	return explained / num.Dot(gram, first.Covariance)
}

// Moments returns the means of Z·Y and of Z·A, for the Anderson-Rubin test.
func (r Residuals) Moments() (outcome, treatment []estimators.Estimate) {
	means := func(x []float64) []estimators.Estimate {
		return num.Map(len(r.Z), func(j int) estimators.Estimate {
			return estimators.Mean(num.Map(len(x), func(i int) float64 { return r.Z[j][i] * x[i] }), r.W, r.Units)
		})
	}
	return r.widened(means(r.Y)), r.widened(means(r.A))
}

// Overidentification tests that all the instruments point to one slope, by
// Hansen's (1982) J at the two-step estimate. Its p-value is NaN without a spare instrument.
func (r Residuals) Overidentification(slope float64, sampling infer.Sampling) infer.Test {
	n := len(r.Z)
	scores := num.Map(n, func(j int) estimators.Estimate {
		return estimators.New(0, r.Units, num.Map(r.size(), func(k int) float64 {
			i := r.unit(k)
			return num.Weight(r.W, i) * r.Z[j][i] * (r.Y[i] - slope*r.A[i])
		}))
	})
	solver := num.NewSolver(sampling.Family(r.widened(scores)...).Covariance, n)
	b, d := r.inners(r.Z, r.Y), r.inners(r.Z, r.A)
	lever := solver.Solve(d)
	efficient := num.Dot(lever, b) / num.Dot(lever, d)
	miss := num.Map(n, func(j int) float64 { return b[j] - efficient*d[j] })
	t := infer.Test{Statistic: num.Dot(miss, solver.Solve(miss)), Rank: solver.Rank() - 1, PValue: math.NaN()}
	if t.Rank > 0 && num.Finite(t.Statistic) {
		t.PValue = distuv.ChiSquared{K: float64(t.Rank)}.Survival(max(t.Statistic, 0))
	}
	return t
}
