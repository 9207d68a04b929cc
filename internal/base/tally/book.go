// Package tally lets an estimator work on more rows than memory holds.
//
// An estimate is a function of a few weighted sums, and its variance one of the products of their terms. So an
// estimator names each sum, and is run three ways. On a sample, it shows which sums it needs. On each block of rows,
// it writes down their terms. On the sums of all blocks, it gives the estimate, whose influence is then its gradient
// in the sums.
package tally

import (
	"fmt"
	"iter"
	"math"

	"github.com/causal/causal/internal/base/num"
)

// A Layout lists the sums that some estimators need.
type Layout struct {
	Terms  []Entry // those whose sampling error counts
	Totals []Entry // those that are taken as known
	Fixed  []Entry // what the sample decided, for every block to follow
	// Clustered says that the rows come in clusters.
	Clustered bool
}

// An Entry is a sum with its value in the sample, whose bits JSON keeps even if it is not finite.
type Entry struct {
	Name string
	Bits uint64
}

// A Book stands between estimators and their rows. It is not safe for concurrent use.
type Book struct {
	Layout
	places [kinds]map[string]int

	// While it is being written, it has rows.
	open    bool // to new entries
	rows    int
	weights []float64
	written [][]float64 // by term and row
	groups  [][]int32   // the rows of each group, if it is to be summed; nil is everyone's
	totals  [][]float64 // by entry and group
	scratch []float64

	sums *Sums // once it is being read
}

// The kinds of entry.
const (
	term = iota
	total
	fixed
	kinds
)

func newBook(l Layout) *Book {
	b := &Book{Layout: l}
	for kind := range kinds {
		b.places[kind] = map[string]int{}
		for k, e := range *b.entries(kind) {
			b.places[kind][e.Name] = k
		}
	}
	return b
}

func (b *Book) entries(kind int) *[]Entry { return [...]*[]Entry{&b.Terms, &b.Totals, &b.Fixed}[kind] }

// Pilot returns the book of a sample, which learns its Layout from what the estimators ask.
func Pilot(rows int, weights []float64, clustered bool) *Book {
	b := newBook(Layout{Clustered: clustered})
	b.open, b.rows, b.weights = true, rows, weights
	return b
}

// Block returns the book of one block. It keeps each row's terms, and answers with the sample's
// sums, so that the estimators take the course that they took there.
func Block(l Layout, rows int, weights []float64) *Book {
	b := newBook(l)
	b.rows, b.weights = rows, weights
	b.written = make([][]float64, len(l.Terms))
	return b
}

// Summing readies a block's book for [Book.Sum]. Members lists each group's rows but everyone's.
func (b *Book) Summing(members [][]int32) {
	b.groups, b.totals = append([][]int32{nil}, members...), make([][]float64, len(b.Totals))
	b.scratch = make([]float64, b.rows)
}

// Whole returns the book that answers with the sums of all rows.
func Whole(l Layout, sums *Sums) *Book {
	b := newBook(l)
	b.sums = sums
	return b
}

// Writing reports whether the book has rows, so that no estimate from it is wanted. A nil Book has none.
func (b *Book) Writing() bool { return b != nil && b.sums == nil }

// Sums returns what [Whole] was given.
func (b *Book) Sums() *Sums { return b.sums }

// Influence returns each of a block's rows' influence on an estimate for everyone, given its gradient.
func (b *Book) Influence(g Gradient) []float64 {
	influence := make([]float64, b.rows)
	for place, slope := range g.all() {
		for i, v := range b.written[place] {
			influence[i] += slope * v
		}
	}
	return influence
}

// A Page holds one group's sums for one comparison.
type Page struct {
	book       *Book
	scope      string
	group      int
	unweighted bool
}

// Page returns a page, or nil from a nil Book. Group 0 is everyone.
func (b *Book) Page(group int, scope ...string) *Page {
	if b == nil {
		return nil
	}
	return &Page{book: b, scope: fmt.Sprintf("%q", scope), group: group}
}

// Unweighted returns the page for terms that have the rows' weights in them already.
func (p *Page) Unweighted() *Page {
	return &Page{book: p.book, scope: p.scope, group: p.group, unweighted: true}
}

// Book returns the book that the page is in.
func (p *Page) Book() *Book { return p.book }

// Cells returns the group's totals by cluster and stratum, or nil if it has no clusters or too many.
func (p *Page) Cells() *Cells { return p.book.sums.cells[p.group] }

// Total returns the weighted sum of f.
func (p *Page) Total(name string, f func(i int) float64) float64 {
	sum, k := p.enter(total, name, f)
	if p.book.sums != nil {
		return p.book.sums.Groups[p.group].Totals[k]
	}
	return sum
}

// Term returns the weighted sum of f, and its place in a [Gradient].
func (p *Page) Term(name string, f func(i int) float64) (sum float64, place int32) {
	sum, k := p.enter(term, name, f)
	if p.book.sums != nil {
		sum = p.book.sums.Groups[p.group].Terms[k]
	}
	return sum, int32(p.group*len(p.book.Terms) + k)
}

// Fixed returns what decide gives in the sample. A nil Page calls it.
func (p *Page) Fixed(name string, decide func() float64) float64 {
	if p == nil {
		return decide()
	}
	value, _ := p.find(fixed, name, decide)
	return value
}

func (p *Page) enter(kind int, name string, f func(i int) float64) (inSample float64, k int) {
	b, weights := p.book, p.book.weights
	if p.unweighted {
		weights = nil
	}
	write := func(rows []float64) []float64 {
		for i := range rows {
			rows[i] = num.Weight(weights, i) * f(i)
		}
		return rows
	}
	inSample, k = p.find(kind, name, func() float64 { return num.Sum(write(make([]float64, b.rows))) })
	switch {
	case kind == term && b.written != nil && b.written[k] == nil:
		b.written[k] = write(make([]float64, b.rows))
	case kind == total && b.totals != nil && b.totals[k] == nil:
		rows := write(b.scratch)
		b.totals[k] = num.Map(len(b.groups), func(g int) float64 { return num.Sum(num.Take(rows, b.groups[g])) })
	}
	return inSample, k
}

func (p *Page) find(kind int, name string, compute func() float64) (value float64, k int) {
	b, name := p.book, p.scope+" "+name
	k, known := b.places[kind][name]
	switch entries := b.entries(kind); {
	case known:
	case b.open:
		bits := math.Float64bits(compute())
		k, *entries = len(*entries), append(*entries, Entry{name, bits})
		b.places[kind][name] = k
	default:
		panic("the sample did not ask for the sum " + name)
	}
	return math.Float64frombits((*b.entries(kind))[k].Bits), k
}

// A Gradient is an estimate's derivative in some of one group's terms. Nil Places are 0, 1, 2 and so on.
type Gradient struct {
	Places []int32
	Slopes []float64
}

// GradientOf pairs what an estimate's Influence returns.
func GradientOf(places []int32, slopes []float64) Gradient { return Gradient{places, slopes} }

func (g Gradient) all() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for j, slope := range g.Slopes {
			place := j
			if g.Places != nil {
				place = int(g.Places[j])
			}
			if !yield(place, slope) {
				return
			}
		}
	}
}

// At returns the influence of one row or cluster, given its terms.
func (g Gradient) At(terms []float64) (influence float64) {
	for place, slope := range g.all() {
		influence += slope * terms[place%len(terms)]
	}
	return influence
}

// ForEveryone reports whether the gradient is in the terms, so many, of the first group.
func (g Gradient) ForEveryone(terms int) bool { return len(g.Slopes) > 0 && g.group(terms) == 0 }

// group returns the group whose terms the gradient is in.
func (g Gradient) group(terms int) int {
	if g.Places == nil {
		return 0
	}
	return int(g.Places[0]) / terms
}

// between returns g·M·h, for a square matrix over one group's terms and another's.
func (g Gradient) between(matrix []float64, h Gradient, terms int) (sum float64) {
	for place, slope := range g.all() {
		sum += slope * h.At(matrix[place%terms*terms:][:terms])
	}
	return sum
}
