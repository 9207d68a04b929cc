package discontinuity

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/discontinuity/local"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// sectionID names the section on the jump.
const sectionID = "discontinuity"

func finish(found *study.Findings) {
	s := found.Study
	if s.Rerun {
		return
	}
	section := result.Section{ID: sectionID, Title: "The jump at the cutoff"}
	windows := &result.Table{
		Caption: "Only the rows within the bandwidth count, and the nearest count most.",
		Columns: []string{"Outcome", "Bandwidth", "For the bias", "Rows below", "Rows above"},
	}
	for k, fit := range evidenceOf(found.Analysis).fits {
		o := s.Outcomes[k]
		d := result.Discontinuity{
			Outcome: o.Name, Bandwidth: result.Number(fit.Main), BiasBandwidth: result.Number(fit.Bias),
			NLeft: fit.Window(local.Left).Len(), NRight: fit.Window(local.Right).Len(),
		}
		windows.Rows = append(windows.Rows, study.Row(o.Name, fit.Main, fit.Bias, float64(d.NLeft), float64(d.NRight)))
		section.Blocks = append(section.Blocks, result.Block{Figure: binnedPlot(s, fit, o.Y)})
		if isFuzzy(s.Spec) {
			section.Blocks = append(section.Blocks, reportFirstStage(found, fit, &d))
		}
		found.Result.Discontinuity = append(found.Result.Discontinuity, d)
	}
	if isFuzzy(s.Spec) {
		uptake := binnedPlot(s, evidenceOf(found.Analysis).fits[0], s.Treatment.Column)
		section.Blocks = append(section.Blocks, result.Block{Figure: uptake})
	}
	section.Blocks = append(section.Blocks, result.Block{Table: windows})
	found.Sections = slices.Insert(found.Sections, 0, section)
}

// reportFirstStage records how far the treatment jumps, and the set that holds however little that is.
func reportFirstStage(found *study.Findings, fit local.Fit, d *result.Discontinuity) result.Block {
	s := found.Study
	jump := fit.FirstStage()
	first := intervalOf(s, jump)
	d.FirstStage, d.FirstStageStdError = new(result.Number(first.Estimate)), new(result.Number(first.StdError))
	strength := strengthOf(jump)
	pieces := fit.AndersonRubin(num.Critical(s.Spec.Level, first.DF))
	set := num.Map(len(pieces), func(k int) result.Range {
		return result.Range{Low: result.Number(pieces[k][0]), High: result.Number(pieces[k][1])}
	})
	found.Result.Instrument = append(found.Result.Instrument, result.Instrument{
		Outcome: d.Outcome, FirstStage: *d.FirstStage, AndersonRubin: set,
		FirstStageF: result.Number(strength), EffectiveF: result.Number(strength),
		Weak: strength < study.WeakInstrument || math.IsInf(pieces[0][0], 0),
	})
	return result.Block{Text: fmt.Sprintf("The effect on %s is its jump over that of %s, which is %s. "+
		"The cutoff serves as an instrument, and the %s Anderson-Rubin set holds however weak that is.",
		d.Outcome, s.Spec.Treatment, null{Interval: first}, num.Percent(s.Spec.Level))}
}

// A bin is some rows on one side of the cutoff.
type bin struct{ rows, mass, x, y float64 }

// binsOf cuts a side, as far as reach, into bins of one width, and gives each its means of x and y, which may be nil.
func binsOf(side local.Side, reach float64, count int, y, w []float64) []bin {
	bins := make([]bin, count)
	for k, x := range side.X {
		place := math.Abs(x) / reach * float64(count)
		if x < 0 {
			place = math.Ceil(place-1e-9) - 1 // A bin holds its lower end, on both sides.
		}
		if place+1e-9 >= float64(count) {
			break
		}
		b, weight := &bins[int(place+1e-9)], num.Weight(w, side.Rows[k])
		b.rows++
		b.mass += weight
		b.x += weight * x
		if y != nil {
			b.y += weight * y[side.Rows[k]]
		}
	}
	return bins
}

// axisOf labels the distance from the cutoff.
func axisOf(s study.Study) result.Axis {
	label := s.Spec.Running
	switch {
	case s.Table.Column(label).Kind() == table.Date:
		label = fmt.Sprintf("%s, in days from %s", label, s.Spec.Cutoff)
	case s.Spec.Cutoff != "0":
		label = fmt.Sprintf("%s, measured from the cutoff of %s", label, s.Spec.Cutoff)
	}
	return result.Axis{Label: label, Guides: []result.Number{0}}
}

// binnedPlot draws a column's means near the cutoff, with both sides' fits.
func binnedPlot(s study.Study, fit local.Fit, c *table.Column) *result.Figure {
	const bins, reachInBandwidths, steps = 20, 2.5, 16
	reach := min(reachInBandwidths*fit.Main, 1.001*max(fit.Sides[local.Left].Reach(), fit.Sides[local.Right].Reach()))
	means := result.Series{Name: "Means of bins", Mark: result.Dots}
	curves := []result.Series{{Name: "Fit below", Mark: result.Line}, {Name: "Fit above", Mark: result.Line}}
	for k, side := range fit.Sides {
		count := min(bins, max(5, side.Len()/10))
		for _, b := range binsOf(side, reach, count, c.Values(), fit.W) {
			if b.mass > 0 {
				point := result.Point{X: result.Number(b.x / b.mass), Y: result.Number(b.y / b.mass)}
				means.Points = append(means.Points, point)
			}
		}
		curve, end := fit.Curve(k, c.Values()), math.Copysign(min(fit.Main, side.Reach()), float64(k)-0.5)
		curves[k].Points = num.Map(steps+1, func(step int) result.Point {
			x := min(end, 0) + math.Abs(end)*float64(step)/steps
			return result.Point{X: result.Number(x), Y: result.Number(curve(x))}
		})
	}
	caption := "Each line is drawn over its bandwidth. Their gap at the cutoff is the conventional jump"
	if len(s.X) > 0 {
		caption += ", before adjusting for covariates"
	}
	return &result.Figure{
		Name: "discontinuity-" + c.Name(), Title: c.Name() + " near the cutoff",
		Caption: caption + ".", Layout: result.Plane,
		X: axisOf(s), Y: result.Axis{Label: "Mean " + c.Name(), Percent: c.Kind() == table.Binary},
		Series: append([]result.Series{means}, curves...),
	}
}

// histogram counts the rows on each side of the cutoff.
func histogram(s study.Study, sample local.Sample, bandwidth float64) *result.Figure {
	const bins = 15
	left, right := sample.Sides[local.Left], sample.Sides[local.Right]
	reach := min(2*bandwidth, max(left.Reach(), right.Reach()))
	// On a grid of values, every bin must hold the same number of them.
	step := right.X[0] - left.X[0]
	width := reach / bins
	if 10*step > width {
		width = step * math.Ceil(width/step)
	}
	count := max(1, int(reach/width))
	figure := &result.Figure{
		Name: "density", Title: "Rows near the cutoff", Layout: result.Plane,
		Caption: "The bars should run smoothly across the cutoff.",
		X:       axisOf(s), Y: result.Axis{Label: "Rows", Min: new(result.Number(0))},
	}
	for k, side := range sample.Sides {
		bars := result.Series{Name: []string{"Below", "At or above"}[k], Mark: result.Bars}
		for j, b := range binsOf(side, width*float64(count), count, nil, nil) {
			middle := math.Copysign((float64(j)+0.5)*width, float64(k)-0.5)
			bars.Points = append(bars.Points, result.Point{X: result.Number(middle), Y: result.Number(b.rows)})
		}
		if k == local.Left {
			slices.Reverse(bars.Points)
		}
		figure.Series = append(figure.Series, bars)
	}
	return figure
}
