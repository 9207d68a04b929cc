// Package offpolicy estimates what a policy would earn from the log of another
// (Dudík, Langford and Li, 2011; Precup, Sutton and Singh, 2000; Jiang and Li, 2016).
package offpolicy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// Options name a log's columns. Covariates that are not nil ask for a model of the reward.
type Options struct {
	decide.Policies
	Action, Reward, Episode, Step, Cluster string
	Covariates                             []string
	Discount, Level                        float64
	Learner                                spec.Learner
	Folds                                  int
	Seed                                   num.Seed
}

// Need says what to load.
func (o Options) Need() decide.Need {
	need := decide.Need{Columns: slices.Concat(o.Covariates, o.roles()), Work: decide.Work{Vectors: 2}}
	need.Levels = map[string][]string{o.Action: num.Map(len(o.TargetProbs), func(k int) string {
		action, _, _ := strings.Cut(o.TargetProbs[k], "=")
		return action
	})}
	if o.Covariates != nil {
		need.Work = decide.Work{
			Learners: []spec.Learner{o.Learner}, Copies: true, Vectors: 8, Action: o.Action, PerAction: 2,
		}
	}
	return need
}

func (o Options) roles() []string {
	return append(o.Columns(), o.Action, o.Reward, o.Episode, o.Step, o.Cluster)
}

func (o Options) validate() error {
	problems := []error{decide.CheckDiscount(o.Discount), decide.CheckLevel(o.Level), nuisance.CheckLearner(o.Learner)}
	if o.Covariates != nil && o.TargetAction == "" && len(o.TargetProbs) == 0 {
		problems = append(problems,
			fault.New("--covariates asks for direct and dr, which need the whole target policy").
				Try("add --target-action or --target-probs, or leave out --covariates"))
	}
	if o.Folds < 2 || o.Folds > 1000 {
		problems = append(problems, fault.New("--folds is %d, and must be from 2 to 1000", o.Folds))
	}
	if o.Episode == "" && o.Discount != 1 {
		problems = append(problems,
			fault.New("--discount has no meaning for single steps").Try("add --episode and --step"))
	}
	return errors.Join(problems...)
}

// A problem is a log read as episodes. A single step is an episode of one row.
type problem struct {
	Options
	*decide.Weights
	x        []*table.Column
	reward   []float64
	episodes [][]int32
	clusters []int32 // by episode; nil for none
}

func bind(log decide.Log, o Options) (problem, error) {
	p := problem{Options: o}
	var errs [5]error
	p.Weights, errs[0] = log.Weigh(o.Action, o.Policies)
	p.reward, errs[1] = log.Numbers("--reward", o.Reward)
	p.episodes, errs[2] = log.Episodes(o.Episode, o.Step)
	p.x, errs[3] = log.Select("--covariates", o.Covariates, o.roles()...)
	if errs[2] == nil && o.Cluster != "" {
		errs[4] = p.readClusters(log)
	}
	if err := errors.Join(append(errs[:], o.validate())...); err != nil {
		return p, err
	}
	switch {
	case len(p.episodes) < 2:
		return p, fault.New("the log has a single %s, which gives no interval", p.unit()).At("%s", log.Name).
			Try("log more")
	case slices.Max(p.Ratio) == 0:
		return p, fault.New("the target never takes the logged action, so the log says nothing of what it would earn").
			At("%s", log.Name).
			Try("the log's actions are %s; check that the target spells them alike",
				fault.List(p.Actions.Names[:p.Logged]))
	case o.Covariates != nil && len(p.Actions.Names) > decide.MostModelled:
		return p, fault.New("a model for each of %s is too many", num.Counted(len(p.Actions.Names), "action")).
			Try("leave out --covariates, or group the actions")
	}
	return p, nil
}

func (p problem) unit() string {
	if p.Episode == "" {
		return "row"
	}
	return "episode"
}

func (p *problem) readClusters(log decide.Log) error {
	c, err := log.Complete("--cluster", p.Cluster)
	if err != nil {
		return err
	}
	of, first := c.Groups()
	if len(first) < 2 {
		return fault.New("column %q, for --cluster, has a single value", p.Cluster).At("%s", log.Name).
			Try("a variance needs at least two clusters")
	}
	for _, rows := range p.episodes {
		if k := slices.IndexFunc(rows, func(i int32) bool { return of[i] != of[rows[0]] }); k >= 0 {
			from := c.Text(int(rows[0]))
			to := c.Text(int(rows[k]))
			return log.Fault(int(rows[k]), "the episode moves from cluster %q to %q", from, to).
				Try("a cluster must hold whole episodes")
		}
		p.clusters = append(p.clusters, of[rows[0]])
	}
	return nil
}

// backward gives each episode the score that step builds, from its last row to its first.
func (p problem) backward(step func(i int32, later float64) float64) []float64 {
	return num.Map(len(p.episodes), func(e int) (score float64) {
		for _, i := range slices.Backward(p.episodes[e]) {
			score = step(i, score)
		}
		return score
	})
}

type named struct {
	name string
	estimators.Estimate
}

func mean(scores []float64) estimators.Estimate { return estimators.Mean(scores, nil, nil) }

// Run values the target policy.
func Run(ctx context.Context, f study.Fitter, log decide.Log, o Options) (*Result, error) {
	p, err := bind(log, o)
	if err != nil {
		return nil, err
	}
	r := &Result{Report: log.Report("What would the target policy earn?", p.x)}
	returns := p.backward(func(i int32, later float64) float64 { return p.reward[i] + o.Discount*later })
	weights := num.Map(len(p.episodes), func(e int) float64 {
		product := 1.0
		for _, i := range p.episodes[e] {
			product *= p.Ratio[i]
		}
		return product
	})
	if e := slices.IndexFunc(weights, func(w float64) bool { return !(w < 1e50) }); e >= 0 {
		return nil, log.Fault(int(p.episodes[e][0]),
			"the probability ratios of the episode that starts here multiply to more than 1e50").
			Try("check the probabilities; for long episodes, use `causal decide lstd`")
	}
	// The first is primary.
	var all []named
	if o.Covariates != nil {
		q, v, err := p.fit(ctx, f, r)
		if err != nil {
			return nil, err
		}
		dr := mean(p.backward(func(i int32, later float64) float64 {
			return v[i] + p.Ratio[i]*(p.reward[i]+o.Discount*later-q[i])
		}))
		// The spread of the predictions leaves out the error of the fit, so direct borrows dr's variance.
		direct := dr
		direct.Value = num.MeanOf(len(p.episodes), nil, func(e int) float64 { return v[p.episodes[e][0]] })
		direct.Basis = estimators.Approximate
		all = append(all, named{"dr", dr}, named{"direct", direct})
	}
	if o.Episode != "" {
		perDecision := p.backward(func(i int32, later float64) float64 {
			return p.Ratio[i] * (p.reward[i] + o.Discount*later)
		})
		all = append(all, named{"pdis", mean(perDecision)})
	}
	is := mean(num.Map(len(returns), func(e int) float64 { return weights[e] * returns[e] }))
	all = append(all, named{"snis", is.Over(mean(weights))}, named{"is", is})
	r.fill(p, all, returns, weights)
	return r, nil
}
