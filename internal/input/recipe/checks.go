package recipe

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Checks words how the rows so far differ from those that the model learned from.
func (t *Tally) Checks() []result.Check {
	compared := t.Compare()
	return []result.Check{t.familiarity(compared), t.drift(compared)}
}

// familiarity warns if unfamiliar rows are more than a sample of the study's own population would have.
func (t *Tally) familiarity(compared []Comparison) result.Check {
	const tolerated, mostNamed = 0.01, 8
	var found []string
	expected, surprising := 0.0, false
	for j, c := range compared {
		say := func(rows int, what string) {
			if rows > 0 {
				found = append(found, fmt.Sprintf("%s with %q %s", num.Count(rows), c.Column, what))
			}
		}
		say(c.Unseen, "at a level not seen, such as "+fault.List(c.Examples))
		say(c.NewMissing, "missing, which it never was")
		if input := t.inputs[j]; len(input.Profile.Range) > 0 {
			say(c.Below+c.Above, "outside "+input.text(0)+" to "+input.text(1))
			learned := 0
			for _, rows := range input.Profile.Rows {
				learned += rows
			}
			expected += 2 * float64(t.Rows) / float64(learned+1) // Any row is as likely as another to be the extreme.
		} else {
			say(c.Above, "present, which it never was")
		}
		surprising = surprising || c.Unseen+c.NewMissing > 0
	}
	limit := tolerated*float64(t.Rows) + 3*expected + 2
	check := result.Check{
		Name: "unfamiliar", Status: result.Pass, Value: result.Number(t.Unfamiliar), Threshold: result.Number(limit),
		Message: "No row has an unseen level, or a value outside the range that the model learned from.",
	}
	if t.Unfamiliar == 0 {
		return check
	}
	if len(found) > mostNamed {
		found = append(found[:mostNamed], fmt.Sprintf("and %d more such counts", len(found)-mostNamed))
	}
	check.Message = fmt.Sprintf("Unlike any that the model learned from: %s of %s (%s).",
		num.Count(t.Unfamiliar), num.Counted(t.Rows, "row"), strings.Join(found, "; "))
	if surprising || float64(t.Unfamiliar) > limit {
		check.Status, check.Advice = result.Warn, "Their effects are extrapolated. The column `unfamiliar` marks them."
	}
	return check
}

// text returns one end of the input's range.
func (input Input) text(end int) string {
	if input.Kind == table.Date {
		return cell.DateText(input.Profile.Range[end])
	}
	return num.Format(input.Profile.Range[end])
}

func (t *Tally) drift(compared []Comparison) result.Check {
	const mostNamed = 8
	check := result.Check{Name: "drift", Status: result.Pass, Threshold: DriftLimit}
	if t.Rows < FewestRows {
		check.Status, check.Value = result.Skipped, result.Number(math.NaN())
		check.Message = fmt.Sprintf("It takes %d rows to look for drift.", FewestRows)
		return check
	}
	compared = slices.Clone(compared)
	slices.SortStableFunc(compared, func(a, b Comparison) int { return cmp.Compare(b.Stability, a.Stability) })
	check.Value = compared[0].Stability
	check.Message = "No covariate has drifted from the rows that the model learned from."
	drifted := slices.DeleteFunc(compared, func(c Comparison) bool { return !c.Drifted })
	if len(drifted) == 0 {
		return check
	}
	names := num.Map(min(len(drifted), mostNamed), func(k int) string {
		return fmt.Sprintf("%q (%s)", drifted[k].Column, num.Format(float64(drifted[k].Stability)))
	})
	check.Status = result.Warn
	check.Message = fmt.Sprintf("The table has drifted from the rows that the model learned from, in %s. "+
		"The population stability index is over %v for %s.",
		num.Counted(len(drifted), "covariate"), DriftLimit, strings.Join(names, ", "))
	check.Advice = "Check their units and coding. If the population has changed, the effects may have too."
	return check
}
