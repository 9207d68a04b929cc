package mdp

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
)

// A chain is a model under one policy.
type chain struct {
	reward   []float64
	arcs     [][]arc
	discount float64
	endless  bool // undiscounted, with a state from which no end can be reached
}

func errEndless() error {
	return fault.New("at a discount of 1 the total has no definite value, " +
		"since a policy can go round for ever without ending").
		Try("give a --discount below 1, such as 0.99")
}

func (m *model) follow(p policy) chain {
	c := chain{reward: slices.Clone(m.rest), arcs: make([][]arc, len(p)), discount: m.discount}
	for s, moves := range m.moves {
		if p[s] != asLogged {
			c.reward[s], c.arcs[s] = moves[p[s]].reward, moves[p[s]].arcs
			continue
		}
		for _, mv := range moves {
			share := float64(mv.tries) / float64(m.visits[s])
			c.reward[s] += share * mv.reward
			for _, a := range mv.arcs {
				c.arcs[s] = append(c.arcs[s], arc{a.to, share * a.p})
			}
		}
	}
	c.endless = c.discount == 1 && !c.canEnd()
	return c
}

// reversed turns every arc round. Its values are the discounted visits to each state from that start.
func (c chain) reversed(start []float64) chain {
	back := chain{reward: start, arcs: make([][]arc, len(c.arcs)), discount: c.discount}
	for s, arcs := range c.arcs {
		for _, a := range arcs {
			back.arcs[a.to] = append(back.arcs[a.to], arc{int32(s), a.p})
		}
	}
	return back
}

func (c chain) canEnd() bool {
	ones, back := num.Filled(len(c.arcs), 1), c.reversed(nil)
	ends := num.Map(len(c.arcs), func(s int) bool { return expectation(c.arcs[s], ones) < 1-1e-10 })
	for open := num.Where(len(ends), func(s int) bool { return ends[s] }); len(open) > 0; open = open[1:] {
		for _, a := range back.arcs[open[0]] {
			if !ends[a.to] {
				ends[a.to], open = true, append(open, a.to)
			}
		}
	}
	return !slices.Contains(ends, false)
}

// values solves V = R + γPV: by elimination, or by sweeps where that would be slow.
func (c chain) values(ctx context.Context) ([]float64, error) {
	const mostDense = 400
	n, cost := len(c.reward), 0
	if c.endless {
		return nil, errEndless()
	}
	if n <= mostDense {
		a := make([]float64, n*n)
		for s, arcs := range c.arcs {
			a[s*n+s] = 1
			for _, to := range arcs {
				a[s*n+int(to.to)] -= c.discount * to.p
			}
		}
		if values, ok := decide.Solve(a, c.reward); ok {
			return values, nil
		}
	}
	for _, arcs := range c.arcs {
		cost += 1 + len(arcs)
	}
	values := make([]float64, n)
	_, err := converge(ctx, values, c.discount, cost, func() (change float64) {
		for s, arcs := range c.arcs {
			v := c.reward[s] + c.discount*expectation(arcs, values)
			change, values[s] = max(change, math.Abs(v-values[s])), v
		}
		return change
	})
	return values, err
}

// value estimates a fixed policy's value over the episodes' first states. An
// episode's influence is that of its first state, and of each step that the
// policy would take: its temporal difference, times the policy's visits to the
// state, over the steps behind that state's estimate.
func (m *model) value(ctx context.Context, p policy) (estimators.Estimate, error) {
	c, count := m.follow(p), float64(len(m.episodes))
	values, err := c.values(ctx)
	if err != nil {
		return estimators.Estimate{}, err
	}
	start := m.start()
	visits, err := c.reversed(start).values(ctx)
	if err != nil {
		return estimators.Estimate{}, err
	}
	mean := num.Dot(start, values)
	return estimators.New(mean, nil, num.Map(len(m.episodes), func(e int) float64 {
		influence := (values[m.episodes[e][0].state] - mean) / count
		for _, t := range m.episodes[e] {
			surprise := visits[t.state] * (t.reward + m.discount*after(t, values) - values[t.state])
			if k := p[t.state]; k == asLogged {
				influence += surprise / float64(m.visits[t.state])
			} else if mv := m.moves[t.state][k]; mv.action == t.action {
				influence += surprise / float64(mv.tries)
			}
		}
		return influence
	})), nil
}

// start returns the share of the episodes that begin in each state.
func (m *model) start() []float64 {
	shares := make([]float64, len(m.moves))
	for _, steps := range m.episodes {
		shares[steps[0].state] += 1 / float64(len(m.episodes))
	}
	return shares
}

// after returns the value of the state that a step led to.
func after(t step, values []float64) float64 {
	if t.next == decide.Ended {
		return 0
	}
	return values[t.next]
}
