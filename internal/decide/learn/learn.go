// Package learn goes from a log to a stored policy and an honest estimate of its value. It trains several
// methods on some episodes, chooses among them on others, and values the winner on the rest.
package learn

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/fittedq"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/decide/learn/train"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// Auto is the method that chooses among the others.
const Auto = "auto"

// Methods returns the names that --method takes.
func Methods() []string {
	names := []string{Auto}
	for _, m := range train.Methods() {
		names = append(names, m.Name)
	}
	return names
}

// Options name a log's columns, and say how to learn from it. Those of fitted Q are for that method.
type Options struct {
	fittedq.Options
	Method     string
	LoggedProb string
	Study      spec.Spec // how the log was read
	// Fitter returns what fits the Learner, if one is named.
	Fitter func() study.Fitter
	// Stage, if it is set, is told what is being done.
	Stage func(name string)

	haste float64 // shortens the training, for tests
}

// Need says what to load.
func (o Options) Need() decide.Need {
	return decide.Need{
		Columns: append(o.Patterns(), o.ID, o.LoggedProb),
		Work:    decide.Work{Learners: []spec.Learner{o.Learner}, Copies: true, Vectors: 100},
	}
}

func (o Options) namesLearner() bool { return !reflect.DeepEqual(o.Learner, spec.Learner{}) }

func (o Options) validate() error {
	problems := []error{o.Validate()}
	switch k := slices.Index(Methods(), o.Method); {
	case k < 0:
		problems = append(problems, fault.New("there is no method %q", o.Method).
			Try("%s", fault.Suggest(o.Method, Methods())))
	case k > 0 && o.Reward == "" && !train.Methods()[k-1].Imitates:
		problems = append(problems, fault.New("the method %s needs --reward", o.Method).
			Try("name the reward's column or, to imitate the log, use --method clone or adversarial"))
	}
	triesFittedQ := o.Method == "fitted-q" || o.Method == Auto && o.Reward != ""
	if (o.Iterations != 0 || o.namesLearner()) && !triesFittedQ {
		problems = append(problems, fault.New("--iterations and --learners are for fitted-q, which is not being tried").
			Try("leave them out, or use --method fitted-q"))
	}
	return errors.Join(problems...)
}

// candidates returns the methods to try.
func (p *problem) candidates() ([]train.Method, error) {
	methods := slices.DeleteFunc(train.Methods(), func(m train.Method) bool {
		switch {
		case m.ContinuousOnly && !p.Actions.Continuous():
			return true
		case p.Method != Auto:
			return m.Name != p.Method
		case p.Reward == nil:
			return !m.Imitates
		}
		return m.Name == "adversarial" // With a reward to go by, there is none to infer.
	})
	if len(methods) == 0 {
		return nil, fault.New("the method %s needs a continuous action, and %q has only %d values",
			p.Method, p.Action, p.Actions.Count()).
			At("%s", p.log.Name).Try("use --method actor-critic, or leave it to auto")
	}
	return methods, nil
}

// Run learns a policy, and values it on episodes that neither trained nor chose it.
func Run(ctx context.Context, log decide.Log, o Options) (*Result, error) {
	r := &Result{Discount: result.Number(o.Discount), PolicyFile: agent.File}
	p, err := newProblem(log, o, &r.Report)
	if err != nil {
		return nil, err
	}
	methods, err := p.candidates()
	if err != nil {
		return nil, err
	}
	p.deal(len(methods) > 1)
	p.stage("learning policies")
	if r.Candidates, err = p.learn(ctx, methods); err != nil {
		return nil, err
	}
	p.stage("valuing them")
	winner, err := p.choose(ctx, r.Candidates)
	if err != nil {
		return nil, err
	}
	r.Method = winner.Method
	r.Policy = &agent.Policy{
		Format: agent.Format, Method: winner.Method, Frame: *p.Frame, Rule: winner.Rule,
		Reading: log.Reading(o.Study, p.State.Names(), 1, &r.Report),
	}
	if err := r.describe(ctx, p, winner); err != nil {
		return nil, err
	}
	return r, ctx.Err()
}

func (o Options) stage(name string) {
	if o.Stage != nil {
		o.Stage(name)
	}
}

// learn trains each method.
func (p *problem) learn(ctx context.Context, methods []train.Method) ([]*Candidate, error) {
	p.job = train.NewJob(p.Data, p.rowsOf(p.training), p.haste, p.Seed.For("training"))
	p.job.Iterations = cmp.Or(p.Iterations, fittedq.Lookahead(float64(p.Discount)))
	p.job.ModelLog(ctx)
	if p.namesLearner() { // It waits for fits, which it must not do while it holds a thread.
		p.job.Trees = p.trees
		p.job.Learn(ctx, "fitted-q")
	}
	candidates := make([]*Candidate, len(methods))
	// The first methods wait for the later ones, so those are started first.
	err := num.For(ctx, len(methods), func(ctx context.Context, k int) error {
		k = len(methods) - 1 - k
		l := p.job.Learn(ctx, methods[k].Name)
		candidates[k] = &Candidate{
			Method: methods[k].Name, Diverged: l.Diverged, Score: decide.None(), Noise: decide.None(),
			Rule: l.Rule, about: methods[k].About, reward: l.Reward, places: p.Act(l.Rule, p.States),
		}
		return l.Err
	})
	return candidates, cmp.Or(ctx.Err(), err)
}

// trees runs `decide fitted-q` on the training episodes, and returns its choice in the state of each transition.
func (p *problem) trees(ctx context.Context) ([]int32, error) {
	taken := decide.Levels{Of: make([]int32, p.log.Len()), Names: make([]string, p.Actions.Count())}
	for i, row := range p.origin {
		taken.Of[row] = int32(agent.Nearest(p.Taken[i]))
	}
	t, o := *p.transitions, p.Options.Options
	t.Episodes = num.Map(len(p.training), func(u int) []int32 { return num.Take(p.origin, p.training[u]) })
	o.Discount, o.Iterations = float64(p.Discount), p.job.Iterations
	choices, err := fittedq.Choose(ctx, p.Fitter(), &t, taken, o)
	return num.Take(choices, p.origin), err
}
