package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/pipeline/result"
)

// ratioCell writes a ratio to about three digits. One that was infinite is stored as null.
func ratioCell(x result.Number) string {
	switch {
	case !finite(x):
		return "∞"
	case x == 0:
		return "0"
	case x < 0.1:
		return fixed(float64(x), decimalsFor(float64(x), 2))
	}
	return fixed(float64(x), min(2, max(0, decimalsFor(float64(x), 3))))
}

func ratioSpan(r *result.Ratio) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%s (%s to %s)", ratioCell(r.Estimate), ratioCell(r.CILow), ratioCell(r.CIHigh))
}

// people writes a number needed to treat, with a decimal only where it is small.
func people(x result.Number) string {
	size := math.Abs(float64(x))
	if size < 10 {
		return trimZeros(fixed(size, 1))
	}
	return fixed(size, 0)
}

func neededSpan(n *result.NumberNeeded) string {
	if n == nil {
		return ""
	}
	var parts []string
	for k, part := range []*result.Range{n.OneMore, n.OneFewer} {
		change := []string{" for one more", " for one fewer"}[k]
		switch {
		case part == nil:
		case finite(part.High):
			return fmt.Sprintf("%s (%s to %s)%s", people(n.Estimate), people(part.Low), people(part.High), change)
		default:
			parts = append(parts, "at least "+people(part.Low)+change)
		}
	}
	return strings.Join(parts, ", or ")
}

// riskSentences restate an effect on a rate, for the answer.
func riskSentences(e result.Estimate) []string {
	n := e.Needed
	if n == nil || !excludesZero(e.CILow, e.CIHigh) {
		return nil
	}
	part, change := n.OneMore, "more"
	if part == nil {
		part, change = n.OneFewer, "fewer"
	}
	if part == nil || !finite(part.High) || part.Low < 1 {
		return nil
	}
	return []string{fmt.Sprintf("That is one %s event for every %s treated (%s to %s).",
		change, people(n.Estimate), people(part.Low), people(part.High))}
}

// riskBlocks restate the primary estimator's overall effects on rates.
func (s study) riskBlocks(estimates []result.Estimate) []result.Block {
	estimates = filter(estimates, func(e result.Estimate) bool {
		return e.Primary && e.Needed != nil && s.leadingSet(e) == nil
	})
	if len(estimates) == 0 {
		return nil
	}
	caption := "The effect in other terms, with intervals."
	if slices.ContainsFunc(estimates, func(e result.Estimate) bool { return e.EValue != nil }) {
		caption += " The E-value is the risk ratio by which a hidden confounder would have to be tied " +
			"to both treatment and outcome to explain the effect away."
	}
	return []result.Block{{Table: tabulate(caption, estimates,
		outcomeField, armField, ifVaried(estimates, estimandField),
		estimateField{"Risk ratio", func(e result.Estimate) string { return ratioSpan(e.RiskRatio) }},
		estimateField{"Odds ratio", func(e result.Estimate) string { return ratioSpan(e.OddsRatio) }},
		estimateField{"Number needed to treat", func(e result.Estimate) string { return neededSpan(e.Needed) }},
		estimateField{"E-value", func(e result.Estimate) string {
			if e.EValue == nil {
				return ""
			}
			return fmt.Sprintf("%s (%s for the interval)", ratioCell(e.EValue.Estimate), ratioCell(e.EValue.Interval))
		}})}}
}
