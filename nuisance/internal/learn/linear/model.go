package linear

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/dense/fma"
)

const (
	blockRows = 512  // rows encoded at a time, few enough to stay in cache
	maxWidth  = 4000 // features beyond which a Gram matrix is too slow to be of use
)

// A model is a regression's design matrix, an intercept and then the encoded
// features, which exists only a block at a time.
type model struct {
	learn.Data
	encoder *dense.Encoder
	width   int
	mean    float64 // of the target
	unit    float64 // scales the weights to mean 1
}

// newModel standardises the features exactly if they are to be penalised, and otherwise well enough for the algebra.
func newModel(d learn.Data, penalised bool) (*model, error) {
	sample := d.Train
	if !penalised {
		const enough = 4096
		sample = thin(d.Train, len(d.Train)/enough)
	}
	encoder := dense.NewFrom(d, sample)
	if encoder.Width() > maxWidth {
		width, limit := num.Count(encoder.Width()), num.Count(maxWidth)
		return nil, fault.New("the covariates make %s terms, and a linear learner takes at most %s", width, limit).
			In("learners").Try("use the boost learner, or fewer covariates")
	}
	mean, weight := meanOf(d)
	return &model{Data: d, encoder: encoder, width: encoder.Width() + 1, mean: mean, unit: 1 / weight}, nil
}

func (m *model) weight(i int32) float64 { return num.Weight(m.W, i) * m.unit }

// A span is a block's rows, with which of the lists swept they come from, and their place in it.
type span struct {
	rows         []int32
	list, offset int
}

// blocksOf cuts lists of rows into blocks. In the table's order, each finds in the cache what its neighbours have read.
func blocksOf(lists ...[]int32) (blocks []span) {
	for list, rows := range lists {
		for offset := 0; offset < len(rows); offset += blockRows {
			blocks = append(blocks, span{rows[offset:min(offset+blockRows, len(rows))], list, offset})
		}
	}
	slices.SortStableFunc(blocks, func(a, b span) int { return cmp.Compare(a.rows[0], b.rows[0]) })
	return blocks
}

// A block is some rows of the design matrix, stored a feature after another.
type block struct {
	span
	x    []float64
	u, v []float64 // scratch, an entry a row
}

// combine sets dst to X·beta.
func (b block) combine(dst, beta []float64) { fma.Combine(dst, b.x, beta) }

// project adds X'·r to dst.
func (b block) project(dst, r []float64) { fma.Project(dst, b.x, r) }

// gram adds X'·diag(w)·X to the lower triangle of dst. It overwrites the block and w.
func (b block) gram(dst, w []float64) {
	if slices.ContainsFunc(w, func(v float64) bool { return v != 1 }) {
		for j, v := range w {
			w[j] = math.Sqrt(v)
		}
		fma.Scale(b.x, w)
	}
	fma.Gram(dst, b.x, len(b.x)/len(b.rows))
}

// thin returns about one in so many of many rows, in short runs spread evenly, which are quick to read.
// It returns few rows whole.
func thin(rows []int32, oneIn int) []int32 {
	const run = 64
	if len(rows) < manyRows {
		return rows
	}
	sample := make([]int32, 0, len(rows)/oneIn+run)
	for stretch := range slices.Chunk(rows, oneIn*run) {
		sample = append(sample, stretch[:min(run, len(stretch))]...)
	}
	return sample
}

// fill encodes the block's rows under the settings at.
func (m *model) fill(b block, at []learn.Setting) {
	for j := range b.rows {
		b.x[j] = 1
	}
	m.encoder.Fill(b.x[len(b.rows):], b.rows, at)
}

// spaces holds the memory of blocks, which would otherwise be most of a fit's garbage.
var spaces = sync.Pool{New: func() any { return new([]float64) }}

// sweep calls visit for each block of rows, with size totals to add to, and returns their sum.
// The blocks are cut into parts by their number alone, so the sum has one order at any thread count.
func (m *model) sweep(
	ctx context.Context, blocks []span, at []learn.Setting, size int, visit func(b block, totals []float64),
) ([]float64, error) {
	const mostParts, mostTotals, leastRows = 16, 1 << 21, 16 * blockRows
	rows := 0
	for _, b := range blocks {
		rows += len(b.rows)
	}
	parts := max(1, min(mostParts, rows/leastRows, mostTotals/(size+1)))
	totals := make([][]float64, parts)
	err := num.For(ctx, parts, func(ctx context.Context, part int) error {
		totals[part] = make([]float64, size)
		space := spaces.Get().(*[]float64)
		defer spaces.Put(space)
		*space = slices.Grow((*space)[:0], (m.width+2)*min(blockRows, rows))
		scratch := (*space)[:cap(*space)]
		for k := part * len(blocks) / parts; k < (part+1)*len(blocks)/parts && ctx.Err() == nil; k++ {
			n := len(blocks[k].rows)
			b := block{span: blocks[k], u: scratch[:n], v: scratch[n : 2*n], x: scratch[2*n:][:m.width*n]}
			m.fill(b, at)
			visit(b, totals[part])
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for _, part := range totals[1:] {
		floats.Add(totals[0], part)
	}
	return totals[0], nil
}
