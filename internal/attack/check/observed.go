package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// withGaps lists the fits of the outcomes that some rows lack.
func withGaps(in study.Case) []study.OutcomeFit {
	return slices.DeleteFunc(slices.Clone(in.Outcomes), func(o study.OutcomeFit) bool { return o.Seen == nil })
}

// observed asks whether every kind of row had some chance of having its outcome recorded. Its value is the
// largest share of an arm, as it is weighted, that had next to none. It also warns of miscalibrated chances.
func observed(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	const introduction = "Rows that have the outcome stand in for those like them that lack it. " +
		"Where the chance of being observed is near 0, almost nobody is left to do so, " +
		"and the estimate rests on extrapolation or on a few heavy weights."
	f, fits := study.Skipped("No row was kept without its outcome."), withGaps(in)
	if len(fits) == 0 {
		return f, nil
	}
	section := result.Section{ID: "observed", Title: "Who was observed"}
	section.Blocks = []result.Block{paragraph(introduction)}
	var sizes [][]result.Value
	for k, o := range fits {
		for _, arm := range []int{1, 0} {
			f = graver(f, judgeChances(in, o, arm, l))
			sizes = append(sizes, observedSizes(in, o, arm))
		}
		if f.Status == result.Pass {
			warnOfMisses(in, o, &f)
		}
		if k < mostFigures {
			section.Blocks = append(section.Blocks, chanceHistogram(o))
		}
	}
	section.Blocks = append(section.Blocks,
		tableBlock("Weighting leaves each arm's observed rows as informative as this many equally weighted ones.",
			[]string{"Outcome", "Arm", "Observed", "Lost", "Effective rows", "Heaviest row's share"}, sizes))
	f.Sections = []result.Section{section}
	return f, nil
}

// inArm returns the weights with zeros outside one arm.
func inArm(g study.Assignment, arm int, weights []float64) []float64 {
	return num.Map(len(g.A), func(i int) float64 {
		return num.Weight(weights, i) * num.Indicator(g.A[i] == float64(arm))
	})
}

func judgeChances(in study.Case, o study.OutcomeFit, arm int, l study.Limits) study.Verdict {
	w, chance := inArm(o.Assignment, arm, o.Assignment.Weights(in.Study.Weights.Values())), o.Seen.Raw[arm]
	// Where few outcomes are recorded at all, a small chance is ordinary.
	bound := max(min(0.05, num.Mean(chance, w)/5), o.Assignment.Clip)
	share := num.MeanOf(len(w), w, func(i int) float64 { return num.Indicator(chance[i] < bound) })
	message := "Every kind of row had some chance of having its outcome observed."
	if share > 0 {
		message = fmt.Sprintf("Of the rows with %s, as they are weighted, "+
			"%s had under a %s chance of having %s observed.",
			armName(o.Assignment, float64(arm)), percent(share), percent(bound), o.Name)
	}
	const advice = "The effect for such rows is a guess from others. Keep to the kinds of row that were followed, " +
		"with `where`, and check that no covariate was recorded after they were lost."
	return l.Judge(share, message, advice)
}

// warnOfMisses turns a pass into a warning if the chances are far from the shares that were observed.
func warnOfMisses(in study.Case, o study.OutcomeFit, f *study.Verdict) {
	const material = 0.05
	own := num.Map(len(o.Y), func(i int) float64 {
		if arm := o.Assignment.A[i]; arm >= 0 {
			return o.Seen.Raw[int(arm)][i]
		}
		return math.NaN()
	})
	seen := func(i int) float64 { return num.Indicator(!math.IsNaN(o.Y[i])) }
	r := reliabilityOf(seen, own, in.Study.Weights.Values(), in.Study.Clusters)
	if r.miss > material+r.chance {
		f.Status, f.Advice = result.Warn, "Use a censoring learner that fits better, such as auto."
		f.Message += fmt.Sprintf(" The predicted chances of observing %s miss the actual shares by about "+
			"%.1f percentage points. Sampling noise alone could give %.1f.", o.Name, 100*r.miss, 100*r.chance)
	}
}

func observedSizes(in study.Case, o study.OutcomeFit, arm int) []result.Value {
	w, l := inArm(o.Assignment, arm, o.Weights(in.Study.Weights.Values())), lossIn(o, arm)
	total := num.Sum(w)
	return []result.Value{
		result.Text(o.Name), result.Text(qualified(armName(o.Assignment, float64(arm)), o.Assignment.By)),
		result.Num(float64(l.had - l.lost)), result.Num(float64(l.lost)),
		result.Num(math.Round(num.Effective(w))), result.Text(percent(slices.Max(w) / total)),
	}
}

func lossIn(o study.OutcomeFit, arm int) loss {
	l := loss{arm: []string{o.Assignment.Control, o.Assignment.Treated}[arm]}
	for i, a := range o.Assignment.A {
		if a == float64(arm) {
			l.had++
			l.lost += int(num.Indicator(math.IsNaN(o.Y[i])))
		}
	}
	return l
}

func chanceHistogram(o study.OutcomeFit) result.Block {
	const bins = 25
	g := o.Assignment
	figure := &result.Figure{
		Name: qualified("observed "+o.Name, g.By), Title: qualified("Chances of observing "+o.Name, g.By),
		Layout:  result.Plane,
		Caption: "Few rows should lie near zero. Chances are shown before any clipping.",
		X:       result.Axis{Label: "Chance of being observed", Min: number(0), Max: number(1), Percent: true},
		Y:       result.Axis{Label: "Share of the arm", Min: number(0), Percent: true},
	}
	for _, arm := range []int{1, 0} {
		counts := make([]float64, bins)
		for i, a := range g.A {
			if a == float64(arm) {
				counts[int(num.Clamp(o.Seen.Raw[arm][i]*bins, 0, bins-1))]++
			}
		}
		total := num.Sum(counts)
		bars := num.Map(bins, func(b int) result.Point { return point("", (float64(b)+0.5)/bins, counts[b]/total) })
		name := armName(g, float64(arm))
		figure.Series = append(figure.Series, result.Series{Name: name, Mark: result.Bars, Points: bars})
	}
	return result.Block{Figure: figure}
}
