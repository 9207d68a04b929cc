package check

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/result"
)

// Clipping earns a warning once it moves this share of the propensities, or an estimate by this many standard errors.
const (
	manyClipped   = 0.25
	materialShift = 1.0
)

const slightClip = 1e-6 // keeps the weights finite

// judgeClipping adds to the verdict on overlap, which it keeps from passing, where the clip shapes the answer.
func judgeClipping(ctx context.Context, in study.Case, v *study.Verdict) error {
	weighs := func(name string) bool {
		e, _ := in.Study.Design.Estimator(name)
		return e.Reads&study.Clipping != 0 && !e.Slope
	}
	share := clippedShare(in.Assignments)
	if share == 0 || in.Assignments[0].Matched != nil || !slices.ContainsFunc(in.Study.Spec.Estimators, weighs) {
		return nil
	}
	moved, err := movedByClip(ctx, in)
	if err != nil || moved == "" && share <= manyClipped {
		return err
	}
	if share > manyClipped {
		v.Message += fmt.Sprintf(" That is %s of them, so the weights come as much from the clip as from the data.",
			percent(share))
	}
	v.Message += moved
	v.Advice = strings.TrimSpace(clipAdvice(in) + " " + v.Advice)
	if v.Status == result.Pass {
		v.Status = result.Warn
	}
	return nil
}

// clippedShare returns the largest share of an assignment's propensities that the clip moved.
func clippedShare(assignments []study.Assignment) (share float64) {
	for _, g := range assignments {
		if g.Clipped > 0 {
			fitted := 0.0
			for _, chance := range g.G {
				fitted += num.Indicator(num.Finite(chance))
			}
			share = max(share, float64(g.Clipped)/fitted)
		}
	}
	return share
}

// movedByClip estimates again, from the same fits, with next to no clip. It
// returns a sentence on the first overall effect that then moves materially, if any does.
func movedByClip(ctx context.Context, in study.Case) (string, error) {
	if sentence, settled := movedByResiduals(in); settled {
		return sentence, nil
	}
	s := in.Study.Reduced()
	s.Spec.Propensity.Clip = new(min(slightClip, *s.Spec.Propensity.Clip))
	unclipped, err := s.Run(ctx, in.Fitter)
	if err != nil {
		return "", unlessInput(err)
	}
	for _, without := range unclipped.Effects {
		with, found := headline(in, func(e study.Effect) bool {
			return e.Outcome == without.Outcome && e.Estimator == without.Estimator &&
				e.Estimand == without.Estimand && maps.Equal(e.By, without.By)
		})
		if found && isMaterial(without.Value-with.Interval.Estimate, with) {
			return describeShift(without.Value-with.Interval.Estimate, with), nil
		}
	}
	return "", nil
}

// movedByResiduals is [movedByClip] where the outcomes' residuals settle it, as they do for
// most doubly robust estimates. That spares a large study from fitting its models again.
func movedByResiduals(in study.Case) (sentence string, settled bool) {
	if len(in.Outcomes) < len(in.Study.Outcomes)*len(in.Assignments) || in.Study.Spec.Estimators[0] != "aiptw" {
		return "", false
	}
	loosened := func(raw []float64) []float64 {
		if raw == nil {
			return nil
		}
		return num.Map(len(raw), func(i int) float64 { return num.Clamp(raw[i], slightClip, 1-slightClip) })
	}
	for _, o := range in.Outcomes {
		if o.Seen != nil {
			return "", false
		}
		g := o.Assignment
		sample, stride := aroundClip(g, estimators.Sample{Y: o.Y, A: g.A, W: in.Study.Weights.Values()})
		c := arms.Comparison{Study: in.Study, Assignment: g, Sample: sample, Q0: o.Q0, Q1: o.Q1}
		with, _ := c.Estimate("aiptw")
		c.Assignment.G, c.Assignment.G0 = loosened(g.Raw), loosened(g.Raw0)
		without, err := c.Estimate("aiptw")
		if err != nil {
			return "", false
		}
		shift := without.Value - with.Value
		if math.Abs(shift) <= materialShift/2*in.Study.Infer(with.Estimate).StdError/math.Sqrt(stride) {
			continue
		}
		e, found := headline(in, func(e study.Effect) bool { return e.Outcome == o.Name && maps.Equal(e.By, g.By) })
		if !found {
			return "", false
		}
		if isMaterial(shift, e) {
			return describeShift(shift, e), true
		}
	}
	return "", true
}

// aroundClip thins a large sample to the units that the clip moved, and one in stride of the others, weighted to
// stand for the rest. Those add the same to an estimate with the clip and without, so the shift hardly changes.
func aroundClip(g study.Assignment, s estimators.Sample) (thinned estimators.Sample, stride float64) {
	const enough = 100_000
	n := len(s.Y)
	if n < 2*enough {
		return s, 1
	}
	thinned, stride = estimators.Sample{Y: s.Y, A: s.A, W: make([]float64, n)}, float64(n)/enough
	for _, i := range sampled(n, enough) {
		thinned.W[i] = stride * num.Weight(s.W, i)
	}
	for i := range n {
		if g.G[i] != g.Raw[i] || g.G0 != nil && g.G0[i] != g.Raw0[i] {
			thinned.W[i] = num.Weight(s.W, i)
		}
	}
	thinned.Units = num.Where(n, func(i int) bool { return thinned.W[i] > 0 })
	return thinned, stride
}

// headline returns the first effect that is a headline and matches.
func headline(in study.Case, matches func(study.Effect) bool) (study.Effect, bool) {
	for k, e := range in.Effects {
		if matches(e) && interpret.IsHeadline(in.Estimates[k]) {
			return e, true
		}
	}
	return study.Effect{}, false
}

func isMaterial(shift float64, e study.Effect) bool {
	return math.Abs(shift) > materialShift*e.Interval.StdError
}

func describeShift(shift float64, e study.Effect) string {
	return fmt.Sprintf(" Without the clip, the effect on %s would move by %.1f standard errors.",
		e.Outcome, math.Abs(shift)/e.Interval.StdError)
}

func clipAdvice(in study.Case) string {
	p := in.Study.Spec.Propensity
	treated, control := study.Divisors(in.Assignments[0].Estimand)
	if p.ClipSides != study.NeededSides && (!treated || !control) {
		return "The clip also moves chances that this estimand never divides by: " +
			"set `propensity: {clip_sides: needed}`."
	}
	return fmt.Sprintf("Compare the result under a smaller clip, such as `propensity: {clip: %s}`.",
		strconv.FormatFloat(*p.Clip/10, 'g', 2, 64))
}
