package tally

import (
	"testing"

	"github.com/causal/causal/internal/base/num"
)

// Three blocks each hold a part of every cluster, and there are enough to fill the shelf.
func TestAClustersPartsMeetAcrossBlocksAndTheShelf(t *testing.T) {
	const clusters, terms = 3000, 40
	shelved := 0
	c := NewClusters(3*clusters, terms, func(cells *Cells) (func() (*Cells, error), error) {
		kept := *cells
		shelved++
		return func() (*Cells, error) { return &kept, nil }, nil
	})
	c.buckets = make([]bucket, 3)
	for block := range 3 {
		cells := &Cells{}
		for k := range clusters {
			cells.add(Key{Cluster: uint64(k), Stratum: int32(block % 2)}, int32(k), num.Filled(terms, float64(k%2+1)))
		}
		c.held += Held * (block % 2)
		if err := c.Add(cells); err != nil {
			t.Fatal(err)
		}
	}
	s := &Sums{Groups: make([]Group, 1)}
	if err := c.Finish(t.Context(), s, []int{-1}); err != nil {
		t.Fatal(err)
	}
	g := GradientOf(nil, []float64{1})
	// Half of the clusters total 3, and half 6.
	book, want := Whole(Layout{Terms: make([]Entry, terms), Clustered: true}, s), clusters/2*(9.0+36)
	if got := book.Product(g, g); got != want || book.Independent(g) != clusters || shelved == 0 {
		t.Errorf("got %v in %d clusters, after shelving %d times; want %v", got, book.Independent(g), shelved, want)
	}
}
