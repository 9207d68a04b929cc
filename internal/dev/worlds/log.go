package worlds

import (
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/io/table"
)

func (c column) of(values []float64) *table.Column {
	if c.names == nil {
		return table.Numbers(c.name, values)
	}
	return table.Texts(c.name, num.Map(len(values), func(i int) string { return c.names[int(values[i])] }))
}

func (w *World) table(states []State) (columns []*table.Column) {
	for j, c := range w.columns {
		if c.name != "" {
			columns = append(columns, c.of(num.Map(len(states), func(i int) float64 { return states[i][j] })))
		}
	}
	return columns
}

// Log returns a log of whole episodes with at least so many steps, and the names of its columns.
func (w *World) Log(p Policy, steps int, seed num.Seed) (decide.Log, decide.Steps) {
	var states []State
	var episode, step, action, reward, done []float64
	r := seed.For(w.Name).Rand()
	for e := 0.0; len(states) < steps; e++ {
		s := w.start(r)
		for t, over := 0, false; t < w.Steps && !over; t++ {
			a, earned := p([]State{s}, r)[0], 0.0
			states = append(states, s)
			s, earned, over = w.step(s, a, r)
			episode, step, action = append(episode, e), append(step, float64(t)), append(action, a)
			reward, done = append(reward, earned), append(done, num.Indicator(over))
		}
	}
	columns := w.table(states)
	names := decide.Steps{
		State: decide.Names(columns), Action: w.action.name, Reward: "reward",
		Episode: "episode", Step: "step", Discount: w.Discount,
	}
	columns = append(columns, table.Numbers("episode", episode), table.Numbers("step", step),
		w.action.of(action), table.Numbers("reward", reward))
	if !w.Limited {
		names.Done, columns = "done", append(columns, table.Numbers("done", done))
	}
	data, _ := table.New(columns...) // The names differ, and the lengths agree.
	return decide.Log{Table: data, Name: w.Name + ".csv"}, names
}

// Following returns a learned rule as a policy.
func (w *World) Following(f *agent.Frame, rule agent.Rule) Policy {
	return func(states []State, _ *rand.Rand) []float64 {
		places := f.Act(rule, f.See(f.State.Raw(w.table(states))))
		return num.Map(len(states), func(i int) float64 {
			if f.Actions.Ordered() {
				return f.Actions.Value(places[i])
			}
			return float64(slices.Index(w.action.names, f.Actions.Names[int(places[i])]))
		})
	}
}
