package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/decide/learn/assess"
	"github.com/causal/causal/pipeline/result"
)

// A Candidate is how one method did on the episodes that chose among them.
type Candidate struct {
	Method string `json:"method"`
	// Score is its value or, without a reward, its agreement with the log. The winner's is optimistic.
	Score result.Number `json:"score"`
	// Noise is the standard error of the difference between its score and the first method's.
	Noise    result.Number `json:"std_error_of_difference"`
	Diverged bool          `json:"diverged"`
	Rule     agent.Rule    `json:"-"`

	about  string
	places []float32 // of its action in every state
	reward []float32 // as inferred
}

// clearLead is the number of standard errors by which a later method must beat the first.
const clearLead = 2

// choose scores the candidates and returns the winner. The scores are noisy,
// so the first in the table keeps its place unless another is clearly better.
func (p *problem) choose(ctx context.Context, candidates []*Candidate) (*Candidate, error) {
	sound := slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool { return c.Diverged })
	switch {
	case len(sound) == 0:
		return nil, fault.New("training diverged: the values grew far beyond what the rewards could add up to").
			At("%s", p.log.Name).Try("lower --discount, or try another --method")
	case len(sound) == 1:
		return sound[0], nil
	case p.Reward == nil:
		return p.closest(sound), nil
	}
	job, _ := p.judge()
	s := p.sample(p.choosing)
	policies := num.Map(len(sound), func(k int) []float32 { return sound[k].places })
	features := s.NewFeatures(job.Critic(ctx, policies...), job.Baseline(ctx))
	var first *assess.Fit
	winner, best := sound[0], 0.0
	for _, c := range sound {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		fit := features.Fit(c.places)
		if fit.Diverged {
			continue
		}
		if first == nil {
			first, winner = fit, c
		}
		lead := fit.Minus(first.Estimate)
		variance, _ := s.Variance(lead)
		c.Score = result.Number(p.offset + p.scale*fit.Value)
		if fit != first {
			c.Noise = result.Number(p.scale * math.Sqrt(variance))
		}
		if margin := lead.Value - clearLead*math.Sqrt(variance); margin > best {
			winner, best = c, margin
		}
	}
	return winner, nil
}

// closest returns the candidate that agrees best with the log.
func (p *problem) closest(candidates []*Candidate) *Candidate {
	for _, c := range candidates {
		c.Score = result.Number(num.Mean(p.agreement(c, p.choosing), nil))
	}
	if p.Actions.Continuous() {
		return slices.MinFunc(candidates, func(a, b *Candidate) int { return cmp.Compare(a.Score, b.Score) })
	}
	return slices.MaxFunc(candidates, func(a, b *Candidate) int { return cmp.Compare(a.Score, b.Score) })
}

// agreement returns, for each transition, whether a candidate takes the logged action
// or, if that is continuous, how far off it is.
func (p *problem) agreement(c *Candidate, units [][]int32) []float64 {
	rows := p.rowsOf(units)
	return num.Map(len(rows), func(k int) float64 {
		own, logged := c.places[rows[k]], p.Taken[rows[k]]
		if p.Actions.Continuous() {
			return math.Abs(p.Actions.Value(own) - p.Actions.Value(logged))
		}
		return num.Indicator(own == logged)
	})
}
