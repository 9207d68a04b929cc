package synthetic

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
)

const (
	sectionID = "synthetic"
	// mostDrawn is how many outcomes, and how many cohorts of each, get figures.
	mostDrawn = 3
)

const otherPrograms = "Chance is judged here by how far untreated units stray from their own counterfactuals " +
	"over the treated periods. Programs that shuffle the periods instead, as GeoLift does, can give a far smaller " +
	"p-value, since a chance gap that lasts for several periods then counts as evidence. Their estimate can differ " +
	"too: sdid spreads the weight over more controls, and starts from the earlier periods most like the later ones."

func finish(found *study.Findings) {
	s, all := found.Study, evidenceOf(found.Analysis)
	if s.Rerun {
		return
	}
	found.Result.Synthetic = &result.Synthetic{}
	section := result.Section{ID: sectionID, Title: "The treated and their synthetic control"}
	for k, estimations := range all.outcomes {
		e, name := estimations[0], s.Outcomes[k].Name
		for _, each := range estimations {
			recordWeights(s, found.Result.Synthetic, name, each)
		}
		_, cells := overall.shares(e.plan)
		long.Accumulate(found, name, int(cells))
		noteRescaling(found, name, e.infer(overall, s.Spec.Level))
		if k < mostDrawn {
			section.Blocks = append(section.Blocks, draw(s, name, e)...)
		}
	}
	if first := all.outcomes[0][0]; first.basis(first.estimator) != jackknife {
		section.Blocks = append(section.Blocks, result.Block{Text: otherPrograms})
	}
	// The standard error stays the one that the literature reports. The intervals and bands have their own.
	for k, variance := range all.textbook {
		e := &found.Estimates[k]
		e.Variance, e.StdError = result.Number(variance), result.Number(math.Sqrt(variance))
	}
	found.Sections = slices.Insert(found.Sections, 0, section)
}

// noteRescaling says so where the standard error would mislead about the interval.
func noteRescaling(found *study.Findings, outcome string, i inference) {
	const apart = 1.25 * 1.25
	if i.Variance > apart*i.textbook || i.textbook > apart*i.Variance {
		found.Note("For %s, the standard error of %s is the plain spread of the placebo effects, as other programs "+
			"report it. It takes all units to be equally noisy. The interval and p-value do not: they use %s, "+
			"which suits the treated's own noise before treatment.",
			outcome, num.Format(math.Sqrt(i.textbook)), num.Format(i.StdError))
	}
}

func recordWeights(s study.Study, r *result.Synthetic, outcome string, e estimation) {
	l := layoutOf(s)
	for _, f := range e.fits {
		var label *result.Value
		if len(e.fits) > 1 {
			label = &l.Labels[f.start]
		}
		for i, w := range f.omega.Weights {
			r.UnitWeights = append(r.UnitWeights, result.UnitWeight{
				Outcome: outcome, Estimator: e.estimator, Cohort: label,
				Unit: unitName(s, e.controls[i]), Weight: result.Number(w),
			})
		}
		for t, w := range f.lambda.Weights {
			r.TimeWeights = append(r.TimeWeights, result.TimeWeight{
				Outcome: outcome, Estimator: e.estimator, Cohort: label, Time: l.Periods[t], Weight: result.Number(w),
			})
		}
	}
}

// draw shows the paths and gaps of the largest cohorts, and the weights.
func draw(s study.Study, outcome string, e estimation) (blocks []result.Block) {
	l := layoutOf(s)
	shares, _ := overall.shares(e.plan)
	largest := weightiest(shares)
	if len(shares) > mostDrawn {
		largest = largest[:mostDrawn]
		text := fmt.Sprintf("The %d weightiest of the %d cohorts are drawn.", mostDrawn, len(shares))
		blocks = append(blocks, result.Block{Text: text})
	}
	slices.Sort(largest)
	for _, k := range largest {
		suffix := ""
		if len(shares) > 1 {
			suffix = ", " + l.Names([]int32{int32(e.cohorts[k].start)})
		}
		blocks = append(blocks, result.Block{Figure: pathFigure(s, outcome, e.fits[k], suffix)},
			result.Block{Figure: gapFigure(s, outcome, e, int(k), suffix)})
	}
	name := func(i int32) string { return unitName(s, e.controls[i]) }
	blocks = append(blocks, weightTable(s.Spec.Unit, "control", e.weights(), name))
	if e.estimator == sdid && len(e.fits) == 1 {
		period := func(t int32) string { return l.Periods[t].String() }
		blocks = append(blocks, weightTable(s.Spec.Time, "earlier period", e.fits[0].lambda.Weights, period))
	}
	return blocks
}

func weightTable(column, noun string, weights []float64, name func(int32) string) result.Block {
	t, shown := &result.Table{Columns: []string{column, "Weight"}}, weightiest(weights)
	for _, i := range shown {
		t.Rows = append(t.Rows, study.Row(name(i), weights[i]))
	}
	t.Caption = fmt.Sprintf("Of %s, these hold %.0f%% of the weight. results.json lists them all.",
		num.Counted(len(weights), noun), 100*num.Sum(num.Take(weights, shown)))
	return result.Block{Table: t}
}

func placesOf(c cohort) []float64 { return num.Map(c.end, func(t int) float64 { return float64(t) }) }

func cohortName(s study.Study, c cohort) string {
	if len(c.units) == 1 {
		return s.Spec.Unit + " " + unitName(s, c.units[0])
	}
	return "Mean of " + num.Counted(len(c.units), "treated unit")
}

func pathFigure(s study.Study, outcome string, f fit, suffix string) *result.Figure {
	places, caption := placesOf(f.cohort), "The counterfactual is the weighted mix of controls"
	if s.Spec.Estimators[0] != sc {
		caption += ", moved to the level of the treated before the start"
	}
	return &result.Figure{
		Name: s.PerOutcome("synthetic-path", outcome) + suffix, Title: outcome + " against its counterfactual" + suffix,
		Caption: caption + "." + long.Averaged(f.end), Layout: result.Plane,
		X: long.Axis(layoutOf(s).Calendar, places, f.start), Y: result.Axis{Label: outcome},
		Series: []result.Series{
			long.Line(cohortName(s, f.cohort), places, f.path, f.start),
			long.Line("Counterfactual", places, num.Minus(f.path, f.gap), f.start),
		},
	}
}

// gapFigure draws a cohort's gap over those of its placebos, each rescaled to the cohort's noise.
func gapFigure(s study.Study, outcome string, e estimation, k int, suffix string) *result.Figure {
	const most = 60
	f, own := e.fits[k], e.noises[len(e.placebos)][k]
	places, shown := placesOf(f.cohort), min(most, len(e.placebos))
	var series []result.Series
	for j, fits := range e.placebos[:shown] {
		gap := mix([][]float64{fits[k].gap}, []float64{math.Sqrt(own / e.noises[j][k])}, f.end)
		series = append(series, long.Line("Placebos", places, gap, f.start))
		series[j].Mark = result.Faint
	}
	return &result.Figure{
		Name: s.PerOutcome("synthetic-gap", outcome) + suffix, Title: "The gap in " + outcome + suffix,
		Caption: fmt.Sprintf("In each grey line, controls stand in for the treated, rescaled to be as noisy as they "+
			"were before the start (%d of %d placebos). A real effect leaves the crowd.%s",
			shown, len(e.placebos), long.Averaged(f.end)),
		Layout: result.Plane, X: long.Axis(layoutOf(s).Calendar, places, f.start),
		Y:      result.Axis{Label: outcome + ", less its counterfactual", Guides: []result.Number{0}},
		Series: append(series, long.Line(cohortName(s, f.cohort), places, f.gap, f.start)),
	}
}
