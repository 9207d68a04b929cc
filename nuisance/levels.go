package nuisance

import (
	"context"
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/levels"
)

// withoutRareLevels returns m for auto's members, and the levels that they are not to see.
// In sample, where a level's own effect would fit its rows' noise, they see all.
func (m Model) withoutRareLevels(folds Folds) (Model, []levels.Factor) {
	var factors []levels.Factor
	if folds.Count > 1 {
		m.whole = m.X
		m.X, factors = levels.Separate(m.X, m.isSet)
	}
	return m, factors
}

// addLevels adds to p, which answers m.observed, the factors' effects as learned from the other folds.
func (m Model) addLevels(ctx context.Context, folds Folds, factors []levels.Factor, p *Prediction) error {
	arms, values := max(m.Arms, 1), p.Values
	settings := len(values) / arms
	d := levels.Data{
		Factors: factors, Unshrunk: m.Unshrunk,
		Y: m.Y.Values(), Binary: m.Y.Kind() == table.Binary, W: m.W.Values(),
		Arm: m.armOf, Arms: arms,
		Predicted: m.asSeen(values),
	}
	train, query := m.training(folds, part{arm: -1}), folds.deal(m.On)
	var seen []scorer.Column
	if scorer.Asked(m) {
		seen = levels.View(m.whole, m.X, factors)
	}
	return num.For(ctx, folds.Count, func(ctx context.Context, fold int) error {
		effects := levels.Fit(d, folds.outside(train, fold))
		for k, vector := range values {
			for _, i := range query[fold] {
				vector[i] = effects.Apply(vector[i], i, k/settings)
			}
			if kept := p.scorers[k]; kept != nil && kept[fold] != nil {
				kept[fold] = effects.Scorer(scorer.Viewed(seen, kept[fold]), k/settings)
			}
		}
		return ctx.Err()
	})
}

func describeLevels(factors []levels.Factor) (text string) {
	for _, f := range factors {
		text += fmt.Sprintf("; then an effect for each rare level of %q", f.Name)
	}
	return text
}
