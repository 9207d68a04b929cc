package learn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A world has episodes that start in state 0. An action is the next state, and is taken at random unless act says.
type world struct {
	episodes, steps int
	reward          func(state, action float64, step int) float64
	act             func(state float64) float64
}

// investing pays 1 in state 1, and getting there costs 0.3.
func investing(state, action float64, _ int) float64 { return state - 0.3*action }

func (w world) log(t *testing.T) decide.Log {
	b, r := logtest.New("episode,step,state,action,reward,done,next,prob"), num.Seed(1).Rand()
	for e := range w.episodes {
		for step, state := 0, 0.0; step < w.steps; step++ {
			action := float64(r.IntN(2))
			if w.act != nil {
				action = w.act(state)
			}
			reward := w.reward(state, action, step) + 0.2*r.NormFloat64()
			b.Add(float64(e), float64(step), state, action, reward, 0, action, 0.5)
			state = action
		}
	}
	return b.Log(t)
}

func options(edit func(*Options)) Options {
	o := Options{Method: "dqn", haste: 0.8}
	o.Steps = decide.Steps{
		State: []string{"state"}, Action: "action", Reward: "reward", Episode: "episode", Step: "step", Discount: 0.8,
	}
	o.Level, o.Seed = 0.95, 1
	if edit != nil {
		edit(&o)
	}
	return o
}

func run(ctx context.Context, t *testing.T, log decide.Log, edit func(*Options)) *Result {
	t.Helper()
	r, err := Run(ctx, log, options(edit))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func with(t *testing.T, log decide.Log, name string, f func(i int, v float64) float64) decide.Log {
	columns := log.Columns()
	j := slices.Index(log.Names(), name)
	values := columns[j].Values()
	columns[j] = table.Numbers(name, num.Map(log.Len(), func(i int) float64 { return f(i, values[i]) }))
	var err error
	if log.Table, err = table.New(columns...); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestTheValueIsRightHoweverTheLogEnds(t *testing.T) {
	cutOff := func(o *Options) { o.Done = "done" }
	total := func(o *Options) { o.Discount = 1 }
	finalScore := func(state, action float64, step int) float64 {
		return 3*state*num.Indicator(step == 11) - 0.001*action
	}
	for name, c := range map[string]struct {
		world
		edit           func(*Options)
		value, logging float64
		note           string
	}{
		// Always investing earns -0.3 and then 0.7 a step; the log earns -0.15 and then 0.35.
		"cut off": {world{100, 10, investing, nil}, cutOff, -0.3 + 0.7*4, -0.15 + 0.35*4, "the log stops"},
		"with probabilities": {
			world{100, 10, investing, nil}, func(o *Options) { o.Done, o.LoggedProb = "done", "prob" },
			2.5, 1.25, "held out",
		},
		"after 12 steps": {
			world{100, 12, investing, nil}, total, -0.3 + 0.7*11, -0.15 + 0.35*11, "counts that many",
		},
		"after 4 steps": {
			world{300, 4, investing, nil}, total, -0.3 + 0.7*3, -0.15 + 0.35*3, "acts alike",
		},
		"after 2 steps, which it sees": {
			world{400, 2, investing, nil}, func(o *Options) { o.State = []string{"state", "step"} },
			0.5, 0.13, "held out",
		},
		"after one step": {
			world{600, 1, func(_, action float64, _ int) float64 { return action }, nil}, nil, 1, 0.5, "held out",
		},
		"with a final score": {world{200, 12, finalScore, nil}, total, 2.99, 1.49, "acts alike"},
		// From the average logged state the first step earns 0.5 more.
		"in two long episodes": {world{2, 600, investing, nil}, cutOff, 3, 1.75, "was cut into 120 parts"},
		"in no episodes": {
			world{1, 1000, investing, nil},
			func(o *Options) { o.Episode, o.Step, o.NextState = "", "", []string{"next"} },
			3, 1.75, "transitions trained",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t.Context(), t, c.log(t), c.edit)
			for _, v := range r.Valuations {
				for what, pair := range map[string]struct {
					result.Interval
					truth float64
				}{
					"value": {v.Value, c.value}, "logging": {v.Logging, c.logging},
					"gain": {v.Gain, c.value - c.logging},
				} {
					if !near.Equal(float64(pair.Estimate), pair.truth, 3.3*float64(pair.StdError)) {
						t.Errorf("%s's %s is %v ± %v, want %v",
							v.Estimator, what, pair.Estimate, pair.StdError, pair.truth)
					}
				}
			}
			if r.Verdict != agent.Change || !strings.Contains(strings.Join(r.Notes, " "), c.note) {
				t.Errorf("answer = %q, notes = %q", r.Answer, r.Notes)
			}
		})
	}
}

func stored(t *testing.T, r *Result) []byte {
	data, err := json.Marshal([]any{r, r.Policy})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheDefaultGivesTheSameBytesWhateverTheThreadsAndTheOrderOfRows(t *testing.T) {
	log, auto := world{50, 6, investing, nil}.log(t), func(o *Options) { o.Method, o.Done = Auto, "done" }
	one := run(num.WithThreads(t.Context(), 1), t, log, auto)
	order := num.Every(log.Len())
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
	log.Table = log.Take(order)
	if many := run(num.WithThreads(t.Context(), 4), t, log, auto); !bytes.Equal(stored(t, one), stored(t, many)) {
		t.Error("the results differ")
	}
}

func TestTheRewardsUnitsChangeOnlyTheValuesUnits(t *testing.T) {
	log, cutOff := world{50, 10, investing, nil}.log(t), func(o *Options) { o.Done = "done" }
	plain := run(t.Context(), t, log, cutOff).HeldOut
	for _, c := range [][2]float64{{1e-12, 0}, {1e4, -1e11}} {
		scaled := with(t, log, "reward", func(_ int, v float64) float64 { return c[0]*v + c[1] })
		got := run(t.Context(), t, scaled, cutOff).HeldOut
		if !near.Equal((float64(got.Value.Estimate)-5*c[1])/c[0], float64(plain.Value.Estimate), 0.01) ||
			!near.Equal(float64(got.Gain.CILow)/c[0], float64(plain.Gain.CILow), 0.01) {
			t.Errorf("in units %v: %+v, against %+v", c, got, plain)
		}
	}
}

func TestNoChangeIsRecommendedWhereThereIsNothingToGain(t *testing.T) {
	idle := func(_, _ float64, _ int) float64 { return 1 }
	alternate := func(state float64) float64 { return 1 - state }
	for check, w := range map[string]world{"": {100, 10, idle, nil}, "exploration": {100, 10, investing, alternate}} {
		r := run(t.Context(), t, w.log(t), func(o *Options) { o.Done = "done" })
		warned := slices.ContainsFunc(r.Checks, func(c result.Check) bool {
			return c.Status != result.Pass && c.Name == check
		})
		if r.Verdict != agent.Keep || warned != (check != "") {
			t.Errorf("answer = %q, checks = %+v", r.Answer, r.Checks)
		}
	}
}

func TestTheThreePartsShareNoEpisode(t *testing.T) {
	p, err := newProblem(world{100, 5, investing, nil}.log(t), options(nil), &decide.Report{})
	if err != nil {
		t.Fatal(err)
	}
	p.deal(true)
	all := p.rowsOf(slices.Concat(p.training, p.choosing, p.valuing))
	slices.Sort(all)
	if len(p.training) != 55 || len(p.choosing) != 20 || len(p.valuing) != 25 || !slices.Equal(all, num.Every(500)) {
		t.Errorf("%d, %d and %d episodes", len(p.training), len(p.choosing), len(p.valuing))
	}
}

func TestBadLogsAreRefusedWithTheRow(t *testing.T) {
	log := world{50, 6, investing, nil}.log(t)
	set := func(name string, row int, to float64) decide.Log {
		return with(t, log, name, func(i int, v float64) float64 {
			if row == 0 || i+1 == row {
				return to
			}
			return v
		})
	}
	for _, c := range []struct {
		log  decide.Log
		edit func(*Options)
		want string
	}{
		{set("step", 9, 1), nil, "row 9: episode \"1\" has step 1 twice"},
		{set("done", 3, 1), func(o *Options) { o.Done = "done" }, "row 3: the episode is done here"},
		{set("action", 0, 1), nil, "row 1: column \"action\", for --action, holds \"1\" here and in every other step"},
		{set("action", 7, math.NaN()), nil, "row 7: column \"action\""},
		{set("reward", 8, math.NaN()), nil, "row 8: column \"reward\""},
		{set("reward", 0, 0.1), nil, "row 1: column \"reward\", for --reward, holds 0.1 here and in every other"},
		{set("state", 5, 1e200), nil, "row 5: column \"state\" holds 1e+200"},
		{set("prob", 4, 0), func(o *Options) { o.LoggedProb = "prob" }, "row 4: column \"prob\""},
		{world{10, 6, investing, nil}.log(t), nil, "has 60 transitions"},
		{log, func(o *Options) { o.Done, o.Discount = "done", 1 }, "no episode ever ends"},
		{log, func(o *Options) { o.Method = "dpg" }, "needs a continuous action"},
		{log, func(o *Options) { o.Method = "dqm" }, "there is no method"},
		{log, func(o *Options) { o.Reward = "" }, "dqn needs --reward"},
		{log, func(o *Options) { o.Iterations = 3 }, "are for fitted-q"},
	} {
		_, err := Run(t.Context(), c.log, options(c.edit))
		logtest.Refused(t, err, c.want)
	}
}

func TestACancelledRunStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := options(func(o *Options) { o.Method, o.Stage = Auto, func(string) { cancel() } })
	if _, err := Run(ctx, world{50, 6, investing, nil}.log(t), o); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

func TestAClearGainIsNotEnoughIfItsEvaluationWasDamped(t *testing.T) {
	for damped, want := range map[bool]agent.Verdict{false: agent.Change, true: agent.Keep} {
		var r Result
		p, err := newProblem(world{100, 5, investing, nil}.log(t), options(nil), &r.Report)
		if err != nil {
			t.Fatal(err)
		}
		p.deal(true)
		gain := result.Interval{Estimate: 5, StdError: 1, CILow: 3, CIHigh: 7}
		v := Valuation{Value: gain, Gain: gain, Effective: 100}
		e := evaluation{valuations: []Valuation{v, v}, damped: damped, visits: []float64{1}, thin: []float64{0}}
		r.judge(p, e, "")
		if r.Verdict != want {
			t.Errorf("damped %v: %s", damped, r.Answer)
		}
	}
}
