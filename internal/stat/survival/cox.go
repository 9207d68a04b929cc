package survival

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// LogHazardRatio fits Cox's (1972) model of the cause on the arm alone, up to the horizon, with Breslow's rule
// for ties. The influence is that of Lin and Wei (1989). The value is NaN where the ratio would be 0 or infinite.
func (f FollowUp) LogHazardRatio(w []float64, control, treated []int32, horizon float64) estimators.Estimate {
	times := slices.Compact(f.eventTimes(w, slices.Concat(control, treated), horizon))
	c := cox{f.tally(w, control, times), f.tally(w, treated, times)}
	beta := c.solve()
	if math.IsNaN(beta) {
		return estimators.New(beta, nil, nil)
	}
	_, information := c.score(beta)
	sum := estimators.Estimate{Value: beta}
	for arm, t := range c {
		expected := make([]float64, len(times)+1)
		for j := range times {
			hazard := (c[0].cause[j] + c[1].cause[j]) / (c[0].atRisk[j] + math.Exp(beta)*c[1].atRisk[j])
			expected[j+1] = expected[j] + (float64(arm)-c.share(beta, j))*math.Exp(beta*float64(arm))*hazard
		}
		sum = sum.Plus(estimators.New(0, t.units, num.Map(len(t.units), func(k int) float64 {
			i, last := t.units[k], int(t.lived[k])-1
			residual := -expected[last+1]
			if last >= 0 && f.exitAt(i, times[last]) == Cause {
				residual += float64(arm) - c.share(beta, last)
			}
			return num.Weight(w, i) * residual / information
		})))
	}
	return sum
}

// A cox is the control's tally and the treated's, at the same times.
type cox [2]tally

// share is the chance that an event at the j-th time falls to the treated.
func (c cox) share(beta float64, j int) float64 {
	treated := math.Exp(beta) * c[1].atRisk[j]
	return treated / (c[0].atRisk[j] + treated)
}

func (c cox) score(beta float64) (score, information float64) {
	for j := range c[0].times {
		p, events := c.share(beta, j), c[0].cause[j]+c[1].cause[j]
		score += c[1].cause[j] - p*events
		information += p * (1 - p) * events
	}
	return score, information
}

// solve takes Newton's steps, shortened so that they cannot overshoot for ever.
func (c cox) solve() (beta float64) {
	const longest, farthest = 0.5, 15
	for range 100 {
		score, information := c.score(beta)
		step := num.Clamp(score/information, -longest, longest)
		beta += step
		if math.Abs(step) < 1e-10 {
			return beta
		}
		if !(math.Abs(beta) < farthest) {
			break
		}
	}
	return math.NaN()
}
