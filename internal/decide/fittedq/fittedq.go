// Package fittedq learns a policy from logged transitions whose states are
// features, by fitted Q iteration (Ernst, Geurts and Wehenkel, 2005). It
// considers only actions that the log plausibly took in a state, since a model
// says nothing reliable about the others (Fujimoto, Meger and Precup, 2019).
package fittedq

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// Options name a log's columns, and say how to learn from it.
type Options struct {
	decide.Steps
	ID         string // a column to copy to assignments.csv
	Learner    spec.Learner
	Iterations int // the most steps to look ahead; zero follows from the discount
	// MinShare is the least share of the log's choices in a state that an action needs. Nil is a tenth of an even one.
	MinShare *float64
	Level    float64
	Seed     num.Seed
	Apply    *decide.Target // states to choose actions for, or nil for the log's own
}

// Need says what to load.
func (o Options) Need() decide.Need {
	return decide.Need{
		Columns: append(o.Patterns(), o.ID),
		Work: decide.Work{
			// The logged action has a model too, whose learner is left to auto.
			Learners: []spec.Learner{o.learner(), {}}, Copies: true, Vectors: 35, Action: o.Action, PerAction: 5,
		},
	}
}

// Validate refuses options that make no sense for any log.
func (o Options) Validate() error {
	problems := []error{decide.CheckLevel(o.Level), nuisance.CheckLearner(o.Learner)}
	if o.Iterations < 0 || o.Iterations > 10000 {
		problems = append(problems, fault.New("--iterations is %d, and must be from 1 to 10,000", o.Iterations))
	}

	if o.MinShare != nil && !(*o.MinShare >= 0 && *o.MinShare < 1) {
		problems = append(problems, fault.New("--min-share is %v, and must be at least 0 and below 1", *o.MinShare).
			Try("write 5%% as 0.05"))
	}
	return errors.Join(problems...)
}

// learner is the one asked for, or else a small boosted model. That is refitted
// hundreds of times, and stopping early would add a new error to every iteration.
func (o Options) learner() spec.Learner {
	l := o.Learner
	if l.Kind != "" {
		return l
	}
	l.Kind, l.EarlyStop = "boost", cmp.Or(l.EarlyStop, new(false))
	l.Rounds, l.Leaves, l.Rate = cmp.Or(l.Rounds, 30), cmp.Or(l.Leaves, 8), cmp.Or(l.Rate, 0.25)
	l.Bins, l.MinLeaf = cmp.Or(l.Bins, 63), cmp.Or(l.MinLeaf, 10)
	return l
}

// A problem has one row of x for each state: the log's, any next states, and any to apply the policy to.
type problem struct {
	Options
	fitter   study.Fitter
	log      *decide.Transitions
	actions  decide.Levels
	x        []*table.Column
	clusters []int32     // each state's episode, so that a learner's own splits keep one together
	shares   [][]float64 // by action: how often the log took it in such a state
	minShare float64
}

func (p problem) states() int { return p.x[0].Len() }

// rare is the share below which the log is said to have hardly tried an action.
func (p problem) rare() float64 { return 0.1 / float64(len(p.actions.Names)) }

// Run learns a policy, and values the method on episodes that it did not learn from.
func Run(ctx context.Context, f study.Fitter, log decide.Log, o Options) (*Result, error) {
	t, report, err := log.Transitions("What should be done in each state?", o.Steps)
	o.Learner = o.learner()
	actions, actionErr := log.Actions(o.Action, 50)
	if o.Iterations == 0 && o.Discount == 1 && o.Episode == "" {
		err = errors.Join(err, fault.New("at a discount of 1, nothing says how far to look ahead").
			Try("add --iterations, or lower --discount"))
	}
	if err := errors.Join(o.Validate(), err, actionErr); err != nil {
		return nil, err
	}
	if len(actions.Names) < 2 || report.Data.RowsUsed < 50 {
		return nil, fault.New("the log has %s of %s, and a policy needs at least 50 of two",
			num.Counted(report.Data.RowsUsed, "transition"), num.Counted(len(actions.Names), "action")).
			At("%s", log.Name).Try("for a few states, use `causal decide mdp`")
	}
	r := &Result{Report: report}
	p := problem{Options: o, fitter: f, log: t, actions: actions, x: t.State}
	if err := p.prepare(ctx, r); err != nil {
		return nil, err
	}
	best, err := p.learn(ctx, t.Episodes)
	if err != nil {
		return nil, err
	}
	if r.HeldOut, err = p.holdOut(ctx); err != nil {
		return nil, err
	}
	return r, r.describe(p, log, best)
}

// Choose learns a policy from all of t's episodes, and returns its action in each of t's states.
func Choose(
	ctx context.Context, f study.Fitter, t *decide.Transitions, actions decide.Levels, o Options,
) ([]int32, error) {
	o.Learner, o.Apply = o.learner(), nil
	p := problem{Options: o, fitter: f, log: t, actions: actions, x: t.State}
	if err := p.prepare(ctx, &Result{}); err != nil {
		return nil, err
	}
	best, err := p.learn(ctx, t.Episodes)
	return best.choice, err
}

// furthest is the most steps that are looked ahead by default.
const furthest = 300

// Lookahead returns the number of steps after which a discount below 1 leaves a hundredth.
func Lookahead(discount float64) int {
	return int(num.Clamp(math.Ceil(math.Log(0.01)/math.Log(discount)), 1, furthest))
}

func (p *problem) prepare(ctx context.Context, r *Result) (err error) {
	if p.Apply != nil {
		if p.x, err = p.Apply.Below(p.x, &r.Report); err != nil {
			return err
		}
	}
	p.minShare = *cmp.Or(p.MinShare, new(p.rare()))
	longest := 0
	p.clusters = make([]int32, p.states())
	for e, rows := range p.log.Episodes {
		longest = max(longest, len(rows))
		for _, i := range rows {
			p.clusters[i] = int32(e)
		}
	}

	if p.Iterations == 0 && p.Discount == 1 {
		p.Iterations = min(longest, furthest)
	} else if p.Iterations == 0 {
		p.Iterations = Lookahead(p.Discount)
	}
	return p.fitShares(ctx)
}

// fitShares models the logging policy. It is cross-fitted, so that a row's own action does not vouch for itself.
func (p *problem) fitShares(ctx context.Context) error {
	train := slices.Sorted(slices.Values(slices.Concat(p.log.Episodes...)))
	folds := nuisance.NewFolds(3, make([]int32, p.states()), nil, uint64(p.Seed))
	for k, i := range train {
		folds.Of[i] = int32(p.Seed.At(k) % 3)
	}
	fitted, err := p.fitter.Fit(ctx, folds, num.Map(len(p.actions.Names), func(a int) nuisance.Model {
		taken := make([]float64, p.states())
		for i, action := range p.actions.Of {
			if int(action) == a {
				taken[i] = 1
			}
		}
		y := table.Numbers("taken", taken)
		return nuisance.Model{Label: "model of the logged action", X: p.x, Y: y, Train: train}
	})...)
	for k := 0; err == nil && k < len(fitted); k++ {
		p.shares = append(p.shares, fitted[k].Values[0])
	}
	return err
}

// A solution is each action's value in every state, and the action chosen there.
type solution struct {
	decide.Fitted
	choice     []int32
	values     []float64
	iterations int
	settled    bool
}

// iterate regresses reward + γ·value of the next state on the state, again and
// again, from values of zero. Choose picks the action that gives a state its value.
func (p problem) iterate(
	ctx context.Context, episodes [][]int32, taken []int32, actions int,
	choose func(q decide.Fitted, i int) int32,
) (solution, error) {
	g := decide.Regression{
		Label: "model of an action's value", X: p.x, Taken: taken, Actions: actions, Learner: p.Learner,
		Folds: decide.InSample(p.states(), p.clusters, p.Seed),
	}
	train := slices.Sorted(slices.Values(slices.Concat(episodes...)))
	s := solution{choice: make([]int32, p.states()), values: make([]float64, p.states())}
	for s.iterations < p.Iterations && !s.settled {
		y := make([]float64, p.states())
		for _, i := range train {
			y[i] = p.log.Reward[i]
			if p.log.Next[i] != decide.Ended {
				y[i] += p.Discount * s.values[p.log.Next[i]]
			}
		}
		var err error
		if s.Fitted, err = g.Fit(ctx, p.fitter, y, train); err != nil {
			return s, err
		}
		before := num.Take(s.values, train)
		for i := range s.values {
			s.choice[i] = choose(s.Fitted, i)
			s.values[i] = s.Values[s.choice[i]][i]
		}
		var change, size float64
		for k, i := range train {
			change, size = max(change, math.Abs(s.values[i]-before[k])), max(size, math.Abs(s.values[i]))
		}
		s.iterations++
		s.settled = change <= 1e-6*size
		if reward := max(slices.Max(p.log.Reward), -slices.Min(p.log.Reward)); size > 100*reward*float64(s.iterations) {
			return s, fault.New("after %d iterations the values reach %s, far more than the rewards could add up to",
				s.iterations, num.Format(size)).
				Try("use --learners forest or boost, which do not extrapolate, or lower --discount")
		}
	}
	return s, nil
}

// learn finds the best policy among the actions that the log took often enough.
func (p problem) learn(ctx context.Context, episodes [][]int32) (solution, error) {
	return p.iterate(ctx, episodes, p.actions.Of, len(p.actions.Names), func(q decide.Fitted, i int) int32 {
		best, likeliest := -1, 0
		for a, shares := range p.shares {
			if shares[i] > p.shares[likeliest][i] {
				likeliest = a
			}
			allowed := shares[i] >= p.minShare && !slices.Contains(q.Shared, int32(a))
			if allowed && (best < 0 || q.Values[a][i] > q.Values[best][i]) {
				best = a
			}
		}
		if best < 0 {
			return int32(likeliest)
		}
		return int32(best)
	})
}

func (s solution) start(episodes [][]int32) float64 {
	return num.MeanOf(len(episodes), nil, func(e int) float64 { return s.values[episodes[e][0]] })
}
