package terms

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// Moments are sums of products of terms and the response over some rows, under
// the weights of the sample's quadratic model.
type Moments struct {
	Energy float64     // the response with itself
	Target []float64   // each term with the response
	Gram   [][]float64 // Gram[j], once fetched, is term j with each term
}

// A Pool is the terms among which a learner chooses. The first is the
// intercept. It holds until its sample is centred again.
type Pool struct {
	Terms   []Term
	Folds   []Moments // of each fold
	Moments           // of all rows
	Square  []float64 // each term with itself

	sample *Sample
}

// NewPool takes the first moments of the terms, and the intercept's row of the Gram matrix.
func NewPool(ctx context.Context, s *Sample, terms []Term) (*Pool, error) {
	width := len(terms)
	fresh := func(int) Moments {
		m := Moments{Target: make([]float64, width), Gram: make([][]float64, width)}
		m.Gram[0] = make([]float64, width)
		return m
	}
	p := &Pool{
		Terms: terms, sample: s,
		Folds: num.Map(s.Folds, fresh), Moments: fresh(0), Square: make([]float64, width),
	}
	scratch := make([]float32, 4*blockRows)
	for _, b := range s.blocks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// One call of Dots meets a pair of terms with themselves, the intercept and the response.
		x, four, m := s.features(b), vec.View(scratch, 4, len(b.root)), &p.Folds[b.fold]
		copy(four.Row(2), b.root)
		copy(four.Row(3), b.response)
		for _, z := range b.response {
			m.Energy += float64(z) * float64(z)
		}
		for j := 0; j < width; j += 2 {
			pair := terms[j:min(j+2, width)]
			for k := range pair {
				pair[k].fill(four.Row(k), b.root, x)
			}
			dots := vec.Dots(four, four)
			for k := range pair {
				p.Square[j+k] += float64(dots[3*k])
				m.Gram[0][j+k] += float64(dots[4+k])
				m.Target[j+k] += float64(dots[6+k])
			}
		}
	}
	for _, m := range p.Folds {
		p.Energy += m.Energy
		add(p.Target, m.Target)
		add(p.Gram[0], m.Gram[0])
	}
	return p, nil
}

func add(total, part []float64) {
	for j, v := range part {
		total[j] += v
	}
}

// Fetch computes the rows of the Gram matrix for those of the wanted terms that lack one.
// It takes a pass over the sample, so it pays to ask for a dozen at once.
func (p *Pool) Fetch(ctx context.Context, wanted []int) error {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(j int) bool { return p.Gram[j] != nil })
	if len(wanted) == 0 {
		return nil
	}
	width := len(p.Terms)
	for _, m := range p.Folds {
		for _, j := range wanted {
			m.Gram[j] = make([]float64, width)
		}
	}
	height := (len(wanted) + 3) / 4 * 4
	var scratch []float32
	for _, b := range p.sample.blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		scratch = slices.Grow(scratch[:0], (height+2)*len(b.root))
		p.accumulate(b, wanted, vec.View(scratch, height+2, len(b.root)))
	}
	for _, j := range wanted {
		p.Gram[j] = p.Folds[0].Gram[j]
		if len(p.Folds) > 1 {
			p.Gram[j] = slices.Clone(p.Gram[j])
			for _, m := range p.Folds[1:] {
				add(p.Gram[j], m.Gram[j])
			}
		}
	}
	return nil
}

// accumulate adds a block's products.
// The first two rows of scratch take each pair of terms in turn, and the rest the wanted.
func (p *Pool) accumulate(b block, wanted []int, scratch vec.Matrix) {
	x, gram := p.sample.features(b), p.Folds[b.fold].Gram
	for k, j := range wanted {
		p.Terms[j].fill(scratch.Row(2+k), b.root, x)
	}
	for j := 0; j < len(p.Terms); j += 2 {
		pair := p.Terms[j:min(j+2, len(p.Terms))]
		for k := range pair {
			pair[k].fill(scratch.Row(k), b.root, x)
		}
		for first := 0; first < len(wanted); first += 4 {
			dots := vec.Dots(scratch.Part(2+first, 0, 4, scratch.Cols), scratch)
			for i, row := range wanted[first:min(first+4, len(wanted))] {
				for k := range pair {
					gram[row][j+k] += float64(dots[2*i+k])
				}
			}
		}
	}
}

// Spread returns a term's sum of squares about its mean.
func (p *Pool) Spread(j int) float64 {
	sums := p.Gram[0]
	if spread := p.Square[j] - sums[j]*sums[j]/sums[0]; spread > Precision*p.Square[j] {
		return spread
	}
	return 0
}

// Precision is the share of a term's square below which a remainder is rounding error.
const Precision = 1e-4

// Best returns at most count of the indices with a positive merit, the greatest first.
func Best(merit []float64, count int) []int {
	var order []int
	for j, m := range merit {
		if m > 0 {
			order = append(order, j)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(merit[b], merit[a]), a-b) })
	return order[:min(count, len(order))]
}
