package mlp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/vec"
)

const (
	defaultRate = 0.01
	smallBatch  = 32
	largeBatch  = 128
	mostSteps   = 3000
	checkEvery  = 50 // the fewest steps between looks at the held-out rows
	patience    = 5  // looks without a gain that end a fit

	// The penalties, in units of the pull that chance gives a useless input.
	groupPenalty = 1.25
	groupEasing  = 3.0
	layerDecay   = 0.1
	effectDecay  = 1.0

	shrinkEvery = 4    // steps between applications of the penalties
	mostHeldOut = 4000 // rows enough to say when to stop
)

// A trainer fits one network by Adam, and keeps a running average of its weights.
type trainer struct {
	*examples
	*neural.Trainer
	train, heldOut []int32 // places among the examples
	random         *rand.Rand
	batch          *batch
	rate           float64
	next           int // the place in train of the next batch
}

func newTrainer(e *examples, train, heldOut []int32, rate float64, r *rand.Rand) *trainer {
	size := smallBatch
	for size < largeBatch && size*100 < len(train) {
		size *= 2
	}
	t := &trainer{
		examples: e, train: train, heldOut: heldOut[:min(len(heldOut), mostHeldOut)],
		random: r, rate: rate, next: len(train), batch: e.newBatch(size),
		Trainer: neural.NewTrainer(e.shape().Zero()),
	}
	t.W.Randomise(r, firstSpread, 1) // Every effect starts at zero.
	t.W.Biases()[0] = float32(e.target.Start)
	return t
}

// run returns the averaged weights that did best on the held-out rows or, if there are none, the last.
func (t *trainer) run(ctx context.Context) (neural.Weights, error) {
	best, least, bestStep := t.W.Zero(), math.Inf(1), 0
	between := max(checkEvery, len(t.heldOut)/t.batch.X.Rows*3)
	for t.Steps < mostSteps && t.Steps-bestStep < max(patience*between, bestStep/3) {
		if err := ctx.Err(); err != nil {
			return best, err
		}
		for range min(between, mostSteps-t.Steps) {
			t.advance()
		}
		if loss := t.loss(); loss <= least {
			if loss <= least*(1-1e-3) {
				bestStep = t.Steps
			}
			least = loss
			copy(best.All, t.Average.All)
		}
	}
	return best, nil
}

// advance takes one step.
func (t *trainer) advance() {
	b := t.batch
	var rows [largeBatch]int32
	for k := range b.X.Rows {
		if t.next == len(t.train) {
			t.random.Shuffle(len(t.train), func(i, j int) { t.train[i], t.train[j] = t.train[j], t.train[i] })
			t.next = 0
		}
		rows[k] = t.train[t.next]
		t.next++
	}
	b.load(t.x, rows[:b.X.Rows])
	b.Forward(t.W)
	for k, i := range rows[:b.X.Rows] {
		b.blame(k, float32(t.weight[i]*(t.target.Mean(b.score(k))-t.y[i])))
	}
	t.Step(b.Batch, t.rate)
	if t.Steps%shrinkEvery == 0 {
		t.shrink()
		t.Blend(float32(min(1, shrinkEvery/(4+float64(t.Steps)/6))))
	}
}

// shrink applies the penalties. Adam measures a gradient in units of a batch's
// noise, in which chance alone gives a useless input a steady pull of
// √(batch/rows). A group lasso of that size removes such inputs, and eases off
// for those that have grown. The later layers decay, or they would grow to undo it.
func (t *trainer) shrink() {
	chance := shrinkEvery * t.rate * math.Sqrt(min(1, float64(t.batch.X.Rows)/float64(len(t.train))))
	t.W.ShrinkInputs(groupPenalty*chance*math.Sqrt(units), groupEasing)
	later := t.W.Second.Data[:(units-1)*units]
	vec.Blend(later, later, float32(1-layerDecay*chance), 0)
	for u := range units - 1 {
		row := t.W.Third.Row(u)
		row[0] *= float32(1 - layerDecay*chance)
		for head := 1; head < t.batch.arm.Cols; head++ {
			row[head] *= float32(max(0, 1-effectDecay*chance))
		}
	}
}

// loss returns the averaged network's deviance on the held-out rows.
func (t *trainer) loss() float64 {
	total := 0.0
	for rows := range slices.Chunk(t.heldOut, t.batch.X.Rows) {
		t.batch.load(t.x, rows)
		t.batch.Forward(t.Average)
		for k, i := range rows {
			total += t.weight[i] * t.target.Deviance(t.y[i], t.batch.score(k))
		}
	}
	return total
}
