package suite

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/causal/causal/internal/base/num"
)

// A row is one unit's covariates.
type row []float64

// normals returns the kinds of that many normal columns.
func normals(count int) string { return strings.Repeat("n", count) }

// levelsOf gives the number of levels of each kind of column that is a category.
var levelsOf = map[byte]int{'k': 5, 'K': 40, 'M': 120}

// covariates draws a row in which neighbouring columns have a correlation of 0.3,
// before the design's common factor. Columns of kind 'C' take the cluster's value.
func (d Design) covariates(r *rand.Rand, x row, ofCluster float64) {
	z, factor := r.NormFloat64(), 0.0
	if d.factor > 0 {
		factor = r.NormFloat64()
	}
	for j := range x {
		z = 0.3*z + math.Sqrt(1-0.3*0.3)*r.NormFloat64()
		x[j] = shaped(r, d.kinds[j], d.factor*factor+math.Sqrt(1-d.factor*d.factor)*z)
		if d.kinds[j] == 'C' {
			x[j] = ofCluster
		}
	}
}

// shaped turns a standard normal into a value of that kind.
func shaped(r *rand.Rand, kind byte, z float64) float64 {
	uniform := math.Erfc(-z/math.Sqrt2) / 2
	switch kind {
	case 'u':
		return uniform
	case 'l': // skewed
		return math.Exp(0.8 * z)
	case 'h': // heavy-tailed
		return math.Exp(1.3 * z)
	case 'z': // spending, 40% of it zero
		return num.Indicator(z > -0.25) * math.Exp(z+0.6*r.NormFloat64())
	case 'c': // an overdispersed count
		return poisson(r, math.Exp(0.3+0.8*z))
	case 'b':
		return num.Indicator(z > 0.2)
	case 'r': // a rare flag
		return num.Indicator(z > 1.3)
	case 'k':
		return num.Clamp(math.Round(2+1.3*z), 0, 4)
	case 'K', 'M': // the first levels are the commonest
		return math.Floor(float64(levelsOf[kind]) * uniform * uniform * 0.999999)
	case 'm': // missing at random
		return unless(r.Float64() < 0.15, z)
	case 'g': // measured mostly where it is high
		return unless(r.Float64() < num.Sigmoid(-0.6-1.2*z), z)
	}
	return z
}

func unless(missing bool, value float64) float64 {
	if missing {
		return math.NaN()
	}
	return value
}

// fading sums the columns with falling weights, of which every third is negative.
func (x row) fading() float64 {
	total := 0.0
	for j, v := range x {
		total += v * (1 - 2*num.Indicator(j%3 == 2)) / math.Sqrt(float64(1+2*j))
	}
	return total
}

// or returns column j, or a stand-in where it is missing.
func (x row) or(j int, standIn float64) float64 {
	if math.IsNaN(x[j]) {
		return standIn
	}
	return x[j]
}

// level returns a standard normal that is fixed for the level of column j, and for the use.
func (x row) level(j int, use string) float64 {
	return num.Seed(j).For(use).At(int(x[j])).Rand().NormFloat64()
}

// beyond returns how far a value lies outside a range.
func beyond(v, low, high float64) float64 { return max(low-v, v-high, 0) }

func normal(r *rand.Rand, mean float64) float64 { return mean + r.NormFloat64() }

func bernoulli(r *rand.Rand, mean float64) float64 { return num.Indicator(r.Float64() < mean) }

func lognormal(r *rand.Rand, mean float64) float64 {
	const spread = 0.8
	return mean * math.Exp(spread*r.NormFloat64()-spread*spread/2)
}

func poisson(r *rand.Rand, mean float64) (count float64) {
	for wait := r.ExpFloat64(); wait < mean; wait += r.ExpFloat64() {
		count++
	}
	return count
}

// overdispersed draws a count whose variance exceeds its mean.
func overdispersed(r *rand.Rand, mean float64) float64 {
	return poisson(r, mean*(r.ExpFloat64()+r.ExpFloat64()+r.ExpFloat64())/3)
}

// spending draws an amount that is often zero.
func spending(r *rand.Rand, mean float64) float64 {
	buys := mean / (mean + 1)
	return bernoulli(r, buys) * lognormal(r, mean/buys)
}
