package study

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
)

const (
	minResamples = 2
	// Below fewResamples, an interval allows for the noise in their variance.
	fewResamples = 50
)

// bootstrap replaces each variance by that over resamples with refits.
func (found *Findings) bootstrap(ctx context.Context, f Fitter, pooled []summary) error {
	s := found.Study
	asked := s.Spec.Bootstrap
	draws := make([][]summary, asked)
	err := num.Each(ctx, asked, s.Breadth(ctx), func(ctx context.Context, draw int) error {
		a, err := s.Resample(draw).Run(ctx, f)
		if errors.Is(err, fault.ErrInput) {
			return nil // The draw lost an arm; it is counted below.
		}
		draws[draw] = summarise(a)
		return err
	})
	if err != nil {
		return err
	}
	draws = slices.DeleteFunc(draws, func(draw []summary) bool { return len(draw) != len(pooled) })
	if lost := asked - len(draws); 2*lost > asked {
		return fault.New("%d of %d bootstrap resamples lost an arm or could not be fitted", lost, asked).
			In("bootstrap").Try("the data is too small to resample: remove `bootstrap`")
	} else if lost > 0 {
		found.Note("%d of %d bootstrap resamples lost an arm or could not be fitted, and were left out.", lost, asked)
	}
	if len(draws) < fewResamples {
		found.Note("The standard errors come from only %d resamples and are rough, so the intervals are widened "+
			"by Student's t. Set `bootstrap` to 200 or more.", len(draws))
	}
	if s.AnySupplied() {
		found.Note("Predictions supplied as columns cannot be refitted, so the bootstrap leaves out their error.")
	}
	for k := range pooled {
		effects := num.Map(len(draws), func(b int) float64 { return draws[b][k].effect.Estimate })
		controls := num.Map(len(draws), func(b int) float64 { return draws[b][k].baseline.Mean })
		pooled[k].respread(effects, controls, s.Spec.Level)
	}
	return nil
}

// respread takes the variances from draws of the effect and of the control's mean.
func (p *summary) respread(effects, controls []float64, level float64) {
	usual := p.effect
	if !num.Finite(usual.Variance) {
		return // What has no variance, such as a single cluster, resamples to a false one.
	}
	df := usual.DF
	if own := float64(len(effects) - 1); len(effects) < fewResamples && (df == 0 || own < df) {
		df = own
	}
	p.effect = infer.Around(usual.Estimate, spread(effects), df, level)
	rough := num.Critical(level, df) / num.Critical(level, usual.DF)
	p.method = p.method.Stretched(rough * p.effect.StdError / usual.StdError)
	sums := num.Map(len(effects), func(b int) float64 { return effects[b] + controls[b] })
	p.baseline.Variance = spread(controls)
	p.baseline.Covariance = (spread(sums) - p.baseline.Variance - p.effect.Variance) / 2
}

// spread is the sample variance of the draws that are finite.
func spread(draws []float64) float64 {
	draws = slices.DeleteFunc(slices.Clone(draws), func(v float64) bool { return !num.Finite(v) })
	n := float64(len(draws))
	return num.Variance(draws, nil) * n / (n - 1)
}

// Resample returns one bootstrap draw of units, or of clusters if there are any.
// A draw is a weight for each, so the copies of a unit stay in one fold.
func (s Study) Resample(draw int) Study {
	of, first := s.independent()
	random, copies := s.Seed().For("bootstrap").At(draw).Rand(), make([]float64, len(first))
	if s.sampling.Strata != nil {
		copies = s.drawInStrata(first, random)
	} else {
		for range first {
			copies[random.IntN(len(first))]++
		}
	}
	w := s.Weights.Values()
	drawn := num.Map(s.Len(), func(i int) float64 { return num.Weight(w, i) * copies[of[i]] })
	s.Weights, s.Rerun = table.Numbers("weight", drawn), true
	return s
}

// checkResampling refuses the bootstrap where a stratum is one unit or cluster.
// Its mean is then the same in every resample, so its noise would go uncounted.
func (s Study) checkResampling() error {
	if s.Spec.Bootstrap == 0 {
		return nil
	}
	members := map[int32][]int32{}
	for i, stratum := range s.Strata {
		members[stratum] = append(members[stratum], int32(i))
	}
	for _, units := range members {
		if s.CountIndependent(units) < 2 {
			return fault.New("an arm or cohort is a single %s, which resampling cannot vary", s.IndependentNoun()).
				In("bootstrap").Try("remove `bootstrap`")
		}
	}
	return nil
}

// Shuffled returns c with its values permuted: among whole clusters if c is
// constant within each, and otherwise among units. No value leaves its absorbed level.
func (s Study) Shuffled(c *table.Column, seed num.Seed) *table.Column {
	if s.Clusters != nil && !absorb.Numbered(s.Clusters).Fixes(c.Values()) {
		s.Clusters = nil
	}
	of, first := s.independent()
	order := s.permutation(first, seed)
	return c.Take(num.Map(s.Len(), func(i int) int32 { return first[order[of[i]]] }))
}

// independent returns each unit's cluster, or its own number if there are no
// clusters, and the first unit of each, numbered from 0 without gaps.
func (s Study) independent() (of, first []int32) {
	if s.Clusters == nil {
		of = num.Every(s.Len())
		return of, of
	}
	return table.Numbers("", num.Map(s.Len(), func(i int) float64 { return float64(s.Clusters[i]) })).Groups()
}

// CountIndependent counts the given units, or their clusters if there are any.
func (s Study) CountIndependent(units []int32) int {
	if s.Clusters == nil || len(units) == 0 {
		return len(units)
	}
	return absorb.Numbered(num.Take(s.Clusters, units)).Seen()
}

// IndependentNoun is the word for what [Study.CountIndependent] counts.
func (s Study) IndependentNoun() string {
	if s.Clusters != nil {
		return "cluster"
	}
	return cmp.Or(s.Noun, "row")
}
