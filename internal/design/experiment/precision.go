package experiment

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

func precisionTable() *result.Table {
	return &result.Table{
		Caption: "The share of the plain difference's variance that the covariates remove, " +
			"and the rows that it would take to do as well without them.",
		Columns: []string{
			"Outcome", "Arm", "Std. error without", "Std. error with", "Variance removed", "Equivalent rows",
		},
	}
}

// plainVariance returns the variance of the unadjusted difference for one arm, or NaN if it has none.
func plainVariance(s study.Study, o study.Outcome, g study.Assignment) float64 {
	var plain study.Effect
	err := plain.FromMeans(o, func(y *table.Column) (estimators.Effect, error) {
		sample := estimators.Sample{Y: y.Values(), A: g.A, W: s.Weights.Values()}
		tally.Attach(&sample, s.Page(study.Group{}, y.Name(), g.Treated))
		return arms.Comparison{Study: s, Sample: sample}.Estimate(arms.Difference)
	})
	if err != nil {
		return math.NaN()
	}
	return s.Infer(plain.Estimate).Variance
}

// compareVariances sets each arm's variance beside the plain difference's, and returns the share removed over all arms.
func compareVariances(
	found *study.Findings, o study.Outcome, members []int, compared []result.ExperimentArm, t *result.Table,
) *result.Number {
	s := found.Study
	rows := float64(s.Count())
	var with, without float64
	for k, member := range members {
		before, after := plainVariance(s, o, found.Assignments[k]), found.Intervals[member].Variance
		if !num.Finite(after/before) || after == 0 {
			return nil
		}
		with, without = with+after, without+before
		compared[k].VarianceReduction = new(result.Number(1 - after/before))
		t.Rows = append(t.Rows, []result.Value{
			result.Text(o.Name), result.Text(compared[k].Arm.String()),
			result.Num(math.Sqrt(before)), result.Num(math.Sqrt(after)),
			result.Text(num.Percent(1 - after/before)), result.Num(math.Round(rows * before / after)),
		})
	}
	switch {
	case len(s.Outcomes) > mostTold:
	case with < without:
		found.Note("The covariates cut the variance for %s by %s against the plain difference, "+
			"which is like having %s rows in place of %s.",
			o.Name, num.Percent(1-with/without), num.Format(math.Round(rows*without/with)), num.Count(s.Count()))
	default:
		found.Note("The covariates did not help for %s: the variance is %s above the plain difference's.",
			o.Name, num.Percent(with/without-1))
	}
	return new(result.Number(1 - with/without))
}
