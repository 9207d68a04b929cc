package terms

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// residual returns a sample with the same rows, whose response is what m leaves.
func (s *Sample) residual(m Model) *Sample {
	out, scratch := *s, make([]float32, 2*blockRows)
	out.blocks = slices.Clone(s.blocks)
	for k, b := range s.blocks {
		left := slices.Clone(m.score(scratch, s.features(b)))
		vec.Times(left, left, b.root)
		vec.Blend(left, b.response, -1, 1)
		out.blocks[k].response = left
	}
	return &out
}

// A Lead is what one term, taken alone, makes of the residuals of a model.
type Lead struct {
	// Gain is the fall in deviance, in units of the residuals' variance where the term is large.
	// That is the robust score statistic, so a term that fits a lone outlier gains about 1.
	Gain float64
	// Noise is that variance over the variance in all rows, and at least 1.
	Noise float64
}

// Leads returns each candidate's lead on what m leaves. It takes one quick pass over the rows.
func (s *Sample) Leads(ctx context.Context, m Model, candidates []Term) ([]Lead, error) {
	type sums struct{ term, square, along, local float64 }
	totals, mass, along, energy := make([]sums, len(candidates)), 0.0, 0.0, 0.0
	scratch := make([]float32, 4*blockRows)
	for _, b := range s.residual(m).blocks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// The rows are the term, the term times the residual, the intercept and the residual.
		x, four := s.features(b), vec.View(scratch, 4, len(b.root))
		copy(four.Row(2), b.root)
		copy(four.Row(3), b.response)
		dots := vec.Dots(four, four.Part(2, 0, 2, four.Cols))
		mass, along, energy = mass+float64(dots[4]), along+float64(dots[5]), energy+float64(dots[7])
		for j := range candidates {
			candidates[j].fill(four.Row(0), b.root, x)
			vec.Times(four.Row(1), four.Row(0), b.response)
			dots, t := vec.Dots(four, four), &totals[j]
			t.term += float64(dots[4])
			t.square += float64(dots[0])
			t.along += float64(dots[6])
			t.local += float64(dots[3])
		}
	}
	variance := energy / float64(s.Rows)
	return num.Map(len(totals), func(j int) Lead {
		t := totals[j]
		spread, centred := t.square-t.term*t.term/mass, t.along-t.term*along/mass
		if spread <= Precision*t.square || variance == 0 {
			return Lead{Noise: 1}
		}
		noise := max(1, t.local/t.square/variance)
		return Lead{Gain: centred * centred / spread / (noise * variance), Noise: noise}
	}), nil
}

// Screen returns at most count of the candidates: those with the greatest gain on what m leaves, if it is above least.
func (s *Sample) Screen(ctx context.Context, m Model, candidates []Term, count int, least float64) ([]Term, error) {
	leads, err := s.Leads(ctx, m, candidates)
	best := Best(num.Map(len(leads), func(j int) float64 { return leads[j].Gain - least }), count)
	return num.Map(len(best), func(k int) Term { return candidates[best[k]] }), err
}
