package mdp

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/pipeline/result"
)

// linearProgram solves, by the revised simplex method, for the discounted visits d to each state and action:
//
//	maximise Σ d(s,a)·R(s,a), where Σₐ d(s,a) = start(s) + γ·Σ P(s|s′,a′)·d(s′,a′) and d ≥ 0
//
// A basis holds one action for each state, so it is a policy, and its prices are that policy's values.
// A pivot brings in the action of the greatest reduced cost, in place of its own state's (Puterman, 1994, section 6.9).
func (m *model) linearProgram(ctx context.Context) (solution, error) {
	const mostStates, pivotsForAState = 1000, 50
	n := len(m.moves)
	if n > mostStates {
		return solution{}, fault.New("the log has %s states, and the linear program takes at most %s",
			num.Count(n), num.Count(mostStates)).Try("use --method value-iteration, which finds the same policy")
	}
	b := newBasis(m)
	for pivots := 0; pivots <= pivotsForAState*n && ctx.Err() == nil; pivots++ {
		values := num.Map(n, func(s int) float64 { return num.Dot(b.inverse[s], b.rewards) })
		state, entering, most := -1, 0, 1e-10*max(slices.Max(values), -slices.Min(values))
		for s, moves := range m.moves {
			for k, mv := range moves {
				if gain := m.worth(mv, values) - m.worth(moves[b.chosen[s]], values); gain > most {
					state, entering, most = s, k, gain
				}
			}
		}
		if state < 0 {
			return b.solution(ctx, pivots)
		}
		b.pivot(state, entering)
	}
	return solution{}, cmp.Or(ctx.Err(), error(fault.New("the linear program had not settled after %s pivots",
		num.Count(pivotsForAState*n)).Try("use --method value-iteration")))
}

// A basis is a policy with its rewards and the inverse of I − γP.
type basis struct {
	*model
	chosen  policy
	rewards []float64
	inverse [][]float64
}

func newBasis(m *model) *basis {
	n := len(m.moves)
	b := &basis{model: m, chosen: m.loggingPolicy(), rewards: slices.Clone(m.rest)}
	b.inverse = num.Map(n, func(s int) []float64 {
		return num.Map(n, func(to int) float64 { return num.Indicator(to == s) })
	})
	for s, moves := range m.moves {
		if len(moves) > 0 {
			b.pivot(s, 0)
		}
	}
	return b
}

// pivot changes one state's action, and so one row of I − γP, whose inverse follows by Sherman and Morrison's formula.
func (b *basis) pivot(state, k int) {
	change := make([]float64, len(b.rewards)) // the row's, times the inverse
	add := func(mv move, sign float64) {
		for _, a := range mv.arcs {
			for j, v := range b.inverse[a.to] {
				change[j] += sign * b.discount * a.p * v
			}
		}
	}
	if old := b.chosen[state]; old != asLogged {
		add(b.moves[state][old], 1)
	}
	add(b.moves[state][k], -1)
	for _, row := range b.inverse {
		factor := row[state] / (1 + change[state])
		for j, v := range change {
			row[j] -= factor * v
		}
	}
	b.chosen[state], b.rewards[state] = k, b.moves[state][k].reward
}

// solution solves afresh for the values and the visits, free of the pivots' rounding.
func (b *basis) solution(ctx context.Context, pivots int) (solution, error) {
	values, err := b.follow(b.chosen).values(ctx)
	if err != nil {
		return solution{}, err
	}
	found := solution{values: values, q: b.actionValues(values), rounds: pivots}
	found.visits, err = b.follow(b.greedy(found.q)).reversed(b.start()).values(ctx)
	return found, err
}

// showOccupancy says where the best policy spends its time.
func (r *Result) showOccupancy(visits []float64) {
	t := result.Table{
		Caption: "The linear program's solution: the share of its discounted steps that the best policy takes in " +
			"each state, beside the log's share of rows. Where the log's is much less, little is known.",
		Columns: []string{"State", "Action", "Under the best policy", "In the log"},
	}
	steps, rows := 0.0, 0.0
	for s, state := range r.States {
		steps, rows = steps+visits[s]*num.Indicator(state.Visits > 0), rows+float64(state.Visits)
	}
	for s, state := range r.States {
		if state.Visits > 0 {
			share := result.Number(max(0, visits[s]) / steps)
			r.States[s].Occupancy = &share
			t.Rows = append(t.Rows, []result.Value{
				result.Text(state.Name), result.Text(state.Action),
				decide.Percent(share), decide.Percent(float64(state.Visits) / rows),
			})
		}
	}
	r.Show("occupancy", "Where the policy spends its time", decide.Shorten(t, "results.json"))
}
