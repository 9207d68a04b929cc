package mdp

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Options name a log's columns and the method to apply.
type Options struct {
	decide.Steps
	Method   string
	Lambda   float64 // for td
	StepSize float64 // for a replay; zero replays in batch until it converges
	Passes   int     // with a step size
	MinTries int     // an action tried less often in a state is flagged
	Level    float64
	Seed     num.Seed
}

// Need says what to load.
func (o Options) Need() decide.Need {
	return decide.Need{Columns: o.Patterns()}
}

type method struct {
	name, title, round string
	control            bool // finds the best policy, and does not merely value the logging one
	solve              solver
}

type solver func(*model, context.Context, Options) (solution, error)

const (
	replayRound = "pass"
	byProgram   = "linear-program"
	byReturns   = "monte-carlo"
)

// optionless adapts a solver that takes no options to the table of methods.
func optionless(solve func(*model, context.Context) (solution, error)) solver {
	return func(m *model, ctx context.Context, _ Options) (solution, error) { return solve(m, ctx) }
}

var methods = []method{
	{"value-iteration", "Value iteration", "sweep", true, optionless((*model).valueIteration)},
	{"policy-iteration", "Policy iteration", "round", true, optionless((*model).policyIteration)},
	{byProgram, "The linear program", "pivot", true, optionless((*model).linearProgram)},
	{"q-learning", "Q-learning", replayRound, true, func(m *model, ctx context.Context, o Options) (solution, error) {
		return m.newLearner(false).learn(ctx, o)
	}},
	{"sarsa", "SARSA", replayRound, false, func(m *model, ctx context.Context, o Options) (solution, error) {
		return m.newLearner(true).learn(ctx, o)
	}},
	{"td", "TD(λ)", replayRound, false, (*model).td},
	{byReturns, "Monte Carlo", replayRound, false, optionless((*model).monteCarlo)},
}

// Methods lists the methods' names. The first is the default.
func Methods() []string { return num.Map(len(methods), func(k int) string { return methods[k].name }) }

func (o Options) method() (method, error) {
	k := slices.Index(Methods(), o.Method)
	switch {
	case k < 0:
		return method{}, fault.New("unknown --method %q", o.Method).Try("%s", fault.Suggest(o.Method, Methods()))
	case !(o.Lambda >= 0 && o.Lambda <= 1):
		return method{}, fault.New("--lambda is %v, and must lie between 0 and 1", o.Lambda)
	case o.Lambda > 0 && (o.Method != "td" || o.Episode == ""):
		return method{}, fault.New("--lambda needs --method td, and the order of the steps from --episode and --step")
	case !(o.StepSize >= 0 && o.StepSize <= 1):
		return method{}, fault.New("--step-size is %v, and must lie between 0 and 1", o.StepSize)
	case o.Method == byReturns && o.Episode == "":
		return method{}, fault.New("monte-carlo adds up whole episodes, so it needs --episode and --step").
			Try("add them, or use --method td")
	case o.Method == byProgram && o.Discount == 1:
		return method{}, fault.New("the linear program needs a --discount below 1").
			Try("give one such as 0.99, or use --method value-iteration")
	case o.StepSize > 0 && (methods[k].round != replayRound || o.Method == byReturns):
		return method{}, fault.New("--step-size has no meaning for %s", o.Method).
			Try("use it with q-learning, sarsa or td")
	case o.Passes < 1 || o.Passes > 1 && o.StepSize == 0:
		return method{}, fault.New("--passes must be at least 1, and needs --step-size").
			Try("without either, a replay runs until it converges")
	case o.MinTries < 1:
		return method{}, fault.New("--min-tries is %d, and must be at least 1", o.MinTries)
	}
	return methods[k], decide.CheckLevel(o.Level)
}

// A problem is a log with its states and actions numbered.
type problem struct {
	Options
	*decide.Transitions
	states, actions decide.Levels
}

// Run applies a method to a log.
func Run(ctx context.Context, log decide.Log, o Options) (*Result, error) {
	how, err := o.method()
	if err != nil {
		return nil, err
	}
	title := "What is each state worth under the logging policy?"
	if how.control {
		title = "What should be done in each state?"
	}
	o.Discrete = true
	t, report, err := log.Transitions(title, o.Steps)
	actions, actionErr := log.Actions(o.Action, 1000)
	if err := errors.Join(err, actionErr); err != nil {
		return nil, err
	}
	p := problem{Options: o, Transitions: t, actions: actions}
	if err := p.numberStates(log); err != nil {
		return nil, err
	}
	r := &Result{Report: report, Method: how.name, Discount: result.Number(t.Discount)}
	return r, r.solve(ctx, p, how)
}

// numberStates joins the state's columns, and numbers the states that some step leaves or reaches.
func (p *problem) numberStates(log decide.Log) error {
	columns := p.State
	used := make([]bool, columns[0].Len())
	for _, i := range slices.Concat(p.Episodes...) {
		used[i] = true
		if p.Next[i] >= 0 {
			used[p.Next[i]] = true
		}
	}
	rows := num.Where(len(used), func(i int) bool { return used[i] })
	for _, c := range columns {
		if k := slices.IndexFunc(rows, func(i int32) bool { return math.IsNaN(c.Values()[i]) }); k >= 0 {
			return log.Fault(int(rows[k])%log.Len(), "the state %q, or its next value, is missing", c.Name()).
				Try("give every state a name")
		}
	}
	joined := columns[0].Take(rows)
	if len(columns) > 1 {
		escape := strings.NewReplacer(`\`, `\\`, ",", `\,`)
		joined = table.Texts("", num.Map(len(rows), func(k int) string {
			return strings.Join(num.Map(len(columns), func(j int) string {
				return columns[j].Name() + "=" + escape.Replace(level.Name(columns[j], int(rows[k])))
			}), ", ")
		}))
	}
	levels := decide.LevelsOf(joined)
	if n := len(levels.Names); n > 100 && 2*n > log.Len() {
		return fault.New("--state has %s distinct values in %s, so most states are seen only once",
			num.Count(n), num.Counted(log.Len(), "row")).
			At("%s", log.Name).
			Try("group the states, or use `causal decide fitted-q` or `causal decide lstd`, " +
				"which take them as features")
	}
	p.states = decide.Levels{Of: make([]int32, len(used)), Names: levels.Names}
	for k, i := range rows {
		p.states.Of[i] = levels.Of[k]
	}
	return nil
}

func (p problem) model(episodes [][]int32) *model {
	return estimate(num.Map(len(episodes), func(e int) []step {
		return num.Map(len(episodes[e]), func(k int) step {
			i := episodes[e][k]
			t := step{
				state: p.states.Of[i], action: p.actions.Of[i], next: decide.Ended, nextAction: -1, reward: p.Reward[i],
			}
			if p.Next[i] >= 0 {
				t.next = p.states.Of[p.Next[i]]
			}
			if following := p.Following(i); following >= 0 {
				t.nextAction = p.actions.Of[following]
			}
			return t
		})
	}), len(p.states.Names), p.Discount)
}

func (r *Result) solve(ctx context.Context, p problem, how method) error {
	m := p.model(p.Episodes)
	logged, err := m.follow(m.loggingPolicy()).values(ctx)
	if err != nil {
		return err
	}
	loggedValue, err := m.value(ctx, m.loggingPolicy())
	if err != nil {
		return err
	}
	found, err := how.solve(m, ctx, p.Options)
	if err != nil {
		return err
	}
	if !num.Finite(num.Sum(found.values)) {
		return fault.New("the replay diverged at a step size of %v", p.StepSize).
			Try("lower --step-size, or leave it out")
	}
	r.Rounds, r.Logging = found.rounds, decide.Infer(loggedValue, nil, p.Level).Interval
	atStart := func(e int) float64 { return found.values[m.episodes[e][0].state] }
	r.Value = result.Number(num.MeanOf(len(m.episodes), nil, atStart))
	exact, best := solution{values: logged}, m.loggingPolicy()
	if how.control {
		if best = m.greedy(found.q); m.follow(best).endless {
			return errEndless()
		}
		if r.HeldOut, err = p.holdOut(ctx, logged); err != nil {
			return err
		}
	}
	if how.round == replayRound {
		if how.control {
			if exact, err = m.valueIteration(ctx); err != nil {
				return err
			}
		}
		gaps := num.Map(len(logged), func(s int) float64 { return math.Abs(found.values[s] - exact.values[s]) })
		r.Gap = new(result.Number(slices.Max(gaps)))
	}
	r.list(p, m, found, best, logged)
	if found.returns != nil {
		r.tellReturns(p, m, found.returns)
	}
	r.describe(p, how)
	if found.visits != nil {
		r.showOccupancy(found.visits)
	}
	return nil
}

// holdOut chooses a policy on half of the log and values it on the other half.
// Where that half never tried the chosen action, it follows the log; where it
// never saw the state, the state keeps its logged value. It returns nil where a
// half is too small to solve.
func (p problem) holdOut(ctx context.Context, logged []float64) (*decide.HeldOut, error) {
	first, second := p.Halves(p.Seed)
	if len(second) < decide.FewestHeldOut {
		return nil, nil
	}
	chooser, judge := p.model(first), p.model(second)
	for _, m := range []*model{chooser, judge} {
		for s := range m.rest {
			if m.visits[s] == 0 {
				m.rest[s] = logged[s]
			}
		}
	}
	found, chooseErr := chooser.valueIteration(ctx)
	chosen := chooser.greedy(found.q)
	for s, k := range chosen {
		if k != asLogged {
			chosen[s] = judge.find(int32(s), chooser.moves[s][k].action)
		}
	}
	value, valueErr := judge.value(ctx, chosen)
	baseline, baselineErr := judge.value(ctx, judge.loggingPolicy())
	if errors.Join(chooseErr, valueErr, baselineErr) != nil {
		return nil, ctx.Err()
	}
	return &decide.HeldOut{
		Value: decide.Infer(value, nil, p.Level).Interval,
		Gain:  decide.Infer(value.Minus(baseline), nil, p.Level).Interval,
		N:     len(second),
	}, nil
}
