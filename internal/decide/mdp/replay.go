package mdp

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
)

// Replays learn from the logged steps themselves, and read no estimated
// probability or mean reward. With a step size, each update is made at once, as
// it would be online. Without one, a pass averages each entry's updates and
// makes them together, which converges and does not depend on the log's order
// (batch updating; Sutton and Barto, 2018, section 6.3).

// A cell is a step with its places in a flat table of action values.
type cell struct {
	step
	at, nextAt int // nextAt is -1 where the next action is unknown
}

// A learner holds the action values of Q-learning or SARSA.
type learner struct {
	*model
	onPolicy bool
	cells    []cell
	flat     []float64
	q        [][]float64 // by state, within flat
	values   []float64
}

func (m *model) newLearner(onPolicy bool) *learner {
	l := &learner{model: m, onPolicy: onPolicy, values: make([]float64, len(m.moves))}
	first := make([]int, len(m.moves)+1)
	for s, moves := range m.moves {
		first[s+1] = first[s] + len(moves)
	}
	l.flat = make([]float64, first[len(m.moves)])
	l.q = num.Map(len(m.moves), func(s int) []float64 { return l.flat[first[s]:first[s+1]] })
	for _, steps := range m.episodes {
		for _, t := range steps {
			c := cell{t, first[t.state] + m.find(t.state, t.action), -1}
			if onPolicy && t.nextAction >= 0 {
				c.nextAt = first[t.next] + m.find(t.next, t.nextAction)
			}
			l.cells = append(l.cells, c)
		}
	}
	return l
}

// refresh sets a state's value: its best action's, or on policy the logged actions' mean.
func (l *learner) refresh(s int) {
	if len(l.q[s]) > 0 && !l.onPolicy {
		l.values[s] = slices.Max(l.q[s])
		return
	}
	l.values[s] = 0
	for k, mv := range l.moves[s] {
		l.values[s] += l.q[s][k] * float64(mv.tries) / float64(l.visits[s])
	}
}

// target is r + γ·max Q(s', ·) for Q-learning, and r + γ·Q(s', a') for SARSA.
func (l *learner) target(c cell) float64 {
	if c.nextAt >= 0 {
		return c.reward + l.discount*l.flat[c.nextAt]
	}
	return c.reward + l.discount*after(c.step, l.values)
}

func (l *learner) learn(ctx context.Context, o Options) (solution, error) {
	if o.StepSize > 0 {
		for pass := 0; pass < o.Passes && ctx.Err() == nil; pass++ {
			for _, c := range l.cells {
				l.flat[c.at] += o.StepSize * (l.target(c) - l.flat[c.at])
				l.refresh(int(c.state))
			}
		}
		return solution{values: l.values, q: l.q, rounds: o.Passes}, ctx.Err()
	}
	errors, counts := make([]float64, len(l.flat)), make([]int, len(l.flat))
	for _, c := range l.cells {
		counts[c.at]++
	}
	passes, err := converge(ctx, l.flat, l.discount, len(l.cells), func() float64 {
		for _, c := range l.cells {
			errors[c.at] += l.target(c) - l.flat[c.at]
		}
		change := settle(l.flat, errors, counts)
		for s := range l.values {
			l.refresh(s)
		}
		return change
	})
	return solution{values: l.values, q: l.q, rounds: passes}, err
}

// settle moves each value by its mean error, clears the errors, and returns the largest move.
func settle(values, errors []float64, counts []int) (change float64) {
	for k, count := range counts {
		if count > 0 {
			update := errors[k] / float64(count)
			values[k], errors[k], change = values[k]+update, 0, max(change, math.Abs(update))
		}
	}
	return change
}

// td learns the logging policy's state values by TD(λ).
func (m *model) td(ctx context.Context, o Options) (solution, error) {
	values := make([]float64, len(m.moves))
	if o.StepSize > 0 {
		trace := make([]float64, len(values))
		for pass := 0; pass < o.Passes && ctx.Err() == nil; pass++ {
			for _, steps := range m.episodes {
				m.tdOnline(steps, values, trace, o)
			}
		}
		return solution{values: values, rounds: o.Passes}, ctx.Err()
	}
	errors, cost := make([]float64, len(values)), 0
	for _, visits := range m.visits {
		cost += visits
	}
	passes, err := converge(ctx, values, m.discount, cost, func() float64 {
		for _, steps := range m.episodes {
			// Summing later errors backwards equals carrying traces forwards, and is cheaper.
			later := 0.0
			for _, t := range slices.Backward(steps) {
				later = t.reward + m.discount*after(t, values) - values[t.state] + m.discount*o.Lambda*later
				errors[t.state] += later
			}
		}
		return settle(values, errors, m.visits)
	})
	return solution{values: values, rounds: passes}, err
}

// tdOnline replays one episode with accumulating traces, which it leaves at zero.
func (m *model) tdOnline(steps []step, values, trace []float64, o Options) {
	var live []int32
	for k, t := range steps {
		if trace[t.state] == 0 {
			live = append(live, t.state)
		}
		trace[t.state]++
		update := o.StepSize * (t.reward + m.discount*after(t, values) - values[t.state])
		over := k == len(steps)-1 || t.next == decide.Ended
		live = slices.DeleteFunc(live, func(s int32) bool {
			values[s] += update * trace[s]
			if trace[s] *= m.discount * o.Lambda; over || trace[s] < 1e-16 {
				trace[s] = 0
			}
			return trace[s] == 0
		})
	}
}
