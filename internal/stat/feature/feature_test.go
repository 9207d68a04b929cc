package feature

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/io/table"
)

var (
	age    = table.Numbers("age", []float64{2, math.NaN(), 4, 9, 5})
	region = table.Texts("region", []string{"c", "a", "", "c", "b"})
)

func TestExpandMarksLevelsAndGapsAndImputesTheMean(t *testing.T) {
	const bAndC = "{region = b [0 0 0 0 1] true} {region = c [1 0 0 1 0] true} {region is missing [0 0 1 0 0] true}]"
	for _, c := range []struct {
		column *table.Column
		coding Coding
		want   string
	}{
		{age, OneHot, "[{age [2 5 4 9 5] false} {age is missing [0 1 0 0 0] true}]"},
		{region, OneHot, "[{region = a [0 1 0 0 0] true} " + bAndC},
		{region, Contrasts, "[" + bAndC},
		{table.Texts("side", []string{"left", "right"}), OneHot, "[{side = right [0 1] true}]"},
		{table.Numbers("empty", []float64{math.NaN()}), OneHot, "[]"},
	} {
		if got := fmt.Sprint(Expand(c.column, c.coding)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestSeenLearnsFromItsRowsAndReadsEveryRow(t *testing.T) {
	for _, c := range []struct {
		column *table.Column
		rows   []int32
		want   []string
	}{
		{region, []int32{0, 3, 4}, []string{"region = c 2 [1 0 0 1 0]"}}, // Without a, the reference is b.
		{region, []int32{2}, []string{"region is missing 1 [0 0 1 0 0]"}},
		{region, []int32{}, nil},
		{age, []int32{0, 2}, []string{"age 2 [2 NaN 4 9 5]"}},
		{age, nil, []string{"age 4 [2 NaN 4 9 5]", "age is missing 1 [0 1 0 0 0]"}},
	} {
		var got []string
		for _, term := range Seen(c.column, c.rows) {
			got = append(got, fmt.Sprint(term.Name, " ", term.Rows, term.Fill(make([]float64, 5))))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("on rows %v got %q, want %q", c.rows, got, c.want)
		}
	}
}

func TestCommonestKeepsTiesInOrderAndLeavesOutTheRare(t *testing.T) {
	if got := Counts(region, nil); !slices.Equal(got, []int{1, 1, 2}) {
		t.Errorf("the counts are %v", got)
	}
	for fewest, want := range [][]int32{{2, 1, 3, 0}, {2, 1, 3}, {2}} {
		if got := Commonest([]int{0, 1, 2, 1}, fewest); !slices.Equal(got, want) {
			t.Errorf("with at least %d rows got %v, want %v", fewest, got, want)
		}
	}
}
