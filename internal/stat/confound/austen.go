package confound

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// A Curve gives, for a hidden confounder's influence on the treatment, the
// influence on the outcome at which it causes a stated bias.
type Curve struct {
	cells        []cell
	inverse, mse float64 // the means of 1/g + 1/(1-g) and of the squared error
}

// A cell stands for the rows of one arm whose propensities are all but equal.
type cell struct{ a, g, share float64 }

// Curve prepares the Austen curve. For the att its means are over the treated.
func (f Fit) Curve() Curve {
	// The curve takes a hundred means of trigamma functions. Merging rows whose
	// log odds agree to 1/2048 bounds that work whatever the number of rows, and
	// moves the means by about one part in a hundred million.
	const resolution = 2048
	var c Curve
	place, total := map[int]int{}, 0.0
	for i, g := range f.G {
		w := num.Weight(f.W, i)
		if w == 0 || f.OnTreated && f.A[i] == 0 {
			continue
		}
		g = max(g, f.Clip)
		key := 2*int(math.Floor(resolution*num.Clamp(num.Logit(g), -1e3, 1e3))) + int(f.A[i])
		k, seen := place[key]
		if !seen {
			k, place[key], c.cells = len(c.cells), len(c.cells), append(c.cells, cell{a: f.A[i]})
		}
		c.cells[k].g += w * g
		c.cells[k].share += w
		c.inverse += w * (1/g + 1/(1-g))
		c.mse += w * f.squaredError(i)
		total += w
	}
	for k := range c.cells {
		c.cells[k].g /= c.cells[k].share
		c.cells[k].share /= total
	}
	c.inverse, c.mse = c.inverse/total, c.mse/total
	return c
}

// R2 returns the share of the outcome's remaining variance that a confounder of
// influence alpha on the treatment must explain to cause the bias. Above 1, none can.
func (c Curve) R2(alpha, bias float64) float64 {
	if alpha <= 0 {
		return math.Inf(1)
	}
	k := 1/alpha - 1
	delta, spread := bias*k/c.inverse, 0.0
	for _, cell := range c.cells {
		spread += cell.share * (trigamma(cell.g*k+cell.a) + trigamma((1-cell.g)*k+1-cell.a))
	}
	return delta * delta * spread / c.mse
}

// Bias returns the bias that a confounder of that strength causes. R² grows as its square.
func (c Curve) Bias(s Strength) float64 {
	if s.R2 == 0 {
		return 0
	}
	return math.Sqrt(s.R2 / c.R2(s.Alpha, 1))
}

// trigamma uses ψ₁(x) = ψ₁(x+1) + 1/x² to reach the range of the asymptotic
// series (Abramowitz and Stegun, 6.4.12). It is good to about 1e-11.
func trigamma(x float64) float64 {
	sum := 0.0
	for ; x < 8; x++ {
		sum += 1 / (x * x)
	}
	z := 1 / (x * x)
	return sum + 1/x + z/2 + z/x*(1.0/6-z*(1.0/30-z*(1.0/42-z*(1.0/30-z*5.0/66))))
}
