package local

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// Bandwidths are that of the estimate, and that of the estimate of its bias.
type Bandwidths struct{ Main, Bias float64 }

// A Jump is the limit from the right less that from the left.
type Jump struct {
	estimators.Estimate
	Variance float64
	// DF is Satterthwaite's degrees of freedom, were all rows equally noisy.
	DF     float64
	Limits [2]estimators.Estimate // of a sharp design, on each side
}

// A Fit is the polynomials on both sides of a sample, at given bandwidths.
type Fit struct {
	Sample
	Bandwidths
	main, bias [2]fit
	y, a       variable
}

// Fit fits the polynomials.
func (s Sample) Fit(b Bandwidths) (f Fit, err error) {
	f = Fit{Sample: s, Bandwidths: b}
	for k, side := range s.Sides {
		if f.main[k], err = s.fit(side, s.Degree, b.Main); err != nil {
			return f, err
		}
		if f.bias[k], err = s.fit(side, s.Degree+1, b.Bias); err != nil {
			return f, err
		}
		if s.Independent(f.main[k].Side) < 2 {
			return f, ErrTooFew
		}
	}
	f.y, f.a = s.adjusted(f.main[:]...)
	return f, nil
}

// Window returns one side's rows of positive weight at the main bandwidth.
func (f Fit) Window(side int) Side { return f.main[side].Side }

// Curve returns one side's polynomial for the outcome or the treatment, without covariates.
func (f Fit) Curve(side int, column []float64) func(x float64) float64 {
	return f.main[side].curve(num.Take(column, f.main[side].Rows))
}

// Effect returns the jump in the outcome or, in a fuzzy design, that over the jump in the treatment.
// A robust one is corrected for the polynomial's bias, and its variance counts the correction.
func (f Fit) Effect(robust bool) Jump {
	if f.A == nil {
		return f.jump(f.y, robust)
	}
	first := f.jump(f.a, false).Value
	ratio := f.jump(f.y, false).Value / first
	j := f.jump(variable{}.plus(1/first, f.y).plus(-ratio/first, f.a), robust)
	j.Value += ratio
	return j
}

// FirstStage returns the robust jump in the treatment.
func (f Fit) FirstStage() Jump { return f.jump(f.a, true) }

// ReducedForm returns the robust jump in the outcome less effect times the treatment.
func (f Fit) ReducedForm(effect float64) Jump { return f.jump(f.y.plus(-effect, f.a), true) }

// Jump returns the robust jump in any column, without covariates.
func (f Fit) Jump(column []float64) Jump {
	f.Y = column
	return f.jump(variable{y: 1}, true)
}

func (f Fit) jump(v variable, robust bool) (j Jump) {
	var squares, fourths float64
	for side, main := range f.main {
		window, model := main.Side, main
		if f.bias[side].Len() > main.Len() {
			window = f.bias[side].Side
		}
		multipliers := make([]float64, window.Len())
		copy(multipliers, main.multipliers(0))
		if robust {
			model = f.bias[side]
			bias := main.moment(multipliers[:main.Len()], f.Degree+1)
			for k, l := range model.multipliers(f.Degree + 1) {
				multipliers[k] -= bias * l
			}
		}
		values := f.values(v, window)
		influence, variance := f.spread(model, window, multipliers, values)
		byRow := make([]float64, len(f.Y))
		for k, row := range window.Rows {
			byRow[row] = influence[k]
		}
		j.Limits[side] = estimators.New(num.Dot(multipliers, values), nil, byRow)
		j.Variance += variance
		squared := num.Map(window.Len(), func(k int) float64 { return multipliers[k] * multipliers[k] })
		shares := f.byCluster(window, squared)
		squares, fourths = squares+num.Sum(shares), fourths+num.Dot(shares, shares)
	}
	j.Estimate, j.DF = j.Limits[Right].Minus(j.Limits[Left]), squares*squares/fourths
	return j
}

// AndersonRubin returns the effects that a fuzzy design's robust test does not reject at the critical
// value, as pieces from low to high. It holds however small the first stage is (Noack and Rothe, 2024).
func (f Fit) AndersonRubin(critical float64) [][2]float64 {
	y, a := f.ReducedForm(0), f.FirstStage()
	covariance := 0.0
	if unit := math.Sqrt(y.Variance / a.Variance); num.Finite(unit) && unit > 0 {
		covariance = (2*y.Variance - f.ReducedForm(unit).Variance) / (2 * unit)
	}
	// An effect τ is accepted where square·τ² - 2·cross·τ + constant ≤ 0.
	z2, inf := critical*critical, math.Inf(1)
	square, cross := a.Value*a.Value-z2*a.Variance, a.Value*y.Value-z2*covariance
	root := math.Sqrt(cross*cross - square*(y.Value*y.Value-z2*y.Variance))
	switch low, high := (cross-root)/square, (cross+root)/square; {
	case !num.Finite(low + high):
		return [][2]float64{{-inf, inf}}
	case square > 0:
		return [][2]float64{{low, high}}
	default:
		return [][2]float64{{-inf, high}, {low, inf}}
	}
}
