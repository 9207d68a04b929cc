package check

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/pipeline/result"
)

// sampleRatio asks whether the arms are as large as they were planned to be. Its
// value is the p-value of Pearson's test, on the things that were assigned.
func sampleRatio(_ context.Context, in Input, l limits) (finding, error) {
	s := in.Study
	if s.Allocation == nil {
		return skipped("The study gives no planned allocation to compare the arms' sizes with."), nil
	}
	counts, unit := assigned(s)
	arms, shares := num.Map(len(counts), func(k int) string { return s.Treatment.Arms[k].String() }), slices.Clone(s.Allocation.Shares)
	for k, arm := range s.Allocation.Empty {
		if !leftOut(in, arm) {
			arms, shares, counts = append(arms, arm), append(shares, s.Allocation.EmptyShares[k]), append(counts, 0)
		}
	}
	planned := num.Sum(shares)
	total, statistic, worst, most := num.Sum(counts), 0.0, 0, 0.0
	var rows [][]result.Value
	for arm, count := range counts {
		share := shares[arm] / planned
		term := (count - total*share) * (count - total*share) / (total * share)
		if statistic += term; term > most {
			worst, most = arm, term
		}
		rows = append(rows, []result.Value{
			result.Text(arms[arm]), result.Text(num.Percent(share)), result.Text(num.Percent(count / total)), result.Num(total * share), result.Num(count),
		})
	}
	f := l.verdict(distuv.ChiSquared{K: float64(len(counts) - 1)}.Survival(statistic),
		fmt.Sprintf("The arm furthest from its plan, %s = %s, has %s of the %s, where %s would be expected.", s.Spec.Treatment, arms[worst],
			num.Format(counts[worst]), num.Counted(int(total), unit), num.Format(total*shares[worst]/planned)),
		"Chance hardly explains that. Rows may have been lost, repeated or filtered in a way that depends on the arm, which biases every estimate. Find the cause first.",
		result.Section{ID: "sample-ratio", Title: "Are the arms the planned size?", Blocks: []result.Block{
			tableBlock(fmt.Sprintf("The %ss used, without weights.", unit), []string{"Arm", "Planned share", "Actual share", "Expected", "Actual"}, rows),
		}})
	if lost := arms[len(s.Treatment.Arms):]; len(lost) > 0 {
		if f.Status != result.Fail {
			f.Status = result.Warn
		}
		f.Message = fmt.Sprintf("No row used is in the planned arm %s. %s", fault.List(lost), f.Message)
		f.Advice = "Find out where its rows went. If it never ran, take it out of `allocation`; to leave it out, name it in `where`."
	}
	return f, nil
}

// assigned counts each arm's clusters if no cluster mixes arms, and otherwise its rows.
func assigned(s design.Study) (counts []float64, unit string) {
	rows, clusters := make([]float64, len(s.Treatment.Arms)), make([]float64, len(s.Treatment.Arms))
	armOf, whole := map[int32]float64{}, s.Clusters != nil
	for i, arm := range s.Treatment.Column.Values() {
		if rows[int(arm)]++; !whole {
			continue
		}
		first, seen := armOf[s.Clusters[i]]
		if whole = !seen || first == arm; !seen {
			armOf[s.Clusters[i]] = arm
			clusters[int(arm)]++
		}
	}
	if whole {
		return clusters, "cluster"
	}
	return rows, "row"
}

// leftOut reports whether an arm has no rows on purpose: a filter on the treatment took them all.
func leftOut(in Input, arm string) bool {
	filtered := false
	for _, d := range in.Study.Dropped {
		if slices.ContainsFunc(d.Arms, func(c result.Count) bool { return c.Arm == arm && c.Rows > 0 }) {
			if filtered = d.Reason == "where"; !filtered {
				return false
			}
		}
	}
	return filtered && slices.Contains(in.FilterReads, in.Study.Spec.Treatment)
}
