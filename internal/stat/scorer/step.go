package scorer

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Step is a function of one number. Unless it says otherwise, it leaves a missing value missing.
type Step struct {
	Op   string    `json:"op"`
	Args []float64 `json:"args,omitempty"`
}

func step(op string, args ...float64) Step { return Step{op, args} }

// Scale gives (x - centre) * scale.
func Scale(centre, scale float64) Step { return step("scale", centre, scale) }

// Line gives origin + slope * x.
func Line(origin, slope float64) Step { return step("line", origin, slope) }

// Clamp keeps x between two bounds.
func Clamp(low, high float64) Step {
	return step("clamp", max(low, -math.MaxFloat64), min(high, math.MaxFloat64))
}

// Sigmoid turns log odds into a probability.
func Sigmoid() Step { return step("sigmoid") }

// Exp gives the exponential.
func Exp() Step { return step("exp") }

// Fill puts a value in the gaps.
func Fill(value float64) Step { return step("fill", value) }

// Drop makes one value missing.
func Drop(value float64) Step { return step("drop", value) }

// Is gives on where x is the value, and off where it is another.
func Is(value, on, off float64) Step { return step("is", value, on, off) }

// Gap gives on where x is missing, and off elsewhere.
func Gap(on, off float64) Step { return step("gap", on, off) }

// Soften makes x grow as a logarithm between the sizes bend and most, and no further.
func Soften(bend, most float64) Step { return step("soften", bend, most) }

// Bin gives 0 in a gap, and otherwise 1 more than the number of the increasing cuts that are below x.
func Bin(cuts []float64) Step { return step("bin", cuts...) }

// Lookup gives values[x], or other if there is no such entry, or missing in a gap.
func Lookup(values []float64, other, missing float64) Step {
	return step("lookup", append(slices.Clip(values), other, missing)...)
}

// Stretch moves x from the centre by a share of its distance, but not out of the bounds or further beyond them.
func Stretch(centre, share, low, high float64) Step { return step("stretch", centre, share, low, high) }

// StretchOdds moves a probability's log odds from the centre by a share of their distance,
// for which the probability counts as at least edge from 0 and 1.
func StretchOdds(centre, share, edge float64) Step { return step("stretch_odds", centre, share, edge) }

// An op takes that many arguments or, if it is open, at least that many. It changes x in place.
type op struct {
	args  int
	open  bool
	apply func(x, a []float64)
}

var ops = map[string]op{
	"scale": {args: 2, apply: func(x, a []float64) {
		centre, scale := a[0], a[1]
		for i, v := range x {
			x[i] = (v - centre) * scale
		}
	}},
	"line": {args: 2, apply: func(x, a []float64) {
		origin, slope := a[0], a[1]
		for i, v := range x {
			x[i] = origin + slope*v
		}
	}},
	"clamp":   {args: 2, apply: clamp},
	"sigmoid": each(0, func(v float64, _ []float64) float64 { return num.Sigmoid(v) }),
	"exp":     each(0, func(v float64, _ []float64) float64 { return math.Exp(v) }),
	"fill": {args: 1, apply: func(x, a []float64) {
		for i, v := range x {
			if math.IsNaN(v) {
				x[i] = a[0]
			}
		}
	}},
	"drop": {args: 1, apply: func(x, a []float64) {
		for i, v := range x {
			if v == a[0] {
				x[i] = math.NaN()
			}
		}
	}},
	"is": {args: 3, apply: func(x, a []float64) {
		value, answers := a[0], [2]float64{a[2], a[1]}
		for i, v := range x {
			if !math.IsNaN(v) {
				x[i] = answers[count(v == value)]
			}
		}
	}},
	"gap": {args: 2, apply: func(x, a []float64) {
		answers := [2]float64{a[1], a[0]}
		for i, v := range x {
			x[i] = answers[count(math.IsNaN(v))]
		}
	}},
	"soften": {args: 2, apply: func(x, a []float64) {
		bend, most := a[0], a[1]
		for i, v := range x {
			if size := math.Abs(v); size > bend {
				x[i] = math.Copysign(bend+math.Log1p(min(size, most)-bend), v)
			}
		}
	}},
	"bin":    {open: true, apply: bin},
	"lookup": {args: 2, open: true, apply: lookup},
	"stretch": each(4, func(v float64, a []float64) float64 {
		return num.Clamp(v+a[1]*(v-a[0]), min(v, a[2]), max(v, a[3]))
	}),
	"stretch_odds": each(3, func(v float64, a []float64) float64 {
		return num.Sigmoid(num.Logit(num.Clamp(v, 0, 1)) + a[1]*(num.Logit(num.Clamp(v, a[2], 1-a[2]))-a[0]))
	}),
}

// each makes an op of a function that costs more than its call.
func each(args int, f func(v float64, a []float64) float64) op {
	return op{args: args, apply: func(x, a []float64) {
		for i, v := range x {
			x[i] = f(v, a)
		}
	}}
}

// Apply passes x through the steps, in place.
func Apply(steps []Step, x []float64) {
	for _, s := range steps {
		ops[s.Op].apply(x, s.Args)
	}
}

// count is 1 for true. It compiles without a branch.
func count(holds bool) (n int) {
	if holds {
		n = 1
	}
	return n
}

func clamp(x, a []float64) {
	low, high := a[0], a[1]
	for i, v := range x {
		if v < low {
			x[i] = low
		} else if v > high {
			x[i] = high
		}
	}
}

// bin searches for four values abreast, so that no comparison waits for the one before.
func bin(x, cuts []float64) {
	for ; len(x) >= 4; x = x[4:] {
		v := (*[4]float64)(x)
		var a, b, c, d int
		for left := len(cuts) + 1; left > 1; left -= left / 2 {
			half := left / 2
			from := cuts[half-1:]
			a += half & -count(from[a] < v[0])
			b += half & -count(from[b] < v[1])
			c += half & -count(from[c] < v[2])
			d += half & -count(from[d] < v[3])
		}
		for k, below := range [4]int{a, b, c, d} {
			v[k] = float64(below + count(!math.IsNaN(v[k])))
		}
	}
	if len(x) > 0 {
		var last [4]float64
		copy(last[:], x)
		bin(last[:], cuts)
		copy(x, last[:])
	}
}

func lookup(x, a []float64) {
	known := len(a) - 2
	for i, v := range x {
		switch {
		case v >= 0 && v < float64(known):
			x[i] = a[int(v)]
		case math.IsNaN(v):
			x[i] = a[known+1]
		default:
			x[i] = a[known]
		}
	}
}

// Tabulate returns the steps that give each value of c what its rows have among values, and any other value other.
func Tabulate(c *table.Column, values []float64, other float64) []Step {
	missing := other
	if gap := slices.IndexFunc(c.Values(), math.IsNaN); gap >= 0 {
		missing = values[gap]
	}
	_, first := c.Groups()
	if c.Kind() == table.Category {
		return []Step{Lookup(num.Take(values, first), other, missing)}
	}
	// Each number gets a bin that holds it alone.
	cuts, entries := []float64{}, []float64{missing}
	for _, row := range first {
		v := c.Values()[row]
		cuts, entries = append(cuts, math.Nextafter(v, math.Inf(-1)), v), append(entries, other, values[row])
	}
	return []Step{Bin(cuts), Lookup(entries, other, other)}
}
