// Package absorb fits an effect for every level of some factors by weighted least
// squares, without a column for each. Time and memory grow with the rows, not the levels.
package absorb

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// An Absorber projects columns on a constant and the levels of its factors. It is safe for concurrent use.
type Absorber struct {
	w     []float64
	major Factor   // the one with the most levels
	minor []Factor // the others
	order []int32  // the place among those given of the major factor, and then of each minor
	first []int    // the place of each minor factor's first level among all of theirs
	// One over each level's weight, or 0 if it has none.
	majorInverse, minorInverse []float64
}

// New returns the Absorber of any number of factors. Weights may be nil. A row
// of weight zero is predicted but not learned from, and its values may be NaN.
func New(w []float64, factors ...Factor) *Absorber {
	a := &Absorber{w: w}
	if len(factors) == 0 {
		return a
	}
	order := num.Every(len(factors))
	slices.SortStableFunc(order, func(f, g int32) int { return cmp.Compare(factors[g].Levels, factors[f].Levels) })
	a.order, factors = order, num.Take(factors, order)
	a.major, a.minor = factors[0], factors[1:]
	a.majorInverse = inverseMass(a.major, w)
	for _, f := range a.minor {
		a.first = append(a.first, len(a.minorInverse))
		a.minorInverse = append(a.minorInverse, inverseMass(f, w)...)
	}
	return a
}

func inverseMass(f Factor, w []float64) []float64 {
	inverse := make([]float64, f.Levels)
	for i, level := range f.Of {
		inverse[level] += num.Weight(w, i)
	}
	for level, mass := range inverse {
		if mass > 0 {
			inverse[level] = 1 / mass
		}
	}
	return inverse
}

// ErrUnsettled says that the effects did not converge.
var ErrUnsettled = errors.New("the levels' effects did not settle: too few rows link one column's levels to another's")

// Fitted returns each row's least-squares prediction of y. A level without weight has no effect.
func (a *Absorber) Fitted(ctx context.Context, y []float64) ([]float64, error) {
	mean, spread := a.moments(y)
	return a.fitted(ctx, y, mean, spread)
}

// Effects returns what [Absorber.Fitted] adds up: a constant, and the effect of each level of each factor.
func (a *Absorber) Effects(ctx context.Context, y []float64) (constant float64, effects [][]float64, err error) {
	mean, spread := a.moments(y)
	if a.major.Of == nil {
		return mean, nil, nil
	}
	major, minor, err := a.solve(ctx, y, mean, spread)
	if err != nil {
		return 0, nil, err
	}
	effects = make([][]float64, len(a.order))
	effects[a.order[0]] = major
	for k, f := range a.minor {
		effects[a.order[k+1]] = minor[a.first[k]:][:f.Levels]
	}
	return mean, effects, nil
}

func (a *Absorber) fitted(ctx context.Context, y []float64, mean, spread float64) ([]float64, error) {
	if a.major.Of == nil {
		return num.Filled(len(y), mean), nil
	}
	major, minor, err := a.solve(ctx, y, mean, spread)
	if err != nil {
		return nil, err
	}
	rows := num.Large(len(y))[:len(y)]
	for i, level := range a.major.Of {
		rows[i] = mean + major[level]
	}
	a.addMinor(rows, 0, minor)
	return rows, nil
}

// solve takes the major factor out exactly, by its levels' means. The others' effects come from conjugate gradients
// on what that leaves, which need about the square root of the steps of alternating means.
func (a *Absorber) solve(ctx context.Context, y []float64, mean, spread float64) (major, minor []float64, err error) {
	const tolerance, mostSteps = 1e-24, 20_000 // of the squared gradient, as a share of y's spread
	levels, means := len(a.minorInverse), make([]float64, a.major.Levels)
	effects, gradient := make([]float64, levels), make([]float64, levels)
	direction, curved := make([]float64, levels), make([]float64, levels)
	centred := func(block []float64, from int) {
		for j, v := range y[from:][:len(block)] {
			block[j] = v - mean
		}
	}
	along := func(block []float64, from int) {
		clear(block)
		a.addMinor(block, from, direction)
	}
	a.majorMeans(means, centred)
	a.minorTotals(gradient, means, centred)
	majorEffects := slices.Clone(means)
	for step, before := 0, math.Inf(1); ; step++ {
		size := 0.0
		for level, g := range gradient {
			size += g * g * a.minorInverse[level]
		}
		if !(size > tolerance*spread) {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if step == mostSteps {
			return nil, nil, ErrUnsettled
		}
		for level, g := range gradient {
			direction[level] = g*a.minorInverse[level] + size/before*direction[level]
		}
		a.majorMeans(means, along)
		a.minorTotals(curved, means, along)
		length := size / num.Dot(direction, curved)
		for level := range effects {
			effects[level] += length * direction[level]
			gradient[level] -= length * curved[level]
		}
		for level, m := range means {
			majorEffects[level] -= length * m
		}
		before = size
	}
	return majorEffects, effects, nil
}

// A source writes a value for each row of a block, so that no step needs a vector as long as the data.
type source func(block []float64, from int)

const blockRows = 1024

// majorMeans sets means to the source's weighted mean in each major level.
func (a *Absorber) majorMeans(means []float64, values source) {
	clear(means)
	buffer := make([]float64, blockRows)
	for from, n := 0, len(a.major.Of); from < n; from += blockRows {
		block := buffer[:min(blockRows, n-from)]
		values(block, from)
		a.weigh(block, from)
		for j, level := range a.major.Of[from:][:len(block)] {
			means[level] += block[j]
		}
	}
	for level, inverse := range a.majorInverse {
		means[level] *= inverse
	}
}

// minorTotals sets totals to the weighted sum, in each minor level, of the source less its major means.
func (a *Absorber) minorTotals(totals, means []float64, values source) {
	clear(totals)
	buffer := make([]float64, blockRows)
	for from, n := 0, len(a.major.Of); from < n && len(totals) > 0; from += blockRows {
		block := buffer[:min(blockRows, n-from)]
		values(block, from)
		for j, level := range a.major.Of[from:][:len(block)] {
			block[j] -= means[level]
		}
		a.weigh(block, from)
		for k, f := range a.minor {
			own := totals[a.first[k]:]
			for j, level := range f.Of[from:][:len(block)] {
				own[level] += block[j]
			}
		}
	}
}

// addMinor adds to each row of a block its minor levels' effects.
func (a *Absorber) addMinor(block []float64, from int, effects []float64) {
	for k, f := range a.minor {
		own := effects[a.first[k]:]
		for j, level := range f.Of[from:][:len(block)] {
			block[j] += own[level]
		}
	}
}

func (a *Absorber) weigh(block []float64, from int) {
	if a.w == nil {
		return
	}
	for j, w := range a.w[from:][:len(block)] {
		block[j] *= w
		if w == 0 {
			block[j] = 0
		}
	}
}

// moments returns y's weighted mean, and its weighted sum of squares about that.
func (a *Absorber) moments(y []float64) (mean, spread float64) {
	var origin, mass, total float64 // Measured from one of its values, a constant has no spread at all.
	for i, v := range y {
		if w := num.Weight(a.w, i); w > 0 {
			if mass == 0 {
				origin = v
			}
			mass, total = mass+w, total+w*(v-origin)
		}
	}
	if mass == 0 {
		return 0, 0
	}
	mean = origin + total/mass
	for i, v := range y {
		if w := num.Weight(a.w, i); w > 0 {
			spread += w * (v - mean) * (v - mean)
		}
	}
	return mean, spread
}
