package check

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Characteristics describes the covariates in each arm, before and after the weights that the balance check judges.
// Where there are no such weights it describes the arms as they are, and for a dose, everyone.
func Characteristics(ctx context.Context, a study.Analysis) ([]result.Characteristics, error) {
	const mostCovariates = 200
	s := a.Study
	if len(s.X) == 0 {
		return nil, nil
	}
	var all []result.Characteristics
	for _, c := range comparisons(a) {
		described := make([][]result.Characteristic, min(len(c.x), mostCovariates))
		if err := num.For(ctx, len(described), func(_ context.Context, j int) error {
			described[j] = c.describe(c.x[j])
			return nil
		}); err != nil {
			return nil, err
		}
		c.Covariates, c.Weighted = slices.Concat(described...), s.Weights != nil
		if s.Census != nil {
			c.Sample = s.Len()
		}
		all = append(all, c.Characteristics)
	}
	return all, nil
}

// A comparison is arms to describe.
type comparison struct {
	result.Characteristics
	x    []*table.Column
	arms []weighedArm
}

func comparisons(a study.Analysis) (all []comparison) {
	s, t := a.Study, a.Study.Treatment
	for _, g := range a.Assignments {
		c := comparison{x: covariatesOf(s, g)}
		c.Column, c.By = g.Name, g.By
		if g.Matched != nil {
			c.Adjustment = "matching"
		} else if !g.Known {
			c.Adjustment = "weighting"
		}
		arms := weigh(g, s)
		c.add(g.Treated, arms[1])
		c.add(g.Control, arms[0])
		all = append(all, c)
	}
	// The rows of one series are periods, and of a regime, histories: neither has arms of like units.
	if all != nil || t.Column == nil || t.Column.Len() != s.Len() || s.Design.OutcomeAtEnd || isOneSeries(s) {
		return all
	}
	plain := comparison{x: s.X}
	plain.Column = t.Column.Name()
	in := func(arm int) weighedArm {
		rows := num.Where(s.Len(), func(i int) bool { return t.Arms == nil || t.Column.Values()[i] == float64(arm) })
		return newWeighedArm(rows, s.Weights.Values(), nil)
	}
	if t.Arms == nil {
		plain.add("", in(0))
		return []comparison{plain}
	}
	for arm := 1; arm < len(t.Arms); arm++ {
		c := plain
		c.add(t.Arms[arm].String(), in(arm))
		c.add(t.Arms[0].String(), in(0))
		if c.Arms[0].Size > 0 {
			all = append(all, c)
		}
	}
	return all
}

func isOneSeries(s study.Study) bool { return s.Design.Takes("time") && !s.Design.Takes("unit") }

func (c *comparison) add(name string, arm weighedArm) {
	described := result.DescribedArm{Arm: name, Size: len(arm.rows)}
	if after := arm.masses[1]; c.Adjustment != "" {
		described.Effective = new(result.Number(after.mass * after.mass / after.squaredMass))
	}
	c.Arms, c.arms = append(c.Arms, described), append(c.arms, arm)
}

// describe gives a number its mean, and a category the share of each level. Both are among those that have a value.
func (c comparison) describe(column *table.Column) (rows []result.Characteristic) {
	const mostLevels = 12
	values := column.Values()
	add := func(kind, name string, values []float64) {
		rows = append(rows, c.summarize(result.Characteristic{Name: column.Name(), Kind: kind, Level: name}, values))
	}
	switch {
	case column.Kind() == table.Category:
		commonest := feature.Commonest(feature.Counts(column, nil), 1)
		listed := slices.Sorted(slices.Values(commonest[:min(len(commonest), mostLevels)]))
		buffer := make([]float64, len(values))
		share := func(holds func(level int32) bool) []float64 {
			for i, v := range values {
				buffer[i] = v
				if !math.IsNaN(v) {
					buffer[i] = num.Indicator(holds(int32(v)))
				}
			}
			return buffer
		}
		for _, k := range listed {
			add("level", column.Levels()[k], share(func(level int32) bool { return level == k }))
		}
		if len(commonest) > mostLevels {
			add("other", "", share(func(level int32) bool { return !slices.Contains(listed, level) }))
		}
	case column.Kind() == table.Binary && slices.Contains(values, 1):
		add("level", level.Name(column, slices.Index(values, 1)), values)
	case column.Kind() == table.Date:
		add("date", "", values)
	default:
		add("mean", "", values)
	}
	if column.Missing() > 0 {
		add("missing", "", feature.Gap(column).Values())
	}
	return rows
}

func (c comparison) summarize(row result.Characteristic, values []float64) result.Characteristic {
	origin := originOf(values)
	before, after := make([]moments, len(c.arms)), make([]moments, len(c.arms))
	for k, arm := range c.arms {
		before[k], after[k] = arm.moments(values, origin)
	}
	sd := math.Sqrt(num.MeanOf(len(before), nil, func(k int) float64 { return before[k].variance() }))
	row.Before = summary(before, origin, sd)
	if c.Adjustment != "" {
		row.After = new(summary(after, origin, sd))
	}
	return row
}

// summary gives the arms' means and sample standard deviations, and the gap between the means in units of sd.
func summary(arms []moments, origin, sd float64) result.Moments {
	out := result.Moments{Gap: result.Number(math.NaN())}
	for _, m := range arms {
		own := math.NaN()
		if freedom := 1 - m.squaredMass/(m.mass*m.mass); freedom > 1e-12 {
			own = math.Sqrt(m.variance() / freedom)
		}
		out.Means, out.SDs = append(out.Means, result.Number(origin+m.mean())), append(out.SDs, result.Number(own))
	}
	if len(arms) >= 2 {
		out.Gap = (out.Means[0] - out.Means[1]) / result.Number(sd)
	}
	return out
}
