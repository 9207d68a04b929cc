package did

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// allBefore is the baseline that averages every period before adoption.
const allBefore = "all"

// baselines returns each outcome's mean by unit up to the period base, or nil if that period is the baseline.
func baselines(s study.Study, base int32) [][]float64 {
	p := panelOf(s)
	if !p.WholeBaseline {
		return nil
	}
	return num.Map(len(s.Outcomes), func(k int) []float64 {
		return p.Baselines(s.Rows().Table.Column(s.Outcomes[k].Name).Values(), base)
	})
}

func baselineWords(s study.Study) string {
	if panelOf(s).WholeBaseline {
		return "the mean of all its untreated periods"
	}
	return "its last untreated period"
}

// otherBaseline gives the effect from the whole baseline, where the event study shows it: with one cohort,
// no gaps and no covariates. It is then the coefficient of two-way fixed effects, which a reader may have seen.
func otherBaseline(found *study.Findings, t trend) []result.Block {
	s, p := found.Study, panelOf(found.Study)
	if p.crossSections() || p.WholeBaseline || len(p.Cohorts()) > 2 || p.Anticipation > 0 || s.Adjusts() ||
		s.Spec.EventWindow != nil || s.Rows().Len() < s.Len()*len(p.Periods) {
		return nil
	}
	before := []float64{0} // at the base
	for _, k := range t.placebos {
		before = append(before, found.Intervals[k].Estimate)
	}
	effect := found.Intervals[t.overall].Estimate
	return []result.Block{{Text: fmt.Sprintf("From the last period before treatment, the effect on %s is %s. "+
		"From the mean of all %d, as in two-way fixed effects or with `baseline: all`, it is %s.",
		t.outcome, num.Format(effect), len(before), num.Format(effect-num.Mean(before, nil)))}}
}

// suggestBaseline notes where the whole baseline would have made the never treated's change much less
// noisy, over the periods of the middle treated unit. It does not look at the effect.
func suggestBaseline(found *study.Findings) {
	const fewestPeriods, fewestUnits, worthwhile = 5, 10, 0.75
	s, p := found.Study, panelOf(found.Study)
	if !hasCells(s) || p.crossSections() || s.Spec.Baseline != "" {
		return
	}
	adoptions := slices.Sorted(slices.Values(p.First))
	cohort := adoptions[max(0, slices.Index(adoptions, p.Never()))/2]
	if p.Base(cohort)+1 < fewestPeriods {
		return
	}
	y := s.Rows().Table.Column(s.Outcomes[0].Name).Values()
	whole := p.Baselines(y, p.Base(cohort))
	var fromLast, fromAll []float64
	for u, first := range p.First {
		last := p.Rows[p.Base(cohort)][u]
		if first != p.Never() || last < 0 {
			continue
		}
		var sum, count float64
		for _, rows := range p.Rows[cohort:] {
			if rows[u] >= 0 {
				sum, count = sum+y[rows[u]], count+1
			}
		}
		if count > 0 {
			fromLast, fromAll = append(fromLast, sum/count-y[last]), append(fromAll, sum/count-whole[u])
		}
	}
	if len(fromAll) < fewestUnits {
		return
	}
	if ratio := math.Sqrt(num.Variance(fromAll, nil) / num.Variance(fromLast, nil)); ratio < worthwhile {
		found.Note("Every change starts from one period, whose noise is much of the error. With `baseline: all`, "+
			"which starts from the mean of all periods before adoption, the controls' changes spread %.0f%% less. "+
			"It needs trends to be parallel over all those periods.", 100*(1-ratio))
	}
}
