package events

import (
	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// evidence is what one outcome leaves for the report and the check.
type evidence struct {
	logRatios []estimators.Interval // of each compared arm's hazard to the control's
	// The rest is of the first split alone.
	data       survival.FollowUp
	ends       []float64
	uncensored []float64
	curves     []result.RiskCurve
}

const fewestPoints, mostPoints = 10, 50

// pointsFor returns at how many times a curve is drawn. Each needs a number for every row.
func pointsFor(s study.Study) int {
	const mostNumbers = 4_000_000
	return min(max(mostNumbers/s.Len(), fewestPoints), mostPoints)
}

func (c comparison) evidenceOf(o *outcome) (e evidence) {
	s := c.Study
	if s.Rerun && s.Spec.Crossfit.Repeats == 1 {
		return e
	}
	w, control := c.weightsOf(s.Primary().Name), membersOf(s, nil, 0)
	for _, arm := range s.Treatment.Compared {
		e.logRatios = append(e.logRatios, s.Infer(o.LogHazardRatio(w, control, membersOf(s, nil, arm), s.Spec.Horizon)))
	}
	if s.Rerun {
		return e
	}
	e.data = o.FollowUp
	if m := o.modelled; m != nil {
		e.ends, e.uncensored = m.ends(), m.uncensored
	}
	e.curves = num.Map(len(studied(s)), func(k int) result.RiskCurve { return c.curveOf(o, k) })
	return e
}

// curveOf draws the primary estimator's risks in the k-th studied arm.
func (c comparison) curveOf(o *outcome, k int) result.RiskCurve {
	s, arm := c.Study, studied(c.Study)[k]
	primary, members := s.Primary().Name, membersOf(s, nil, arm)
	var times []float64
	var risks []estimators.Estimate
	if inSteps(primary) {
		m := o.modelled
		times = num.Map(len(m.drawn), func(j int) float64 { return m.steps.Ends[m.drawn[j]] })
		risks = num.Map(len(times), func(j int) estimators.Estimate {
			return m.mean(s, primary, k, nil, func(b scores) []float64 { return b.path[j] })
		})
	} else {
		curve, points := o.Curve(c.weightsOf(primary), members, s.Spec.Horizon), pointsFor(s)
		times = num.Map(points, func(j int) float64 { return s.Spec.Horizon * float64(j+1) / float64(points) })
		times[points-1] = s.Spec.Horizon
		risks = num.Map(points, func(j int) estimators.Estimate { return curve.Risk(times[j]) })
	}
	intervals := num.Map(len(risks), func(j int) estimators.Interval { return s.Infer(risks[j]) })
	varied := num.Where(len(risks), func(j int) bool { return intervals[j].Variance > 0 })
	level := s.Spec.Level
	if len(varied) > 1 {
		level = s.Family(num.Take(risks, varied)...).BandLevel(level, s.Seed().For("curve"))
	}
	return result.RiskCurve{Arm: s.Treatment.Arms[arm], Points: num.Map(len(times), func(j int) result.RiskPoint {
		p := result.RiskPoint{Time: result.Number(times[j]), Interval: infer.Reported(intervals[j])}
		p.CILow, p.CIHigh = riskRange(intervals[j], s.Spec.Level)
		p.BandLow, p.BandHigh = riskRange(intervals[j], level)
		p.AtRisk = atRisk(o.FollowUp, members, times[j])
		return p
	})}
}

// riskRange takes a risk's interval on the scale of its log odds, which suits the few events at the start of a curve.
// A risk within a standard error of 0 or 1 has no such scale, and its plain interval is cut off there.
func riskRange(i estimators.Interval, level float64) (low, high result.Number) {
	p, half := i.Estimate, num.Critical(level, i.DF)*i.StdError
	if min(p, 1-p) <= 0.9*i.StdError || half == 0 {
		return result.Number(num.Clamp(p-half, 0, 1)), result.Number(num.Clamp(p+half, 0, 1))
	}
	half /= p * (1 - p)
	return result.Number(num.Sigmoid(num.Logit(p) - half)), result.Number(num.Sigmoid(num.Logit(p) + half))
}

func atRisk(f survival.FollowUp, units []int32, time float64) (count int) {
	for _, i := range units {
		count += int(num.Indicator(f.Time[i] >= time))
	}
	return count
}
