package decide

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// Policies names the columns that describe the logging policy and a target.
type Policies struct {
	LoggedProb   string   // the probability that the logged action had
	TargetProb   string   // the target's probability of the logged action
	TargetAction string   // the action that the target takes
	TargetProbs  []string // ACTION=COLUMN: the target's probability of each action
}

// Columns returns the columns named.
func (p Policies) Columns() []string {
	names := []string{p.LoggedProb, p.TargetProb, p.TargetAction}
	for _, pair := range p.TargetProbs {
		_, column, _ := strings.Cut(pair, "=")
		names = append(names, column)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Weights compare a target policy with the logging policy, row by row.
type Weights struct {
	Actions Levels    // those in the log, and after them those that only the target takes
	Logged  int       // how many of Actions are in the log
	Ratio   []float64 // the target's probability of the logged action, over the logged one
	// Target returns the target's probability of an action in a row. It is nil if only Ratio is known.
	Target func(row, action int32) float64
}

// Weigh reads the two policies.
func (l Log) Weigh(action string, p Policies) (*Weights, error) {
	switch {
	case action == "" || p.LoggedProb == "":
		return nil, fault.New("a target policy needs --action and --logged-prob")
	case p.TargetProb == "" && p.TargetAction == "" && len(p.TargetProbs) == 0:
		return nil, fault.New("nothing describes the target policy").
			Try("add --target-prob, --target-action or --target-probs")
	case p.TargetAction != "" && len(p.TargetProbs) > 0:
		return nil, fault.New("--target-action and --target-probs both describe the target policy").Try("keep one")
	}
	actions, actionErr := l.Actions(action, math.MaxInt)
	logged, loggedErr := l.Probabilities("--logged-prob", p.LoggedProb, true)
	w := &Weights{Actions: actions, Logged: len(actions.Names)}
	var given []float64
	var givenErr, targetErr error
	if p.TargetProb != "" {
		given, givenErr = l.Probabilities("--target-prob", p.TargetProb, false)
	}
	if p.TargetAction != "" {
		targetErr = w.readAction(l, p.TargetAction)
	} else if len(p.TargetProbs) > 0 {
		targetErr = w.readProbabilities(l, p.TargetProbs)
	}
	if err := errors.Join(actionErr, loggedErr, givenErr, targetErr); err != nil {
		return nil, err
	}
	w.Ratio = make([]float64, l.Len())
	for i, taken := range actions.Of {
		if w.Target == nil {
			w.Ratio[i] = given[i] / logged[i]
			continue
		}
		target := w.Target(int32(i), taken)
		if given != nil && math.Abs(given[i]-target) > rounding {
			return nil, l.Fault(i, "column %q gives the logged action the probability %v, "+
				"but the target policy gives it %v", p.TargetProb, given[i], target).
				Try("leave out --target-prob, which the whole policy makes unnecessary")
		}
		w.Ratio[i] = target / logged[i]
	}
	if i := slices.IndexFunc(w.Ratio, func(ratio float64) bool { return ratio > 1e30 }); i >= 0 {
		return nil, l.Fault(i, "column %q, for --logged-prob, holds %v, which is too small to divide by",
			p.LoggedProb, logged[i])
	}
	return w, nil
}

// rounding is how far probabilities written to three decimals may miss what they should be.
const rounding = 0.002

func (w *Weights) readAction(l Log, column string) error {
	c, err := l.Complete("--target-action", column)
	if err != nil {
		return err
	}
	chosen := LevelsOf(c)
	if len(chosen.Names) > w.Logged+1000 {
		return fault.New("column %q, for --target-action, has %s distinct values, but the log has %s",
			column, num.Count(len(chosen.Names)), num.Counted(w.Logged, "action")).
			At("%s", l.Name).Try("for a column of probabilities, use --target-prob or --target-probs")
	}
	codes := w.Actions.Codes(w.Actions.spellLevels(chosen))
	if err := w.needLogged(l, "--target-action", codes); err != nil {
		return err
	}
	w.Target = func(row, action int32) float64 { return num.Indicator(codes[chosen.Of[row]] == action) }
	return nil
}

func (w *Weights) readProbabilities(l Log, pairs []string) error {
	byAction, totals := make([][]float64, w.Logged+len(pairs)), make([]float64, l.Len())
	codes := w.Actions.Codes(num.Map(len(pairs), func(k int) string {
		action, _, _ := strings.Cut(pairs[k], "=")
		return action
	}))
	for k, pair := range pairs {
		action, column, ok := strings.Cut(pair, "=")
		if !ok || action == "" {
			return fault.New("--target-probs has %q, which is not ACTION=COLUMN", pair).
				Try("write it as left=p_left,right=p_right")
		}
		p, err := l.Probabilities("--target-probs", column, false)
		if err != nil {
			return err
		}
		code := codes[k]
		if byAction[code] != nil {
			return fault.New("--target-probs names the action %q twice", action)
		}
		byAction[code] = p
		for i, v := range p {
			totals[i] += v
		}
	}
	if i := slices.IndexFunc(totals, func(total float64) bool { return math.Abs(total-1) > rounding }); i >= 0 {
		return l.Fault(i, "the probabilities in --target-probs sum to %.6g, not 1", totals[i]).
			Try("name a column for every action that the target may take")
	}
	w.Target = func(row, action int32) float64 {
		if byAction[action] == nil {
			return 0
		}
		return byAction[action][row]
	}
	return w.needLogged(l, "--target-probs", codes)
}

// needLogged refuses a target that has no action in common with the log.
func (w *Weights) needLogged(l Log, flag string, codes []int32) error {
	if w.Logged == 0 || int(slices.Min(codes)) < w.Logged {
		return nil
	}
	targets := fault.List(w.Actions.Names[w.Logged:])
	logged := fault.List(w.Actions.Names[:w.Logged])
	return fault.New("no action of %s is ever in the log: it has %s, and the log %s",
		flag, targets, logged).
		At("%s", l.Name).Try("spell the actions as --action does")
}

// unlogged returns the target's probability, in a row, of the actions that the log never took.
func (w *Weights) unlogged(row int32) float64 {
	total := 0.0
	for action := w.Logged; action < len(w.Actions.Names); action++ {
		total += w.Target(row, int32(action))
	}
	return total
}

// FewestEffective is the effective sample below which a log cannot judge a policy.
const FewestEffective = 5

// Check says whether the log covers the target, and what the weights of its units leave of their number.
func (w *Weights) Check(r *Report, weights []float64, unit string) {
	w.checkSupport(r)
	const fewest = 100
	effective, advice := num.Effective(weights), ""
	if effective < fewest {
		advice = "So few carry the weight that the log says little of the target. " +
			"Log more, or value a policy closer to the logging one."
	}
	r.Check("effective_sample", effective, fewest,
		fmt.Sprintf("The weights leave an effective sample of %s of the %s.",
			num.Format(effective), num.Counted(len(weights), unit)), advice)
	if effective < FewestEffective {
		c := &r.Checks[len(r.Checks)-1]
		c.Status, c.Threshold = result.Fail, FewestEffective
	}
}

// checkSupport rests on the ratios' mean, which is the share of the target's choices that the log could have made.
func (w *Weights) checkSupport(r *Report) {
	n := len(w.Ratio)
	mean := num.Mean(w.Ratio, nil)
	margin := max(0.01, 3.3*math.Sqrt(num.Variance(w.Ratio, nil)/float64(n)))
	unlogged := num.MeanOf(n, nil, func(i int) float64 { return w.unlogged(int32(i)) })
	message, advice := fmt.Sprintf("The probability ratios average %s, and should average 1.", num.Format(mean)), ""
	switch {
	case unlogged > 0:
		message = fmt.Sprintf("In %s of its choices the target takes actions that the log never did: %s.",
			num.Percent(unlogged), fault.List(w.Actions.Names[w.Logged:]))
		advice = "The log says nothing of what those earn, so the estimates are guesses for that share. " +
			"Check their spelling, or log them first."
	case mean < 1-margin:
		message += fmt.Sprintf(" In about %s of its choices the target seems to take actions "+
			"that the log never did in that situation.", num.Percent(1-mean))
		advice = "The estimates are guesses for that share. " +
			"Check that both probabilities are those of the logged action, " +
			"or log with a floor on every action."
	case mean > 1+margin:
		advice = "Check that both probabilities are those of the logged action, " +
			"and that no rows were removed according to their action."
	}
	r.Check("support", mean, 1, message, advice)
}
