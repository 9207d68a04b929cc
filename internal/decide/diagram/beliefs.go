package diagram

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A search closes in on the best value of each belief from both sides, along the beliefs that good
// policies reach (heuristic search value iteration; Smith and Simmons, 2004).
//
// Below lie plans. Each has a value in every state, so its value is linear in the belief, and the best plan's
// can be had. Above lie points: the best value is convex, so it is under any line between two of them.
type search struct {
	*process
	plans   []plan
	corners []float64 // the most that a belief that is sure of one state can be worth
	points  []point
	work    float64 // multiplications so far, which bound the search in place of a clock
}

// A plan starts with an action, and goes on by other plans.
type plan struct {
	action int
	values []float64
}

// A point is a belief, and how far under the plane of the corners its value is known to be.
type point struct {
	belief []float64
	dip    float64
}

const mostWork = 2e9

func newSearch(p *process) *search {
	s := &search{process: p, corners: p.fullySeen(num.Every(len(p.actions)))}
	for a := range p.actions {
		s.keep(plan{a, p.fullySeen([]int32{int32(a)})})
	}
	return s
}

// span is how far apart the totals of any two policies can be.
func (p *process) span() float64 {
	return (slices.Max(p.reward) - slices.Min(p.reward)) / (1 - p.discount)
}

// solve searches until the bounds at the start all but meet, or the work is spent.
func (s *search) solve(ctx context.Context) error {
	const closeEnough = 1e-7 // of the span
	for s.span() > 0 && s.gap(s.start) > closeEnough*s.span() && s.work < mostWork && ctx.Err() == nil {
		s.explore(s.start, s.gap(s.start)/2)
	}
	return ctx.Err()
}

// best returns the best plan for a belief, the first of any that tie, and its value.
func (s *search) best(belief []float64) (best plan, value float64) {
	s.work += float64(len(s.plans) * (len(belief) + 4))
	for k, p := range s.plans {
		if v := num.Dot(p.values, belief); k == 0 || v > value {
			best, value = p, v
		}
	}
	return best, value
}

// ceiling returns the most that a belief can be worth.
func (s *search) ceiling(belief []float64) float64 {
	s.work += float64((1 + len(s.points)) * (len(belief) + 4))
	dip := 0.0
	for _, p := range s.points {
		dip = max(dip, p.dipAt(belief))
	}
	return num.Dot(s.corners, belief) - dip
}

// dipAt returns the point's dip, times the largest share of another belief that its own can make up.
func (p point) dipAt(belief []float64) float64 {
	share := 1.0
	for state, b := range p.belief {
		if belief[state] < share*b {
			share = belief[state] / b
		}
	}
	return share * p.dip
}

func (s *search) gap(belief []float64) float64 {
	_, value := s.best(belief)
	return s.ceiling(belief) - value
}

// hope returns the action that could be worth most at a belief, and that much.
func (s *search) hope(belief []float64) (action int, most float64) {
	for a := range s.actions {
		s.work += float64(len(belief) * (len(belief) + 20*len(s.observations)))
		worth := num.Dot(s.rewards(a), belief)
		for _, next := range s.sequels(belief, a) {
			if next.belief != nil {
				worth += s.discount * next.chance * s.ceiling(next.belief)
			}
		}
		if a == 0 || worth > most {
			action, most = a, worth
		}
	}
	return action, most
}

// explore follows the most hopeful action, and the observation that leaves most in doubt, until the gap
// is within what is allowed. It tightens both bounds on the way back.
func (s *search) explore(belief []float64, allowed float64) {
	if s.work < mostWork {
		action, _ := s.hope(belief)
		var doubtful []float64
		most, later := 0.0, allowed/s.discount
		for _, next := range s.sequels(belief, action) {
			if next.belief == nil {
				continue
			}
			if excess := next.chance * (s.gap(next.belief) - later); excess > most {
				doubtful, most = next.belief, excess
			}
		}
		if doubtful != nil {
			s.explore(doubtful, later)
		}
	}
	s.raise(belief)
	s.lower(belief)
}

// raise adds the best plan at a belief among those that take an action, and then a known plan for each observation.
func (s *search) raise(belief []float64) {
	_, most := s.best(belief)
	most += 1e-12 * s.span()
	var found *plan
	for a := range s.actions {
		after := make([]float64, len(belief)) // by the next state
		for o, next := range s.sequels(belief, a) {
			then := s.plans[0]
			if next.belief != nil {
				then, _ = s.best(next.belief)
			}
			for state, v := range then.values {
				after[state] += s.chanceOf(o, a, state) * v
			}
		}
		values := num.Map(len(belief), func(state int) float64 {
			return s.rewards(a)[state] + s.discount*num.Dot(s.moves(a, state), after)
		})
		if v := num.Dot(values, belief); v > most {
			found, most = &plan{a, values}, v
		}
	}
	if found != nil {
		s.keep(*found)
	}
}

// keep adds a plan, and drops those that it matches in every state.
func (s *search) keep(p plan) {
	s.plans = append(slices.DeleteFunc(s.plans, func(old plan) bool {
		for state, v := range old.values {
			if v > p.values[state] {
				return false
			}
		}
		return true
	}), p)
}

// lower adds a point at a belief, and drops those that it makes needless.
func (s *search) lower(belief []float64) {
	_, most := s.hope(belief)
	if most >= s.ceiling(belief) {
		return
	}
	if sure := slices.Index(belief, 1); sure >= 0 { // The plane drops, and the points stay where they are.
		for k, p := range s.points {
			s.points[k].dip -= p.belief[sure] * (s.corners[sure] - most)
		}
		s.corners[sure] = most
		s.points = slices.DeleteFunc(s.points, func(p point) bool { return p.dip <= 0 })
		return
	}
	p := point{belief, num.Dot(s.corners, belief) - most}
	s.points = append(slices.DeleteFunc(s.points, func(old point) bool { return p.dipAt(old.belief) >= old.dip }), p)
}
