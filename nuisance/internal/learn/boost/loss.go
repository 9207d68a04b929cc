package boost

import (
	"math"
	"math/bits"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/bin"
	"github.com/causal/causal/nuisance/internal/learn/boost/arena"
)

// gradients holds each training row's negative gradient and hessian as two
// integers in one int64. The units follow the sum of the absolute values, not
// the largest, so no sum over any rows can overflow, and neither an outlier nor
// a rare class rounds the other rows away.
type gradients struct {
	packed       []int64
	shift        int     // the number of bits that the hessian has
	gUnit, hUnit float64 // what 1 stands for in each part
	noise        float64 // the gain to expect from a split at random
}

func (g *gradients) mask() int64 { return 1<<g.shift - 1 }

func (g *gradients) unpack(sum int64) (gradient, hessian float64) {
	return float64(sum>>g.shift) * g.gUnit, float64(sum&g.mask()) * g.hUnit
}

// pack turns pairs, whose gradients are in the given unit and which have the given absolute sums, into integers.
func (g *gradients) pack(gradients, hessians, unit float64) {
	const room, least = 1 << 30, 1e-25 // Rounding may add a unit a row, and float32 scales must stay finite.
	gScale, hScale := float32(room/max(gradients, least)), float32(room/max(hessians, least))
	kernel.Pack(g.packed, gScale, hScale)
	g.shift, g.gUnit, g.hUnit = 32, unit/float64(gScale), 1/float64(hScale)
}

// A loss keeps a grower's gradients in step with the training rows' scores.
type loss interface {
	// advance turns each leaf's Newton step into the step to take, in place, and takes it.
	advance(leafOf []uint8, steps []float64, rate float64)
}

// A target is what the training rows are to learn.
type target struct {
	*problem
	rows       []int32
	meanWeight float64
	base       float64 // the best constant score
}

// maxScore keeps a probability inside (0, 1).
const maxScore = 30

func newTarget(p *problem, rows []int32) target {
	t := target{problem: p, rows: rows}
	t.base, t.meanWeight = bin.Center(p.data, rows)
	if p.data.Binary {
		t.base = num.Clamp(num.Logit(num.Clamp(t.base, 0, 1)), -maxScore, maxScore)
	}
	return t
}

func (t target) start(row int32) float64 {
	if t.problem.start.Train != nil {
		return t.problem.start.Train[row]
	}
	return t.base
}

func (t target) weight(row int32) float64 { return num.Weight(t.data.W, row) / t.meanWeight }

func (t target) residuals() []float64 {
	out := arena.Make[float64](t.memory, len(t.rows))
	for i, row := range t.rows {
		out[i] = t.data.Y[row] - t.start(row)
	}
	return out
}

// squared is weighted squared error.
type squared struct {
	*gradients
	residuals []float64 // in units of scale, so that any target fits a float32
	weights   []float32
	scale     float64
}

func newSquared(t target, g *grower) *squared {
	s := &squared{
		gradients: &g.gradients,
		residuals: t.residuals(),
		weights:   arena.Make[float32](t.memory, len(t.rows)),
		scale:     math.SmallestNonzeroFloat64,
	}
	for _, r := range s.residuals {
		s.scale = max(s.scale, math.Abs(r))
	}
	for i, row := range t.rows {
		s.residuals[i] /= s.scale
		s.weights[i] = float32(t.weight(row))
	}
	s.advance(g.leafOf[:len(t.rows)], nil, 0)
	return s
}

func (s *squared) advance(leafOf []uint8, steps []float64, rate float64) {
	var scaled [MaxLeaves]float64
	for l := range steps {
		steps[l] *= rate
		scaled[l] = steps[l] / s.scale
	}
	n := len(leafOf)
	absolute, squares := kernel.Squared(s.packed[:n], s.residuals, s.weights, leafOf, &scaled)
	s.pack(absolute, float64(n), s.scale)
	s.noise = squares / float64(n) * s.scale * s.scale
}

// counted is squared error where every tree sees every row, at equal weight.
// The hessian is then a count and leaves more bits to the residual, enough to
// take the steps in integers. That makes the next tree's first histogram follow
// exactly from this tree's leaves, with no pass over the rows.
type counted struct {
	*grower
	remainders []float64 // what rounding left of each residual
	budget     float64   // the total movement, in units, after which the unit is chosen again
}

func newCounted(t target, g *grower) *counted {
	c := &counted{grower: g, remainders: t.residuals()}
	c.shift, c.hUnit = bits.Len(uint(len(t.rows))), 1
	c.rescale()
	return c
}

// rescale makes the absolute residuals fill half of the gradient's range.
// Until they have moved by half of that, they neither overflow nor grow coarse.
func (c *counted) rescale() {
	absolute, squares := 0.0, 0.0
	for i, v := range c.packed {
		r := c.remainders[i] + float64(v>>c.shift)*c.gUnit
		c.remainders[i], absolute, squares = r, absolute+math.Abs(r), squares+r*r
	}
	room := math.Ldexp(1, 62-c.shift)
	c.gUnit, c.budget, c.noise = max(absolute/room, 1e-300), room/2, squares/float64(len(c.packed))
	scale := 1 / c.gUnit
	for i, r := range c.remainders {
		units := math.RoundToEven(r * scale)
		c.packed[i], c.remainders[i] = int64(units)<<c.shift+1, r-units*c.gUnit
	}
}

func (c *counted) advance(leafOf []uint8, steps []float64, rate float64) {
	var packed [MaxLeaves]int64
	for l := range steps {
		units := math.RoundToEven(steps[l] * rate / c.gUnit)
		packed[l], steps[l] = -int64(units)<<c.shift, units*c.gUnit
		g, rows := c.unpack(c.leaves[l].sum)
		c.budget -= math.Abs(units) * rows
		c.noise = max(0, c.noise-steps[l]*(2*g-steps[l]*rows)/float64(len(leafOf)))
	}
	if c.budget < 0 {
		for i, l := range leafOf {
			c.remainders[i] -= steps[l]
		}
		c.rescale()
		return
	}
	kernel.Step(c.packed, leafOf, &packed)
	c.shiftRoot(packed[:len(steps)])
}

// logistic is log loss. It keeps each row's odds against a 1 in place of its
// score, so that a step is a product and no row needs an exponential.
type logistic struct {
	*gradients
	odds    []float32
	weights []float32 // negative where the target is 0
}

func newLogistic(t target, g *grower) *logistic {
	n := len(t.rows)
	s := &logistic{&g.gradients, arena.Make[float32](t.memory, n), arena.Make[float32](t.memory, n)}
	score, odds := 0.0, float32(1)
	for i, row := range t.rows {
		if start := t.start(row); start != score {
			score, odds = start, float32(math.Exp(-num.Clamp(start, -maxScore, maxScore)))
		}
		w := t.weight(row)
		s.odds[i], s.weights[i] = odds, float32(w*(2*t.data.Y[row]-1))
		s.noise += w * w / float64(n)
	}
	s.advance(g.leafOf[:n], []float64{0}, 0)
	return s
}

func (s *logistic) advance(leafOf []uint8, steps []float64, rate float64) {
	// One event in a leaf that expects almost none has a Newton step of
	// hundreds, far beyond the minimum that it aims at.
	const maxStep = 4
	var factors [MaxLeaves]float32
	for l := range steps {
		steps[l] = rate * num.Clamp(steps[l], -maxStep, maxStep)
		factors[l] = float32(math.Exp(-steps[l]))
	}
	gradients, hessians := kernel.Logistic(s.packed, s.odds, s.weights, leafOf, &factors)
	s.pack(gradients, hessians, 1)
}
