// Package mdp finds what to do in each of a few states from logged
// transitions: by solving the model that the log implies, or by replaying it.
package mdp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
)

// A step is one logged transition.
type step struct {
	state, action int32
	next          int32 // decide.Ended if there is none
	nextAction    int32 // -1 if the log does not show it
	reward        float64
}

// An arc is the probability of moving to a state.
type arc struct {
	to int32
	p  float64
}

// A move is what the log shows of one action in one state. What its arcs lack of 1 is the chance of ending.
type move struct {
	action int32
	tries  int
	reward float64
	arcs   []arc
}

// A model is the maximum-likelihood process behind some episodes. It holds only actions that were tried.
type model struct {
	episodes [][]step
	moves    [][]move // by state, in order of action
	visits   []int
	discount float64
	rest     []float64 // the value of each state that has no move
	size     int       // arcs and moves, which is the cost of a sweep
}

func estimate(episodes [][]step, states int, discount float64) *model {
	m := &model{
		episodes: episodes, discount: discount,
		moves: make([][]move, states), visits: make([]int, states), rest: make([]float64, states),
	}
	steps := slices.Concat(episodes...)
	slices.SortFunc(steps, func(a, b step) int {
		return cmp.Or(
			cmp.Compare(a.state, b.state), cmp.Compare(a.action, b.action),
			cmp.Compare(a.next, b.next), cmp.Compare(a.reward, b.reward),
		)
	})
	for len(steps) > 0 {
		s, mv := steps[0].state, move{action: steps[0].action}
		for ; len(steps) > 0 && steps[0].state == s && steps[0].action == mv.action; steps = steps[1:] {
			mv.tries++
			mv.reward += steps[0].reward
			if to := steps[0].next; to != decide.Ended {
				if len(mv.arcs) == 0 || mv.arcs[len(mv.arcs)-1].to != to {
					mv.arcs = append(mv.arcs, arc{to: to})
				}
				mv.arcs[len(mv.arcs)-1].p++
			}
		}
		mv.reward /= float64(mv.tries)
		for k := range mv.arcs {
			mv.arcs[k].p /= float64(mv.tries)
		}
		m.moves[s] = append(m.moves[s], mv)
		m.visits[s] += mv.tries
		m.size += 1 + len(mv.arcs)
	}
	return m
}

// find returns the place of an action among a state's moves, or asLogged if it was never tried.
func (m *model) find(state, action int32) int {
	k, ok := slices.BinarySearchFunc(m.moves[state], action, func(mv move, a int32) int {
		return cmp.Compare(mv.action, a)
	})
	if !ok {
		return asLogged
	}
	return k
}

func expectation(arcs []arc, values []float64) float64 {
	total := 0.0
	for _, a := range arcs {
		total += a.p * values[a.to]
	}
	return total
}

// worth is the value of a move, given those of the states it leads to.
func (m *model) worth(mv move, values []float64) float64 {
	return mv.reward + m.discount*expectation(mv.arcs, values)
}

func (m *model) actionValues(values []float64) [][]float64 {
	return num.Map(len(m.moves), func(s int) []float64 {
		return num.Map(len(m.moves[s]), func(k int) float64 { return m.worth(m.moves[s][k], values) })
	})
}

// A policy gives each state's place among its moves, or asLogged.
type policy []int

// asLogged takes each action as often as the log did.
const asLogged = -1

func (m *model) loggingPolicy() policy { return slices.Repeat(policy{asLogged}, len(m.moves)) }

// greedy takes the best action in each state and, of those that tie, the most tried.
func (m *model) greedy(q [][]float64) policy {
	p := m.loggingPolicy()
	for s, moves := range m.moves {
		for k, mv := range moves {
			if ties(q[s], k) && (p[s] == asLogged || mv.tries > moves[p[s]].tries) {
				p[s] = k
			}
		}
	}
	return p
}

// ties reports whether q[k] is the largest, to within the accuracy of a solution.
func ties(q []float64, k int) bool {
	best := slices.Max(q)
	return q[k] >= best-1e-9*math.Abs(best)
}

// converge repeats a sweep, which costs so much and returns its largest change, until values stop moving.
func converge(
	ctx context.Context, values []float64, discount float64, cost int, sweep func() float64,
) (sweeps int, err error) {
	tolerance := 1e-11 * max(1-discount, 1e-2)
	limit := min(1e6, max(3000, 2e9/max(1, cost)))
	for sweeps = 1; sweeps <= limit && ctx.Err() == nil; sweeps++ {
		if change := sweep(); change <= tolerance*max(slices.Max(values), -slices.Min(values)) {
			return sweeps, nil
		}
	}
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	return 0, fault.New("the values had not settled after %s sweeps at a discount of %v", num.Count(limit), discount).
		Try("lower --discount")
}

// valueIteration applies Bellman's optimality equation until it holds.
func (m *model) valueIteration(ctx context.Context) (solution, error) {
	values := slices.Clone(m.rest)
	sweeps, err := converge(ctx, values, m.discount, m.size, func() (change float64) {
		for s, moves := range m.moves {
			if len(moves) > 0 {
				best := math.Inf(-1)
				for _, mv := range moves {
					best = max(best, m.worth(mv, values))
				}
				change, values[s] = max(change, math.Abs(best-values[s])), best
			}
		}
		return change
	})
	return solution{values: values, q: m.actionValues(values), rounds: sweeps}, err
}

// policyIteration starts from the logging policy, and improves on each policy's exact values until nothing is gained.
func (m *model) policyIteration(ctx context.Context) (solution, error) {
	p := m.loggingPolicy()
	for rounds := 1; rounds <= 1000; rounds++ {
		values, err := m.follow(p).values(ctx)
		if err != nil {
			return solution{}, err
		}
		q, improved := m.actionValues(values), false
		for s, k := range m.greedy(q) {
			if k != p[s] && (p[s] == asLogged || !ties(q[s], p[s])) {
				p[s], improved = k, true
			}
		}
		if !improved {
			return solution{values: values, q: q, rounds: rounds}, nil
		}
	}
	return solution{}, fault.New("policy iteration had not settled after 1,000 rounds").
		Try("use --method value-iteration")
}

// A solution is the value of each state and, but for TD, of each move.
type solution struct {
	values []float64
	q      [][]float64
	rounds int

	returns []float64 // of each episode, by Monte Carlo
	visits  []float64 // discounted, to each state, by the linear program
}
