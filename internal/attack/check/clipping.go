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
			fitted := num.Where(len(g.G), func(i int) bool { return num.Finite(g.G[i]) })
			share = max(share, float64(g.Clipped)/float64(len(fitted)))
		}
	}
	return share
}

// movedByClip estimates again, from the same fits, with next to no clip. It
// returns a sentence on the first overall effect that then moves materially, if any does.
func movedByClip(ctx context.Context, in study.Case) (string, error) {
	if !mayMove(in) {
		return "", nil
	}
	s := in.Study.Reduced()
	s.Spec.Propensity.Clip = new(min(slightClip, *s.Spec.Propensity.Clip))
	unclipped, err := s.Run(ctx, in.Fitter)
	if err != nil {
		return "", unlessInput(err)
	}
	for _, without := range unclipped.Effects {
		k := slices.IndexFunc(in.Effects, func(e study.Effect) bool {
			return e.Outcome == without.Outcome && e.Estimator == without.Estimator &&
				e.Estimand == without.Estimand && maps.Equal(e.By, without.By)
		})
		if k < 0 || !interpret.IsHeadline(in.Estimates[k]) {
			continue
		}
		with := in.Effects[k].Interval
		if shift := math.Abs(without.Value-with.Estimate) / with.StdError; shift > materialShift {
			return fmt.Sprintf(" Without the clip, the effect on %s would move by %.1f standard errors.",
				without.Outcome, shift), nil
		}
	}
	return "", nil
}

// mayMove is false where the outcomes' residuals show that the clip moves no doubly
// robust estimate by much. That spares a large study from fitting its models again.
func mayMove(in study.Case) bool {
	if len(in.Outcomes) < len(in.Study.Outcomes)*len(in.Assignments) || in.Study.Spec.Estimators[0] != "aiptw" {
		return true
	}
	loosened := func(raw []float64) []float64 {
		if raw == nil {
			return nil
		}
		return num.Map(len(raw), func(i int) float64 { return num.Clamp(raw[i], slightClip, 1-slightClip) })
	}
	return slices.ContainsFunc(in.Outcomes, func(o study.OutcomeFit) bool {
		if o.Seen != nil {
			return true
		}
		g := o.Assignment
		sample := estimators.Sample{Y: o.Y, A: g.A, W: in.Study.Weights.Values()}
		c := arms.Comparison{Study: in.Study, Assignment: g, Sample: sample, Q0: o.Q0, Q1: o.Q1}
		with, _ := c.Estimate("aiptw")
		c.Assignment.G, c.Assignment.G0 = loosened(g.Raw), loosened(g.Raw0)
		without, err := c.Estimate("aiptw")
		return err != nil || math.Abs(without.Value-with.Value) > materialShift/2*in.Study.Infer(with.Estimate).StdError
	})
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
