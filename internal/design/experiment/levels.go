package experiment

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/spec"
)

// suitLevels keeps, of the covariates with thin levels, those that were blocks of the randomisation. The rest
// confound nothing, and are left to the learners. Where the blocks' shares differ, they give the propensities.
func suitLevels(s study.Study, _ spec.Spec) (study.Study, error) {
	const plain = 4 // standard errors
	if s.Treatment.Shares == nil {
		return s, errors.Join(s.RefuseConstant(s.Treatment.Column), arms.RefuseSplitLevels(s))
	}
	var blocks, uneven []string
	for _, c := range s.X {
		if !slices.Contains(s.Absorbed, c.Name()) {
			continue
		}
		switch z := dispersion(s, absorb.FactorOf(c)); {
		case z > plain:
			blocks, uneven = append(blocks, c.Name()), append(uneven, strconv.Quote(c.Name()))
		case z < -plain && !s.SplitsLevels():
			blocks = append(blocks, c.Name())
		}
	}
	s.Absorbed = blocks
	if uneven == nil {
		return s, nil
	}
	s.Note("The arms' shares differ between the levels of %s far beyond chance, so the propensities are fitted.",
		num.Listed(uneven))
	l := s.Spec.Learners.Outcome
	s.Treatment.Shares, s.Roles = nil, slices.Insert(slices.Clone(s.Roles), 1, study.TreatmentRole)
	// One learner for all roles is no choice of a treatment learner, so the filled-in study comes this way again.
	s.Spec.Learners.Treatment, s.Spec.Learners.Instrument, s.Spec.Learners.Mediator = l, l, l
	return s, errors.Join(s.RefuseConstant(s.Treatment.Column), arms.RefuseSplitLevels(s))
}

// dispersion measures how much likelier two units of one level are to be in the same arm than
// independent draws would make them, in standard errors. Clusters that were assigned whole count once.
func dispersion(s study.Study, f absorb.Factor) float64 {
	arm, counted := s.Treatment.Column.Values(), num.Filled(s.Len(), 1)
	if s.AssignedByCluster() {
		seen := map[int32]bool{}
		for i, cluster := range s.Clusters {
			counted[i], seen[cluster] = num.Indicator(!seen[cluster]), true
		}
	}
	p := num.MeanOf(s.Len(), counted, func(i int) float64 { return num.Indicator(arm[i] == 0) })
	sizes := f.Totals(func(i int) float64 { return counted[i] })
	controls := f.Totals(func(i int) float64 { return counted[i] * num.Indicator(arm[i] == 0) })
	var excess, variance float64
	for k, n := range sizes {
		if n > 1 {
			gap, own := controls[k]-n*p, controls[k]*(1-p)*(1-p)+(n-controls[k])*p*p
			excess, variance = excess+(gap*gap-own)/(n*p*(1-p)), variance+2*(n-1)/n
		}
	}
	return excess / math.Sqrt(variance)
}
