package kernel

import "math"

// Pair holds a gradient and a hessian in the place of their packed form, until [Pack] knows their scale.
func Pair(gradient, hessian float32) int64 {
	return int64(math.Float32bits(gradient))<<32 | int64(math.Float32bits(hessian))
}

// golden is 2^32 over the golden ratio. Its multiples spread evenly over any regular subset of the rows.
const golden = 0x9e3779b9

// phases holds the first four multiples of golden, and the step to the next four, each beside a zero for the hessian.
var phases = [10]uint32{3: golden, 5: 2 * golden % (1 << 32), 7: 3 * golden % (1 << 32), 9: 4 * golden % (1 << 32)}

// Pack scales each [Pair] and rounds it to two 32-bit integers. Gradients are
// dithered by up to half a unit, or millions of equal ones would all err one way.
func Pack(pairs []int64, gradientScale, hessianScale float32) {
	done := vectors(len(pairs), 4)
	if done > 0 {
		packSIMD(pairs[:done], Pair(gradientScale, hessianScale), &phases)
	}
	for i := done; i < len(pairs); i++ {
		dither := float32(float32(int32(uint32(i)*golden)) * 0x1p-32)
		g := float32(math.Float32frombits(uint32(pairs[i]>>32))*gradientScale) + dither
		h := math.Float32frombits(uint32(pairs[i])) * hessianScale
		pairs[i] = int64(math.RoundToEven(float64(g)))<<32 | int64(math.RoundToEven(float64(h)))
	}
}

// Squared takes its leaf's step from each row's residual, and writes the [Pair] of the weighted squared error.
// It returns the sums of the absolute gradients and of their squares.
func Squared(
	pairs []int64, residuals []float64, weights []float32, leaves []uint8, steps *[256]float64,
) (absolute, squares float64) {
	const lanes = 4
	var sums [2][lanes]float64
	n, done := len(pairs), 0
	residuals, weights, leaves = residuals[:n], weights[:n], leaves[:n]
	if amd64 {
		done = vectors(n, lanes)
	}
	if done > 0 {
		squaredAVX2(pairs[:done], residuals, weights, leaves, steps, &sums)
	}
	for i := done; i < n; i++ {
		residuals[i] -= steps[leaves[i]]
		g := float64(float64(weights[i]) * residuals[i])
		pairs[i] = Pair(float32(g), weights[i])
		sums[0][i&(lanes-1)] += math.Abs(g)
		sums[1][i&(lanes-1)] += float64(g * g)
	}
	for lane := range lanes {
		absolute, squares = absolute+sums[0][lane], squares+sums[1][lane]
	}
	return absolute, squares
}

// maxOdds bounds the odds that [Logistic] keeps, and their inverse.
const maxOdds = 1e12

// Logistic multiplies each row's odds against a 1 by its leaf's factor, and
// writes the [Pair] of the log loss. A row's weight is negative if its target
// is 0. It returns the sums of the absolute gradients and of the hessians.
func Logistic(
	pairs []int64, odds, weights []float32, leaves []uint8, factors *[256]float32,
) (gradients, hessians float64) {
	const block = 4096 // few enough rows to sum in float32
	for from := 0; from < len(pairs); from += block {
		to := min(from+block, len(pairs))
		sums := logisticBlock(pairs[from:to], odds[from:to], weights[from:to], leaves[from:to], factors)
		for lane := range 8 {
			gradients, hessians = gradients+float64(sums[0][lane]), hessians+float64(sums[1][lane])
		}
	}
	return gradients, hessians
}

func logisticBlock(pairs []int64, odds, weights []float32, leaves []uint8, factors *[256]float32) (sums [2][8]float32) {
	done := vectors(len(pairs), 8)
	if done > 0 {
		logisticSIMD(pairs[:done], odds, weights, leaves, factors, &sums)
	}
	for i := done; i < len(pairs); i++ {
		e := min(max(odds[i]*factors[leaves[i]], 1/maxOdds), maxOdds)
		odds[i] = e
		w, p := weights[i], 1/(1+e)
		misses := [2]float32{e * p, p} // the chance of the other class, for a 1 and for a 0
		g, h := w*misses[math.Float32bits(w)>>31], abs(w*misses[0]*p)
		pairs[i] = Pair(g, h)
		sums[0][i&7] += abs(g)
		sums[1][i&7] += h
	}
	return sums
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// Step adds to each row's value the step of its leaf.
func Step[T int64 | float64](values []T, leaves []uint8, steps *[256]T) {
	leaves = leaves[:len(values)]
	i := 0
	for ; i+4 <= len(values); i += 4 {
		v, l := (*[4]T)(values[i:i+4]), (*[4]uint8)(leaves[i:i+4])
		v[0] += steps[l[0]]
		v[1] += steps[l[1]]
		v[2] += steps[l[2]]
		v[3] += steps[l[3]]
	}
	for ; i < len(values); i++ {
		values[i] += steps[leaves[i]]
	}
}
