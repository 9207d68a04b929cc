package design

import (
	"maps"
	"slices"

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

// IsOverall reports whether by names no group of units: it is empty, or names only an arm.
func IsOverall(by result.By) bool {
	return len(by) == 0 || slices.Equal(slices.Collect(maps.Keys(by)), []string{"arm"})
}
