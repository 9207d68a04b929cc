package boost

import (
	"slices"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/bin"
)

// A Rule is a node of a tree: the rows that meet all of its conditions.
type Rule []Condition

// A Condition is one side of a split. Equal conditions of one fit compare equal.
type Condition struct {
	Feature bin.Feature
	Bins    kernel.Set
}

// Holds reports whether a row of the table is in the node, under the settings.
func (r Rule) Holds(row int32, settings []learn.Setting) bool {
	for i := range r {
		if !r[i].Bins.Has(r[i].Feature.At(row, settings)) {
			return false
		}
	}
	return true
}

// rules returns both sides of each split of the tree just grown.
func (g *grower) rules() []Rule {
	var rules []Rule
	paths := make([]Rule, len(g.leaves))
	for k, s := range g.splits {
		moved := Condition{g.features[s.feature], s.bins}
		stayed := moved
		stayed.Bins.Invert()
		parent := slices.Clip(paths[s.leaf])
		paths[k+1], paths[s.leaf] = append(parent, moved), append(parent, stayed)
		rules = append(rules, paths[k+1], paths[s.leaf])
	}
	return rules
}
