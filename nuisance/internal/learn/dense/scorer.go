package dense

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
)

// Features returns each feature as a scorer computes it: a column made from the first list,
// which is made from the columns of X.
func (e *Encoder) Features() (sources, features []scorer.Column) {
	for k, p := range e.parts {
		source := scorer.Column{From: p.column}
		if p.slots != nil {
			slots := p.bySlot(func(slot int32) float64 { return float64(slot) })
			source.Steps = []scorer.Step{slots, scorer.Drop(unseen)}
		}
		sources = append(sources, source)
		for f := range p.features {
			features = append(features, scorer.Column{From: k, Steps: p.steps(f)})
		}
	}
	return sources, features
}

// Linear returns the sum of the features times their coefficients. A category takes one lookup.
func (e *Encoder) Linear(beta []float64) *scorer.Formula {
	sum := &scorer.Formula{}
	add := func(slope float64, column int, steps ...scorer.Step) {
		sum.Columns = append(sum.Columns, scorer.Column{From: column, Steps: steps})
		sum.Slopes = append(sum.Slopes, slope)
	}
	for _, p := range e.parts {
		own := beta[:len(p.features)]
		beta = beta[len(own):]
		if p.slots == nil {
			for f, slope := range own {
				add(slope, p.column, p.steps(f)...)
			}
			continue
		}
		base := 0.0
		for f, s := range p.features {
			base -= own[f] * s.centre * s.scale
		}
		add(1, p.column, p.bySlot(func(slot int32) float64 {
			switch slot {
			case unseen:
				return 0
			case reference:
				return base
			}
			return base + own[slot]*p.features[slot].scale
		}))
	}
	return sum
}

// bySlot returns the step that gives each level, and the gaps, a value by its slot.
func (p *part) bySlot(value func(slot int32) float64) scorer.Step {
	levels, other := len(p.slots)-1, int32(unseen)
	if len(p.features) == MaxLevels && !slices.Contains(p.slots, unseen) && levels > MaxLevels+1 {
		other = MaxLevels - 1 // A new level is one more of the rare ones.
	}
	known := num.Map(levels, func(l int) float64 { return value(p.slots[l]) })
	return scorer.Lookup(known, value(other), value(p.slots[levels]))
}

// steps returns what makes one of the part's features, from a number or from a level's slot.
func (p *part) steps(feature int) []scorer.Step {
	s := p.features[feature]
	off := -s.centre * s.scale
	switch {
	case p.slots != nil:
		return []scorer.Step{scorer.Is(float64(feature), off+s.scale, off), scorer.Fill(0)}
	case p.number && feature == 0 && p.ranking != nil:
		return append(slices.Clip(p.ranking.steps), scorer.Drop(0), scorer.Scale(s.centre, s.scale), scorer.Fill(0))
	case p.number && feature == 0:
		return []scorer.Step{scorer.Scale(s.centre, s.scale), scorer.Fill(0)}
	}
	return []scorer.Step{scorer.Gap(off+s.scale, off)}
}
