package check

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// calibration asks whether rows given a propensity of 30% are treated 30% of
// the time. Its value is the root mean square miss over tenths of the rows. As
// with balance, its limits rise to what chance would leave.
func calibration(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if len(in.Study.Absorbed) > 0 {
		return study.Skipped("The levels were fitted in sample, so the predictions match by construction."), nil
	}
	const introduction = "Rows are sorted by their prediction and cut into tenths. " +
		"A well calibrated model's tenths lie on the diagonal."
	section := result.Section{ID: "calibration", Title: "Calibration", Blocks: []result.Block{paragraph(introduction)}}
	w, worst, judged := in.Study.Weights.Values(), reliability{}, false
	for k, g := range in.Assignments {
		if g.Known {
			continue
		}
		r := reliabilityOf(func(i int) float64 { return num.Indicator(g.A[i] == 1) }, g.Raw, w, in.Study.Clusters)
		if !judged || r.miss-r.chance > worst.miss-worst.chance {
			worst, judged = r, true
		}
		if k < mostFigures {
			figure := r.figure(qualified("calibration "+g.Name, g.By), qualified(armName(g, 1), g.By), true)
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
	l = l.AtLeast(l.Warn+worst.chance, l.Fail+worst.chance)
	const advice = "Set `propensity: {calibrate: true}`, " +
		"or use a treatment learner that overfits less, such as auto or ridge."
	return l.Judge(worst.miss, message, advice, section), nil
}

// A reliability compares predictions with what happened, in bins of the predictions.
type reliability struct {
	points       []result.Point
	miss, chance float64 // the root mean square gap, and about the most that chance would give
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
