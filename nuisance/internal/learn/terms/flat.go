package terms

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// A Flat is a small sample in one block, for a learner that looks at one term at a time.
type Flat struct {
	// Root and Response are the quadratic model on which the sample was centred. Rows of weight zero pad them.
	Root, Response []float32

	rows int
	x    vec.Matrix
}

// Flatten copies the sample into one block.
func (s *Sample) Flatten() Flat {
	n := vec.Pad(s.Rows)
	f := Flat{Root: make([]float32, n), Response: make([]float32, n), rows: s.Rows}
	f.x = vec.New(s.Encoder.Width(), n)
	at := 0
	for _, b := range s.blocks {
		x, rows := s.features(b), len(b.rows)
		for feature := range x.Rows {
			copy(f.x.Row(feature)[at:], x.Row(feature)[:rows])
		}
		copy(f.Root[at:], b.root[:rows])
		copy(f.Response[at:], b.response[:rows])
		at += rows
	}
	return f
}

// Fill sets out to a term's values, each times its row's Root.
func (f Flat) Fill(out []float32, t Term) { t.fill(out, f.Root, f.x) }

// Fit returns each row's score under m, and its residual times its Root.
func (f Flat) Fit(m Model) (scores, residuals []float64) {
	total, term := make([]float32, len(f.Root)), make([]float32, len(f.Root))
	unweighted := slices.Repeat([]float32{1}, len(f.Root))
	for k := range m.Terms {
		m.Terms[k].fill(term, unweighted, f.x)
		vec.Blend(total, term, 1, float32(m.Beta[k]))
	}
	scores = num.Map(f.rows, func(i int) float64 { return float64(total[i]) })
	return scores, num.Map(f.rows, func(i int) float64 { return float64(f.Response[i]) - float64(f.Root[i])*scores[i] })
}

// Even weights the rows so that the residuals of m are about as large where it predicts much as where it
// predicts little. Spending or a count would otherwise be fitted to the noise of its largest values.
func (f Flat) Even(m Model) {
	const plainly, mostSlope = 3.0, 1.0 // standard errors; the log of the factor from the median to either end
	scores, residuals := f.Fit(m)
	order := num.Every(f.rows)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(scores[a], scores[b]) })
	place := func(k int) float64 { return (2*float64(k)+1)/float64(f.rows) - 1 }
	size := num.Map(f.rows, func(k int) float64 { return math.Abs(residuals[order[k]]) })
	mean := num.Mean(size, nil)
	// Under a size of exp(b·place), the size-weighted mean place is about b/3.
	slope := 3 * num.MeanOf(f.rows, size, place)
	noise := math.Sqrt(3*num.Variance(size, nil)/float64(f.rows)) / mean
	if !(math.Abs(slope) > plainly*noise) {
		return
	}
	slope = num.Clamp(slope, -mostSlope, mostSlope)
	for k, i := range order {
		factor := float32(math.Exp(-slope * place(k)))
		f.Root[i], f.Response[i] = factor*f.Root[i], factor*f.Response[i]
	}
}
