package stack

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// Apart returns how far the member of least loss is from the best of its rivals: their mean squared
// distance, as judged by the median, so that a few wild rows do not set it. It is 0 if there is no rival.
func Apart(ev Evidence, b Blend, rivals func(j, k int) bool) float64 {
	const mostRows, medianOfSquare = 20_000, 0.4549 // of a standard normal
	best, next := slices.Index(b.Loss, slices.Min(b.Loss)), -1
	for k, loss := range b.Loss {
		if best >= 0 && rivals(best, k) && (next < 0 || loss < b.Loss[next]) {
			next = k
		}
	}
	if next < 0 || len(ev.Rows) == 0 {
		return 0
	}
	stride := 1 + len(ev.Rows)/mostRows
	distance := num.Median(num.Map(len(ev.Rows)/stride, func(j int) float64 {
		return math.Abs(ev.Predicted(best, ev.Rows[j*stride]) - ev.Predicted(next, ev.Rows[j*stride]))
	}))
	return distance * distance / medianOfSquare
}
