package boost

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

func everyRow(n int) []int32 { return num.Where(n, func(int) bool { return true }) }

func inSample(d learn.Data) learn.Query {
	return learn.Query{Rows: d.Train, At: [][]learn.Setting{nil}}
}

func mustFit(t *testing.T, o Options, d learn.Data, q learn.Query, start Offset) Result {
	t.Helper()
	r, err := o.Fit(t.Context(), d, q, start, 1)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// textbook is boosting in float64, trying every threshold on every row, for whole numbers below 12 and gaps.
func textbook(o Options, d learn.Data) []float64 {
	n := len(d.Y)
	link, start := func(s float64) float64 { return s }, num.Mean(d.Y, d.W)
	if d.Binary {
		link, start = num.Sigmoid, num.Logit(start)
	}
	scores, g, h := num.Filled(n, start), make([]float64, n), make([]float64, n)
	step := func(rows []int32) (value, gain float64) {
		gs, hs := num.Sum(num.Take(g, rows)), num.Sum(num.Take(h, rows))+o.L2*num.Sum(d.W)/float64(n)
		return gs / hs, gs * gs / hs
	}
	for range o.Rounds {
		for i, s := range scores {
			g[i], h[i] = num.Weight(d.W, i)*(d.Y[i]-link(s)), num.Weight(d.W, i)
			if d.Binary {
				h[i] *= link(s) * (1 - link(s))
			}
		}
		leaves := [][]int32{d.Train}
		for len(leaves) < o.Leaves {
			most, at, sides := 0.0, 0, [2][]int32{}
			for l, rows := range leaves {
				_, before := step(rows)
				for c := range len(d.X) * 24 {
					x, threshold, gapsLeft := d.X[c/24].Values(), float64(c%12), c%24 < 12
					left := func(i int32) bool { return x[i] < threshold || gapsLeft && math.IsNaN(x[i]) }
					a := slices.DeleteFunc(slices.Clone(rows), left)
					b := slices.DeleteFunc(slices.Clone(rows), func(i int32) bool { return !left(i) })
					_, gainA := step(a)
					_, gainB := step(b)
					if gain := gainA + gainB - before; len(a) > 0 && len(b) > 0 && gain > most {
						most, at, sides = gain, l, [2][]int32{a, b}
					}
				}
			}
			leaves = append(leaves, sides[1])
			leaves[at] = sides[0]
		}
		for _, rows := range leaves {
			value, _ := step(rows)
			for _, i := range rows {
				scores[i] += o.Rate * value
			}
		}
	}
	return num.Map(n, func(i int) float64 { return link(scores[i]) })
}

func TestMatchesTextbookBoosting(t *testing.T) {
	for c := range 4 {
		random, n := num.Seed(c).Rand(), 1100
		d := learn.Data{Binary: c%2 == 1, Train: everyRow(n)}
		for _, values := range []int{2, 3, 12, 5, 9} { // Some share a byte; the last has gaps.
			d.X = append(d.X, table.Numbers("", num.Map(n, func(int) float64 {
				if values == 9 && random.IntN(4) == 0 {
					return math.NaN()
				}
				return float64(random.IntN(values))
			})))
		}
		d.Y = num.Map(n, func(i int) float64 {
			y := d.X[0].Values()[i]*d.X[1].Values()[i] + math.Sin(d.X[2].Values()[i]) - d.X[3].Values()[i]/2 +
				random.NormFloat64()
			if !(d.X[4].Values()[i] < 4) {
				y++
			}
			if d.Binary {
				return max(0, math.Copysign(1, y))
			}
			return y
		})
		o := Options{Rounds: 6, Leaves: 5, Rate: 0.15, MinLeaf: 1}
		if c >= 2 {
			d.W, o.L2 = num.Map(n, func(int) float64 { return 5 * random.ExpFloat64() }), 3
		}
		got, want := mustFit(t, o, d, inSample(d), Offset{}).Values[0], textbook(o, d)
		for i := range got {
			if !near.Equal(got[i], want[i], 1e-5) {
				t.Fatalf("case %d, row %d: got %v, want %v", c, i, got[i], want[i])
			}
		}
	}
}

// awkward draws a regression with columns of every kind, and options to match.
func awkward(random *rand.Rand) (Options, learn.Data, learn.Query) {
	n := 2 + random.IntN(1500)
	d := learn.Data{
		Binary: random.IntN(2) == 0,
		Pooled: random.IntN(3) == 0,
		Train:  num.Where(n, func(i int) bool { return i%4 != 1 }),
	}
	d.Y = num.Map(n, func(int) float64 { return random.NormFloat64() / random.NormFloat64() })
	for range 1 + random.IntN(30) {
		distinct, gaps := 1<<random.IntN(11), random.IntN(3) == 0
		x := num.Map(n, func(i int) float64 {
			if gaps && random.IntN(5) == 0 {
				return math.NaN()
			}
			v := float64(random.IntN(distinct))
			d.Y[i] += math.Sin(v)
			return v
		})
		if random.IntN(4) == 0 {
			d.X = append(d.X, table.Categories("", x, num.Map(distinct, strconv.Itoa)))
		} else {
			d.X = append(d.X, table.Numbers("", x))
		}
	}
	if d.Binary {
		threshold := 10 * random.NormFloat64()
		d.Y = num.Map(n, func(i int) float64 { return max(0, math.Copysign(1, d.Y[i]-threshold)) })
	}
	if random.IntN(2) == 0 {
		d.W = num.Map(n, func(int) float64 { return math.Exp(3 * random.NormFloat64()) })
	}
	maybe := func(v float64) float64 { return v * float64(random.IntN(3)/2) }
	o := Options{
		Rounds: 8, Leaves: 2 + random.IntN(1<<random.IntN(9)), Rate: 1 - random.Float64(),
		Bins: 2 + random.IntN(254), MinLeaf: 1 + random.IntN(20),
		Depth: int(maybe(3)), RowShare: maybe(0.6), ColumnShare: maybe(0.4), L2: maybe(2), Holdout: maybe(0.2),
	}
	return o, d, learn.Query{Rows: everyRow(n), At: [][]learn.Setting{nil, {{Column: 0, Value: 0}}}}
}

func TestAssemblyChangesNoBit(t *testing.T) {
	if !kernel.SIMD {
		t.Skip("this processor runs plain Go only")
	}
	defer func() { kernel.SIMD = true }()
	for c := range 200 {
		o, d, q := awkward(num.Seed(c).Rand())
		kernel.SIMD = true
		fast := mustFit(t, o, d, q, Offset{})
		kernel.SIMD = false
		if plain := mustFit(t, o, d, q, Offset{}); !reflect.DeepEqual(fast, plain) { // A NaN fails this too.
			t.Errorf("case %d: the two paths differ under %+v", c, o)
		}
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	d, q := study(160_000, true) // enough rows to share out
	one, _ := Options{Rounds: 3}.Predict(num.WithThreads(t.Context(), 1), d, q, 1)
	three, _ := Options{Rounds: 3}.Predict(num.WithThreads(t.Context(), 3), d, q, 1)
	if one.Values == nil || !reflect.DeepEqual(one, three) {
		t.Error("one thread and three differ")
	}
}

func TestEveryNodeHasItsFewestRowsAndNoMoreDepth(t *testing.T) {
	for c := range 40 {
		o, d, q := awkward(num.Seed(c).Rand())
		o.RowShare, o.Holdout, o.MaxRules = 0, 0, 200
		for _, rule := range mustFit(t, o, d, q, Offset{}).Rules {
			rows := len(num.Where(len(d.Train), func(i int) bool { return rule.Holds(d.Train[i], nil) }))
			if rows < o.MinLeaf || o.Depth > 0 && len(rule) > o.Depth {
				t.Fatalf("case %d: a node at depth %d has %d rows under %+v", c, len(rule), rows, o)
			}
		}
	}
}

func TestAnOutlierDoesNotRoundTheOtherRowsAway(t *testing.T) {
	const n = 20_000
	x := num.Map(n, func(i int) float64 { return float64(i % 4) })
	d := learn.Data{
		X:     []*table.Column{table.Numbers("", append(x, 9))},
		Y:     append(slices.Clone(x), 1e12),
		Train: everyRow(n + 1),
	}
	for _, d.W = range [][]float64{nil, num.Filled(n+1, 2)} {
		got := mustFit(t, Options{Rounds: 100, Rate: 0.5, MinLeaf: 1}, d, inSample(d), Offset{}).Values[0]
		for i := range 4 {
			if !near.Equal(got[i], x[i], 1e-3) {
				t.Errorf("row %d: got %v, want %v", i, got[i], x[i])
			}
		}
	}
}

func TestTenMillionRowsKeepTheirMeans(t *testing.T) {
	slow.Test(t)
	if testing.Short() {
		t.Skip("needs 500 MB")
	}
	// The rate is 1 in 10,000 in even rows and 1 in 1,000 in odd ones.
	const n = 10_000_000
	d := learn.Data{Train: everyRow(n), Y: make([]float64, n)}
	d.X = []*table.Column{table.Numbers("", num.Map(n, func(i int) float64 { return float64(i % 2) }))}
	for i := 0; i < n; i += 2000 {
		d.Y[i+1], d.Y[i/20_000*20_000] = 1, 1
	}
	for _, d.Binary = range []bool{false, true} {
		got := mustFit(t, Options{Rounds: 6, Rate: 1}, d, learn.Query{Rows: []int32{0, 1}, At: [][]learn.Setting{nil}},
			Offset{}).Values[0]
		if !near.Relative(got[0], 1e-4, 0.01) || !near.Relative(got[1], 1e-3, 0.01) {
			t.Errorf("binary %t: the rates are %v", d.Binary, got)
		}
	}
}

func TestAPerfectOffsetIsKept(t *testing.T) {
	d, q := study(500, false)
	want := num.Take(d.Y, q.Rows)
	got := mustFit(t, Options{}, d, q, Offset{Train: d.Y, Query: [][]float64{want}}).Values[0]
	if !slices.Equal(got, want) {
		t.Errorf("the predictions moved from %v to %v", want[:3], got[:3])
	}
}

func TestStoppingEarlyIsNotFooledByClusters(t *testing.T) {
	// The target is noise that a cluster shares, and x names the cluster. Only new clusters show that it is noise.
	random := num.Seed(1).Rand()
	noise := num.Map(200, func(int) float64 { return random.NormFloat64() })
	d := learn.Data{Train: everyRow(4000), Y: num.Map(4000, func(i int) float64 { return noise[i/20] })}
	d.X = []*table.Column{table.Numbers("", num.Map(4000, func(i int) float64 { return float64(i / 20) }))}
	o := Options{Holdout: 0.3, MinLeaf: 5}
	byRow := mustFit(t, o, d, inSample(d), Offset{}).Rounds
	d.Cluster = num.Map(4000, func(i int) int32 { return int32(i / 20) })
	if byCluster := mustFit(t, o, d, inSample(d), Offset{}).Rounds; byRow < 90 || byCluster > 10 {
		t.Errorf("%d rounds by row and %d by cluster, want many and few", byRow, byCluster)
	}
}
