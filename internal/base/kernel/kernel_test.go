package kernel

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/causal/causal/internal/base/num"
)

// sameBits holds what a kernel makes of random input in assembly to what it makes of it in plain Go.
func sameBits[T any](t *testing.T, run func(r *rand.Rand) T) {
	if !SIMD {
		t.Skip("this processor runs plain Go only")
	}
	defer func() { SIMD = true }()
	for trial := range 300 {
		SIMD = true
		fast := run(num.Seed(trial).Rand())
		SIMD = false
		if plain := run(num.Seed(trial).Rand()); !reflect.DeepEqual(fast, plain) { // A NaN fails this too.
			t.Fatalf("trial %d: the assembly gives %v, and the plain Go %v", trial, fast, plain)
		}
	}
}

func bytesBelow(r *rand.Rand, n, limit int) []uint8 {
	return num.Map(n, func(int) uint8 { return uint8(r.IntN(limit)) })
}

func words(r *rand.Rand, n int) []int64 {
	return num.Map(n, func(int) int64 { return int64(r.Uint64()) })
}

func TestRouteAndRowsChangeNoBit(t *testing.T) {
	type routed struct {
		moved  []uint64
		leaves []uint8
		rows   []int32
	}
	sameBits(t, func(r *rand.Rand) routed {
		var set Set
		if r.IntN(2) == 0 {
			first := uint8(r.IntN(256))
			set = Range(first, first+uint8(r.IntN(255)))
		} else {
			for _, bin := range bytesBelow(r, r.IntN(200), 256) {
				set.Add(bin)
			}
		}
		n := 64 * r.IntN(6)
		moved, leaves := make([]uint64, n/64), bytesBelow(r, n, 3)
		Route(moved, leaves, bytesBelow(r, n, 256), &set, uint8(r.IntN(3)), uint8(r.IntN(256)))
		bag := num.Map(n/64, func(int) uint64 { return r.Uint64() })
		return routed{moved, leaves, Rows(make([]int32, n+Slack), moved, bag, r.IntN(10))}
	})
}

func TestHistogramChangesNoBit(t *testing.T) {
	sameBits(t, func(r *rand.Rand) uint64 {
		const n = 50
		sums := make([]Bins, 1+r.IntN(2*maxStrip))
		rows := num.Map(n+Slack, func(int) int32 { return r.Int32N(n) })
		stride := len(sums) + r.IntN(2)*(8+r.IntN(8))
		matrix := bytesBelow(r, n*stride+Slack, 256)[:n*stride]
		Histogram(sums, matrix, stride, rows[:r.IntN(n)], words(r, n))
		if stride > len(sums) {
			Histogram(sums, matrix, stride, rows[:r.IntN(n)], nil)
		}
		mixed := uint64(0) // All the bins would be slow to compare, and too many to print.
		for _, bins := range sums {
			for _, sum := range bins {
				mixed = mixed*golden + uint64(sum)
			}
		}
		return mixed
	})
}

func TestSumsChangeNoBit(t *testing.T) {
	sameBits(t, func(r *rand.Rand) [4][]int64 {
		n := r.IntN(40)
		whole, shifted, running, part := words(r, n), words(r, n), words(r, n), words(r, n)
		Subtract(whole, part)
		AddShifted(shifted, part, 1<<r.IntN(33)-1, int64(r.Uint64()))
		Accumulate(running, part)
		return [4][]int64{whole, shifted, running, part}
	})
}

func TestBestCutChangesNoBit(t *testing.T) {
	sameBits(t, func(r *rand.Rand) int {
		size := int64(4) << r.IntN(20) // Small sums tie, and meet the floor exactly.
		left := num.Map(r.IntN(70), func(int) int64 { return (r.Int64N(size)-size/2)<<32 | 1<<30 | r.Int64N(size) })
		penalty := float32(r.Int64N(size / 2))
		return BestCut(left, Node{
			Gradient: float32(r.Int64N(size) - size/2), Hessian: float32(size) + 2*penalty,
			Penalty: penalty, Floor: penalty + float32(1+r.Int64N(size/2)), Mask: 1<<30 - 1,
		})
	})
}

func TestPackChangesNoBit(t *testing.T) {
	sameBits(t, func(r *rand.Rand) []int64 {
		pairs := num.Map(r.IntN(70), func(int) int64 { return Pair(float32(r.NormFloat64()), float32(r.IntN(99))) })
		Pack(pairs, float32(math.Exp(15*r.Float64())), float32(r.IntN(9))/4) // Hessians then fall on halves.
		return pairs
	})
}

func TestLogisticChangesNoBit(t *testing.T) {
	type loss struct {
		pairs               []int64
		odds                []float32
		gradients, hessians float64
	}
	sameBits(t, func(r *rand.Rand) loss {
		n := r.IntN(70)
		anyOdds := func(int) float32 { return float32(math.Exp(10 * r.NormFloat64())) } // some past maxOdds
		l := loss{pairs: make([]int64, n), odds: num.Map(n, anyOdds)}
		weights := num.Map(n, func(int) float32 { return float32(r.NormFloat64()) * float32(r.IntN(9)) })
		factors := [256]float32(num.Map(256, anyOdds))
		l.gradients, l.hessians = Logistic(l.pairs, l.odds, weights, bytesBelow(r, n, 256), &factors)
		return l
	})
}

func TestSquaredChangesNoBit(t *testing.T) {
	type loss struct {
		pairs             []int64
		residuals         []float64
		absolute, squares float64
	}
	sameBits(t, func(r *rand.Rand) loss {
		n, normal := r.IntN(200), func(int) float64 { return r.NormFloat64() }
		l := loss{pairs: make([]int64, n), residuals: num.Map(n, normal)}
		weights, steps := num.Map(n, func(int) float32 { return r.Float32() }), [256]float64(num.Map(256, normal))
		l.absolute, l.squares = Squared(l.pairs, l.residuals, weights, bytesBelow(r, n, 256), &steps)
		return l
	})
}
