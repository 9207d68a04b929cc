package experiment

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// mostTold is how many outcomes get sentences of their own; the sections have them all.
const mostTold = 3

// finish says, for each outcome, which arm is best and what the covariates bought.
func finish(found *study.Findings) {
	s := found.Study
	var choices []result.Block
	precision := precisionTable()
	for _, o := range s.Outcomes {
		if study.QuantilesOf(s.Spec, o.Name) != nil { // An expected loss is a mean.
			continue
		}
		members := headlines(found, o.Name)
		e := result.Experiment{Outcome: o.Name, Minimize: slices.Contains(s.Spec.Minimize, o.Name)}
		// Less of an event is more time free of it.
		byTime := len(members) > 0 && found.Estimates[members[0]].Estimand == interpret.RMST
		e.Arms = rank(found, members, e.Minimize != byTime)
		if s.Primary().Name != arms.Difference && adjusts(s) {
			e.VarianceReduction = compareVariances(found, o, members, e.Arms[1:], precision)
		}
		found.Result.Experiment = append(found.Result.Experiment, e)
		isGoal := rolesOf(s.Spec, o.Name)[0] == result.GoalRole
		if isGoal && num.Finite(float64(e.Arms[0].ProbabilityBest)) {
			choices = append(choices, describeChoice(found, o, e, members, byTime))
		}
	}
	// Under a flat prior, an arm's chance of being best would be read as a p-value, and that assumes one look.
	if choices != nil && len(choices) <= mostTold && s.Spec.Sequential == nil {
		const method = "An arm's expected loss is how much worse than the best arm it is expected to be, per row. " +
			"Both figures take a flat prior and the estimates' joint sampling distribution. " +
			"Where most changes turn out to do little, they overstate the winner's lead."
		found.Sections = append(found.Sections, result.Section{
			ID: "best-arm", Title: "Which arm is best?", Blocks: append(choices, result.Block{Text: method}),
		})
	}
	if precision.Rows != nil {
		found.Sections = append(found.Sections, result.Section{
			ID: "variance-reduction", Title: "What the covariates add", Blocks: []result.Block{{Table: precision}},
		})
	}
}

// headlines returns the places of each arm's overall effect on an outcome.
func headlines(found *study.Findings, outcome string) (members []int) {
	keys := len(found.Assignments[0].By) // Of two arms, a key "arm" is a `by` column's.
	for k, e := range found.Estimates {
		if e.Outcome == outcome && interpret.IsHeadline(e) && len(e.By) == keys {
			members = append(members, k)
		}
	}
	return members
}

// rank compares the control and the arms behind the given effects.
func rank(found *study.Findings, members []int, minimize bool) []result.ExperimentArm {
	s, family := found.Study, found.Joint(members)
	if minimize {
		for k, v := range family.Values {
			family.Values[k] = -v
		}
	}
	best, loss := family.Best(s.Seed().For("best"))
	unlike := len(members) > 1 && !rankable(s)
	// Student's t has no mean at one degree of freedom, and near it the expected loss is all in the far tail.
	tooFew := slices.ContainsFunc(members, func(k int) bool {
		return found.Intervals[k].DF > 0 && found.Intervals[k].DF < 1.5
	})
	if unlike || tooFew {
		best, loss = num.Filled(len(best), math.NaN()), num.Filled(len(loss), math.NaN())
	}
	ranked := append([]int{0}, s.Treatment.Compared...)
	return num.Map(len(ranked), func(k int) result.ExperimentArm {
		return result.ExperimentArm{
			Arm:             s.Treatment.Arms[ranked[k]],
			ProbabilityBest: result.Number(best[k]),
			ExpectedLoss:    result.Number(loss[k]),
		}
	})
}

// rankable reports whether the arms' effects are for one population. Each arm's att or ato is for its own.
func rankable(s study.Study) bool {
	estimand := estimators.Estimand(s.Spec.Estimand)
	return estimand != estimators.ATT && estimand != estimators.ATO
}

// aimOf words which way is better, for the table's caption and for the answer.
func aimOf(s study.Study, e result.Experiment, byTime bool) (caption, condition string) {
	direction, aim, measure := "higher", "bring about", "its risk"
	if e.Minimize {
		direction, aim = "lower", "prevent"
	}
	if !study.HasTimes(s.Spec) {
		return fmt.Sprintf("For %s, where %s is better.", e.Outcome, direction),
			fmt.Sprintf("If %s %s is better", direction, e.Outcome)
	}
	if byTime {
		measure = "the mean time free of it"
	}
	return fmt.Sprintf("To %s %s, going by %s.", aim, e.Outcome, measure),
		fmt.Sprintf("If the aim is to %s %s, then going by %s", aim, e.Outcome, measure)
}

func describeChoice(
	found *study.Findings, o study.Outcome, e result.Experiment, members []int, byTime bool,
) result.Block {
	s := found.Study
	caption, condition := aimOf(s, e, byTime)
	scale, unit, heading := 1.0, "", "Expected loss"
	if o.Denominator == nil && o.Y.Kind() == table.Binary && !byTime {
		scale, unit, heading = 100, " percentage points", heading+" (pp)"
	}
	lossOf := func(a result.ExperimentArm) float64 { return significant(scale * float64(a.ExpectedLoss)) }
	t := &result.Table{
		Caption: caption,
		Columns: []string{"Arm", "Chance of being best", heading},
	}
	for _, a := range e.Arms {
		t.Rows = append(t.Rows, []result.Value{
			result.Text(a.Arm.String()), result.Text(chance(a.ProbabilityBest)), result.Num(lossOf(a)),
		})
	}
	switch effect := found.Intervals[members[0]]; {
	case hasScorecard(s):
	case !(effect.Low > 0 || effect.High < 0):
		found.Result.Answer = append(found.Result.Answer, "The data do not show which arm is better.")
	default:
		pick := slices.MinFunc(e.Arms, func(a, b result.ExperimentArm) int {
			return cmp.Compare(a.ExpectedLoss, b.ExpectedLoss)
		})
		loss := num.Format(lossOf(pick)) + unit
		if pick.ProbabilityBest > 0.9999 {
			loss = "negligible"
		}
		answer := fmt.Sprintf("%s, choose %s = %s: its chance of being best is %s, and its expected loss is %s.",
			condition, s.Spec.Treatment, pick.Arm, chance(pick.ProbabilityBest), loss)
		if study.HasTimes(s.Spec) && !e.Minimize {
			answer += fmt.Sprintf(" If the aim is to prevent %s, list it in `minimize`.", o.Name)
		}
		found.Result.Answer = append(found.Result.Answer, answer)
	}
	return result.Block{Table: t}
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
