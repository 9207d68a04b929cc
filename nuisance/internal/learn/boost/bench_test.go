package boost

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// study draws 17 continuous, 7 binary and 6 count columns, and holds out every fifth row.
func study(rows int, binary bool) (learn.Data, learn.Query) {
	random := num.Seed(1).Rand()
	d := learn.Data{Binary: binary, Train: num.Where(rows, func(i int) bool { return i%5 != 0 })}
	for j := range 30 {
		d.X = append(d.X, table.Numbers("", num.Map(rows, func(int) float64 {
			switch z := random.NormFloat64(); {
			case j < 17:
				return z
			case j < 24:
				return max(0, math.Copysign(1, z-0.4))
			default:
				return min(13, math.Floor(2*math.Exp(z/2)))
			}
		})))
	}
	d.Y = num.Map(rows, func(i int) float64 {
		x := func(j int) float64 { return d.X[j].Values()[i] }
		f := x(0) + math.Sin(2*x(1)) + 0.6*x(17)*x(2) + 0.3*x(3)*x(3) + 0.3*x(4)*x(5) + 0.1*x(24) + 0.5*x(18) - 0.7
		if binary {
			return max(0, math.Copysign(1, num.Sigmoid(f/2)-random.Float64()))
		}
		return f + random.NormFloat64()
	})
	return d, learn.Query{Rows: num.Where(rows, func(i int) bool { return i%5 == 0 }), At: [][]learn.Setting{nil}}
}

func BenchmarkFit(b *testing.B) {
	shallow := Options{Rounds: 200, Depth: 4, Rate: 0.05, Bins: 64, MinLeaf: 10, RowShare: 0.7, ColumnShare: 0.3}
	for _, c := range []struct {
		rows    int
		options Options
	}{
		{1_000, shallow}, {5_000, shallow}, {5_000, Options{Depth: 3}}, {50_000, Options{}}, {100_000, Options{}},
		{1_000_000, Options{}},
	} {
		for _, binary := range []bool{false, true} {
			b.Run(fmt.Sprintf("rows=%d,depth=%d,binary=%t", c.rows, c.options.Depth, binary), func(b *testing.B) {
				d, q := study(c.rows, binary)
				ctx := num.WithThreads(b.Context(), 1)
				for b.Loop() {
					out, err := c.options.Predict(ctx, d, q, 1)
					if err != nil {
						b.Fatal(err)
					}
					miss := floats.Distance(out.Values[0], num.Take(d.Y, q.Rows), 2)
					b.ReportMetric(miss*miss/float64(len(q.Rows)), "mse")
				}
			})
		}
	}
}
