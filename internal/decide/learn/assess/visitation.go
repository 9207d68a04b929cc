package assess

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
)

const neighbours = 16

// Visitation returns how much more often the policy meets each row's state and action, discounted, than the log
// did (Liu et al., 2018). No ratios are multiplied along an episode, so a long horizon does them no harm.
// They solve the equations of flow among the rows: what reaches a state passes to the rows that are nearest to
// it with the policy's action, and from each of those to its next state. Nil places are the logging policy.
func (s *Sample) Visitation(places []float32) vec.Matrix {
	n := len(s.Rows)
	near := s.nearest(slices.Concat(num.Take(s.Next, s.Rows), s.Starts), places)
	pass := func(to []float64, rows []int32, amount float64) {
		for _, k := range rows {
			to[k] += amount / float64(len(rows))
		}
	}
	weights, flow := vec.New(n, stages), make([]float64, n)
	for _, rows := range near[n:] {
		pass(flow, rows, 1/float64(len(s.Starts)))
	}
	for t := 0; t < s.reach() && num.Sum(flow) > 1e-4; t++ {
		next := make([]float64, n)
		for k, amount := range flow {
			weights.Row(k)[s.stage(t)] += float32(amount)
			pass(next, near[k], s.Discount*amount)
		}
		flow = next
	}
	return weights
}

// Reached returns the states that some weights lead to, and the share of the discounted visits that each gets.
func (s *Sample) Reached(weights vec.Matrix) (states []int32, shares []float64) {
	states, shares = slices.Clone(s.Starts), num.Filled(len(s.Starts), 1/float64(len(s.Starts)))
	for k, weight := range totals(weights) {
		if next := s.Next[s.Rows[k]]; next != decide.Ended {
			states, shares = append(states, next), append(shares, s.Discount*weight)
		}
	}
	total := num.Sum(shares)
	return states, num.Map(len(shares), func(k int) float64 { return shares[k] / total })
}

// nearest returns, for each state but an end, the places of the rows nearest to it with the policy's action.
func (s *Sample) nearest(states []int32, places []float32) [][]int32 {
	const block, mostSearched = 64, 4096
	near, r := make([][]int32, len(states)), s.Seed.For("neighbours").Rand()
	group := func(place []float32, i int32) int { // Only rows of the same discrete action are compared.
		if places == nil || s.Actions.Continuous() {
			return 0
		}
		return int(place[i])
	}
	for g := range s.Actions.Count() {
		rows := num.Where(len(s.Rows), func(k int) bool { return group(s.Taken, s.Rows[k]) == g })
		asked := num.Where(len(states), func(k int) bool {
			return states[k] != decide.Ended && group(places, states[k]) == g
		})
		if len(rows) == 0 {
			continue
		}
		r.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
		points := s.points(num.Take(s.Rows, rows), s.Taken, places != nil)
		// A query's product with a column is minus half of their squared distance, but for a constant.
		columns := vec.New(points.Cols, len(rows)+vec.Lanes)
		for k, square := range squares(points) {
			for j, v := range points.Row(k) {
				columns.Row(j)[k] = v
			}
			columns.Row(points.Cols - 1)[k] = float32(-square / 2)
		}
		searched := min(len(rows), mostSearched)
		closeness := vec.New(block, vec.Pad(searched))
		for part := range slices.Chunk(asked, block) {
			first := r.IntN(len(rows) - searched + 1)
			queries := s.points(num.Take(states, part), places, places != nil)
			window := columns.Part(0, first, columns.Rows, closeness.Cols)
			vec.Mul(closeness.Part(0, 0, len(part), closeness.Cols), queries, window)
			for k, state := range part {
				near[state] = num.Take(rows[first:], highest(closeness.Row(k)[:searched], r.IntN(searched)))
			}
		}
	}
	return near
}

// points returns the coordinates of some states, then that of a continuous action if it counts, and then a 1.
func (s *Sample) points(states []int32, places []float32, action bool) vec.Matrix {
	const stretch = 3 // makes the action count for about as much as two columns of the state
	points := vec.New(len(states), s.Place.Cols+2)
	for k, i := range states {
		last := points.Row(k)[copy(points.Row(k), s.Place.Row(int(i))):]
		last[1] = 1
		if action && s.Actions.Continuous() {
			last[0] = stretch * s.Actions.Signed(places[i])
		}
	}
	return points
}

// highest returns the places of the highest values. Of equal ones it takes those that come first after from.
func highest(values []float32, from int) []int32 {
	best, least := make([]int32, 0, neighbours+1), float32(math.Inf(-1))
	for _, span := range [][2]int{{from, len(values)}, {0, from}} {
		for k := span[0]; k < span[1]; k++ {
			if values[k] <= least {
				continue
			}
			at := len(best)
			for at > 0 && values[best[at-1]] < values[k] {
				at--
			}
			if best = slices.Insert(best, at, int32(k)); len(best) >= neighbours {
				best, least = best[:neighbours], values[best[neighbours-1]]
			}
		}
	}
	return best
}
