package design

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// mostTold is how many outcomes get sentences of their own; the sections have them all.
const mostTold = 3

// finishExperiment says, for each outcome, which arm is best and what the covariates bought.
func finishExperiment(found *Findings) {
	s := found.Study
	var choices []result.Block
	precision := result.Table{
		Caption: "The share of the plain difference's variance that the covariates remove, and the rows that it would take to do as well without them.",
		Columns: []string{"Outcome", "Arm", "Std. error without", "Std. error with", "Variance removed", "Equivalent rows"},
	}
	for _, o := range s.Outcomes {
		members := num.Where(len(found.Effects), func(k int) bool {
			e := found.Effects[k]
			return e.Outcome == o.Name && found.isPrimary(e) && len(e.By) == len(found.Assignments[0].By) && (len(e.By) == 0 || IsOverall(e.By))
		})
		e := result.Experiment{Outcome: o.Name, Minimize: slices.Contains(s.Spec.Minimize, o.Name)}
		e.Arms = found.rank(num.Map(len(members), func(j int) int { return int(members[j]) }), e.Minimize)
		if s.Spec.Estimators[0] != difference && (len(s.X) > 0 || s.Supplied(OutcomeRole)) {
			e.VarianceReduction = found.compareVariances(o, members, e.Arms[1:], &precision)
		}
		if found.Experiment = append(found.Experiment, e); num.Finite(float64(e.Arms[0].ProbabilityBest)) {
			choices = append(choices, found.describeChoice(o, e))
		}
	}
	if choices != nil {
		found.Sections = append(found.Sections, result.Section{ID: "best-arm", Title: "Which arm is best?", Blocks: append(choices, result.Block{
			Text: "An arm's expected loss is how much worse than the best arm it is expected to be, per row. Both figures take a flat prior " +
				"and the estimates' joint sampling distribution. Where most changes turn out to do little, they overstate the winner's lead.",
		})})
	}
	if precision.Rows != nil {
		found.Sections = append(found.Sections, result.Section{ID: "variance-reduction", Title: "What the covariates add", Blocks: []result.Block{{Table: &precision}}})
	}
}

// rank compares the control and the arms behind the given effects.
func (found *Findings) rank(members []int, minimize bool) []result.ExperimentArm {
	s, family := found.Study, found.joint(members)
	for k := range family.Values {
		if minimize {
			family.Values[k] = -family.Values[k]
		}
	}
	best, loss := family.Best(s.Seed().For("best"))
	// Each arm's att or ato is for a population of its own, and those cannot be ranked.
	if estimand := estimators.Estimand(s.Spec.Estimand); len(members) > 1 && estimand != estimators.ATE && estimand != estimators.ATC {
		best, loss = num.Filled(len(best), math.NaN()), num.Filled(len(loss), math.NaN())
	}
	arms := append([]int{0}, s.Treatment.Compared...)
	return num.Map(len(arms), func(k int) result.ExperimentArm {
		return result.ExperimentArm{Arm: s.Treatment.Arms[arms[k]], ProbabilityBest: result.Number(best[k]), ExpectedLoss: result.Number(loss[k])}
	})
}

func (found *Findings) describeChoice(o Outcome, e result.Experiment) result.Block {
	s, direction := found.Study, "higher"
	if e.Minimize {
		direction = "lower"
	}
	scale, unit, heading := 1.0, "", "Expected loss"
	if o.Denominator == nil && o.Y.Kind() == table.Binary {
		scale, unit, heading = 100, " percentage points", heading+" (pp)"
	}
	t := result.Table{Caption: fmt.Sprintf("For %s, where %s is better.", o.Name, direction), Columns: []string{"Arm", "Chance of being best", heading}}
	for _, a := range e.Arms {
		t.Rows = append(t.Rows, []result.Value{result.Text(a.Arm.String()), result.Text(chance(a.ProbabilityBest)), result.Num(significant(scale * float64(a.ExpectedLoss)))})
	}
	if len(s.Outcomes) <= mostTold {
		pick := slices.MinFunc(e.Arms, func(a, b result.ExperimentArm) int { return cmp.Compare(a.ExpectedLoss, b.ExpectedLoss) })
		loss := "is " + num.Format(significant(scale*float64(pick.ExpectedLoss))) + unit
		if pick.ProbabilityBest > 0.9999 {
			loss = "is negligible"
		}
		found.Answer = append(found.Answer, fmt.Sprintf("If %s %s is better, choose %s = %s: its chance of being best is %s, and its expected loss %s.",
			direction, o.Name, s.Spec.Treatment, pick.Arm, chance(pick.ProbabilityBest), loss))
	}
	return result.Block{Table: &t}
}

// significant drops a loss that only the far tail of a distribution accounts for.
func significant(x float64) float64 {
	if x < 1e-12 {
		return 0
	}
	return x
}

// chance never writes a probability as certain.
func chance(p result.Number) string {
	switch {
	case p > 0.999:
		return "over 99.9%"
	case p < 0.001:
		return "under 0.1%"
	}
	return num.Percent(float64(p))
}

// compareVariances sets each arm's variance beside the plain difference's, and returns the share removed over all arms.
func (found *Findings) compareVariances(o Outcome, members []int32, arms []result.ExperimentArm, t *result.Table) *result.Number {
	s := found.Study
	unadjusted, _ := armEstimatorNamed(difference)
	var with, without float64
	for k, member := range members {
		var plain Effect
		estimate := func(y *table.Column) (estimators.Effect, error) {
			return unadjusted.estimate(armFits{}.comparison(&found.Analysis, y, k, nil))
		}
		if plain.fromMeans(o, estimate) != nil {
			return nil
		}
		before, after := estimators.Infer(plain.Estimate, s.Clusters, s.Spec.Level).Variance, found.Intervals[member].Variance
		if !num.Finite(after/before) || after == 0 {
			return nil
		}
		with, without, arms[k].VarianceReduction = with+after, without+before, new(result.Number(1-after/before))
		t.Rows = append(t.Rows, []result.Value{
			result.Text(o.Name), result.Text(arms[k].Arm.String()), result.Num(math.Sqrt(before)), result.Num(math.Sqrt(after)),
			result.Text(num.Percent(1 - after/before)), result.Num(math.Round(float64(s.Len()) * before / after)),
		})
	}
	switch {
	case len(s.Outcomes) > mostTold:
	case with < without:
		found.note(fmt.Sprintf("The covariates cut the variance for %s by %s against the plain difference, which is like having %s rows in place of %s.",
			o.Name, num.Percent(1-with/without), num.Format(math.Round(float64(s.Len())*without/with)), num.Count(s.Len())))
	default:
		found.note(fmt.Sprintf("The covariates did not help for %s: the variance is %s above the plain difference's.", o.Name, num.Percent(with/without-1)))
	}
	return new(result.Number(1 - with/without))
}
