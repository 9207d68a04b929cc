package interrupted

import (
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
)

func finish(found *study.Findings) {
	s, t := found.Study, timelineOf(found.Study)
	if s.Rerun {
		return
	}
	found.Result.Answer = []string{"There is no control group, so all that changed from " + s.Spec.Time + " " +
		t.Periods[t.start].String() + " on counts as the effect. That assumes far more than a comparison."}
	section := result.Section{ID: "interrupted", Title: "The series and its forecast"}
	for k, f := range findingsOf(found.Analysis) {
		name := s.Outcomes[k].Name
		if rows, even := t.rowsAfter(); even {
			long.Accumulate(found, name, rows)
		}
		if f.excess > 1 {
			found.Note("Backdated forecasts of %s missed by %.2f times their standard errors, "+
				"so its intervals were widened by as much.", name, f.excess)
		}
		section.Blocks = append(section.Blocks, result.Block{Figure: pathFigure(s, name, f)})
	}
	found.Sections = slices.Insert(found.Sections, 0, section)
}

// pathFigure draws the series, the model's fit to its past, and the forecast with its interval.
func pathFigure(s study.Study, outcome string, f finding) *result.Figure {
	t := timelineOf(s)
	expected := num.Map(len(f.y), func(p int) float64 {
		if p < t.start {
			return f.y[p] - f.residual(p)
		}
		return f.y[p] - f.periods[p-t.start].Estimate
	})
	model, stride := long.Line("Fit, then forecast", t.places, expected, t.start), long.Stride(len(f.y))
	for from, k := t.start, t.start/stride; from < len(f.y); from, k = from+stride, k+1 {
		i, point := f.interval(from, min(from+stride, len(f.y)), s.Spec.Level), &model.Points[k]
		half := result.Number(i.High - i.Estimate)
		point.Low, point.High = new(point.Y-half), new(point.Y+half)
	}
	return &result.Figure{
		Name: s.PerOutcome("interrupted", outcome), Title: outcome + " against its forecast", Layout: result.Plane,
		Caption: fmt.Sprintf("The model saw only the periods before the dashed line. The ribbon is its %s interval.%s",
			num.Percent(s.Spec.Level), long.Averaged(len(f.y))),
		X: long.Axis(t.Calendar, t.places, t.start), Y: result.Axis{Label: outcome},
		Series: []result.Series{long.Line(outcome, t.places, f.y, t.start), model},
	}
}
