package scorer

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

func TestAFormulaIsWhatItsPageSays(t *testing.T) {
	bins := Column{From: 0, Steps: []Step{Bin([]float64{1, 2})}}
	trees := &Formula{Columns: []Column{bins, {From: 1}}, Trees: []Tree{{
		Splits: []Split{{Leaf: 0, Column: 0, First: 3, Last: 0}, {Leaf: 1, Column: 1, Bins: []int{0, 2}}},
		Values: []float64{10, 20, 30},
	}}}
	terms := &Formula{
		Columns: []Column{{From: 0, Steps: []Step{Fill(0)}}},
		Terms:   []Term{{Weight: 2, Factors: []Factor{{0, Rising, 1}, {0, Linear, 0}}}},
	}
	m := Model{
		Inputs: []Input{{"x", table.Number, nil}, {"c", table.Category, []string{"b", "d"}}},
		Folds:  [][]*Formula{{trees}, {Through(terms, Line(1, -1))}},
	}
	rows, err := m.Read(4, []*table.Column{
		table.Numbers("x", []float64{2, 3, math.NaN(), 3}), table.Texts("c", []string{"b", "d", "d", "a"}),
	})
	if err = cmp.Or(err, m.Check()); err != nil {
		t.Fatal(err)
	}
	// The trees give 10, 20, 20 and 30, and the terms 1 - 4, 1 - 12, 1 and 1 - 12.
	if got := m.HeldOut(rows, []int32{0, 1, 0, 0})[0]; !slices.Equal(got, []float64{10, -11, 20, 30}) {
		t.Errorf("the held-out scores are %v", got)
	}
	if got := m.Mean(rows)[0]; !slices.Equal(got, []float64{3.5, 4.5, 10.5, 9.5}) {
		t.Errorf("the means are %v", got)
	}
}

func TestTreesOfAnySizeSendEachRowThroughTheirSplitsInTurn(t *testing.T) {
	defer func(was bool) { kernel.SIMD = was }(kernel.SIMD)
	r := rand.New(rand.NewPCG(1, 2))
	rows := Rows{1100, num.Map(3, func(int) []float64 {
		return num.Map(1100, func(int) float64 { return float64(r.IntN(256)) })
	})}
	for _, size := range []int{0, 1, 255, 256, 900} {
		tree := Tree{Values: num.Map(size+1, func(leaf int) float64 { return float64(leaf) })}
		for k := range size {
			first := uint8(r.IntN(256))
			tree.Splits = append(tree.Splits, Split{int32(r.IntN(k + 1)), int32(r.IntN(3)), first, first + 100, nil})
		}
		want := make([]float64, rows.Len)
		for k, s := range tree.Splits {
			for i, v := range rows.Columns[s.Column] {
				if want[i] == float64(s.Leaf) && uint8(v)-s.First <= 100 {
					want[i] = float64(k + 1)
				}
			}
		}
		assembled := kernel.SIMD
		for _, kernel.SIMD = range []bool{false, assembled} {
			if !slices.Equal(rows.Score(&Formula{Trees: []Tree{tree}})[0], want) {
				t.Errorf("a tree of %d splits misroutes rows", size)
			}
		}
	}
}
