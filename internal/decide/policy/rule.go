package policy

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// A Node is a rule: a leaf that says whether to treat, or a test with a rule for each answer.
type Node struct {
	Treat *bool  `json:"treat,omitempty"`
	Arm   string `json:"arm,omitempty"` // what a leaf treats with, if there are several arms
	If    *Test  `json:"if,omitempty"`
	Then  *Node  `json:"then,omitempty"`
	Else  *Node  `json:"else,omitempty"`

	action int // of a leaf that was just learned
}

// A Test asks whether a value is at most a number, or among some levels.
type Test struct {
	Column  string     `json:"column"`
	Type    table.Kind `json:"type"`
	AtMost  *float64   `json:"at_most,omitempty"` // a date is days since 1970-01-01
	Cap     *float64   `json:"cap,omitempty"`     // where the study winsorized the column from above
	Levels  []string   `json:"levels,omitempty"`
	Others  []string   `json:"other_levels,omitempty"` // the common levels that fail
	Missing bool       `json:"missing"`                // a gap passes
	Gaps    bool       `json:"gaps_seen"`              // the rule was learned from data with gaps here
}

func (t *Test) passes(c *table.Column, i int) bool {
	switch v := c.Values()[i]; {
	case math.IsNaN(v):
		return t.Missing
	case t.Type == table.Category:
		return slices.Contains(t.Levels, level.Name(c, i))
	default:
		return t.AtMost != nil && (v <= *t.AtMost || t.Cap != nil && *t.Cap <= *t.AtMost)
	}
}

// words states that the test passes, or that it fails.
func (t *Test) words(passes bool) string {
	pick := func(yes, no string) string {
		if passes {
			return t.Column + yes
		}
		return t.Column + no
	}
	var text string
	switch {
	case t.AtMost != nil && t.Type == table.Binary:
		text = pick(" = 0", " = 1")
	case t.AtMost != nil && t.Type == table.Date:
		text = pick(" <= ", " > ") + table.Dates("", []float64{*t.AtMost}).Text(0)
	case t.AtMost != nil:
		text = pick(" <= ", " > ") + table.Numbers("", []float64{*t.AtMost}).Text(0)
	case len(t.Levels) == 1:
		text = pick(" is ", " is not ") + strconv.Quote(t.Levels[0])
	case len(t.Levels) > 1:
		quoted := num.Map(len(t.Levels), func(k int) string { return strconv.Quote(t.Levels[k]) })
		text = pick(" is one of ", " is none of ") + strings.Join(quoted, ", ")
	default:
		return pick(" is missing", " is not missing")
	}
	if t.Gaps && t.Missing == passes {
		text += " (or missing)"
	}
	return text
}

// A leaf is the end of one path through a rule.
type leaf struct {
	*Node
	conditions []string
}

func (l leaf) String() string {
	if len(l.conditions) == 0 {
		return "everyone"
	}
	return strings.Join(l.conditions, " and ")
}

func (n *Node) leaves(path ...string) []leaf {
	if n.If == nil {
		return []leaf{{n, path}}
	}
	path = slices.Clip(path)
	passing := n.Then.leaves(append(path, n.If.words(true))...)
	failing := n.Else.leaves(append(path, n.If.words(false))...)
	return append(passing, failing...)
}

// tests lists the rule's tests, from the root down.
func (n *Node) tests() []*Test {
	if n.If == nil {
		return nil
	}
	return slices.Concat([]*Test{n.If}, n.Then.tests(), n.Else.tests())
}

// columns lists the columns that the rule tests.
func (n *Node) columns() []string {
	var names []string
	for _, t := range n.tests() {
		if !slices.Contains(names, t.Column) {
			names = append(names, t.Column)
		}
	}
	return names
}

// whole reports whether a rule that was read from a file can be followed.
func (n *Node) whole() bool {
	return n != nil && (n.If == nil && n.Treat != nil || n.If != nil && n.Then.whole() && n.Else.whole())
}

// find returns the leaf of row i of t, which has every column that the rule tests.
func (n *Node) find(t *table.Table, i int) *Node {
	for n.If != nil {
		if n.If.passes(t.Column(n.If.Column), i) {
			n = n.Then
		} else {
			n = n.Else
		}
	}
	return n
}

func (n *Node) words() string {
	if n.Arm != "" {
		return "give " + strconv.Quote(n.Arm)
	}
	if *n.Treat {
		return "treat"
	}
	return "do not treat"
}

func (n *Node) outline(indent string) string {
	if n.If == nil {
		return indent + n.words() + "\n"
	}
	passing := n.Then.outline(indent + "    ")
	failing := n.Else.outline(indent + "    ")
	return fmt.Sprintf("%sif %s:\n%s%selse:\n%s", indent, n.If.words(true), passing, indent, failing)
}
