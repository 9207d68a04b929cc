package diagram

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A walk rolls back the decision tree of a diagram. It sets the nodes in the
// order in which they become known, sums over chance and maximises over options.
type walk struct {
	*diagram
	order []int
	ready [][]int // the nodes whose table can be read once so many nodes are set
	state []int
}

// newWalk takes the chance nodes that each decision is the first, or not the first, to know.
func (d *diagram) newWalk(knows [][]int) *walk {
	w := &walk{diagram: d, state: make([]int, len(d.nodes))}
	add := func(n int) {
		if !slices.Contains(w.order, n) {
			w.order = append(w.order, n)
		}
	}
	for k, choice := range d.decisions {
		for _, n := range knows[k] {
			add(n)
		}
		add(choice)
	}
	for i, n := range d.nodes {
		if n.kind == chance {
			add(i)
		}
	}
	w.ready = make([][]int, len(w.order)+1)
	for i, n := range d.nodes {
		if n.kind != decision {
			depth := slices.Index(w.order, i) + 1
			for _, parent := range n.parents {
				depth = max(depth, slices.Index(w.order, parent)+1)
			}
			w.ready[depth] = append(w.ready[depth], i)
		}
	}
	return w
}

func (d *diagram) knowledge() [][]int {
	var knows [][]int
	for _, choice := range d.decisions {
		knows = append(knows, slices.Clone(d.nodes[choice].parents))
	}
	return knows
}

// A branch is the probability of a path and the utility gathered along it.
type branch struct{ mass, utility float64 }

// enter reads the tables that the last node set has completed.
func (w *walk) enter(depth int, b branch) branch {
	for _, i := range w.ready[depth] {
		n, cell := &w.nodes[i], 0
		for _, parent := range n.parents {
			cell = cell*len(w.nodes[parent].states) + w.state[parent]
		}
		if n.kind == utility {
			b.utility += n.table[cell]
		} else {
			b.mass *= n.table[cell*len(n.states)+w.state[i]]
		}
	}
	return b
}

// roll returns the probability of what is set so far, and that times its expected utility under the best later choices.
func (w *walk) roll(depth int, b branch) (mass, worth float64) {
	b = w.enter(depth, b)
	if b.mass == 0 || depth == len(w.order) {
		return b.mass, b.mass * b.utility
	}
	i := w.order[depth]
	for s := range w.nodes[i].states {
		w.state[i] = s
		m, v := w.roll(depth+1, b)
		if w.nodes[i].kind == chance {
			mass, worth = mass+m, worth+v
		} else if s == 0 || v > worth {
			mass, worth = m, v
		}
	}
	return mass, worth
}

func (w *walk) expectedUtility() float64 {
	mass, worth := w.roll(0, branch{mass: 1})
	return worth / mass
}

// policy lists, for one decision after another, what to do in each situation that the best policy can reach.
func (w *walk) policy(file string) ([]Rule, error) {
	byDecision, cells := map[string][]Rule{}, 0
	whole := w.rules(0, branch{mass: 1}, func(rule Rule) bool {
		byDecision[rule.Decision] = append(byDecision[rule.Decision], rule)
		cells += len(rule.Given) + len(rule.Options)
		return cells <= mostPolicyCells
	})
	if !whole {
		const tooLarge = "the decisions can be taken in so many situations that the policy's table " +
			"has more than %s cells, which is the limit"
		return nil, fault.New(tooLarge, num.Count(mostPolicyCells)).At("%s", file).
			Try("remove from `knows` the nodes that do not bear on a utility, or merge their states")
	}
	var policy []Rule
	for _, choice := range w.decisions {
		policy = append(policy, byDecision[w.nodes[choice].name]...)
	}
	return policy, nil
}

// rules yields the rule of each situation below a branch, and reports whether yield took them all.
func (w *walk) rules(depth int, b branch, yield func(Rule) bool) bool {
	b = w.enter(depth, b)
	if b.mass == 0 || depth > slices.Index(w.order, w.decisions[len(w.decisions)-1]) {
		return true
	}
	i := w.order[depth]
	if w.nodes[i].kind == decision {
		rule, arises := w.choose(depth, b)
		return !arises || yield(rule) && w.rules(depth+1, b, yield)
	}
	for s := range w.nodes[i].states {
		w.state[i] = s
		if !w.rules(depth+1, b, yield) {
			return false
		}
	}
	return true
}

// choose sets a decision to its best option, the first of any that tie. It
// reports false where the situation cannot arise.
func (w *walk) choose(depth int, b branch) (Rule, bool) {
	i := w.order[depth]
	rule := Rule{Decision: w.nodes[i].name, Given: []Fact{}}
	for _, known := range w.order[:depth] {
		rule.Given = append(rule.Given, Fact{w.nodes[known].name, w.nodes[known].states[w.state[known]]})
	}
	best := 0
	for s, name := range w.nodes[i].states {
		w.state[i] = s
		mass, worth := w.roll(depth+1, b)
		if mass == 0 {
			return rule, false
		}
		rule.Probability = result.Number(mass)
		rule.Options = append(rule.Options, Option{name, result.Number(worth / mass)})
		if excess(worth/mass, float64(rule.Options[best].ExpectedUtility)) > 0 {
			best = s
		}
	}
	w.state[i] = best
	rule.Choose, rule.ExpectedUtility = rule.Options[best].Name, rule.Options[best].ExpectedUtility
	return rule, true
}

// excess returns a − b, or zero where only rounding parts them.
func excess(a, b float64) float64 {
	if math.Abs(a-b) <= 1e-12*max(math.Abs(a), math.Abs(b)) {
		return 0
	}
	return a - b
}
