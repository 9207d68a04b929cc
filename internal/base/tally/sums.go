package tally

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// Sums are what is kept of some rows.
type Sums struct {
	Groups []Group // everyone, and then each level of each `by` column
	// Heaviest holds the rows or, once they are summed, the clusters with the largest of each term.
	Heaviest Heaviest

	// These come from [Clusters.Finish].
	products map[[2]int][]float64 // of the clusters' totals, for a group and one that is not before it
	clusters []int                // in each group
	cells    map[int]*Cells
}

// A Group is the sums over one group's rows.
type Group struct {
	Rows          int
	Terms, Totals []float64
	Products      []float64 // of each row's terms, as a square matrix
}

// Sum adds up a block's rows, given their positions in the table.
func (b *Book) Sum(positions []int32) (*Sums, error) {
	for kind, written := range [][][]float64{term: b.written, total: b.totals} {
		if k := slices.IndexFunc(written, func(rows []float64) bool { return rows == nil }); k >= 0 {
			return nil, fmt.Errorf("internal error, please report it: a block lacks %s", (*b.entries(kind))[k].Name)
		}
	}
	s := &Sums{Groups: make([]Group, len(b.groups))}
	for g, rows := range b.groups {
		if g == 0 || len(rows) > 0 {
			s.Groups[g] = b.sumOf(g)
		}
	}
	terms := make([]float64, len(b.Terms))
	for i := 0; i < b.rows && !b.Clustered; i++ {
		s.Heaviest.offer(positions[i], b.row(terms, i))
	}
	return s, nil
}

func (b *Book) row(terms []float64, i int) []float64 {
	for k, written := range b.written {
		terms[k] = written[i]
	}
	return terms
}

func (b *Book) sumOf(group int) Group {
	n, rows := len(b.Terms), b.groups[group]
	terms := num.Map(n, func(k int) []float64 { return num.Take(b.written[k], rows) })
	g := Group{Rows: cmp.Or(len(rows), b.rows), Products: make([]float64, n*n)}
	g.Terms = num.Map(n, func(k int) float64 { return num.Sum(terms[k]) })
	g.Totals = num.Map(len(b.Totals), func(k int) float64 { return b.totals[k][group] })
	for j := range n {
		for k := 0; k <= j; k += 4 {
			four := dots(terms[j], terms[k], terms[min(k+1, j)], terms[min(k+2, j)], terms[min(k+3, j)])
			for l, product := range four {
				other := min(k+l, j)
				g.Products[j*n+other], g.Products[other*n+j] = product, product
			}
		}
	}
	return g
}

// dots takes four products at once, since one alone waits on each addition.
func dots(x, a, b, c, d []float64) [4]float64 {
	var xa, xb, xc, xd float64
	a, b, c, d = a[:len(x)], b[:len(x)], c[:len(x)], d[:len(x)]
	for i, v := range x {
		xa, xb, xc, xd = xa+v*a[i], xb+v*b[i], xc+v*c[i], xd+v*d[i]
	}
	return [4]float64{xa, xb, xc, xd}
}

// Add takes in the sums of later rows, and may keep their memory.
func (s *Sums) Add(later *Sums) {
	if len(s.Groups) == 0 {
		s.Groups = make([]Group, len(later.Groups))
	}
	for k, more := range later.Groups {
		g := &s.Groups[k]
		g.Rows += more.Rows
		g.Terms, g.Totals = num.Added(g.Terms, more.Terms), num.Added(g.Totals, more.Totals)
		g.Products = num.Added(g.Products, more.Products)
	}
	for _, u := range later.Heaviest.Units {
		s.Heaviest.offer(u.Position, u.Terms)
	}
}

// Squares returns the sum of the rows' squared influence, whatever their clusters. It is 1 in a book that has rows.
func (b *Book) Squares(g Gradient) float64 {
	if b.Writing() {
		return 1
	}
	return g.between(b.sums.Groups[g.group(len(b.Terms))].Products, g, len(b.Terms))
}

// Product returns the sum, over the independent rows or clusters, of the product of their influence on two
// estimates. The two are for one group, or for two levels of one column.
func (b *Book) Product(g, h Gradient) float64 {
	n := len(b.Terms)
	if b.Writing() || len(g.Slopes) == 0 || len(h.Slopes) == 0 {
		return math.NaN()
	}
	if g.group(n) > h.group(n) {
		g, h = h, g
	}
	matrix := b.sums.products[[2]int{g.group(n), h.group(n)}]
	if !b.Clustered && g.group(n) == h.group(n) {
		matrix = b.sums.Groups[g.group(n)].Products
	}
	if matrix == nil {
		return 0
	}
	return g.between(matrix, h, n)
}

// Independent counts the rows or clusters that an estimate draws on.
func (b *Book) Independent(g Gradient) int {
	if b.Writing() || len(g.Slopes) == 0 {
		return 0
	}
	return b.sums.Independent(g.group(len(b.Terms)))
}

// Independent counts a group's clusters or, if there are none, its rows.
func (s *Sums) Independent(group int) int {
	if s.clusters != nil {
		return s.clusters[group]
	}
	return s.Groups[group].Rows
}

// Heaviest keeps, for each term, the units in which it is largest. Those with most influence are among them.
type Heaviest struct {
	Units  []Unit // in the order that they came
	floors []float64
}

// A Unit is a row or a cluster.
type Unit struct {
	Position int32 // of its first row
	Terms    []float64
}

const heaviestKept = 16

func (h *Heaviest) offer(position int32, terms []float64) {
	if h.floors == nil {
		h.floors = make([]float64, len(terms))
	}
	for k, v := range terms {
		if math.Abs(v) > h.floors[k] {
			h.Units = append(h.Units, Unit{position, slices.Clone(terms)})
			break
		}
	}
	if len(h.Units) >= 2*heaviestKept*len(terms) {
		h.prune()
	}
}

func (h *Heaviest) prune() {
	kept := make([]bool, len(h.Units))
	for k := range h.floors {
		size := func(u int32) float64 { return math.Abs(h.Units[u].Terms[k]) }
		order := num.Every(len(h.Units))
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(size(b), size(a)) })
		for _, u := range order[:heaviestKept] {
			kept[u], h.floors[k] = true, size(u)
		}
	}
	h.Units = num.Take(h.Units, num.Where(len(kept), func(u int) bool { return kept[u] }))
}
