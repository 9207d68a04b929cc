package study

import (
	"fmt"
	"maps"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A Group is the units that an effect is averaged over.
type Group struct {
	Column string    // empty for everyone
	By     result.By // nil for everyone
	Units  []int32   // nil for everyone
	Size   int

	place int // among the groups of a tally
}

// MissingLevel names the group of the units that lack a level.
var MissingLevel = result.Text("(missing)")

// Groups returns everyone, and then each level of each `by` column. Units that lack a level form a group too.
func (s Study) Groups() []Group {
	if s.Tally != nil {
		return s.countedGroups()
	}
	all := []Group{{Size: s.Len()}}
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
			level := MissingLevel
			if code < len(first) {
				level = ValueAt(c, int(first[code]))
			}
			if units != nil {
				all = append(all, Group{Column: name, By: result.By{name: level}, Units: units, Size: len(units)})
			}
		}
	}
	return all
}

// PlugIn is the estimator that averages the outcome model's predictions, and corrects nothing.
const PlugIn = "outcome"

// Blindness says that [PlugIn] cannot tell some of the study's groups apart, or is empty.
func (s Study) Blindness() string {
	k := slices.IndexFunc(s.Spec.By, s.IsHidden)
	if k < 0 || !slices.Contains(s.Spec.Estimators, PlugIn) || s.Supplied(OutcomeRole) {
		return ""
	}
	return fmt.Sprintf("The `outcome` estimator knows only the covariates, and %s is not one, "+
		"so its estimates for those groups can miss how they differ.", s.Spec.By[k])
}

// Effect starts the Effect of one outcome in the group; arm is its other key, or nil.
func (g Group) Effect(s Study, outcome, estimator string, arm result.By) Effect {
	e := Effect{Outcome: outcome, Estimand: s.Spec.Estimand, Estimator: estimator, By: g.By, N: g.Size}
	if arm != nil {
		e.By = maps.Clone(arm)
		maps.Copy(e.By, g.By)
	}
	switch {
	case g.Column != "" && arm != nil:
		e.Family = outcome + " by " + g.Column + ", " + arm.String()
	case g.Column != "":
		e.Family = outcome + " by " + g.Column
	case len(s.Treatment.Compared) > 1 && len(s.Outcomes) > 1:
		e.Family = "outcomes and arms"
	case len(s.Treatment.Compared) > 1:
		e.Family = "arms"
	case len(s.Outcomes) > 1:
		e.Family = "outcomes"
	}
	return e
}

// TooFew reports whether a group has too few independent units in an arm for its
// effect to have a variance. It notes that, or that they are few. Arms are coded 1 and 0,
// and scope tells them from the study's other pairs.
func (a *Analysis) TooFew(g Group, arms []float64, scope ...string) bool {
	const fewest, handful, few = 2, 5, 10
	s, w := a.Study, a.Study.Weights.Values()
	seen := [2]map[int32]bool{{}, {}}
	for k := 0; s.Tally == nil && k < g.Size && min(len(seen[0]), len(seen[1])) < few; k++ {
		i := int32(k)
		if g.Units != nil {
			i = g.Units[k]
		}
		if arm := arms[i]; arm >= 0 && num.Weight(w, i) > 0 && len(seen[int(arm)]) < few {
			if s.Clusters != nil {
				i = s.Clusters[i]
			}
			seen[int(arm)][i] = true
		}
	}
	smaller := min(len(seen[0]), len(seen[1]))
	if s.Tally != nil {
		smaller = s.smallerArm(g, arms, scope)
	}
	counted := num.Counted(smaller, s.IndependentNoun())
	switch {
	case smaller >= few:
	case g.By == nil:
		a.Note("An arm has only %s.", counted)
		if smaller < handful && a.Thin == "" {
			a.Thin = fmt.Sprintf("An arm has only %s, too few to show how its outcomes are spread.", counted)
			a.ThinAdvice = "The interval allows for so few, but leans on the other arm's spread and shape. Gather more."
		}
	case smaller < fewest:
		a.Note("The group %s has %s in one arm, too few to estimate its effect.", g.By, counted)
		return true

	}
	return false
}
