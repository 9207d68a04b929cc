package infer

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
)

// Sides say what an estimate rests on: one weighted mean of an outcome, or the
// difference of two. Each slice has an entry for every unit.
type Sides struct {
	Arm    []float64 // 1 in the mean that is added, 0 in the one subtracted, else in neither; nil is all 1
	Weight []float64 // on any scale within a side; nil is equal weights
	Units  []int32   // those that count, increasing; nil is all

	Y      []float64 // the outcome, for its shape; nil is a symmetric one
	Events *Events   // of Y, or nil

	// The estimate is on the outcome's scale, except that each side's mean is over its
	// mean of Per, the difference is over that in Uptake, and the whole is times Share.
	Per, Uptake []float64
	Share       float64 // 0 is 1

	Fitted   [2]float64 // the slopes fitted to each side in sample
	Unbiased bool       // the influence already allows for each side's estimated mean

	Tally *tally.Page // for [Sides.Summed]

	designDF float64 // a survey's degrees of freedom, for which its usual interval already allows; or 0
}

// Events describe an outcome that has two values, or is mostly zero and otherwise positive.
type Events struct {
	None, Size float64 // the value without an event, and what an event typically adds
	Binary     bool
}

// EventsOf returns nil if y, apart from its gaps, is no such outcome.
func EventsOf(y []float64) *Events {
	if slices.ContainsFunc(y, math.IsNaN) {
		y = slices.DeleteFunc(slices.Clone(y), math.IsNaN)
	}
	low, high, zeros := math.Inf(1), math.Inf(-1), 0
	for _, v := range y {
		low, high = min(low, v), max(high, v)
		if v == 0 {
			zeros++
		}
	}
	between := func(v float64) bool { return v != low && v != high }
	switch {
	case low == high && (low == 0 || low == 1):
		return &Events{Size: 1, Binary: true}
	case low < high && !slices.ContainsFunc(y, between):
		return &Events{None: low, Size: high - low, Binary: true}
	case low == 0 && 2*zeros >= len(y):
		return &Events{Size: num.Dot(y, y) / num.Sum(y)}
	}
	return nil
}

// A side is one mean, summed up. Sizes are effective ones, (Σw)²/Σw².
type side struct {
	total             float64 // of the weights
	rows, size        float64 // in units, and in independent units or clusters
	mean, square      float64 // of the outcome, less its value without an event
	eventful          float64 // the share of units with an event
	per, uptake       float64
	skewness          float64 // of the independent units' outcomes
	variance, inflate float64 // its part of the estimate's, and the factor in that for slopes fitted in sample
}

// A cell is an independent unit or cluster, by side.
type cell struct {
	weight, outcome, influence [2]float64 // the outcome is times the weight
	rest                       float64    // the influence that belongs to neither
}

// A member is a unit that an estimate draws on. Its arm is -1 if it is on neither side.
type member struct {
	unit, arm         int
	weight, influence float64
}

func (s Sides) members(e estimators.Estimate) iter.Seq[member] {
	units, influence := e.Influence()
	return func(yield func(member) bool) {
		next := 0
		for k, v := range influence {
			i := group(k, units, nil)
			for next < len(s.Units) && int(s.Units[next]) < i {
				next++
			}
			m, arm := member{i, -1, num.Weight(s.Weight, i), v}, num.Weight(s.Arm, i)
			counts := s.Units == nil || next < len(s.Units) && int(s.Units[next]) == i
			if counts && m.weight > 0 && (arm == 0 || arm == 1) {
				m.arm = int(arm)
			}
			if !yield(m) {
				return
			}
		}
	}
}

func (s Sides) outcome(i int) float64 {
	switch {
	case s.Y == nil:
		return 0
	case s.Events != nil:
		return s.Y[i] - s.Events.None
	}
	return s.Y[i]
}

func (s Sides) add(c *cell, m member) {
	if m.arm < 0 {
		c.rest += m.influence
		return
	}
	c.weight[m.arm] += m.weight
	c.outcome[m.arm] += m.weight * s.outcome(m.unit)
	c.influence[m.arm] += m.influence
}

func (s Sides) eachCell(e estimators.Estimate, clusters []int32, visit func(cell)) {
	var cells []cell
	place := map[int32]int{}
	for m := range s.members(e) {
		if clusters == nil {
			var c cell
			s.add(&c, m)
			visit(c)
			continue
		}
		k, met := place[clusters[m.unit]]
		if !met {
			k, cells = len(cells), append(cells, cell{})
			place[clusters[m.unit]] = k
		}
		s.add(&cells[k], m)
	}
	for _, c := range cells {
		visit(c)
	}
}

// means fills in what each side's units say, whatever their clusters.
func (s Sides) means(e estimators.Estimate) (sides [2]side) {
	for m := range s.members(e) {
		if m.arm < 0 {
			continue
		}
		d, w, y := &sides[m.arm], m.weight, s.outcome(m.unit)
		d.total += w
		d.rows += w * w
		d.mean += w * y
		d.square += w * y * y
		d.eventful += w * num.Indicator(y != 0)
		d.per += w * num.Weight(s.Per, m.unit)
		d.uptake += w * num.Weight(s.Uptake, m.unit)
	}
	for arm := range sides {
		if d := &sides[arm]; d.total > 0 {
			d.rows = d.total * d.total / d.rows
			for _, sum := range []*float64{&d.mean, &d.square, &d.eventful, &d.per, &d.uptake} {
				*sum /= d.total
			}
			d.inflate = max(1, (d.rows-1)/max(1, d.rows-1-s.Fitted[arm]))
		}
	}
	return sides
}

// Support reports whether each side that e needs has more than one unit's worth of weight.
func (s Sides) Support(e estimators.Estimate) bool {
	sides := s.means(e)
	return sides[1].rows > 1+1e-9 && (s.Arm == nil || sides[0].rows > 1+1e-9)
}

// Contrast returns the sides of the mean of coefficient·y under the weights w, where the coefficients average zero.
func Contrast(y, w []float64, coefficient func(i int) float64) Sides {
	s := Sides{Y: y, Events: EventsOf(y), Arm: make([]float64, len(y)), Weight: make([]float64, len(y))}
	for i := range y {
		c := coefficient(i)
		s.Arm[i], s.Weight[i] = num.Indicator(c > 0), num.Weight(w, i)*math.Abs(c)
	}
	s.Share = num.Mean(s.Weight, nil) / 2
	return s
}

// measure sums up the sides, and returns the estimate's variance with each
// cell's residual enlarged by its leverage (Bell and McCaffrey, 2002).
func (s Sides) measure(e estimators.Estimate, clusters []int32) (sides [2]side, variance float64) {
	sides = s.means(e)
	var second, third [2]float64
	unit := 1 / cmp.Or(math.Sqrt(max(sides[0].square, sides[1].square)), 1) // keeps the cubes finite
	s.eachCell(e, clusters, func(c cell) {
		sum := c.rest
		for arm, w := range c.weight {
			if w == 0 {
				continue
			}
			d := &sides[arm]
			leverage, residual := w/d.total, c.influence[arm]
			if !s.Unbiased && leverage < 1-1e-9 {
				residual *= math.Sqrt(d.inflate / (1 - leverage))
			}
			sum += residual
			d.size += leverage * leverage
			d.variance += residual * residual
			gap := (c.outcome[arm]/w - d.mean) * unit
			second[arm] += leverage * gap * gap
			third[arm] += leverage * gap * gap * gap
		}
		variance += sum * sum
	})
	for arm := range sides {
		d := &sides[arm]
		if d.total > 0 {
			d.size = 1 / d.size
		}
		if second[arm] > 1e-24 {
			d.skewness = third[arm] / math.Pow(second[arm], 1.5)
		}
	}
	return sides, variance
}

// factor turns a change in one side's mean outcome into the change in that side's part of the estimate.
func (s Sides) factor(sides [2]side, arm int) float64 {
	factor := cmp.Or(s.Share, 1) / sides[arm].per
	if s.Uptake != nil {
		factor /= sides[1].uptake - sides[0].uptake
	}
	return factor
}
