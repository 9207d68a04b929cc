package train

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide/learn/agent"
)

const (
	batchRows   = 64
	units       = 32
	firstSpread = 1.5 // of what a unit of the first layer receives at the start
	usualRate   = 0.01
	usualSteps  = 4000

	// The penalties, in units of the pull that chance gives a useless input, as for the learner mlp.
	groupPenalty = 0.5
	groupEasing  = 3
	layerDecay   = 0.05
)

// A net is a network in training. With a basis, its outputs weight the basis's rows, to give a value for each action.
type net struct {
	*neural.Trainer
	batch         *neural.Batch
	basis, basisT vec.Matrix
	// values are a batch's outputs, and blame takes the loss's derivatives in them.
	values, blame vec.Matrix
	random        *rand.Rand
	rate          float64
	// chance is the pull that noise gives a useless input, in Adam's units.
	chance float64
	width  int
}

// newNet returns a network of plain outputs, which start at zero, to be trained on so many rows.
func newNet(inputs, outputs, rows int, seed num.Seed) *net {
	shape, r := neural.Shape{Inputs: inputs + 1, Units: units, Outputs: outputs}, seed.Rand()
	w := shape.Zero()
	w.Randomise(r, firstSpread, 0)
	n := &net{
		Trainer: neural.NewTrainer(w), batch: shape.Batch(batchRows), random: r, width: outputs,
		blame: vec.New(batchRows, vec.Pad(outputs)), rate: usualRate,
		chance: math.Sqrt(min(1, batchRows/float64(rows))),
	}
	n.values = n.batch.Out
	return n
}

// newScorer returns a network with a value for each action. Reach is the size of the differences between actions
// that it expects. Adam shakes every weight alike, and the shaking must not hide them.
func (j *Job) newScorer(reach float32, seed num.Seed) *net {
	n := newNet(j.X.Cols, j.Basis.Rows, len(j.Rows), seed)
	n.basis, n.width = agent.Rows(j.Basis, num.Every(j.Basis.Rows)), j.Actions.Count()
	differences := n.basis.Data[n.basis.Cols:]
	vec.Blend(differences, differences, reach, 0)
	n.basisT = vec.New(n.width, vec.Pad(n.basis.Rows))
	for a := range n.width {
		copy(n.basisT.Row(a), num.Map(n.basis.Rows, func(k int) float32 { return n.basis.Row(k)[a] }))
	}
	n.values, n.blame = vec.New(batchRows, j.Basis.Cols), vec.New(batchRows, j.Basis.Cols)
	return n
}

// forward sets values for the given rows of x.
func (n *net) forward(w neural.Weights, x vec.Matrix, rows []int32) {
	for k, i := range rows {
		n.batch.Load(k, x.Row(int(max(0, i))))
	}
	n.batch.Forward(w)
	if n.basis.Rows > 0 {
		vec.Mul(n.values, n.batch.Out.Part(0, 0, batchRows, n.basis.Rows), n.basis)
	}
}

func (n *net) row(k int) []float32 { return n.values.Row(k)[:n.width] }

// A loss adds to blame its derivatives in the outputs for row i, which is the k-th of its batch.
type loss func(k int, i int32, out, blame []float32)

// descend takes one step on a batch of rows. Progress, from 0 to 1, lowers the rate.
func (n *net) descend(x vec.Matrix, rows []int32, progress float64, l loss) {
	const shrinkEvery = 4
	n.forward(n.W, x, rows)
	clear(n.blame.Data)
	for k, i := range rows {
		l(k, i, n.row(k), n.blame.Row(k)[:n.width])
	}
	if n.basis.Rows > 0 {
		vec.Mul(n.batch.Out, n.blame.Part(0, 0, batchRows, n.width), n.basisT)
	} else {
		copy(n.batch.Out.Data, n.blame.Data)
	}
	rate := n.rate * (1 - 0.9*progress)
	n.Step(n.batch, rate)
	if n.Steps%shrinkEvery == 0 {
		pull := shrinkEvery * rate * n.chance
		n.W.ShrinkInputs(groupPenalty*pull*math.Sqrt(units), groupEasing)
		later := n.W.Second.Data[:(units-1)*units]
		vec.Blend(later, later, float32(1-layerDecay*pull), 0)
		n.Blend(float32(min(1, shrinkEvery/(4+float64(n.Steps)/10))))
	}
}

// fit takes so many steps on batches of the rows.
func (n *net) fit(ctx context.Context, x vec.Matrix, rows []int32, steps int, l loss) {
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		n.descend(x, some(rows, batchRows, n.random), float64(step)/float64(steps), l)
	}
}

// trained returns the running average of the weights, with any basis multiplied into the last layer.
func (n *net) trained() agent.Network { return n.freeze(n.Average) }

func (n *net) freeze(w neural.Weights) agent.Network {
	if n.basis.Rows == 0 {
		return agent.Network{Weights: w.Clone()}
	}
	frozen := neural.Shape{Inputs: w.Inputs, Units: w.Units, Outputs: n.width}.Zero()
	copy(frozen.First.Data, w.First.Data)
	copy(frozen.Second.Data, w.Second.Data)
	vec.Mul(frozen.Third, w.Third.Part(0, 0, w.Units, n.basis.Rows), n.basis)
	return agent.Network{Weights: frozen}
}
