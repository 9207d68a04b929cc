// Package train learns policies from logged transitions. Each method is a file, and a line in [Methods].
package train

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// Data are transitions as the networks read them. Transition i starts in state i, and further states follow those.
type Data struct {
	*agent.Frame
	agent.States
	Taken  []float32 // the place of each transition's action
	Reward []float32 // in units in which the states' values spread by about 1; nil if the log has none
	Next   []int32   // a state, or decide.Ended
	// Linked marks the transitions that the next one in the data follows, in the same episode.
	Linked []bool
	Prob   []float64 // the logged probability of each action taken, or nil

	Discount float32 // below 1
	Ending   float32 // the share of the transitions that end an episode
	// Basis has a column for each action. A network's outputs are the weights of its rows.
	Basis vec.Matrix
}

// Share returns the probability that transition i's action had under the logging policy.
func (d *Data) Share(i int32) float32 {
	if d.Prob != nil {
		return float32(d.Prob[i])
	}
	return max(agent.At(d.Shares.Row(int(i)), d.Taken[i]), 1e-4)
}

// NewBasis returns the functions of the action of which its value is a sum. The first is a constant, so that
// the actions share what the state is worth. Numbers add polynomials, so that neighbours learn from each other.
// Discrete actions each add an indicator, so that any one can stand out.
func NewBasis(a agent.Actions) vec.Matrix {
	count, degree, own := a.Count(), 0, float32(0.7)
	switch {
	case a.Continuous():
		degree, own = 7, 0
	case a.Ordered() && count > 4:
		degree, own = min(4, count/3+1), 0.25
	}
	rows := 1 + degree
	if own > 0 {
		rows += count
	}
	basis := vec.New(rows, vec.Pad(count))
	for k := range count {
		x := float64(a.Signed(float32(k)))
		before, legendre := 0.0, 1.0
		for j := range degree + 1 {
			n := float64(j)
			basis.Row(j)[k] = float32(legendre * math.Sqrt(2*n+1) / (1 + n))
			before, legendre = legendre, ((2*n+1)*x*legendre-n*before)/(n+1)
		}
		if own > 0 {
			basis.Row(1 + degree + k)[k] = own
		}
	}
	return basis
}

// Describe writes the value of each function of the basis at an action.
func (d *Data) Describe(x []float32, place float32) {
	for j := range d.Basis.Rows {
		x[j] = agent.At(d.Basis.Row(j), place)
	}
}

// A Job is the transitions to learn from, and the pieces that the methods share. Each piece is made once, when needed.
type Job struct {
	*Data
	Rows []int32
	Seed num.Seed
	// Iterations is how many steps fitted Q looks ahead.
	Iterations int
	// Trees, if it is set, does fitted Q with another learner, and returns its choice in each state.
	Trees func(ctx context.Context) ([]int32, error)

	effort   float64
	logged   lazy[*baseline]
	world    lazy[*model]
	imagined lazy[*critic]
	learned  []lazy[Learned]
}

// NewJob returns a job whose training is longer for more rows. Haste, usually 0, is the share of it to leave out.
func NewJob(d *Data, rows []int32, haste float64, seed num.Seed) *Job {
	const usual = 11_000
	effort := (1 - haste) * num.Clamp(math.Sqrt(float64(len(rows))/usual), 0.25, 3)
	return &Job{Data: d, Rows: rows, Seed: seed, effort: effort, learned: make([]lazy[Learned], len(Methods()))}
}

// steps scales a number of gradient steps to the size of the log.
func (j *Job) steps(usual int) int { return int(math.Ceil(float64(usual) * j.effort)) }

// some returns n of the rows, drawn with replacement.
func some(rows []int32, n int, r *rand.Rand) []int32 {
	return num.Map(n, func(int) int32 { return rows[r.IntN(len(rows))] })
}

type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(build func() T) T {
	l.once.Do(func() { l.value = build() })
	return l.value
}
