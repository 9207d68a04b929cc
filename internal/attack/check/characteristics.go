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

// A comparison is arms to describe, with each unit's weight before and, if there is one, after the adjustment.
type comparison struct {
	result.Characteristics
	x             []*table.Column
	rows          [][]int32 // of each arm
	before, after []float64
}

func comparisons(a study.Analysis) (all []comparison) {
	s, t := a.Study, a.Study.Treatment
	for _, g := range a.Assignments {
		w := weigh(g, s)
		c := comparison{x: s.X, before: w.before}
		c.Column, c.By = g.Name, g.By
		if g.X != nil {
			c.x = g.X
		}
		if g.Matched != nil {
			c.Adjustment, c.after = "matching", w.after
		} else if !g.Known {
			c.Adjustment, c.after = "weighting", w.after
		}
		c.add(g.Treated, w.arms[1])
		c.add(g.Control, w.arms[0])
		all = append(all, c)
	}
	// The rows of one series are periods, and of a regime, histories: neither has arms of like units.
	if all != nil || t.Column == nil || t.Column.Len() != s.Len() || s.Design.OutcomeAtEnd || isOneSeries(s) {
		return all
	}
	plain := comparison{x: s.X, before: s.Weights.Values()}
	plain.Column = t.Column.Name()
	in := func(arm int) []int32 {
		return num.Where(s.Len(), func(i int) bool { return t.Arms == nil || t.Column.Values()[i] == float64(arm) })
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

func (c *comparison) add(name string, rows []int32) {
	arm := result.DescribedArm{Arm: name, Size: len(rows)}
	if c.after != nil {
		var sum, squares float64
		for _, i := range rows {
			sum, squares = sum+c.after[i], squares+c.after[i]*c.after[i]
		}
		arm.Effective = new(result.Number(sum * sum / squares))
	}
	c.Arms, c.rows = append(c.Arms, arm), append(c.rows, rows)
}

// describe gives a number its mean, and a category the share of each level. Both are among those that have a value.
func (c comparison) describe(column *table.Column) (rows []result.Characteristic) {
	const mostLevels = 12
	values := column.Values()
	add := func(kind, name string, values []float64) {
		rows = append(rows, c.summarize(result.Characteristic{Name: column.Name(), Kind: kind, Level: name}, values))
	}
	switch one := slices.Index(values, 1); {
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
	case column.Kind() == table.Binary && one >= 0:
		add("level", level.Name(column, one), values)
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
	var variances []float64
	row.Before, variances = c.moments(values, c.before)
	sd := math.Sqrt(num.Mean(variances, nil))
	row.Before.Gap = standardized(row.Before.Means, sd)
	if c.after != nil {
		after, _ := c.moments(values, c.after)
		after.Gap = standardized(after.Means, sd)
		row.After = &after
	}
	return row
}

func standardized(means []result.Number, sd float64) result.Number {
	if len(means) < 2 {
		return result.Number(math.NaN())
	}
	return (means[0] - means[1]) / result.Number(sd)
}

// moments returns the arms' means and sample standard deviations, and their variances as the balance check has them.
func (c comparison) moments(values, weights []float64) (m result.Moments, variances []float64) {
	// Values are measured from the first, so that large ones keep their digits.
	origin := values[max(0, slices.IndexFunc(values, num.Finite))]
	for _, rows := range c.rows {
		var mass, squaredMass, sum, squares float64
		for _, i := range rows {
			if v, w := values[i]-origin, num.Weight(weights, i); !math.IsNaN(v) {
				mass, squaredMass, sum, squares = mass+w, squaredMass+w*w, sum+w*v, squares+w*v*v
			}
		}
		mean, freedom := sum/mass, 1-squaredMass/(mass*mass)
		variance, sd := max(0, squares/mass-mean*mean), math.NaN()
		if freedom > 1e-12 {
			sd = math.Sqrt(variance / freedom)
		}
		m.Means, m.SDs = append(m.Means, result.Number(origin+mean)), append(m.SDs, result.Number(sd))
		variances = append(variances, variance)
	}
	return m, variances
}
