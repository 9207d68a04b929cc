package study

import (
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/stat/level"
)

// settleCodes makes levels of a column that spells one of its few numbers in two ways, as 2.1 and 2.10,
// where its role could take either numbers or levels. Adjusting for levels is sound whichever was meant.
func (s *Study) settleCodes(covariates []string) error {
	names := slices.Clone(covariates)
	for _, u := range s.Design.uses(s.Spec) {
		if u.Has(Exclusive) && !u.Has(Numeric|Gappy) {
			names = append(names, u.Column)
		}
	}
	sp := &s.Spec
	for _, name := range names {
		c := s.Table.Column(name)
		one, other, coded := level.LooksCoded(c)
		switch {
		case !coded || s.IsCategorical(name) || name == sp.Time || name == sp.Unit:
			continue
		case name == sp.Treatment && sp.Treated == "" && sp.Control == "":
			const unclear = "the treatment %q has both %s and %s, which may be one dose or two arms"
			return fault.New(unclear, name, one, other).In("treatment").
				Try("for arms, name the `control`; for a dose, add `read: {types: {%q: number}}`", name)
		}
		sp.Categorical = append(slices.Clip(sp.Categorical), name)
		s.Note("%q has both %s and %s, so its values are taken as levels.", name, one, other)
	}
	return nil
}
