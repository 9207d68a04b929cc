// Package mlp is the learner of kind mlp: the mean of a few small neural
// networks, each stopped early on different rows.
//
// A network has two hidden layers of smooth units. In a pooled fit the arm is
// not an input: it multiplies a head of its own, which is added to the level,
// so that the average effect is one unpenalised weight.
package mlp

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/terms"
	"github.com/causal/causal/pipeline/spec"
)

const (
	nets      = 2
	parts     = 6       // a network holds out one of this many parts of the rows
	mostCells = 1 << 24 // the most feature values stored
	mostRows  = 200_000 // a network has the steps to see these twice
)

// New returns the learner. Its options are the rate, and whether to stop early.
func New(s spec.Learner) (learn.Learner, error) {
	l := learner{rate: cmp.Or(s.Rate, defaultRate), stop: s.EarlyStop == nil || *s.EarlyStop}
	return l, learn.Takes(s, "rate", "early_stop")
}

type learner struct {
	rate float64
	stop bool
}

func (learner) Bytes(rows, cols int) int64 {
	width := int64(2*cols + dense.MaxLevels)
	return 64*int64(rows) + 4*min(mostCells, int64(rows)*width) + 8192*width
}

func (l learner) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	encoder := dense.New(d)
	all := d
	d = d.Thin(min(mostRows, mostCells/(1+encoder.Width())), seed.For("rows"))
	target := terms.NewTarget(d)
	if target.Constant || encoder.Width() == 0 {
		return target.Flat(q), nil
	}
	dealt := d.Deal(parts, seed.For("parts"))
	e := newExamples(encoder, &target, slices.Concat(dealt...))
	networks := make([]neural.Weights, min(nets, len(dealt)))
	err := num.For(ctx, len(networks), func(ctx context.Context, k int) (err error) {
		r := seed.At(k).Rand()
		train, heldOut := num.Every(len(d.Train)), []int32(nil)
		if l.stop {
			train, heldOut = holdOut(train, dealt, k, r)
		}
		networks[k], err = newTrainer(e, train, heldOut, l.rate, r).run(ctx)
		return err
	})
	out := learn.Output{Notes: append(encoder.Notes, learn.Thinned("the neural network", d, all)...)}
	if q.Keep && err == nil {
		out.Scorer = e.scorer(networks)
	}
	for k := 0; k < len(q.At) && err == nil; k++ {
		out.Values = append(out.Values, make([]float64, len(q.Rows)))
		err = e.predict(ctx, out.Values[k], networks, q.Rows, q.At[k])
	}
	return out, err
}

// holdOut takes the k-th part, in a random order, out of places that run through the parts in turn.
func holdOut(places []int32, parts [][]int32, k int, r *rand.Rand) (train, heldOut []int32) {
	start := len(slices.Concat(parts[:k]...))
	heldOut = slices.Clone(places[start:][:len(parts[k])])
	r.Shuffle(len(heldOut), func(i, j int) { heldOut[i], heldOut[j] = heldOut[j], heldOut[i] })
	return slices.Delete(places, start, start+len(heldOut)), heldOut
}

// Examples are the training rows as a network reads them.
type examples struct {
	encoder      *dense.Encoder
	target       *terms.Target
	arms, inputs int
	x            vec.Matrix
	y, weight    []float64
}

func newExamples(encoder *dense.Encoder, target *terms.Target, rows []int32) *examples {
	n, width := len(rows), encoder.Width()
	e := &examples{
		encoder: encoder, target: target, arms: min(encoder.Arm, heads-1),
		x: vec.New(n, width), y: make([]float64, n), weight: make([]float64, n),
	}
	e.inputs = width - e.arms + 1
	e.encode(e.x, rows, nil)
	for k, i := range rows {
		e.y[k], e.weight[k] = target.Row(i)
	}
	return e
}

func (e *examples) shape() neural.Shape {
	return neural.Shape{Inputs: e.inputs, Units: units, Outputs: 1 + e.arms}
}

func (e *examples) newBatch(rows int) *batch { return newBatch(rows, e.shape()) }

// encode writes the features of rows. Beyond three standard deviations they
// grow as a logarithm, so that no outlier or rare level throws a step.
func (e *examples) encode(x vec.Matrix, rows []int32, at []learn.Setting) {
	const step = 256
	scratch, out := make([]float64, min(step, len(rows))*x.Cols), x.Data
	for part := range slices.Chunk(rows, step) {
		e.encoder.Fill(scratch, part, at)
		for f := range x.Cols {
			for j, v := range scratch[f*len(part):][:len(part)] {
				if size := math.Abs(v); size > bend {
					v = math.Copysign(bend+math.Log1p(min(size, farthest)-bend), v)
				}
				out[j*x.Cols+f] = float32(v)
			}
		}
		out = out[len(part)*x.Cols:]
	}
}

// predict writes the networks' mean prediction for each of rows.
func (e *examples) predict(
	ctx context.Context, out []float64, networks []neural.Weights, rows []int32, at []learn.Setting,
) error {
	const step = 64
	b, x, every := e.newBatch(step), vec.New(step, e.x.Cols), num.Every(step)
	scores, value := make([]float64, step), e.target.Value()
	for part := range slices.Chunk(rows, step) {
		if err := ctx.Err(); err != nil {
			return err
		}
		e.encode(x, part, at)
		b.load(x, every[:len(part)])
		for _, w := range networks {
			b.Forward(w)
			for k := range part {
				scores[k] = b.score(k)
			}
			scorer.Apply(value, scores[:len(part)])
			for k := range part {
				out[k] += scores[k] / float64(len(networks))
			}
		}
		out = out[len(part):]
	}
	return nil
}
