package terms

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/dense/fma"
)

const (
	blockRows = 496 // a multiple of vec.Lanes that is no power of two, which would crowd a few cache sets
	// keptCells is the most feature values that a sample stores. A larger one encodes its rows again on each pass.
	keptCells = 1 << 23
	// farthest bounds a standardised feature, so that products of four stay finite.
	farthest = 1e6
)

// A Sample is the training rows of a regression in blocks, with the quadratic
// model of their deviance around some fit. It is not safe for concurrent use.
type Sample struct {
	Target
	Encoder *dense.Encoder
	Rows    int
	Folds   int // the parts that the rows are dealt into, for cross-validation

	blocks    []block
	low, high []float32 // bounds on each feature
	glances   [][]float32
	wide      []float64 // scratch for the encoder
	narrow    []float32 // scratch for the features of a block that keeps none
}

// A block is some rows of one fold. Its vectors are padded with rows of weight zero.
type block struct {
	fold int
	rows []int32
	x    vec.Matrix // a feature a row; empty if the sample is too large to keep it
	// The deviance of scores near the fit is about the sum of (response - root·score)².
	root, response []float32
}

// NewSample deals the training rows of d into at most that many folds. It is centred on the constant fit.
func NewSample(d learn.Data, target Target, encoder *dense.Encoder, folds int, seed num.Seed) *Sample {
	s, width := unsampled(target, encoder, len(d.Train)), encoder.Width()
	parts := [][]int32{d.Train}
	if folds > 1 {
		parts = d.Deal(folds, seed)
	}
	s.Folds = len(parts)
	for fold, part := range parts {
		for rows := range slices.Chunk(part, blockRows) {
			n := vec.Pad(len(rows))
			b := block{fold: fold, rows: rows, root: make([]float32, n), response: make([]float32, n)}
			if s.Rows*width <= keptCells {
				b.x = s.encode(make([]float32, width*n), rows, nil)
			}
			for j := range rows {
				s.centre(b, j, s.Start)
			}
			s.blocks = append(s.blocks, b)
		}
	}
	return s
}

// unsampled returns a sample that holds none of its rows.
func unsampled(target Target, encoder *dense.Encoder, rows int) *Sample {
	width := encoder.Width()
	return &Sample{
		Target: target, Encoder: encoder, Rows: rows,
		low: slices.Repeat([]float32{-farthest}, width), high: slices.Repeat([]float32{farthest}, width),
	}
}

// SearchBytes bounds the memory of a [Search].
func SearchBytes(rows, cols int) int64 { return Bytes(min(rows, 8*searchRows), cols) + 24*int64(rows) }

// Bytes bounds the memory of a sample and its pools.
func Bytes(rows, cols int) int64 {
	width := int64(2*cols + dense.MaxLevels)
	const gramBytes = 8 * 6 * 400 // for each term: its products with the chosen terms, in each fold
	return 64*int64(rows) + 4*min(keptCells, int64(rows)*width) + 16*blockRows*width + gramBytes*(width+2000)
}

// Null returns the best constant model.
func (s *Sample) Null() Model { return Model{Terms: []Term{{}}, Beta: []float64{s.Start}} }

func (s *Sample) encode(dst []float32, rows []int32, at []learn.Setting) vec.Matrix {
	n, width := len(rows), s.Encoder.Width()
	s.wide = slices.Grow(s.wide[:0], width*n)[:width*n]
	s.Encoder.Fill(s.wide, rows, at)
	if dst == nil {
		s.narrow = slices.Grow(s.narrow[:0], width*vec.Pad(n))
		dst = s.narrow
	}
	x := vec.View(dst, width, vec.Pad(n))
	for f := range width {
		fma.Narrow(x.Row(f), s.wide[f*n:][:n], s.low[f], s.high[f])
		clear(x.Row(f)[n:])
	}
	return x
}

func (s *Sample) features(b block) vec.Matrix {
	if b.x.Cols > 0 {
		return b.x
	}
	return s.encode(nil, b.rows, nil)
}

// Columns returns each feature over the training rows, which for a sample of one fold are in order.
func (s *Sample) Columns() [][]float64 {
	out := num.Map(s.Encoder.Width(), func(int) []float64 { return make([]float64, 0, s.Rows) })
	for _, b := range s.blocks {
		x := s.features(b)
		for f := range out {
			for _, v := range x.Row(f)[:len(b.rows)] {
				out[f] = append(out[f], float64(v))
			}
		}
	}
	return out
}

// Glance returns a few hundred of a feature's values, evenly spread over the rows, in increasing order.
func (s *Sample) Glance(feature int32) []float32 {
	if s.glances == nil {
		s.glances = make([][]float32, s.Encoder.Width())
		step, j := 1+s.Rows/256, 0
		for _, b := range s.blocks {
			for x := s.features(b); j < len(b.rows); j += step {
				for f := range s.glances {
					s.glances[f] = append(s.glances[f], x.Row(f)[j])
				}
			}
			j -= len(b.rows)
		}
		for _, values := range s.glances {
			slices.Sort(values)
		}
	}
	return s.glances[feature]
}

// Fence keeps the features of rows predicted later near the range of the
// training rows. Products and hinges are not to be trusted far beyond it.
func (s *Sample) Fence() {
	low, high := make([]float32, len(s.low)), make([]float32, len(s.high))
	for _, b := range s.blocks {
		widen(low, high, s.features(b))
	}
	s.fenceAt(low, high)
}

// widen moves each feature's bounds out to hold its values in x.
func widen(low, high []float32, x vec.Matrix) {
	for f := range low {
		low[f], high[f] = fma.Widen(low[f], high[f], x.Row(f))
	}
}

func (s *Sample) fenceAt(low, high []float32) {
	for f := s.Encoder.Arm; f < len(low); f++ {
		s.low[f], s.high[f] = 1.5*low[f], 1.5*high[f]
	}
}

// centre expands the deviance of row j of b around a score, and returns the deviance there.
func (s *Sample) centre(b block, j int, score float64) float64 {
	y, w := s.Row(b.rows[j])
	mean := s.Mean(score)
	curvature := s.Curvature(mean)
	response := score + (y-mean)/curvature
	root := math.Sqrt(w * curvature)
	b.root[j], b.response[j] = float32(root), float32(root*response)
	return w * s.Deviance(y, score)
}

// Centre expands the deviance around m, and returns the deviance of m.
func (s *Sample) Centre(m Model) float64 {
	deviance, scratch := 0.0, make([]float32, 2*blockRows)
	for _, b := range s.blocks {
		for j, score := range m.score(scratch, s.features(b))[:len(b.rows)] {
			deviance += s.centre(b, j, float64(score))
		}
	}
	return deviance
}

// Step takes Newton's step from one model to the next, halved until the
// deviance plus the penalty is no worse. It centres the sample on the model
// that it returns, with how much better that is.
func (s *Sample) Step(from, next Model, penalty func(Model) float64) (Model, float64) {
	before := s.Centre(from) + penalty(from)
	m := next
	for share := 0.5; share > 0.01; share /= 2 {
		if gain := before - s.Centre(m) - penalty(m); gain >= 0 {
			return m, gain
		}
		m = from.Towards(next, share)
	}
	s.Centre(from)
	return from, 0
}

// Scores returns the scores of m for any rows, under the settings at.
func (s *Sample) Scores(ctx context.Context, m Model, rows []int32, at []learn.Setting) ([]float64, error) {
	out, scratch := make([]float64, 0, len(rows)), make([]float32, 2*blockRows)
	for part := range slices.Chunk(rows, blockRows) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, score := range m.score(scratch, s.encode(nil, part, at))[:len(part)] {
			out = append(out, float64(score))
		}
	}
	return out, nil
}

// Answer answers q with m, turning each score into a prediction by the steps.
func (s *Sample) Answer(ctx context.Context, m Model, q learn.Query, steps []scorer.Step) (learn.Output, error) {
	out := learn.Output{Notes: s.Encoder.Notes}
	if q.Keep {
		out.Scorer = s.Scorer(m, steps...)
	}
	for _, at := range q.At {
		scores, err := s.Scores(ctx, m, q.Rows, at)
		if err != nil {
			return learn.Output{}, err
		}
		scorer.Apply(steps, scores)
		out.Values = append(out.Values, scores)
	}
	return out, nil
}
