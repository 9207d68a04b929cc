package tally

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A Key names the rows of one cluster that are in one group and one stratum.
type Key struct {
	Cluster        uint64 // a hash of its label
	Group, Stratum int32
}

// Cells hold the totals of the terms under some keys.
type Cells struct {
	Keys      []Key
	Positions []int32   // of each one's first row
	Terms     []float64 // key after key

	places map[Key]int
}

// Of returns the k-th key's totals.
func (c *Cells) Of(k int) []float64 {
	n := len(c.Terms) / len(c.Keys)
	return c.Terms[k*n:][:n]
}

func (c *Cells) add(key Key, position int32, terms []float64) {
	if k, known := c.places[key]; known {
		num.Added(c.Of(k), terms)
		return
	}
	if c.places == nil {
		c.places = map[Key]int{}
	}
	c.places[key] = len(c.Keys)
	c.Keys, c.Positions, c.Terms = append(c.Keys, key), append(c.Positions, position), append(c.Terms, terms...)
}

// Cells totals a block's rows by cluster. The other arguments are as in [Book.Sum].
func (b *Book) Cells(clusters []uint64, strata []int32, members [][]int32, positions []int32) *Cells {
	c, terms := &Cells{}, make([]float64, len(b.Terms))
	for g, rows := range append([][]int32{num.Every(b.rows)}, members...) {
		for _, i := range rows {
			c.add(Key{clusters[i], int32(g), strata[i]}, positions[i], b.row(terms, int(i)))
		}
	}
	return c
}

// A Shelf holds cells outside memory. Keep returns what fetches them again.
type Shelf func(*Cells) (fetch func() (*Cells, error), err error)

// Clusters brings together the parts of each cluster, wherever its rows lie, in bounded memory.
// It deals them into buckets by their hash, shelves those as they fill, and then sums one bucket at a time.
type Clusters struct {
	shelf   Shelf
	buckets []bucket
	held    int // numbers
}

type bucket struct {
	Cells
	shelved []func() (*Cells, error)
}

// Held is how many numbers [Clusters] keeps in memory, beside a bucket of about as many.
const Held = 1 << 22

// FewClusters is the most clusters of a group whose cells are kept, for a small-sample interval.
const FewClusters = 2048

// NewClusters makes room for at most that many cells, of that many terms.
func NewClusters(cells, terms int, shelf Shelf) *Clusters {
	return &Clusters{shelf: shelf, buckets: make([]bucket, 1+cells*terms/Held)}
}

// Add takes in the cells of later rows.
func (c *Clusters) Add(later *Cells) error {
	for k, key := range later.Keys {
		b := &c.buckets[key.Cluster%uint64(len(c.buckets))]
		before := len(b.Terms)
		b.add(key, later.Positions[k], later.Of(k))
		c.held += len(b.Terms) - before
	}
	if c.held < Held {
		return nil
	}
	c.held = 0
	for k := range c.buckets {
		b := &c.buckets[k]
		fetch, err := c.shelf(&b.Cells)
		if err != nil {
			return err
		}
		b.Cells, b.shelved = Cells{}, append(b.shelved, fetch)
	}
	return nil
}

// Finish completes the sums of all rows with those of their clusters. Column gives each group's `by` column.
func (c *Clusters) Finish(ctx context.Context, s *Sums, column []int) error {
	s.products, s.clusters, s.cells = map[[2]int][]float64{}, make([]int, len(s.Groups)), map[int]*Cells{}
	for k := range c.buckets {
		b, all := c.buckets[k], &Cells{}
		c.buckets[k] = bucket{}
		for _, fetch := range append(b.shelved, func() (*Cells, error) { return &b.Cells, ctx.Err() }) {
			some, err := fetch()
			if err != nil {
				return err
			}
			for j, key := range some.Keys {
				all.add(key, some.Positions[j], some.Of(j))
			}
		}
		s.addClusters(all, column)
	}
	return nil
}

// addClusters takes in some clusters, each with all of its cells.
func (s *Sums) addClusters(c *Cells, column []int) {
	order := num.Every(len(c.Keys))
	slices.SortFunc(order, func(a, b int32) int {
		x, y := c.Keys[a], c.Keys[b]
		return cmp.Or(cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.Group, y.Group), cmp.Compare(a, b))
	})
	var groups []int // of the present cluster
	var totals []Unit
	for j, k := range order {
		key, group := c.Keys[k], int(c.Keys[k].Group)
		if !slices.Contains(groups, group) {
			groups, totals = append(groups, group), append(totals, Unit{Position: c.Positions[k]})
			s.clusters[group]++
		}
		s.keepCell(key, c.Positions[k], c.Of(int(k)))
		last := &totals[len(totals)-1]
		last.Terms = num.Added(last.Terms, c.Of(int(k)))
		if j == len(order)-1 || c.Keys[order[j+1]].Cluster != key.Cluster {
			s.addCluster(groups, totals, column)
			groups, totals = groups[:0], totals[:0]
		}
	}
}

func (s *Sums) keepCell(key Key, position int32, terms []float64) {
	group := int(key.Group)
	if s.clusters[group] > FewClusters {
		delete(s.cells, group)
		return
	}
	if s.cells[group] == nil {
		s.cells[group] = &Cells{}
	}
	s.cells[group].add(key, position, terms)
}

// addCluster takes in one cluster's totals in each of its groups, of which everyone is the first.
func (s *Sums) addCluster(groups []int, totals []Unit, column []int) {
	s.Heaviest.offer(totals[0].Position, totals[0].Terms)
	n := len(totals[0].Terms)
	for a, g := range groups {
		for b := a; b < len(groups) && column[groups[b]] == column[g]; b++ {
			pair := [2]int{g, groups[b]}
			if s.products[pair] == nil {
				s.products[pair] = make([]float64, n*n)
			}
			products := s.products[pair]
			for j, x := range totals[a].Terms {
				row := products[j*n:][:n]
				for k, y := range totals[b].Terms {
					row[k] += x * y
				}
			}
		}
	}
}
