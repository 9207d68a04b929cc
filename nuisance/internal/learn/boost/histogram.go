package boost

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/bin"
	"github.com/causal/causal/nuisance/internal/learn/boost/arena"
)

// histograms holds a fit's own copy of its bins, and sums gradients over them.
type histograms struct {
	features []bin.Feature
	memory   *arena.Arena
	layout   layout
	codes    [][]uint8 // by feature, then by the fit's row
	padded   int       // the number of the fit's rows, rounded up to whole words of a bit set

	// Where every tree uses every feature, the training rows are also kept row
	// by row, with features of few bins sharing a byte as its digits.
	bundles [][]digit // of each byte, highest first
	matrix  []uint8
	stride  int // the bytes of a row

	kept bool // the matrix has this tree's gradients

	sums  [][]kernel.Bins // for each thread; zero between builds
	spare [][]int64
	size  int // of a histogram of all features
}

// cachedBytes is the most of a matrix and its gradients that the caches are much help with.
var cachedBytes = 64 << 20

// keeps reports whether each row of the matrix also keeps its gradients. One too large
// for the caches does, so that a leaf's scattered rows cost one fetch from memory each.
func (h *histograms) keeps() bool { return h.stride > len(h.bundles) }

func newHistograms(p *problem, train, held []int32) *histograms {
	h := &histograms{features: p.features, memory: p.memory}
	h.padded = (len(train) + len(held) + len(p.query.At)*len(p.query.Rows) + 63) / 64 * 64
	for _, f := range p.features {
		codes := arena.Make[uint8](h.memory, h.padded)
		f.Gather(codes, train, nil)
		f.Gather(codes[len(train):], held, nil)
		for k, settings := range p.query.At {
			f.Gather(codes[len(train)+len(held)+k*len(p.query.Rows):], p.query.Rows, settings)
		}
		h.codes = append(h.codes, codes)
	}
	h.layout.arrange(p.features, num.Map(len(p.features), func(f int) int { return f }))
	h.size = h.layout.size
	if p.ColumnShare >= 1 && len(p.features) > 0 {
		h.bundle(len(train))
		h.stride = len(h.bundles)
		const manyLeaves = 16 // With fewer, a leaf's rows lie close together.
		if len(train) > cachedBytes/(h.stride+8) && p.Leaves >= manyLeaves && p.Depth >= bits.Len(manyLeaves) {
			h.stride = (h.stride+7)/8*8 + 8
		}
		h.fillMatrix(len(train))
	}
	h.sums = [][]kernel.Bins{arena.Make[kernel.Bins](h.memory, cmp.Or(len(h.bundles), 4))}
	return h
}

// bundle packs the features into bytes, largest first. A bundle saves an
// addition for each row but costs a few for each cell, so few rows get small ones.
func (h *histograms) bundle(rows int) {
	limit := min(256, rows/16)
	digits := num.Map(len(h.features), func(f int) digit { return newDigit(f, h.features[f].Count, h.codes[f][:rows]) })
	slices.SortStableFunc(digits, func(a, b digit) int { return cmp.Compare(b.base, a.base) })
	var cells []int
	for _, d := range digits {
		b := slices.IndexFunc(cells, func(c int) bool { return c*d.base <= limit })
		if b < 0 {
			b, cells, h.bundles = len(cells), append(cells, 1), append(h.bundles, nil)
		}
		cells[b] *= d.base
		h.bundles[b] = append(h.bundles[b], d)
	}
}

func (h *histograms) fillMatrix(rows int) {
	const block = 512 // rows of the matrix that stay in cache while their columns are filled
	stride := h.stride
	h.matrix = arena.Make[uint8](h.memory, rows*stride+kernel.Slack)[:rows*stride]
	for from := 0; from < rows; from += block {
		to := min(from+block, rows)
		for b, bundle := range h.bundles {
			place, out := 1, h.matrix[from*stride+b:]
			for _, d := range slices.Backward(bundle) {
				last := d.base - 1
				for i, code := range h.codes[d.feature][from:to] {
					out[i*stride] += uint8(min(int(code), last) * place)
				}
				place *= d.base
			}
		}
	}
}

// acquire returns a histogram with any contents.
func (h *histograms) acquire() []int64 {
	last := len(h.spare) - 1
	if last < 0 {
		return arena.Make[int64](h.memory, h.size)[:h.layout.size]
	}
	histogram := h.spare[last]
	h.spare = h.spare[:last]
	return histogram[:h.layout.size]
}

func (h *histograms) release(histogram []int64) {
	if histogram != nil {
		h.spare = append(h.spare, histogram)
	}
}

// build returns the histogram of some rows, which are in order.
func (h *histograms) build(ctx context.Context, rows []int32, packed []int64) []int64 {
	out := h.acquire()
	switch {
	case len(h.layout.features) == 0:
		out[h.layout.grand] = 0
		for _, row := range rows {
			out[h.layout.grand] += packed[row]
		}
	case h.matrix == nil:
		for features := range slices.Chunk(h.layout.features, 4) {
			sums, codes := (*[4]kernel.Bins)(h.sums[0]), make([][]uint8, 0, 4)
			for _, f := range features {
				codes = append(codes, h.codes[f])
			}
			kernel.Columns(sums, codes, rows, packed)
			for c, f := range features {
				kernel.Accumulate(out[h.layout.start[f]:], sums[c][:h.features[f].Count])
			}
		}
	default:
		sums := h.sum(ctx, rows, packed)
		for b, bundle := range h.bundles {
			h.unbundle(out, sums[b][:], bundle)
			for _, d := range bundle {
				f := d.feature
				d.spread(out[h.layout.start[f]:][:h.features[f].Count], h.codes[f], rows, packed)
			}
		}
	}
	h.layout.complete(out)
	return out
}

// sum adds up the rows' bins, on idle threads too if the rows are many.
// The sums are integers, so it does not matter how the rows are shared out.
func (h *histograms) sum(ctx context.Context, rows []int32, packed []int64) []kernel.Bins {
	const cellsPerThread = 1 << 20
	width := len(h.bundles)
	if h.kept {
		packed = nil
	}
	parts := min(len(rows)*width/cellsPerThread, num.Threads(ctx))
	if parts < 2 {
		kernel.Histogram(h.sums[0], h.matrix, h.stride, rows, packed)
		return h.sums[0]
	}
	for len(h.sums) < parts {
		h.sums = append(h.sums, arena.Make[kernel.Bins](h.memory, width))
	}
	err := num.For(context.WithoutCancel(ctx), parts, func(_ context.Context, p int) error {
		kernel.Histogram(h.sums[p], h.matrix, h.stride, rows[p*len(rows)/parts:(p+1)*len(rows)/parts], packed)
		return nil
	})
	if err != nil {
		panic(err) // Only a panic can fail the loop, so pass it on.
	}
	for _, part := range h.sums[1:parts] {
		for b := range part {
			kernel.AddShifted(h.sums[0][b][:], part[b][:], 0, 0)
		}
		clear(part)
	}
	return h.sums[0]
}

// unbundle writes the running sums of a bundle's digits, and zeroes its cells.
// Each value of the highest digit has a block of cells, and the blocks add up to the cells of the lower digits.
func (h *histograms) unbundle(out, cells []int64, bundle []digit) {
	for k, d := range bundle[:len(bundle)-1] {
		block := 1
		for _, lower := range bundle[k+1:] {
			block *= lower.base
		}
		kernel.Fold(out[h.layout.start[d.feature]:][:d.base], cells, block)
	}
	lowest := bundle[len(bundle)-1]
	kernel.Accumulate(out[h.layout.start[lowest.feature]:], cells[:lowest.base])
}
