package table

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
)

var gap = math.NaN()

func texts(c *Column) []string { return num.Map(c.Len(), c.Text) }

func TestKindFollowsTheValues(t *testing.T) {
	mixed := Numbers("a", []float64{0, 1, gap, 2})
	if mixed.Kind() != Number || mixed.Missing() != 1 || mixed.Take([]int32{0, 1, 2}).Kind() != Binary ||
		mixed.Take([]int32{2}).Kind() != Number {
		t.Errorf("0, 1, a gap and 2 make a %s with %d missing", mixed.Kind(), mixed.Missing())
	}
}

func TestTheSameTextsMakeTheSameColumnHoweverCoded(t *testing.T) {
	want := Texts("a", []string{"b", "", "a", "b"})
	got := Categories("other", []float64{3, gap, 1, 0}, []string{"b", "a", "unused", "b"})
	if got.Hash() != want.Hash() || !slices.Equal(got.Levels(), []string{"a", "b"}) ||
		!slices.Equal(texts(got), []string{"b", "", "a", "b"}) {
		t.Errorf("got %q with the levels %q", texts(got), got.Levels())
	}
	if taken := want.Take([]int32{3}); !slices.Equal(taken.Levels(), []string{"b"}) || want.Text(2) != "a" {
		t.Errorf("taking a row gives the levels %q, and leaves %q", taken.Levels(), texts(want))
	}
}

func TestLargeIdentifiersStayApart(t *testing.T) {
	c := Integers("id", []string{
		"9007199254740993", "9007199254740992", "", "5", "9007199254740993",
	}).Take([]int32{4, 3, 2, 1, 0}).Renamed("unit")
	codes, first := c.Groups()
	if !slices.Equal(codes, []int32{2, 0, -1, 1, 2}) || !slices.Equal(first, []int32{1, 3, 0}) ||
		c.Text(0) != "9007199254740993" {
		t.Errorf("%q are in the groups %v, first seen at %v", texts(c), codes, first)
	}
}

func TestHashTellsContentsApart(t *testing.T) {
	seen := map[[32]byte]bool{}
	for _, c := range []*Column{
		Numbers("a", []float64{2, 3}), Numbers("a", []float64{3, 2}), Dates("a", []float64{2, 3}),
		Texts("a", []string{"ab", "c"}), Texts("a", []string{"a", "bc"}),
		Integers("a", []string{"9007199254740992"}), Integers("a", []string{"9007199254740993"}),
	} {
		if seen[c.Hash()] {
			t.Errorf("the %s %q hashes as an earlier column does", c.Kind(), texts(c))
		}
		seen[c.Hash()] = true
	}
	if Numbers("a", []float64{gap}).Hash() != Numbers("b", []float64{-gap}).Hash() {
		t.Error("two gaps hash apart")
	}
}

func TestFormat(t *testing.T) {
	got := slices.Concat(texts(Numbers("a", []float64{math.Copysign(0, -1), 1234567.5, 1e-7, 1e21})),
		texts(Dates("a", []float64{-1, 0.5})))
	want := []string{"0", "1234567.5", "1e-07", "1e+21", "1969-12-31", "1970-01-01 12:00:00"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNewRefusesUnequalOrNamesakeColumns(t *testing.T) {
	a := Numbers("a", []float64{1})
	for _, other := range []*Column{a, Numbers("b", []float64{1, 2})} {
		if _, err := New(a, other); err == nil {
			t.Errorf("a table was made of %q and %q", a.Name(), other.Name())
		}
	}
}
