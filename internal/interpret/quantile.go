package interpret

import (
	"maps"
	"strconv"

	"github.com/causal/causal/pipeline/result"
)

// QuantileKey is the key of By under which a difference of quantiles says which they are.
const QuantileKey = "quantile"

// IsQuantile reports whether e is a difference of quantiles.
func IsQuantile(e result.Estimate) bool { return e.Estimand == Quantile }

// Keys returns e's By without its quantile, which tells what is measured and not in whom.
func Keys(e result.Estimate) result.By {
	if !IsQuantile(e) {
		return e.By
	}
	by := maps.Clone(e.By)
	delete(by, QuantileKey)
	return by
}

// Percentile names a quantile, as "median" or "90th percentile".
func Percentile(q float64) string {
	if q == 0.5 {
		return "median"
	}
	digits, suffix := strconv.FormatFloat(100*q, 'g', 12, 64), "th"
	if last := digits[len(digits)-1]; last >= '1' && last <= '3' && (len(digits) != 2 || digits[0] != '1') {
		suffix = []string{"st", "nd", "rd"}[last-'1']
	}
	return digits + suffix + " percentile"
}

// QuantileOf names a quantile of an outcome, as "the median of latency".
func QuantileOf(q float64, outcome string) string { return "the " + Percentile(q) + " of " + outcome }
