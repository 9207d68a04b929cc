package reports

import (
	"math"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

func finite(x result.Number) bool { return !math.IsNaN(float64(x)) && !math.IsInf(float64(x), 0) }

// decimalsFor returns the decimals that give x so many significant digits.
func decimalsFor(x float64, digits int) int {
	if x == 0 || !finite(result.Number(x)) {
		return 0
	}
	return max(0, digits-1-int(math.Floor(math.Log10(math.Abs(x))+1e-9)))
}

// fixed writes x to so many decimals, with commas between thousands and a true minus sign.
func fixed(x float64, decimals int) string {
	if !finite(result.Number(x)) {
		return "n/a"
	}
	digits := strconv.FormatFloat(math.Abs(x), 'g', 3, 64)
	if decimals <= 8 && math.Abs(x) < 1e15 {
		whole, fraction, found := strings.Cut(strconv.FormatFloat(math.Abs(x), 'f', decimals, 64), ".")
		n, _ := strconv.Atoi(whole)
		digits = num.Count(n)
		if found {
			digits += "." + fraction
		}
	}
	if x < 0 && strings.Trim(digits, "0.") != "" {
		return "−" + digits
	}
	return digits
}

// trimZeros drops the zeros that end a fraction.
func trimZeros(s string) string {
	if !strings.Contains(s, ".") || strings.Contains(s, "e") {
		return s
	}
	return strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
}

func pValue(p result.Number) string {
	switch {
	case p < 0.001:
		return "<0.001"
	case p < 0.1:
		return fixed(float64(p), 3)
	}
	return fixed(float64(p), 2)
}

// A ruler writes the numbers of one effect with the digits that its uncertainty supports.
type ruler struct {
	rate     bool // shares are written as percentages, and effects as percentage points
	decimals int
	exact    bool // the decimals are the study's `digits`, and no number gets more or fewer
}

// withDigits is r with the decimals that a study sets, if it does.
func (r ruler) withDigits(digits *int) ruler {
	if digits != nil {
		r.decimals, r.exact = min(max(*digits, 0), 8), true
	}
	return r
}

// newRuler keeps two significant digits of the interval's width, and of an estimate that is not small beside it.
func newRuler(e result.Interval, rate bool) ruler {
	r := ruler{rate: rate}
	size, width := math.Abs(r.scaled(e.Estimate)), r.scaled(e.CIHigh-e.CILow)
	switch {
	case width > 4*size:
		r.decimals = decimalsFor(width, 2)
	case width > size*1e-9:
		r.decimals = decimalsFor(min(width, size), 2)
	default:
		r.decimals = decimalsFor(size, 3)
	}
	if rate {
		r.decimals = max(r.decimals, 1)
	}
	return r
}

func (r ruler) scaled(x result.Number) float64 {
	if r.rate {
		return 100 * float64(x)
	}
	return float64(x)
}

// step is the unit of the last digit shown.
func (r ruler) step() float64 { return math.Pow10(-r.decimals) }

func (r ruler) rounded(x result.Number) result.Number {
	return result.Number(math.Round(r.scaled(x)/r.step()) * r.step() / r.scaled(1))
}

// cell writes x for a table. A value near zero gets the further digit that shows which side it is on.
func (r ruler) cell(x result.Number) string {
	side := decimalsFor(r.scaled(x), 1)
	roundsToZero := strings.Trim(fixed(r.scaled(x), r.decimals), "0.") == ""
	if roundsToZero && !r.exact && side <= r.decimals+3 {
		return fixed(r.scaled(x), max(side, r.decimals))
	}
	return fixed(r.scaled(x), r.decimals)
}

func (r ruler) span(low, high result.Number) string {
	if !finite(low) && !finite(high) {
		return "n/a"
	}
	return r.cell(low) + " to " + r.cell(high)
}

func (r ruler) signed(x result.Number) string {
	if x > 0 {
		return "+" + r.cell(x)
	}
	return r.cell(x)
}

// word writes x for a sentence, in which a whole percentage has no decimals.
func (r ruler) word(x result.Number) string {
	if whole := trimZeros(r.cell(x)); r.rate && !r.exact && !strings.Contains(whole, ".") {
		return whole
	}
	return r.cell(x)
}

// amount writes an effect for a sentence, with its unit.
func (r ruler) amount(x result.Number) string {
	digits := r.word(x)
	if digits == "1" && r.rate {
		return "1 percentage point"
	}
	return digits + r.unit()
}

func (r ruler) unit() string {
	if r.rate {
		return " percentage points"
	}
	return ""
}

// level writes a mean of the outcome for a sentence.
func (r ruler) level(x result.Number) string {
	if r.rate {
		return r.word(x) + "%"
	}
	return r.word(x)
}
