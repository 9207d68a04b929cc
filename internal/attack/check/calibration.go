package check

import (
	"context"
	"fmt"
	"maps"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// calibration asks whether rows given a propensity of 30% are treated 30% of
// the time. Its value is the root mean square miss over tenths of the rows. As
// with balance, its limits rise to what chance would leave.
func calibration(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if len(in.Study.Absorbed) > 0 {
		return study.Skipped("The levels were fitted in sample, so the predictions match by construction."), nil
	}
	const introduction = "Rows are sorted by their prediction and cut into tenths. " +
		"A well calibrated model's tenths lie on the diagonal."
	section := result.Section{ID: "calibration", Title: "Calibration", Blocks: []result.Block{paragraph(introduction)}}
	w := in.Study.Weights.Values()
	all := reliabilities(in.Analysis)
	for k, g := range in.Assignments {
		if !g.Known && k < mostFigures {
			figure := all[k].figure(qualified("calibration "+g.Name, g.By), qualified(armName(g, 1), g.By), true)
			section.Blocks = append(section.Blocks, figure)
		}
	}
	for _, o := range in.Outcomes[:min(len(in.Outcomes), mostFigures)] {
		predicted := num.Map(len(o.Y), func(i int) float64 {
			switch arm := o.Assignment.A[i]; {
			case math.IsNaN(o.Y[i]):
			case arm == 0:
				return o.Q0[i]
			case arm == 1:
				return o.Q1[i]
			}
			return math.NaN()
		})
		r := reliabilityOf(func(i int) float64 { return o.Y[i] }, predicted, w, in.Study.Clusters)
		figure := r.figure(qualified("calibration "+o.Name, o.Assignment.By), qualified(o.Name, o.Assignment.By), false)
		section.Blocks = append(section.Blocks, figure)
	}
	worst, judged := worstOf(all)
	if !judged {
		f := study.Skipped("No propensity was fitted.")
		if len(section.Blocks) > 1 {
			f.Sections = []result.Section{section}
		}
		return f, nil
	}
	message := fmt.Sprintf("The predicted chances of treatment miss the shares actually treated "+
		"by about %.1f percentage points. Sampling noise alone could give %.1f.",
		100*worst.miss, 100*worst.chance)

	const advice = "Set `propensity: {calibrate: true}`, " +
		"or use a treatment learner that overfits less, such as auto or ridge."
	f := worst.limits(l).Judge(worst.miss, message, advice, section)
	if f.Status != result.Warn || l.Stated() || in.Study.Spec.Propensity.Calibrate {
		return f, nil
	}
	mended, shift, err := recalibrate(ctx, in)
	message += fmt.Sprintf(" Recalibrated, they miss by %.1f, and the estimate moves by only %.1f standard errors.",
		100*mended.miss, shift)
	again := mended.limits(l).Judge(mended.miss, message, advice, section)
	if err == nil && mended.spread < worst.spread && shift <= materialShift && again.Status == result.Pass {
		return again, nil
	}
	return f, unlessInput(err)
}

// recalibrate estimates again with the propensities recalibrated. It returns their worst miss, and the largest
// move of a headline in its standard errors. The noise of many coefficients makes propensities too sure, which
// this undoes, and which costs only precision. A model of the wrong shape still misses,
// and one that was too flat spreads out.
func recalibrate(ctx context.Context, in study.Case) (worst reliability, shift float64, err error) {
	s := in.Study.Reduced()
	s.Rerun = false // A rerun may keep no propensities.
	s.Spec.Propensity.Calibrate, s.Spec.Propensity.Trim = true, 0
	again, err := s.Run(ctx, in.Fitter)
	if err != nil {
		return worst, 0, err
	}
	for _, moved := range again.Effects {
		if len(moved.By) > 1 && moved.Estimand != interpret.Quantile { // One of a panel's many cells is no headline.
			continue
		}
		for k, e := range in.Effects {
			if interpret.IsHeadline(in.Estimates[k]) && e.Outcome == moved.Outcome && e.Estimand == moved.Estimand &&
				e.EffectOf == moved.EffectOf && maps.Equal(e.By, moved.By) {
				shift = max(shift, math.Abs(moved.Value-e.Value)/e.Interval.StdError)
			}
		}
	}
	worst, judged := worstOf(reliabilities(again))
	if !judged {
		shift = math.NaN()
	}
	return worst, shift, nil
}

// reliabilities has one for each assignment, with no points where the propensity is known.
func reliabilities(a study.Analysis) []reliability {
	return num.Map(len(a.Assignments), func(k int) reliability {
		g := a.Assignments[k]
		if g.Known {
			return reliability{}
		}
		treated := func(i int) float64 { return num.Indicator(g.A[i] == 1) }
		return reliabilityOf(treated, g.Raw, a.Study.Weights.Values(), a.Study.Clusters)
	})
}

func worstOf(all []reliability) (worst reliability, found bool) {
	for _, r := range all {
		if r.points != nil && (!found || r.miss-r.chance > worst.miss-worst.chance) {
			worst, found = r, true
		}
	}
	return worst, found
}

func (r reliability) limits(l study.Limits) study.Limits {
	return l.AtLeast(l.Warn+r.chance, l.Fail+r.chance)
}

// A reliability compares predictions with what happened, in bins of the predictions.
type reliability struct {
	points       []result.Point
	miss, chance float64 // the root mean square gap, and about the most that chance would give
	spread       float64 // from the lowest bin's prediction to the highest's
}

func reliabilityOf(observed func(i int) float64, predicted, w []float64, clusters []int32) reliability {
	const count = 10
	type bin struct{ weight, predicted, observed, noise float64 }
	var bins [count + 1]bin
	binOf := quantileBins(predicted, count)
	type cell struct {
		bin     int
		cluster int32
	}
	totals := map[cell]float64{} // A cluster's misses in a bin add up before they are squared.
	for i, p := range predicted {
		k, weight, y := binOf(p), num.Weight(w, i), observed(i)
		b, miss, earlier := &bins[k], weight*(y-p), 0.0
		if clusters != nil {
			earlier = totals[cell{k, clusters[i]}]
			totals[cell{k, clusters[i]}] += miss
		}
		b.weight += weight
		b.predicted += weight * p
		b.observed += weight * y
		b.noise += miss * (miss + 2*earlier)
	}
	var r reliability
	var weight, gaps, noise float64
	for _, b := range bins[:count] {
		if b.weight == 0 {
			continue
		}
		p, y, se := b.predicted/b.weight, b.observed/b.weight, math.Sqrt(max(b.noise, 0))/b.weight
		at := point("", p, y)
		at.Low, at.High = number(y-2*se), number(y+2*se)
		r.points = append(r.points, at)
		r.spread = p - float64(r.points[0].X)
		weight, gaps, noise = weight+b.weight, gaps+b.weight*(y-p)*(y-p), noise+b.weight*se*se
	}
	const spread = 1.35 // about the 95th percentile of the root mean square of ten standard normals
	r.miss, r.chance = math.Sqrt(gaps/weight), spread*math.Sqrt(noise/weight)
	return r
}

func (r reliability) figure(name, target string, share bool) result.Block {
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range r.points {
		low, high = min(low, float64(p.X), float64(p.Y)), max(high, float64(p.X), float64(p.Y))
	}
	diagonal := result.Series{Mark: result.Guide, Points: []result.Point{point("", low, low), point("", high, high)}}
	return result.Block{Figure: &result.Figure{
		Name: name, Title: "Predictions of " + target, Layout: result.Plane,
		Caption: "Whiskers are two standard errors.",
		X:       result.Axis{Label: "Predicted", Percent: share}, Y: result.Axis{Label: "Observed", Percent: share},
		Series: []result.Series{diagonal, {Mark: result.Dots, Points: r.points}},
	}}
}
