package diagram

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/yamltree"
)

// The limits on a process.
const (
	mostHidden   = 100 // states
	mostBranches = 20  // actions, and observations
	mostDiscount = 0.999
)

// A process is a decision that is taken again and again, about a state that is never seen: a POMDP.
type process struct {
	states, actions, observations []string
	discount                      float64
	start                         []float64
	// Each table has the action as its slowest index, and then a state: the present one or, for observe, the next.
	move, observe, reward []float64
}

func (r *reader) process(it item) *process {
	f := r.fields(it, "the process",
		"states", "actions", "observations", "discount", "start", "next", "observe", "reward")
	p := &process{states: r.names(f["states"]), actions: r.names(f["actions"])}
	p.observations = r.names(f["observations"])
	for _, key := range []string{"states", "actions", "observations", "discount"} {
		if f[key].text == "" && len(f[key].items) == 0 {
			_ = r.fail(f[key], "the process has no %s", key).Try("`causal decide diagram --help` shows a whole process")
		}
	}
	if len(r.problems) > 0 {
		return nil
	}
	if p.discount, _ = r.number(f["discount"], "discount"); p.discount < 0 || p.discount > mostDiscount {
		_ = r.fail(f["discount"], "the discount is %v, and must be from 0 to %v", p.discount, mostDiscount).
			Try("for a few steps with no discount, write each as a decision of a diagram")
	}
	if len(p.states) > mostHidden || max(len(p.actions), len(p.observations)) > mostBranches {
		_ = r.fail(it, "the limit is %d states, %[2]d actions and %[2]d observations", mostHidden, mostBranches).
			Try("merge states or observations")
		return nil
	}
	d := &diagram{nodes: []node{{name: "action", states: p.actions}, {name: "state", states: p.states}}}
	read := func(key string, k kind, states []string, parents ...int) []float64 {
		return r.table(d, &node{name: key, kind: k, states: states}, f[key], parents, nil)
	}
	p.start = num.Filled(len(p.states), 1/float64(len(p.states)))
	if f["start"].shape != yamltree.Null {
		p.start = read("start", chance, p.states)
	}
	p.move, p.observe = read("next", chance, p.states, 0, 1), read("observe", chance, p.observations, 0, 1)
	p.reward = read("reward", utility, nil, 0, 1)
	return p
}

func (p *process) rewards(action int) []float64 {
	return p.reward[action*len(p.states):][:len(p.states)]
}

// moves returns the chances of each next state.
func (p *process) moves(action, state int) []float64 {
	n := len(p.states)
	return p.move[(action*n+state)*n:][:n]
}

func (p *process) chanceOf(observation, action, next int) float64 {
	return p.observe[(action*len(p.states)+next)*len(p.observations)+observation]
}

// A sequel is the chance of an observation, and the belief after it, which is nil if it cannot be made.
type sequel struct {
	chance float64
	belief []float64
}

// sequels applies Bayes's rule to each observation that could follow an action.
func (p *process) sequels(belief []float64, action int) []sequel {
	ahead := make([]float64, len(belief))
	for s, b := range belief {
		for next, chance := range p.moves(action, s) {
			ahead[next] += b * chance
		}
	}
	return num.Map(len(p.observations), func(o int) sequel {
		joint := num.Map(len(ahead), func(next int) float64 { return ahead[next] * p.chanceOf(o, action, next) })
		chance := num.Sum(joint)
		if chance == 0 {
			return sequel{}
		}
		return sequel{chance, num.Map(len(joint), func(next int) float64 { return joint[next] / chance })}
	})
}

// fullySeen returns each state's value if the state were always seen, and only the given actions allowed.
func (p *process) fullySeen(actions []int32) []float64 {
	values := make([]float64, len(p.states))
	for left := 1.0; left > 1e-13; left *= p.discount {
		for s := range values {
			best := math.Inf(-1)
			for _, a := range actions {
				best = max(best, p.rewards(int(a))[s]+p.discount*num.Dot(p.moves(int(a), s), values))
			}
			values[s] = best
		}
	}
	return values
}
