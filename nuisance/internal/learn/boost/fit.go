package boost

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/bin"
	"github.com/causal/causal/nuisance/internal/learn/boost/arena"
)

// A problem is everything that [Options.Fit] was given, with the columns binned.
type problem struct {
	Options
	data     learn.Data
	query    learn.Query
	start    Offset
	features []bin.Feature
	seed     num.Seed
	memory   *arena.Arena
}

// A fit is a problem being solved. It numbers its own rows: first those it
// trains on, then those held back, then the query's under each setting.
type fit struct {
	*problem
	*grower
	loss   loss
	train  int       // the number of rows trained on
	scores []float64 // of the rows after those
	random *rand.Rand
	base   float64 // where the scores start, without an offset
	record *record
}

// solve boosts on the training rows, for as long as any held-back rows improve.
func (p *problem) solve(ctx context.Context, train, held []int32) (Result, error) {
	const largeFit = 1 << 18 // cells
	if len(train)*len(p.features) > largeFit {
		p.memory = new(arena.Arena)
		defer p.memory.Free()
	}
	f := p.newFit(train, held)
	var r Result
	best := f.scores[len(held):]
	if held != nil {
		best, r.Loss = slices.Clone(best), math.Inf(1)
	}
	for round := 0; ; round++ {
		f.levelArms()
		if held == nil {
			r.Rounds = round
		} else if loss := heldLoss(p.data, held, f.scores); loss < r.Loss {
			r.Rounds, r.Loss, r.StartLoss = round, loss, cmp.Or(r.StartLoss, loss)
			copy(best, f.scores[len(held):])
		}
		if r.Rounds == round {
			f.record.markBest()
		}
		if round == p.Rounds || round-r.Rounds >= p.Patience {
			break
		}
		f.draw()
		if err := f.grow(ctx); err != nil {
			return Result{}, err
		}
		if len(f.leaves) == 1 && !p.drawn() && p.start.Train == nil {
			break // Every later tree would be as bare.
		}
		if len(r.Rules) < p.MaxRules {
			r.Rules = append(r.Rules, f.rules()...)
		}
		steps := f.advance(f.leafOf, f.leaves, p.Rate, p.L2)
		f.record.addTree(f.splits, &steps)
	}
	r.Rules = r.Rules[:min(len(r.Rules), p.MaxRules)]
	r.Values, r.Scorer = p.predictions(best), f.scorer()
	return r, nil
}

// drawn reports whether trees differ in their rows or columns.
func (o Options) drawn() bool { return o.RowShare < 1 || o.ColumnShare < 1 }

func (p *problem) newFit(train, held []int32) *fit {
	t := newTarget(p, train)
	f := &fit{problem: p, train: len(train), random: p.seed.For("draws").Rand(), base: t.base, record: p.newRecord()}
	f.scores = make([]float64, 0, len(held)+len(p.query.At)*len(p.query.Rows))
	for _, row := range held {
		f.scores = append(f.scores, t.start(row))
	}
	for k := range p.query.At {
		for j := range p.query.Rows {
			score := t.base
			if p.start.Query != nil {
				score = p.start.Query[k][j]
			}
			f.scores = append(f.scores, score)
		}
	}
	f.grower = newGrower(p, train, held)
	switch {
	case p.data.Binary:
		f.loss = newLogistic(t, f.grower)
	case p.data.W == nil && !p.drawn() && !p.data.Pooled:
		f.loss = newCounted(t, f.grower)
	default:
		f.loss = newSquared(t, f.grower)
	}
	return f
}

// advance moves every row's score by a share of the Newton step of its leaf, and returns those moves.
func (f *fit) advance(leafOf []uint8, leaves []leaf, rate, penalty float64) [MaxLeaves]float64 {
	var steps [MaxLeaves]float64
	for l := range leaves {
		if g, h := f.unpack(leaves[l].sum); h > 0 {
			steps[l] = g / (h + penalty)
		}
	}
	f.loss.advance(leafOf[:f.train], steps[:len(leaves)], rate)
	kernel.Step(f.scores, leafOf[f.train:], &steps)
	return steps
}

// levelArms gives each arm of a pooled fit a full step, so that stopping early
// does not leave part of the treatment's effect unlearned.
func (f *fit) levelArms() {
	arm := bin.Arm(f.data, f.features)
	if arm < 0 || f.features[arm].Count > bin.MaxArms {
		return
	}
	var arms [bin.MaxArms]leaf
	for i, v := range f.packed {
		arms[f.codes[arm][i]].sum += v
	}
	penalty := 0.0
	if f.data.Binary {
		penalty = 1 // An arm with one class only would run off to infinity.
	}
	steps := f.advance(f.codes[arm], arms[:], 1, penalty)
	f.record.addArms(&steps)
}

// draw chooses the rows and columns of the next tree.
func (f *fit) draw() {
	if f.RowShare < 1 {
		// Each binary digit of the share halves the chance so far, or its complement.
		digits := max(1, min(255, int(math.Round(f.RowShare*256))))
		for w := range f.bag {
			word := uint64(0)
			for d := digits | 256; d > 1; d /= 2 {
				if d%2 == 1 {
					word |= f.random.Uint64()
				} else {
					word &= f.random.Uint64()
				}
			}
			f.bag[w] = word
		}
		f.bag[len(f.bag)-1] &= lastWord(f.train)
	}
	if f.ColumnShare < 1 {
		others := len(f.features)
		var chosen []int
		if arm := bin.Arm(f.data, f.features); arm >= 0 {
			chosen, others = []int{arm}, arm
		}
		chosen = append(chosen, f.random.Perm(others)[:int(math.Ceil(f.ColumnShare*float64(others)))]...)
		slices.Sort(chosen)
		f.layout.arrange(f.features, chosen)
	}
}

// predictions cuts the query's scores into one vector for each setting.
func (p *problem) predictions(scores []float64) [][]float64 {
	if p.data.Binary {
		for i, s := range scores {
			scores[i] = num.Sigmoid(num.Clamp(s, -maxScore, maxScore))
		}
	}
	return p.query.Cut(scores)
}
