package long

import (
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// NoBackdating is why the designs that predict no path skip the check of a backdated start.
const NoBackdating = "The study predicts no path that could be backdated."

// Fill gives e its interval and, from the mean that was observed under treatment, both means.
func Fill(e *study.Effect, i estimators.Interval, basis estimators.Basis, observed float64) {
	e.Estimate, e.Interval = estimators.Estimate{Value: i.Estimate, Basis: basis}, i
	e.Unrelated, e.Observed = true, true
	e.Treated, e.Control = &estimators.Estimate{Value: observed}, &estimators.Estimate{Value: observed - i.Estimate}
}

// Accumulate records the sum of an outcome's first effect, as it is reported, over the cells that it averages.
func Accumulate(found *study.Findings, outcome string, cells int) {
	if found.Study.MayBeLog(outcome) { // A sum of logarithms is no total of anything.
		return
	}
	first := slices.IndexFunc(found.Effects, func(e study.Effect) bool { return e.Outcome == outcome })
	n, mean := float64(cells), found.Intervals[first]
	sum := infer.Reported(infer.Around(n*mean.Estimate, n*n*mean.Variance, mean.DF, found.Study.Spec.Level))
	found.Result.Cumulative = append(found.Result.Cumulative, result.Cumulative{Outcome: outcome, Interval: sum})
}

// Axis labels periods, which lie at the given places, and marks the start.
func Axis(c panel.Calendar, places []float64, start int) result.Axis {
	const ticks = 5
	axis := result.Axis{Label: c.Name, Guides: []result.Number{result.Number(places[start-1]+places[start]) / 2}}
	stride := (len(places) + ticks - 1) / ticks
	for p := start % stride; p < len(places); p += stride {
		axis.Ticks = append(axis.Ticks, result.Tick{At: result.Number(places[p]), Label: c.Periods[p].String()})
	}
	return axis
}

// Stride returns how many periods each point of a plot averages: whole weeks, should they be days.
func Stride(periods int) int {
	const mostPoints, week = 200, 7
	if periods <= mostPoints {
		return 1
	}
	return week * ((periods + week*mostPoints - 1) / (week * mostPoints))
}

// Averaged ends the caption of a plot of so many periods.
func Averaged(periods int) string {
	if Stride(periods) == 1 {
		return ""
	}
	return fmt.Sprintf(" Each point is the mean of up to %d periods.", Stride(periods))
}

// Line draws a path, averaged by [Stride]. No point mixes periods from both sides of the start.
func Line(name string, places, path []float64, start int) result.Series {
	line, stride := result.Series{Name: name, Mark: result.Line}, Stride(len(places))
	for from := start % stride; from < len(path); from += stride {
		to := min(from+stride, len(path))
		x, y := num.Mean(places[from:to], nil), num.Mean(path[from:to], nil)
		line.Points = append(line.Points, result.Point{X: result.Number(x), Y: result.Number(y)})
	}
	return line
}
