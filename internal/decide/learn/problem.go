package learn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/decide/learn/train"
	"github.com/causal/causal/io/table"
)

const (
	fewestTransitions = 200
	mostTransitions   = 250_000
)

// A problem is a log as the methods read it. Its transitions are in the order of their episodes.
// Its State and Discount are those of Data, which hide the ones that the user gave.
type problem struct {
	Options
	*train.Data
	Reward []float32 // Data's, and not the column's name

	log         decide.Log
	transitions *decide.Transitions
	report      *decide.Report
	origin      []int32         // each transition's row in the log
	step        []float64       // each state's place in its episode, from 0
	columns     []*table.Column // the state, in the order of Data
	clock

	// A value in the reward's own units is offset plus scale times one in those of Data.
	offset, scale float64

	split
	job, judging *train.Job
	place        vec.Matrix
}

func newProblem(log decide.Log, o Options, r *decide.Report) (p *problem, err error) {
	o.Unrewarded = true
	p = &problem{Options: o, log: log, report: r, Data: &train.Data{Frame: &agent.Frame{}}}
	p.transitions, *r, err = log.Transitions("What should be done, and what would it be worth?", o.Steps, o.LoggedProb)
	action, actionErr := p.readAction()
	if err := errors.Join(o.validate(), err, actionErr); err != nil {
		return nil, err
	}
	p.readClock()
	episodes := p.thin(p.usable())
	p.origin = slices.Concat(episodes...)
	if len(p.origin) < fewestTransitions {
		return nil, fault.New("the log has %s, and it takes at least %d to learn a policy and value it",
			num.Counted(len(p.origin), "transition"), fewestTransitions).
			At("%s", log.Name).Try("for a few states, use `causal decide mdp`")
	}
	p.Actions, p.Taken = agent.NewActions(action.Take(p.origin))
	if p.Actions.Count() < 2 {
		return nil, log.Fault(int(p.origin[0]), "column %q, for --action, holds %.60q here and in every other step, "+
			"so the log shows nothing of any other action", o.Action, p.Actions.Names[0]).
			Try("check the column and --where; to value the logging policy, use `causal decide lstd`")
	}
	p.Basis = train.NewBasis(p.Actions)
	p.Frame.MinShare = *cmp.Or(o.MinShare, new(p.Actions.Rare()))
	if err := errors.Join(p.link(episodes), p.readProbabilities()); err != nil {
		return nil, err
	}
	return p, p.readRewards()
}

func (p *problem) readAction() (*table.Column, error) {
	c, err := p.log.Complete("--action", p.Action)
	if err != nil {
		return nil, err
	}
	if c.Kind() == table.Category || c.Kind() == table.Date {
		_, err = p.log.Actions(p.Action, agent.MostDiscrete)
	} else {
		_, err = p.log.Numbers("--action", p.Action)
	}
	return c, err
}

// thin returns a random part of the episodes of a log that is larger than the networks can use.
func (p *problem) thin(episodes [][]int32) [][]int32 {
	total := len(slices.Concat(episodes...))
	if total <= mostTransitions {
		return episodes
	}
	var kept [][]int32
	room := mostTransitions
	for _, e := range p.Seed.For("thin").Rand().Perm(len(episodes)) {
		// Several episodes are kept, even if that takes only the start of each.
		if rows := min(room, len(episodes[e]), mostTransitions/min(len(episodes), fewestWhole)); rows > 0 {
			kept, room = append(kept, episodes[e][:rows]), room-rows
		}
	}
	p.report.Drop("more than the methods use", total-mostTransitions+room)
	p.report.Note("The methods use at most %s transitions, so episodes were drawn at random from the log's %s.",
		num.Count(mostTransitions), num.Count(total))
	return kept
}

// link numbers the states, with those of the transitions first, and encodes them.
func (p *problem) link(episodes [][]int32) (err error) {
	states, ends := slices.Clone(p.origin), 0
	p.step = make([]float64, len(states))
	for _, rows := range episodes {
		first := int32(len(p.Next))
		p.episodes = append(p.episodes, num.Map(len(rows), func(t int) int32 { return first + int32(t) }))
		for t, row := range rows {
			next, linked := p.transitions.Next[row], t+1 < len(rows)
			p.step[len(p.Next)] = float64(t)
			switch {
			case linked:
				next = int32(len(p.Next) + 1)
			case next == decide.Ended:
				ends++
			default:
				states, next, p.step = append(states, next), int32(len(states)), append(p.step, float64(t+1))
			}
			p.Next, p.Linked = append(p.Next, next), append(p.Linked, linked)
		}
	}
	p.Ending = float32(ends) / float32(len(p.Next))
	p.columns = decide.Take(p.transitions.State, states)
	p.State, err = agent.NewEncoder(p.columns)
	if err == nil {
		p.Raw = p.State.Raw(p.columns)
		p.X = p.State.Inputs(p.Raw)
	}
	return err
}

func (p *problem) readProbabilities() error {
	if p.LoggedProb == "" {
		return nil
	}
	if p.Actions.Continuous() {
		return fault.New("--logged-prob is for discrete actions, and %q is continuous", p.Action).
			At("%s", p.log.Name).Try("leave it out: the logging policy is then modelled")
	}
	probabilities, err := p.log.Probabilities("--logged-prob", p.LoggedProb, true)
	p.Prob = num.Take(probabilities, p.origin)
	return err
}

// readRewards sets the discount for learning, and puts the rewards in units in which the logged returns spread by 1.
func (p *problem) readRewards() error {
	discount, longest := p.Options.Discount, slices.Max(p.step)+1
	switch {
	case p.horizon > 0:
		discount = min(discount, 1-1/float64(p.horizon))
	case discount == 1 && p.Ending == 0 && p.transitions.Reward != nil:
		return fault.New("at a discount of 1 the rewards have no total, since no episode ever ends").
			At("%s", p.log.Name).Try("lower --discount, or mark the ends with --done")
	case discount == 1:
		discount = 1 - 0.1/max(10, longest)
	}
	p.Discount = float32(min(discount, 0.9999))
	if p.transitions.Reward == nil {
		return nil
	}
	rewards, centre := num.Take(p.transitions.Reward, p.origin), 0.0
	if steps, fixed := p.length(); fixed { // Then a constant in the reward adds the same to every policy's value.
		centre = num.Mean(rewards, nil)
		p.offset = centre * steps
		if slices.Min(rewards) == slices.Max(rewards) { // Their mean may have been rounded.
			centre = rewards[0]
		}
	}
	returns := num.Map(len(rewards), func(i int) float64 { return rewards[i] - centre })
	p.scale = math.Sqrt(num.Dot(returns, returns) / float64(len(returns)))
	if p.scale == 0 {
		return p.log.Fault(int(p.origin[0]), "column %q, for --reward, holds %v here and in every other step, "+
			"so no policy is better than another", p.Options.Reward, rewards[0]).
			Try("check the column or, to imitate the log, leave out --reward")
	}
	for i := len(returns) - 2; i >= 0; i-- {
		returns[i] += discount * num.Indicator(p.Linked[i]) * returns[i+1]
	}
	if !p.transitions.Ordered {
		p.scale /= math.Sqrt(1 - math.Pow(discount*float64(1-p.Ending), 2))
	}
	p.scale = max(p.scale, math.Sqrt(num.Variance(returns, nil)))
	p.Reward = num.Map(len(rewards), func(i int) float32 { return float32((rewards[i] - centre) / p.scale) })
	p.Data.Reward = p.Reward
	return nil
}
