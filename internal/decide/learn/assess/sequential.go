package assess

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// Sequential returns the weights of the sequential doubly robust estimator (Jiang and Li, 2016): the product of the
// policies' probability ratios up to each step. Nil places are the logging policy.
// It returns false if few starts are held out.
func (s *Sample) Sequential(places []float32) (vec.Matrix, bool) {
	type walker struct {
		row     int32
		product float64
	}
	weights, index := vec.New(len(s.Rows), stages), s.index()
	var walkers []walker
	for _, i := range s.Starts {
		if index[i] >= 0 {
			walkers = append(walkers, walker{i, 1})
		}
	}
	n := float64(len(walkers))
	if n < decide.FewestHeldOut {
		return weights, false
	}
	for t, discount := 0, 1.0; t < s.reach() && len(walkers) > 0; t, discount = t+1, discount*s.Discount {
		going := walkers[:0]
		for _, w := range walkers {
			w.product *= s.ratio(w.row, places)
			weights.Row(int(index[w.row]))[s.stage(t)] += float32(discount * w.product / n)
			if s.Linked[w.row] && w.product > 0 {
				going = append(going, walker{w.row + 1, w.product})
			}
		}
		walkers = going
	}
	return weights, true
}

// index returns each state's place among the rows, or -1.
func (s *Sample) index() []int32 {
	index := slices.Repeat([]int32{-1}, s.Len())
	for k, i := range s.Rows {
		index[i] = int32(k)
	}
	return index
}

// ratio returns the policy's probability of row i's action over the log's.
// A continuous action counts as the policy's if it lies within a window of it.
func (s *Sample) ratio(i int32, places []float32) float64 {
	const window = 2 // points of the grid, on each side
	switch {
	case places == nil:
		return 1
	case !s.Actions.Continuous():
		return num.Indicator(s.Taken[i] == places[i]) / float64(s.Share(i))
	}
	centre, share := agent.Nearest(places[i]), 1e-4
	near := func(a int) bool { return a >= centre-window && a <= centre+window }
	for a, p := range s.Shares.Row(int(i)) {
		if near(a) {
			share += float64(p)
		}
	}
	return num.Indicator(near(agent.Nearest(s.Taken[i]))) / share
}
