package learn

import (
	"cmp"
	"context"
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// A Result describes a learned policy, which is stored in a file of its own.
type Result struct {
	decide.Report
	Discount   result.Number `json:"discount"`
	Method     string        `json:"method"`
	Verdict    agent.Verdict `json:"verdict"`
	PolicyFile string        `json:"policy_file"`
	// HeldOut repeats the first of Valuations. Both are absent where the log has no reward.
	HeldOut    *decide.HeldOut `json:"held_out,omitempty"`
	Valuations []Valuation     `json:"valuations,omitempty"`
	// Agreement is the share of held-out steps in which the policy takes the
	// logged action or, if that is continuous, their mean distance.
	Agreement  result.Interval `json:"agreement"`
	Candidates []*Candidate    `json:"candidates"`

	Policy *agent.Policy `json:"-"`
}

func (r *Result) describe(ctx context.Context, p *problem, winner *Candidate) error {
	agreement := estimators.Mean(p.agreement(winner, p.valuing), nil, nil)
	r.Agreement = infer.Reported(estimators.Infer(agreement, clusters(p.valuing), p.Level))
	heldOut := fmt.Sprintf("%s that neither trained nor chose it", p.count(p.valuing))
	r.Verdict = agent.Imitates
	if p.Reward != nil {
		e, err := p.evaluate(ctx, winner)
		if err != nil {
			return err
		}
		r.judge(p, e, heldOut)
	} else {
		r.Say("Without a reward the policy imitates the log, and nothing can be said of its value.")
	}
	r.Policy.Verdict = r.Verdict
	chosen := ""
	if len(r.Candidates) > 1 {
		chosen = fmt.Sprintf(", chosen from %d methods", len(r.Candidates))
	}
	r.Say("It was learned by %s (`%s`)%s.", winner.about, winner.Method, chosen)
	if p.Actions.Continuous() {
		r.Say("In held-out steps its %s is on average %s from the logged one.", p.Action, num.Format(agreement.Value))
	} else {
		r.Say("It takes the logged action in %s of held-out steps.", num.Percent(agreement.Value))
	}
	r.checkTraining()
	r.checkExploration(p)
	r.showPolicy(p, winner)
	r.showCandidates(p)
	for _, c := range r.Candidates {
		if c.Rule.Linear != nil && !c.Diverged {
			r.showFormula(p, c)
		}
		if c.reward != nil {
			r.showReward(p, c.reward)
		}
	}
	r.noteMethod(p)
	_, err := r.Policy.Assign(ctx, cmp.Or(p.Apply, &decide.Target{Log: p.log, ID: p.ID}), &r.Report)
	return err
}

func (p *problem) count(units [][]int32) string { return num.Counted(len(units), p.unit) }

// judge gives the verdict.
// A change needs both estimators that do not multiply ratios, enough of the log behind them, and no damping.
func (r *Result) judge(p *problem, e evaluation, heldOut string) {
	main := e.valuations[0]
	r.Valuations, r.HeldOut = e.valuations, &decide.HeldOut{Value: main.Value, Gain: main.Gain, N: len(p.valuing)}
	r.Verdict = agent.Keep
	r.checkEvaluation(e)
	if e.diverged {
		r.Say("Keep the logging policy: the learned one could not be valued.")
		return
	}
	r.showValue(p)
	supported, gain := r.checkSupport(p, e), infer.Span(main.Gain, p.Level)
	switch {
	case main.Gain.CIHigh < 0:
		r.Say("Keep the logging policy: the learned one earns less. On %s, its gain is %s.", heldOut, gain)
	case !(main.Gain.CILow > 0):
		r.Say("Keep the logging policy: the log does not show that the learned one earns more. On %s, its gain is %s.",
			heldOut, gain)
	case !supported:
		r.Say("Keep the logging policy, or try the learned one on a small scale. On %s its gain is %s, "+
			"but too much of that rests on what the log hardly tried.", heldOut, gain)
	case e.damped:
		r.Say("Keep the logging policy, or try the learned one on a small scale. On %s its gain is %s, "+
			"but the evaluation had to be damped, and may well overstate it.", heldOut, gain)
	case !(e.valuations[1].Gain.CILow > 0):
		r.Say("Keep the logging policy, or try the learned one on a small scale. On %s its gain is %s, "+
			"but fitted Q evaluation does not confirm that.", heldOut, gain)
	default:
		r.Verdict = agent.Change
		r.Say("Change to the learned policy. On %s, it gains %s over the logging policy.", heldOut, gain)
	}
	r.Say("It is worth %s %s, at a discount of %v, and the logging policy %s.",
		infer.Span(main.Value, p.Level), p.start(), p.Options.Discount, num.Format(float64(main.Logging.Estimate)))
}

func (r *Result) showValue(p *problem) {
	var values, gains []decide.Line
	for _, v := range r.Valuations {
		values = append(values, decide.Line{Name: "learned, by " + v.Estimator, Interval: v.Value},
			decide.Line{Name: "logging, by " + v.Estimator, Interval: v.Logging})
		gains = append(gains, decide.Line{Name: v.Estimator, Interval: v.Gain})
	}
	axis := result.Axis{Label: "Gain in discounted " + p.Options.Reward, Guides: []result.Number{0}}
	r.Show("value", "What the policy is worth",
		decide.IntervalPlot("gain", "The gain over the logging policy", axis, gains),
		decide.IntervalTable("Estimator", "The gain over the logging policy. "+
			"fqe is fitted Q evaluation. The others correct it with weights: visitation, which gives the verdict, "+
			"with how often the policy meets each state and action, "+
			"and dr with products of probability ratios.", gains),
		decide.IntervalTable("Policy", fmt.Sprintf("The discounted total %s.", p.start()), values))
}

func (r *Result) showCandidates(p *problem) {
	if len(r.Candidates) == 1 {
		return
	}
	t := result.Table{Columns: []string{"Method", "What it is", "Value", "SE of the difference", ""}}
	t.Caption = fmt.Sprintf("On the %s that chose among them, so the winner's figure is optimistic. ",
		p.count(p.choosing))
	switch {
	case p.Reward != nil:
		t.Caption += "The first is taken unless another is ahead of it by two standard errors."
	case p.Actions.Continuous():
		t.Columns = []string{"Method", "What it is", "Mean distance from the logged action", ""}
	default:
		t.Columns = []string{"Method", "What it is", "Share of logged actions matched", ""}
	}
	for _, c := range r.Candidates {
		row, remark := []result.Value{result.Text(c.Method), result.Text(c.about), result.Num(c.Score)}, ""
		if p.Reward != nil {
			row = append(row, result.Num(c.Noise))
		}
		if c.Method == r.Method {
			remark = "chosen"
		} else if c.Diverged {
			remark = "diverged"
		}
		t.Rows = append(t.Rows, append(row, result.Text(remark)))
	}
	r.Show("candidates", "The methods tried", result.Block{Table: &t})
}

func (r *Result) noteMethod(p *problem) {
	parts := fmt.Sprintf("%s trained the policy", p.count(p.training))
	if p.choosing != nil {
		parts = fmt.Sprintf("%s trained the methods, %s chose among them",
			p.count(p.training), num.Count(len(p.choosing)))
	}
	r.Note("%s, and %s were held out.", parts, num.Count(len(p.valuing)))
	if p.Actions.Continuous() {
		r.Note("%q has over %d values, so it is taken to be continuous, from %s to %s.", p.Action, agent.MostDiscrete,
			num.Format(p.Actions.Values[0]), num.Format(p.Actions.Values[p.Actions.Count()-1]))
	}
	if p.Prob == nil {
		r.Note("The logging policy's probabilities were modelled from the state.")
	}
	if p.Reward != nil {
		r.Note("The values assume that the state holds everything that both guided the logged action " +
			"and affects what follows.")
	}
	if p.transitions.Ordered && !p.fromStarts() && p.Reward != nil {
		r.Note("Fewer than %d episodes cannot show where episodes start, so values are %s.", fewestStarts, p.start())
	}
	if p.namesLearner() {
		r.Note("A policy is stored as networks, so one was taught the choices of fitted-q's learner, " +
			"and that was valued.")
	}
}
