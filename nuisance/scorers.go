package nuisance

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// The rest of the module reaches these through [scorer.Ask] and [scorer.Of].
type (
	request = scorer.Request //nolint:unused // See Model.
	reply   = scorer.Reply
)

// scorers holds, for each vector of a Prediction, each fold's formula over the model's X. A fold with no
// row to predict has none. A vector has no list if none was asked for, or if a learner could give none.
type scorers [][]*scorer.Formula

// scorersOf arranges what the tasks of a cross-fit kept, which are in the order of parts and then of folds.
func scorersOf(parts []part, kept []*scorer.Formula, query [][]int32) (s scorers) {
	for k, p := range parts {
		own, whole := kept[k*len(query):][:len(query)], p.Query.Keep
		for fold, f := range own {
			whole = whole && (f != nil || len(query[fold]) == 0)
		}
		for _, settings := range p.Query.At {
			var vector []*scorer.Formula
			if whole {
				vector = num.Map(len(own), func(fold int) *scorer.Formula { return under(settings, own[fold]) })
			}
			s = append(s, vector)
		}
	}
	return s
}

func under(settings []learn.Setting, f *scorer.Formula) *scorer.Formula {
	if f == nil || len(settings) == 0 {
		return f
	}
	set := scorer.Sum(f)
	set.Set = num.Map(len(settings), func(k int) scorer.Setting { return scorer.Setting(settings[k]) })
	return set
}

// of returns a vector's formulas, or nil.
func (s scorers) of(vector int) []*scorer.Formula {
	if vector >= len(s) {
		return nil
	}
	return s[vector]
}

// blendScorers returns each fold's blend of one vector of the members.
func (m Model) blendScorers(fits []Prediction, vector int, shares []float64, then []scorer.Step) []*scorer.Formula {
	members := num.Map(len(fits), func(j int) []*scorer.Formula { return fits[j].scorers.of(vector) })
	if slices.ContainsFunc(members, func(folds []*scorer.Formula) bool { return folds == nil }) {
		return nil
	}
	if m.Y.Kind() == table.Binary { // The shares' sum may round to more than 1.
		then = append([]scorer.Step{scorer.Clamp(0, 1)}, then...)
	}
	return num.Map(len(members[0]), func(fold int) *scorer.Formula {
		if members[0][fold] == nil {
			return nil
		}
		blend := &scorer.Formula{Then: then}
		for j, share := range shares {
			blend.Add(share, members[j][fold])
		}
		return blend
	})
}

// asked is [Model.asked] for scorers.
func (s scorers) asked(m Model) (kept scorers) {
	for k, vector := range s {
		if settings := len(m.At); settings == 0 || k%(settings+1) != settings {
			kept = append(kept, vector)
		}
	}
	return kept
}

// reply returns the model that the scorers make over x, if every vector has them.
func (s scorers) reply(x []*table.Column) reply {
	if len(s) == 0 || slices.ContainsFunc(s, func(folds []*scorer.Formula) bool { return folds == nil }) {
		return reply{}
	}
	folds := num.Map(len(s[0]), func(fold int) []*scorer.Formula {
		if s[0][fold] == nil {
			return nil
		}
		return num.Map(len(s), func(vector int) *scorer.Formula { return s[vector][fold] })
	})
	return scorer.NewReply(&scorer.Model{Inputs: scorer.InputsOf(x), Folds: folds})
}

// scorers returns those of a model that absorbs levels, from the levels' part of each row and the learner's own.
func (l within) scorers(ctx context.Context, folds Folds, levels []float64, learned scorers) (scorers, error) {
	if !scorer.Asked(l.Model) || l.last.share != 0 && learned.of(0) == nil {
		return nil, nil
	}
	effects, err := l.levelsScorer(ctx, levels)
	if err != nil {
		return nil, err
	}
	var rest []scorer.Column // what the learner saw
	for j, c := range l.X {
		if !l.isAbsorbed(c) {
			rest = append(rest, scorer.Column{From: j})
		}
	}
	settings := l.observed().At
	if len(settings) == 0 {
		settings = []map[string]float64{nil}
	}
	var s scorers
	for vector := range max(l.Arms, 1) * len(settings) {
		terms := l.termsScorer(vector/len(settings), settings[vector%len(settings)])
		s = append(s, num.Map(folds.Count, func(fold int) *scorer.Formula {
			index := scorer.Sum(terms)
			if l.last.share != 0 {
				if learned[vector][fold] == nil {
					return nil
				}
				index.Add(l.last.share, scorer.Viewed(rest, learned[vector][fold]))
			}
			if l.Y.Kind() != table.Binary || l.LeastSquares {
				return scorer.Sum(effects, index)
			}
			chance := scorer.Through(effects, scorer.Clamp(-farthest, farthest), scorer.Sigmoid())
			chance.Add(l.last.slope, index)
			return chance
		}))
	}
	return s.asked(l.Model), nil
}

// levelsScorer parts a sum of levels' effects into each factor's. A new level gets its factor's mean.
func (l within) levelsScorer(ctx context.Context, levels []float64) (*scorer.Formula, error) {
	constant, effects, err := absorb.New(nil, l.factors...).Effects(ctx, levels)
	if err != nil {
		return nil, err
	}
	sum := &scorer.Formula{Constant: constant}
	for j, c := range l.X {
		if l.isFactor(c) {
			k := len(sum.Columns)
			byRow := num.Take(effects[k], l.factors[k].Of)
			steps := scorer.Tabulate(c, byRow, num.Mean(byRow, nil))
			sum.Columns, sum.Slopes = append(sum.Columns, scorer.Column{From: j, Steps: steps}), append(sum.Slopes, 1)
		}
	}
	return sum, nil
}

func (l within) termsScorer(arm int, set map[string]float64) *scorer.Formula {
	sum := &scorer.Formula{}
	for j, t := range l.terms {
		if value, fixed := t.under(arm, set); fixed {
			sum.Constant += l.last.beta[j] * value
		} else {
			sum.Columns, sum.Slopes = append(sum.Columns, t.column), append(sum.Slopes, l.last.beta[j])
		}
	}
	return sum
}
