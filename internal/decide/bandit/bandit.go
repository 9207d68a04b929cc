package bandit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/features"
	"github.com/causal/causal/io/table"
)

// The methods, and the models of the reward.
const (
	Thompson = "thompson"
	ucb      = "ucb"

	bernoulli = "bernoulli"
	gaussian  = "gaussian"
)

const mostArms = 50

// Options name a log's columns, and say how to share out the next batch.
type Options struct {
	Action, Reward string
	Covariates     []string
	NewActions     []string // arms that the log does not have yet
	Method         string
	Rewards        string   // bernoulli or gaussian; empty is judged from the log
	Floor          *float64 // nil is a tenth of an even share
	Minimize       bool
	Batch, Batches int // a zero Batch is the rows of Apply, or else of the log
	Level          float64
	Seed           num.Seed
	Apply          *decide.Target // the next batch's rows, or nil
}

// Need says what to load.
func (o Options) Need() decide.Need {
	return decide.Need{Columns: slices.Concat(o.Covariates, []string{o.Action, o.Reward})}
}

func (o Options) validate() error {
	problems := []error{decide.CheckLevel(o.Level)}
	choose := func(flag, value string, known ...string) {
		if !slices.Contains(known, value) {
			problems = append(problems, fault.New("unknown %s %q", flag, value).Try("%s", fault.Suggest(value, known)))
		}
	}
	choose("--method", o.Method, Thompson, ucb)
	choose("--reward-model", cmp.Or(o.Rewards, gaussian), bernoulli, gaussian)
	if o.Rewards == bernoulli && len(o.Covariates) > 0 {
		problems = append(problems, fault.New("with --covariates the reward is modelled as linear, not as bernoulli").
			Try("leave out --reward-model"))
	}
	if o.Batch < 0 || o.Batch > 1e9 || o.Batches < 0 || o.Batches > 1000 {
		problems = append(problems, fault.New("--batch-size is %d and --batches %d, "+
			"and may be at most a billion and 1,000, and not negative",
			o.Batch, o.Batches))
	}
	return errors.Join(problems...)
}

type problem struct {
	Options
	actions decide.Levels
	reward  []float64
	set     features.Set
	arms    []arm
	floor   float64
	rows    int // the rewards seen
}

func (p problem) context(i int32) []float64 {
	x := make([]float64, p.set.Width())
	p.set.Fill(x, i)
	return x
}

func (p problem) beliefs(x []float64) []belief {
	return num.Map(len(p.arms), func(k int) belief { return p.arms[k].belief(x) })
}

// shares returns the probability of each arm in a context.
func (p problem) shares(x []float64, grid int) []float64 {
	beliefs := p.beliefs(x)
	switch width := math.Sqrt(2 * math.Log(float64(p.rows+p.Batch))); {
	case p.Method == Thompson:
		return floored(chanceBest(beliefs, grid), p.floor)
	case len(p.set) > 0:
		return floored(highestBound(beliefs, width), p.floor)
	default:
		return floored(upperBounds(beliefs, width, float64(p.Batch)), p.floor)
	}
}

// Run shares out the next batch.
func Run(ctx context.Context, log decide.Log, o Options) (*Result, error) {
	actions, actionErr := log.Actions(o.Action, mostArms)
	reward, rewardErr := log.Numbers("--reward", o.Reward)
	x, xErr := log.Select("--covariates", o.Covariates, o.Action, o.Reward)
	if err := errors.Join(o.validate(), actionErr, rewardErr, xErr); err != nil {
		return nil, err
	}
	r := &Result{Report: log.Report("How should the next batch be shared?", x)}
	p := problem{Options: o, actions: actions, reward: reward, rows: log.Len()}
	// The next batch is the rows of the new file, below the log's, or is taken to resemble the log.
	first, count := 0, log.Len()
	if o.Apply != nil {
		var err error
		if x, err = o.Apply.Below(x, &r.Report); err != nil {
			return nil, err
		}
		first, count = log.Len(), o.Apply.Len()
	}
	p.Batch = cmp.Or(o.Batch, count)
	if err := p.fit(log, x, &r.Report); err != nil {
		return nil, err
	}
	shares, err := r.summarise(ctx, p, first, count)
	if err != nil {
		return nil, err
	}
	worlds := 0
	if o.Batches > 0 {
		if r.Regret, worlds, err = p.regret(ctx); err != nil {
			return nil, err
		}
	}
	r.describe(p, worlds)
	if o.Apply != nil {
		err = r.assign(p, shares, log.Fingerprint())
	}
	return r, err
}

func (p *problem) fit(log decide.Log, x []*table.Column, r *decide.Report) (err error) {
	p.actions.Codes(slices.DeleteFunc(slices.Clone(p.NewActions), func(name string) bool { return name == "" }))
	count := len(p.actions.Names)
	if count < 2 || count > mostArms {
		return fault.New("there must be from 2 to %d arms to share a batch among, but there is %s",
			mostArms, fault.List(p.actions.Names)).
			At("%s", log.Name).Try("name arms that are not in the log yet with --new-actions")
	}
	p.floor = 0.1 / float64(count)
	if p.Floor != nil {
		p.floor = *p.Floor
	}
	if !(p.floor >= 0 && p.floor*float64(count) <= 1) {
		return fault.New("--floor is %v, but with %d arms it must lie between 0 and 1/%d", p.floor, count, count).
			Try("write 5%% as 0.05")
	}
	other := slices.IndexFunc(p.reward, func(v float64) bool { return v != 0 && v != 1 })
	switch {
	case p.Rewards == bernoulli && other >= 0:
		return log.Fault(other, "column %q holds %v, but bernoulli rewards are 0 or 1", p.Reward, p.reward[other]).
			Try("use --reward-model gaussian")
	case p.Rewards == "" && other < 0 && len(x) == 0:
		p.Rewards = bernoulli
	case p.Rewards == "":
		p.Rewards = gaussian
	}
	earned := num.Map(p.rows, func(i int) float64 { return p.turned(p.reward[i]) })
	if p.Rewards == bernoulli {
		p.arms = coins(p.actions.Of, earned, count)
		return nil
	}
	if p.set, err = features.New(x, num.Every(p.rows), r); err == nil {
		p.arms = lines(p.set, p.actions.Of, earned, count)
	}
	return err
}

// turned takes a reward to a scale on which more is better, and back again.
func (p problem) turned(reward float64) float64 {
	switch {
	case !p.Minimize:
		return reward
	case p.Rewards == bernoulli:
		return 1 - reward
	}
	return -reward
}
