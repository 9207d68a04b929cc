package mdp

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
)

// monteCarlo averages the returns that followed each episode's first visit to a state, and its first try of each action
// there. Where the log stops before an episode ends, the model's value of the last state stands for the rest.
func (m *model) monteCarlo(ctx context.Context) (solution, error) {
	rest, err := m.follow(m.loggingPolicy()).values(ctx)
	if err != nil {
		return solution{}, err
	}
	type key struct{ state, action int32 } // The action is -1 for the state itself.
	sums, counts := map[key]float64{}, map[key]float64{}
	found := solution{rounds: 1, returns: make([]float64, len(m.episodes))}
	first := map[key]float64{}
	for e, steps := range m.episodes {
		total := 0.0
		for k, t := range slices.Backward(steps) {
			if k == len(steps)-1 {
				total = after(t, rest)
			}
			total = t.reward + m.discount*total
			first[key{t.state, -1}], first[key{t.state, t.action}] = total, total
		}
		found.returns[e] = total
		for at, v := range first {
			sums[at] += v
			counts[at]++
		}
		clear(first)
	}
	mean := func(s int, action int32) float64 {
		return sums[key{int32(s), action}] / max(1, counts[key{int32(s), action}])
	}
	found.values = num.Map(len(m.moves), func(s int) float64 { return mean(s, -1) })
	found.q = num.Map(len(m.moves), func(s int) []float64 {
		return num.Map(len(m.moves[s]), func(k int) float64 { return mean(s, m.moves[s][k].action) })
	})
	return found, nil
}

// tellReturns gives the episodes' mean return, with an interval if none of it is the model's.
func (r *Result) tellReturns(p problem, m *model, returns []float64) {
	mean := decide.Infer(estimators.Mean(returns, nil, nil), nil, p.Level).Interval
	r.Value = mean.Estimate
	cut := num.Where(len(m.episodes), func(e int) bool {
		return m.episodes[e][len(m.episodes[e])-1].next != decide.Ended
	})
	if len(cut) == 0 {
		r.Returns = &mean
		return
	}
	r.Note("The log stops before the end in %s of %s. There the estimated model's value of the last state "+
		"stands for the rest of the return.", num.Count(len(cut)), num.Counted(len(m.episodes), "episode"))
}
