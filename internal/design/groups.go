package design

import (
	"fmt"
	"maps"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A group is the units that an effect is averaged over.
type group struct {
	column string    // empty for everyone
	by     result.By // nil for everyone
	units  []int32   // nil for everyone
	size   int
}

// groups returns everyone, and then each level of each `by` column. Units that lack a level form a group too.
func (s Study) groups() []group {
	all := []group{{size: s.Len()}}
	for _, name := range s.Spec.By {
		c := s.Table.Column(name)
		codes, first := c.Groups()
		members := make([][]int32, len(first)+1)
		for i, code := range codes {
			if code < 0 {
				code = int32(len(first))
			}
			members[code] = append(members[code], int32(i))
		}
		for code, units := range members {
			level := result.Text("(missing)")
			if code < len(first) {
				level = valueAt(c, int(first[code]))
			}
			if units != nil {
				all = append(all, group{name, result.By{name: level}, units, len(units)})
			}
		}
	}
	return all
}

// effect starts the Effect of one outcome in the group; arm is its other key, or nil.
func (g group) effect(s Study, outcome, estimator string, arm result.By) Effect {
	e := Effect{Outcome: outcome, Estimand: s.Spec.Estimand, Estimator: estimator, By: g.by, N: g.size}
	if arm != nil {
		e.By = maps.Clone(arm)
		maps.Copy(e.By, g.by)
	}
	switch {
	case g.column != "" && arm != nil:
		e.Family = outcome + " by " + g.column + ", " + arm.String()
	case g.column != "":
		e.Family = outcome + " by " + g.column
	case len(s.Treatment.Compared) > 1 && len(s.Outcomes) > 1:
		e.Family = "outcomes and arms"
	case len(s.Treatment.Compared) > 1:
		e.Family = "arms"
	case len(s.Outcomes) > 1:
		e.Family = "outcomes"
	}
	return e
}

// tooFew reports whether a group has too few independent units in an arm for its
// effect to have a variance. It notes that, or that they are few. Arms are coded 1 and 0.
func (a *Analysis) tooFew(g group, arms []float64) bool {
	const fewest, few = 2, 10
	s, w := a.Study, a.Study.Weights.Values()
	seen := [2]map[int32]bool{{}, {}}
	for k := 0; k < g.size && min(len(seen[0]), len(seen[1])) < few; k++ {
		i := int32(k)
		if g.units != nil {
			i = g.units[k]
		}
		if arm := arms[i]; arm >= 0 && num.Weight(w, i) > 0 && len(seen[int(arm)]) < few {
			if s.Clusters != nil {
				i = s.Clusters[i]
			}
			seen[int(arm)][i] = true
		}
	}
	smaller := min(len(seen[0]), len(seen[1]))
	counted := num.Counted(smaller, s.independentNoun())
	switch {
	case smaller >= few:
	case g.by == nil:
		a.note(fmt.Sprintf("An arm has only %s, so the interval may be too narrow.", counted))
	case smaller < fewest:
		a.note(fmt.Sprintf("The group %s has %s in one arm, too few to estimate its effect.", g.by, counted))
		return true
	default:
		a.note(fmt.Sprintf("The group %s has only %s in one arm, so its interval may be too narrow.", g.by, counted))
	}
	return false
}

// IsOverall reports whether by names no group of units: it is empty, or names only an arm.
func IsOverall(by result.By) bool {
	return len(by) == 0 || slices.Equal(slices.Collect(maps.Keys(by)), []string{"arm"})
}
