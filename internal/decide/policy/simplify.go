package policy

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// splits reports whether a node asks a question. One that does not sends every row the same way.
func (s shape) splits(node int) bool { return s[node].view != nil && s[node].cut >= 0 }

// size returns how many questions the plan's rule asks.
func (p plan) size() int { return len(p.rule(1).tests()) }

// simplified returns the plan without the questions that it can do without, as the caller judges that.
// Under a budget the others are moved to make up for each one that goes.
func (s *search) simplified(ctx context.Context, p plan, enough func(simpler, now plan) bool) plan {
	const retuned = 4
	for p.size() > 0 && ctx.Err() == nil {
		p.tree = p.bare()
		var fewer []plan
		for node := 1; node < len(p.tree); node++ {
			for _, gone := range []split{{}, {p.tree[node].view, -1}} { // every row goes left, or right
				if p.tree.splits(node) && (gone.view == nil || 2*node < len(p.tree)) {
					tree := slices.Clone(p.tree)
					tree[node] = gone
					fewer = append(fewer, s.plan(tree))
				}
			}
		}
		byGain := func(a, b plan) int { return cmp.Compare(b.gain, a.gain) }
		slices.SortStableFunc(fewer, byGain)
		if s.binds() {
			for k := range min(len(fewer), retuned) {
				fewer[k] = s.tuned(ctx, fewer[k].bare(), tuning{least: s.slack})
			}
			slices.SortStableFunc(fewer, byGain)
		}
		k := slices.IndexFunc(fewer, func(simpler plan) bool { return simpler.size() < p.size() && enough(simpler, p) })
		if k < 0 {
			break
		}
		p = fewer[k]
	}
	return p
}

// bare returns the plan's tree without the splits that decide nothing.
func (p plan) bare() shape {
	tree := slices.Clone(p.tree)
	for node := 1; node < len(tree); node++ {
		if rule := p.rule(node); rule == nil || rule.If == nil {
			if tree[node].view == nil || p.rule(2*node) != nil {
				tree[node] = split{}
			} else {
				tree[node].cut = -1
			}
		}
	}
	return tree
}

// withinLuck reports whether a plan gains no more over a simpler one, on noisy gains, than the best of many cuts would.
func (s *search) withinLuck(simpler, now plan) bool {
	const luck = 2 // standard errors
	squares := 0.0
	for _, i := range s.rows {
		c := s.byRow.at(int(i))
		change := c.gain(now.action(i)) - c.gain(simpler.action(i))
		squares += change * change
	}
	return now.gain-simpler.gain <= luck*math.Sqrt(squares)
}
