package experiment

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/switchback"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const noAllocation = "The study gives no planned allocation to compare the arms' sizes with."

var sampleRatioCheck = study.Check{
	Name: "sample_ratio", Limits: study.Limits{Warn: 0.01, Fail: 0.001, Below: true},
	Run: sampleRatio, Absent: noAllocation, AllRows: true,
}

// sampleRatio asks whether the arms are as large as they were planned to be. Its
// value is the p-value of Pearson's test, on the things that were assigned, and allows for any repeated looks.
func sampleRatio(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s, plan := c.Study, allocationOf(c.Study)
	if plan == nil {
		return study.Skipped(noAllocation), nil
	}
	counts, unit := assigned(s)
	names, shares := armNames(s.Treatment), slices.Clone(plan.shares)
	for k, arm := range plan.empty {
		if !leftOut(c, arm) {
			names, shares, counts = append(names, arm), append(shares, plan.emptyShares[k]), append(counts, 0)
		}
	}
	sizes := &result.Table{
		Caption: fmt.Sprintf("The %ss used, without weights.", unit),
		Columns: []string{"Arm", "Planned share", "Actual share", "Expected", "Actual"},
	}
	planned, total := num.Sum(shares), num.Sum(counts)
	statistic, worst, most := 0.0, 0, 0.0
	for arm, count := range counts {
		share := shares[arm] / planned
		term := (count - total*share) * (count - total*share) / (total * share)
		statistic += term
		if term > most {
			worst, most = arm, term
		}
		sizes.Rows = append(sizes.Rows, []result.Value{
			result.Text(names[arm]), result.Text(num.Percent(share)), result.Text(num.Percent(count / total)),
			result.Num(total * share), result.Num(count),
		})
	}
	message := fmt.Sprintf("The arm furthest from its plan, %s = %s, has %s of the %s, where %s would be expected.",
		s.Spec.Treatment, names[worst], num.Format(counts[worst]), num.Counted(int(total), unit),
		num.Format(total*shares[worst]/planned))
	advice := "Chance hardly explains that. Rows may have been lost, repeated or filtered in a way that depends on " +
		"the arm, which biases every estimate. Find the cause first."
	if unit == "row" {
		advice += " If a unit has several rows, such as a user's sessions, name its column as `cluster`, " +
			"so that units are counted."
	}
	oneLook := distuv.ChiSquared{K: float64(len(counts) - 1)}.Survival(statistic)
	v := l.Judge(s.Look().PValue(oneLook), message, advice,
		result.Section{
			ID: "sample-ratio", Title: "Are the arms the planned size?", Blocks: []result.Block{{Table: sizes}},
		})
	if v.Status == result.Pass && oneLook < l.Fail { // Early looks allow for much, and a fault is best found early.
		v.Status, v.Advice = result.Warn, advice
	}
	v.Sampled = unit != "row"
	if lost := names[len(s.Treatment.Arms):]; len(lost) > 0 {
		if v.Status != result.Fail {
			v.Status = result.Warn
		}
		v.Message = fmt.Sprintf("No row used is in the planned arm %s. %s", fault.List(lost), v.Message)
		v.Advice = "Find out where its rows went. If it never ran, take it out of `allocation`; " +
			"to leave it out, name it in `where`."
	}
	return v, nil
}

// assigned counts the things that were assigned to each arm. One that is in two counts in its first.
func assigned(s study.Study) (counts []float64, unit string) {
	arms, unit := s.Treatment.Column.Values(), "row"
	if switchback.Is(s.Spec) {
		of := switchback.Turns(s.Table, s.Spec).Of
		_, first := table.Numbers("", num.Map(len(of), func(i int) float64 { return float64(of[i]) })).Groups()
		arms, unit = num.Take(arms, first), "period"
	} else if m, found := s.Randomised(); found {
		arms, unit = num.Take(arms, m.First), "unit"
		if m.Column.Name() == s.Spec.Cluster {
			unit = "cluster"
		}
	}
	if counted := s.CountedArms(); counted != nil && unit == "row" {
		return num.Map(len(counted), func(arm int) float64 { return float64(counted[arm].Rows) }), unit
	}
	counts = make([]float64, len(s.Treatment.Arms))
	for _, arm := range arms {
		counts[int(arm)]++
	}
	return counts, unit
}

// leftOut reports whether an arm has no rows on purpose: a filter on the treatment took them all.
func leftOut(c study.Case, arm string) bool {
	filtered := false
	for _, d := range c.Study.Dropped {
		if slices.ContainsFunc(d.Arms, func(n result.Count) bool { return n.Arm == arm && n.Rows > 0 }) {
			if filtered = d.Reason == "where"; !filtered {
				return false
			}
		}
	}
	return filtered && slices.Contains(c.Study.FilterReads, c.Study.Spec.Treatment)
}
