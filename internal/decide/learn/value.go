package learn

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide/learn/assess"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// A Valuation is one estimator's account of the policy, on the episodes that neither trained nor chose it.
type Valuation struct {
	Estimator string          `json:"estimator"`
	Value     result.Interval `json:"value"`
	Logging   result.Interval `json:"logging_value"`
	Gain      result.Interval `json:"gain"`
	// Effective is the number of equally weighted transitions that its weights are worth; null for fqe.
	Effective result.Number `json:"effective_sample_size"`
}

// An evaluation is the valuations, of which the first is primary, and what the checks need.
type evaluation struct {
	valuations []Valuation
	damped     bool
	diverged   bool
	// states are those that the policy reaches in the held-out rows. Each has its share of the policy's
	// discounted visits, and is thin (1, not 0) if less than one row's worth speaks for the policy's action there.
	states       []int32
	visits, thin []float64
}

func (p *problem) evaluate(ctx context.Context, c *Candidate) (evaluation, error) {
	job, _ := p.judge()
	s, policies := p.sample(p.valuing), [2][]float32{c.places, nil}
	var features [2]*assess.Features
	var fits [2]*assess.Fit
	var visits [2]vec.Matrix
	baseline := job.Baseline(ctx)
	err := num.For(ctx, 2, func(ctx context.Context, k int) error {
		if policies[k] == nil {
			features[k] = s.LoggingFeatures(baseline)
		} else {
			features[k] = s.NewFeatures(job.Critic(ctx, c.places), baseline)
		}
		fits[k], visits[k] = features[k].Fit(policies[k]), s.Visitation(policies[k])
		return nil
	})
	if err != nil {
		return evaluation{}, err
	}
	e := evaluation{damped: fits[0].Damped || fits[1].Damped, diverged: fits[0].Diverged || fits[1].Diverged}
	e.states, e.visits = s.Reached(visits[0])
	evidence := features[0].Evidence(e.states, c.places)
	e.thin = num.Map(len(evidence), func(k int) float64 { return num.Indicator(evidence[k] < 1) })
	// A step that is made on no evidence could earn any of the usual rewards.
	rewards := num.Map(len(s.Rows), func(k int) float64 { return float64(s.Reward[s.Rows[k]]) })
	slices.Sort(rewards)
	usual := num.Quantile(rewards, 0.99) - num.Quantile(rewards, 0.01)
	doubt := num.Mean(e.thin, e.visits) * assess.Total(visits[0]) * usual
	interval := func(estimate assess.Estimate, offset float64) result.Interval {
		variance, df := s.Variance(estimate)
		return infer.Reported(infer.Around(offset+p.scale*estimate.Value, p.scale*p.scale*variance, df, p.Level))
	}
	add := func(name string, own, logging assess.Estimate, effective float64) {
		own = own.Doubting(doubt)
		e.valuations = append(e.valuations, Valuation{
			Estimator: name, Value: interval(own, p.offset), Logging: interval(logging, p.offset),
			Gain: interval(own.Minus(logging), 0), Effective: result.Number(effective),
		})
	}
	if e.diverged {
		add("fqe", fits[0].Estimate, fits[1].Estimate, math.NaN())
		return e, nil
	}
	add("visitation", fits[0].Corrected(visits[0]), fits[1].Corrected(visits[1]), assess.Effective(visits[0]))
	add("fqe", fits[0].Estimate, fits[1].Estimate, math.NaN())
	if own, possible := s.Sequential(c.places); possible {
		logging, _ := s.Sequential(nil)
		add("dr", fits[0].Corrected(own), fits[1].Corrected(logging), assess.Effective(own))
	}
	return e, nil
}
