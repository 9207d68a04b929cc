// Package worlds simulates decision problems whose best policy can be computed, and logs of acting in them.
package worlds

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/causal/causal/internal/base/num"
)

// A State has the values of a world's columns. The first two are all that matter; the third is noise.
type State [3]float64

// A World is a Markov decision process.
type World struct {
	Name     string
	Discount float64
	// Steps is the most in a logged episode. With Limited, the episode is then over,
	// and the log has no column to say so. Otherwise the log only stops there.
	Steps   int
	Limited bool

	columns [3]column
	action  column
	start   func(r *rand.Rand) State
	step    func(s State, a float64, r *rand.Rand) (next State, reward float64, done bool)
	// middling is a rule of thumb.
	middling func(s State) float64

	once sync.Once
	q    [][]float64 // by point of the grid and action
}

// A column is a number from low to high, with so many points in the grid, or else one of the names.
type column struct {
	name      string
	low, high float64
	points    int
	whole     bool
	names     []string
}

func number(name string, low, high float64, points int) column {
	return column{name: name, low: low, high: high, points: points}
}

func count(name string, high int) column {
	return column{name: name, high: float64(high), points: high + 1, whole: true}
}

func category(name string, names ...string) column {
	c := count(name, len(names)-1)
	c.names = names
	return c
}

func poisson(mean float64, r *rand.Rand) (k float64) {
	p := math.Exp(-mean)
	for u := r.Float64() - p; u > 0 && k < 100; u -= p {
		k++
		p *= mean / k
	}
	return k
}

// All returns the worlds.
func All() []*World {
	return []*World{restocking(), maintenance(), dose(), pendulum(), battery(), queue()}
}

// restocking orders up to 10 units a day, at a fixed cost and a price, for a demand that changes with the season.
func restocking() *World {
	return &World{
		Name: "restocking", Discount: 0.95, Steps: 50,
		columns: [3]column{count("stock", 20), category("season", "slow", "usual", "busy")}, action: count("order", 10),
		start: func(r *rand.Rand) State { return State{float64(r.IntN(11)), float64(r.IntN(3))} },
		step: func(s State, order float64, r *rand.Rand) (State, float64, bool) {
			shelf, demand := min(20, s[0]+order), poisson(1.5+2*s[1], r)
			sold := min(shelf, demand)
			other := float64(r.IntN(3))
			if r.Float64() < 0.2 {
				s[1] = other
			}
			cost := 2*order + 4*num.Indicator(order > 0) + 0.4*(shelf-sold) + (demand - sold)
			return State{shelf - sold, s[1]}, 5*sold - cost, false
		},
		middling: func(s State) float64 { return 3 * num.Indicator(s[0] < 4) },
	}
}

// maintenance runs a machine that wears with its load, and may break down for good. Its paint is of no account.
func maintenance() *World {
	return &World{
		Name: "maintenance", Discount: 0.95, Steps: 40,
		columns: [3]column{number("wear", 0, 12, 61), number("load", 0.5, 1.5, 11), number("paint", 0, 1, 0)},
		action:  category("action", "run", "service", "replace"),
		start:   func(r *rand.Rand) State { return State{3 * r.Float64(), 0.5 + r.Float64(), r.Float64()} },
		step: func(s State, a float64, r *rand.Rand) (State, float64, bool) {
			wear := []float64{s[0], 0.6 * s[0], 0}[int(a)]
			profit := 1000*s[1] - 12*wear*wear - []float64{0, 450, 1300}[int(a)] + 150*r.NormFloat64()
			next := State{min(12, wear+s[1]*(0.4+r.Float64())), s[1], r.Float64()}
			return next, profit, r.Float64() < 0.2*num.Sigmoid(wear-9)
		},
		middling: func(s State) float64 { return 2 * num.Indicator(s[0] > 8) },
	}
}

// dose keeps the level of a drug near 5 for 20 days, in patients who clear it at a rate that goes with their weight.
func dose() *World {
	return &World{
		Name: "dose", Discount: 0.9, Steps: 20, Limited: true,
		columns: [3]column{number("level", 0, 16, 65), number("weight", 50, 110, 13)},
		action:  number("dose", 0, 400, 41),
		start:   func(r *rand.Rand) State { return State{3 * r.Float64(), 50 + 60*r.Float64()} },
		step: func(s State, dose float64, r *rand.Rand) (State, float64, bool) {
			absorbed := dose / s[1] * math.Exp(0.15*r.NormFloat64())
			level := num.Clamp((0.9-0.003*s[1])*s[0]+absorbed+0.3*r.NormFloat64(), 0, 16)
			benefit := math.Exp(-(level-5)*(level-5)/4) - 0.15*max(0, level-7) - dose/4000
			return State{level, s[1]}, benefit + 0.2*r.NormFloat64(), false
		},
		middling: func(State) float64 { return 90 },
	}
}

// pendulum swings a pole up and holds it there, with a motor that is too weak to lift it straight.
func pendulum() *World {
	return &World{
		Name: "pendulum", Discount: 0.98, Steps: 200,
		columns: [3]column{number("angle", -math.Pi, math.Pi, 81), number("speed", -8, 8, 65)},
		action:  number("torque", -3, 3, 9),
		start:   func(r *rand.Rand) State { return State{math.Pi * (2*r.Float64() - 1), 2*r.Float64() - 1} },
		step: func(s State, torque float64, r *rand.Rand) (State, float64, bool) {
			const tick = 0.1
			speed := num.Clamp(s[1]+tick*(10*math.Sin(s[0])+1.5*torque-0.1*s[1])+0.1*r.NormFloat64(), -8, 8)
			cost := s[0]*s[0] + 0.1*s[1]*s[1] + 0.01*torque*torque
			return State{math.Remainder(s[0]+tick*speed, 2*math.Pi), speed}, -cost, false
		},
		middling: func(s State) float64 { return num.Clamp(-2*s[0]-0.2*s[1], -3, 3) },
	}
}

// battery buys and sells power at a price that wanders, and loses some each way. Its log is ten long episodes.
func battery() *World {
	return &World{
		Name: "battery", Discount: 0.97, Steps: 2000,
		columns: [3]column{number("charge", 0, 10, 41), number("price", 0, 0.4, 41), number("wind", 0, 1, 0)},
		action:  number("flow", -2, 2, 17),
		start:   func(r *rand.Rand) State { return State{10 * r.Float64(), 0.1 + 0.2*r.Float64(), r.Float64()} },
		step: func(s State, flow float64, r *rand.Rand) (State, float64, bool) {
			moved := num.Clamp(s[0]+flow, 0, 10) - s[0]
			price := num.Clamp(0.2+0.8*(s[1]-0.2)+0.04*r.NormFloat64(), 0, 0.4)
			return State{s[0] + moved, price, r.Float64()}, -s[1]*moved - 0.008*flow*flow, false
		},
		middling: func(s State) float64 { return num.Clamp(5*(0.2-s[1]), -2, 2) },
	}
}

// queue staffs a desk whose callers come in waves. Nothing is earned but costs, and a long queue loses callers.
func queue() *World {
	return &World{
		Name: "queue", Discount: 0.95, Steps: 100,
		columns: [3]column{count("waiting", 40), number("rate", 1, 9, 17)},
		action:  category("shift", "skeleton", "normal", "extra", "everyone"),
		start:   func(r *rand.Rand) State { return State{float64(r.IntN(10)), 3 + 4*r.Float64()} },
		step: func(s State, shift float64, r *rand.Rand) (State, float64, bool) {
			waiting := max(0, s[0]+poisson(s[1], r)-poisson(2+2.5*shift, r))
			cost := []float64{2, 5, 10, 18}[int(shift)] + 0.6*min(40, waiting) + 8*max(0, waiting-40)
			return State{min(40, waiting), num.Clamp(5+0.9*(s[1]-5)+0.7*r.NormFloat64(), 1, 9)}, -cost, false
		},
		middling: func(s State) float64 { return 1 + 2*num.Indicator(s[0] > 15) },
	}
}
