package worlds

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

func (c column) at(k int) float64 { return c.low + (c.high-c.low)*float64(k)/float64(c.points-1) }

// corners calls f with the points of the grid around a state, and their weights.
func (w *World) corners(s State, f func(point int, weight float64)) {
	var cell [2]int
	var beyond [2]float64
	for j, c := range w.columns[:2] {
		place := (s[j] - c.low) / (c.high - c.low) * float64(c.points-1)
		cell[j] = min(int(place+1e-9), c.points-2)
		beyond[j] = place - float64(cell[j])
	}
	for corner := range 4 {
		a, b := corner/2, corner%2
		weight := math.Abs(float64(1-a)-beyond[0]) * math.Abs(float64(1-b)-beyond[1])
		if weight > 1e-9 {
			f((cell[0]+a)*w.columns[1].points+cell[1]+b, weight)
		}
	}
}

// solve runs value iteration on the grid. All the actions at a point meet the same draws of the noise.
func (w *World) solve() {
	type move struct {
		to     int
		weight float64
	}
	points, actions := w.columns[0].points*w.columns[1].points, w.action.points
	draws := max(32, 3_000_000/(points*actions))
	rewards, moves := make([]float64, points*actions), make([][]move, points*actions)
	for k := range moves {
		point := k / actions
		s := State{w.columns[0].at(point / w.columns[1].points), w.columns[1].at(point % w.columns[1].points)}
		r := num.Seed(point).Rand()
		for range draws {
			next, reward, done := w.step(s, w.action.at(k%actions), r)
			rewards[k] += reward / float64(draws)
			w.corners(next, func(to int, weight float64) {
				at := slices.IndexFunc(moves[k], func(m move) bool { return m.to == to })
				if at < 0 {
					at, moves[k] = len(moves[k]), append(moves[k], move{to: to})
				}
				moves[k][at].weight += num.Indicator(!done) * weight / float64(draws)
			})
		}
	}
	values, q := make([]float64, points), make([]float64, len(moves))
	w.q = slices.Collect(slices.Chunk(q, actions))
	for range w.reach() {
		for k := range q {
			q[k] = rewards[k]
			for _, m := range moves[k] {
				q[k] += w.Discount * m.weight * values[m.to]
			}
		}
		for point := range values {
			values[point] = slices.Max(w.q[point])
		}
	}
}

// reach returns the number of steps that a value counts.
func (w *World) reach() int {
	if w.Limited {
		return w.Steps
	}
	return int(math.Log(2e-4) / math.Log(w.Discount))
}

func (w *World) best(s State) float64 {
	w.once.Do(w.solve)
	q := make([]float64, w.action.points)
	w.corners(s, func(point int, weight float64) {
		for a, v := range w.q[point] {
			q[a] += weight * v
		}
	})
	return w.action.at(slices.Index(q, slices.Max(q)))
}

// A Policy returns an action for each state.
type Policy func(states []State, r *rand.Rand) []float64

// Qualities lists the logging policies.
var Qualities = []string{"poor", "middling", "expert"}

// Policy returns the "best" policy, or one of the [Qualities]. A poor one acts at random. A middling one follows a
// rule of thumb, but acts at random 30% of the time or, with a continuous action, adds noise with a standard deviation
// of 15% of the range. An expert follows the best policy, with 10% and 7.5%.
func (w *World) Policy(quality string) Policy {
	a := w.action
	one := func(s State, r *rand.Rand) float64 {
		u, noise, rule, chance, spread := r.Float64(), r.NormFloat64(), w.best, 0.1, 0.075
		switch quality {
		case "best":
			return w.best(s)
		case "poor":
			chance = 1
		case "middling":
			rule, chance, spread = w.middling, 0.3, 0.15
		}
		switch {
		case a.whole && u < chance:
			return math.Floor(u / chance * float64(a.points))
		case a.whole:
			return rule(s)
		case chance == 1:
			return a.low + u*(a.high-a.low)
		}
		return num.Clamp(rule(s)+spread*(a.high-a.low)*noise, a.low, a.high)
	}
	return func(states []State, r *rand.Rand) []float64 {
		return num.Map(len(states), func(i int) float64 { return one(states[i], r) })
	}
}

// Returns plays so many episodes, and returns their discounted totals. The k-th meets the same noise under any policy.
func (w *World) Returns(p Policy, episodes int) []float64 {
	luck := num.Map(episodes, func(e int) *rand.Rand { return num.Seed(7).At(e).Rand() })
	states := num.Map(episodes, func(e int) State { return w.start(luck[e]) })
	totals, weights, r := make([]float64, episodes), num.Filled(episodes, 1), num.Seed(8).Rand()
	for range w.reach() {
		for e, a := range p(states, r) {
			next, reward, done := w.step(states[e], a, luck[e])
			states[e], totals[e] = next, totals[e]+weights[e]*reward
			weights[e] *= w.Discount * num.Indicator(!done)
		}
	}
	return totals
}
