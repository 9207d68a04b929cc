package offpolicy

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// A Result holds each estimator's value of the target in its Estimates.
type Result struct {
	decide.Report
	Logging result.Interval `json:"logging_value"`
	// Gains are the Estimates less the logging policy's value, paired on the same rows.
	Gains               []result.Estimate `json:"gains"`
	EffectiveSampleSize result.Number     `json:"effective_sample_size"`
	LargestWeight       result.Number     `json:"largest_weight"`
}

func (r *Result) fill(p problem, all []named, returns, weights []float64) {
	logging, ofValue := mean(returns), infer.Sides{Y: returns, Events: infer.EventsOf(returns)}
	r.Logging = decide.InferFrom(logging, ofValue, infer.Sampling{Clusters: p.clusters}, p.Level).Interval
	ofValue.Weight = weights
	ofGain := infer.Contrast(returns, nil, func(e int) float64 { return weights[e] - 1 })
	r.EffectiveSampleSize = result.Number(num.Effective(weights))
	r.LargestWeight = result.Number(slices.Max(weights))
	var gains []decide.Line
	for k, e := range all {
		named := func(estimand string, estimate estimators.Estimate, sides infer.Sides) result.Estimate {
			inferred := decide.InferFrom(estimate, sides, infer.Sampling{Clusters: p.clusters}, p.Level)
			inferred.Outcome, inferred.Estimand = p.Reward, estimand
			inferred.Estimator, inferred.Primary = e.name, k == 0
			return inferred
		}
		r.Estimates = append(r.Estimates, named("value", e.Estimate, ofValue))
		r.Gains = append(r.Gains, named("gain", e.Minus(logging), ofGain))
		gains = append(gains, decide.Line{Name: e.name, Interval: r.Gains[k].Interval})
	}
	if p.Episode != "" {
		r.Data.Units = len(p.episodes)
	}
	if p.clusters != nil {
		r.Data.Clusters = int(slices.Max(p.clusters)) + 1
	}
	if p.Target != nil && p.Covariates == nil {
		r.Note("With --covariates, a model of the reward would add the direct and dr estimators; " +
			"dr is usually the most precise.")
	}
	if r.EffectiveSampleSize == 0 {
		r.Note("The target would have taken no logged episode to its end, " +
			"so snis has no value, and is counts no reward.")
	}
	value := r.Estimates[0]
	bounded := num.Finite(float64(value.CILow))
	if words, thin := infer.MethodWords[value.VarianceMethod]; thin && bounded {
		r.Note("The value rests on few %ss, few events or skewed rewards, so its interval is %s.", p.unit(), words)
	}
	p.Check(&r.Report, weights, p.unit())
	if r.EffectiveSampleSize >= decide.FewestEffective && !bounded {
		r.Check("clusters", math.NaN(), math.NaN(), "The target's value has no interval.",
			"The rewards vary too little to measure chance. Check the column, or log more.")
	}
	r.answer(p)
	r.Show("gains", "Gain over the logging policy",
		decide.IntervalTable("Estimator", "The target's value less the logging policy's, from the same rows.", gains),
		decide.IntervalPlot("gains", "Gain over the logging policy",
			result.Axis{Label: p.Reward + " per " + p.unit(), Guides: []result.Number{0}}, gains))
	r.showActions(p)
}

func (r *Result) answer(p problem) {
	if r.EffectiveSampleSize < decide.FewestEffective {
		r.Say("The log cannot compare the two policies: it has too few %ss that the target would have chosen. "+
			"At face value, %s would average %s under the target. Under the logging policy it averaged %s.",
			p.unit(), p.Reward, infer.Span(r.Estimates[0].Interval, p.Level), num.Format(float64(r.Logging.Estimate)))
	} else {
		r.compare(p)
	}
	r.Say("The effective sample is %s of %s, and the largest weight is %s.",
		num.Format(float64(r.EffectiveSampleSize)), num.Counted(len(p.episodes), p.unit()),
		num.Format(float64(r.LargestWeight)))
}

func (r *Result) compare(p problem) {
	value, gain := r.Estimates[0], r.Gains[0]
	r.Say("Under the target policy, %s would average %s per %s, by the %s estimator. "+
		"Under the logging policy it averaged %s.",
		p.Reward, infer.Span(value.Interval, p.Level), p.unit(), value.Estimator,
		num.Format(float64(r.Logging.Estimate)))
	verdict := "the log cannot tell which policy earns more"
	if gain.CILow > 0 {
		verdict = "the target earns more"
	} else if gain.CIHigh < 0 {
		verdict = "the target earns less"
	}
	if slices.ContainsFunc(r.Checks, func(c result.Check) bool { return c.Status != result.Pass }) {
		verdict += ", subject to the warnings below"
	}
	r.Say("The difference is %s, so %s.", infer.Span(gain.Interval, p.Level), verdict)
}

func (r *Result) showActions(p problem) {
	t := result.Table{
		Columns: []string{"Action", "Rows", "Share in the log", "Share by the weights", "Mean " + p.Reward},
	}
	n, counts := float64(len(p.reward)), p.Actions.Counts()
	rewards, ratios := make([]float64, len(counts)), make([]float64, len(counts))
	for i, action := range p.Actions.Of {
		rewards[action] += p.reward[i]
		ratios[action] += p.Ratio[i]
	}
	t.Caption = "The share by the weights estimates how often the target takes an action " +
		"in the logged situations. The mean is unadjusted."
	for a, name := range p.Actions.Names[:min(len(counts), 100)] {
		rows := float64(counts[a])
		t.Rows = append(t.Rows, []result.Value{
			result.Text(name), result.Num(rows),
			decide.Percent(rows / n), decide.Percent(ratios[a] / n), result.Num(rewards[a] / rows),
		})
	}
	if len(counts) > len(t.Rows) {
		t.Caption += " These are the first 100 of " + num.Counted(len(counts), "action") + "."
	}
	r.Show("actions", "The actions", result.Block{Table: &t})
}
