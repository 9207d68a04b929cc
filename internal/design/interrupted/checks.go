package interrupted

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

var checks = []study.Check{
	{Name: "backdated", Limits: study.Limits{Warn: 0.02, Fail: 0.001, Below: true}, Run: backdated},
	{
		Name: "history", Limits: study.Limits{Warn: 0.5, Fail: 2}, Run: history,
		Absent: "The study makes no forecast.",
	},
}

// backdated asks whether the same forecast finds effects where there were none.
// Its value is the trials' least p, times their number.
func backdated(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s, t := c.Study, timelineOf(c.Study)
	if s.Spec.Placebo.Off {
		return study.Skipped("Placebos are turned off."), nil
	}
	section := result.Section{ID: "backdated", Title: "Backdated starts", Blocks: []result.Block{{
		Text: "We pretended that the change came earlier, forecast from the periods before that, and stopped by " +
			"the real start. These trials show what the method finds when nothing was done.",
	}}}
	var placebos []result.Placebo
	for k, f := range findingsOf(c.Analysis) {
		name := s.Outcomes[k].Name
		pretended := result.Series{Name: "Backdated", Mark: result.Dots}
		actual := result.Series{Name: "Real", Mark: result.Dots}
		dot := func(series *result.Series, start, end int, i estimators.Interval) string {
			point := study.Whiskered(i.Estimate, 0, i.Low, i.High)
			point.Label = fmt.Sprintf("%s to %s", t.Periods[start], t.Periods[end-1])
			series.Points = append(series.Points, point)
			return point.Label
		}
		for _, i := range f.trials {
			placebos = append(placebos, result.Placebo{
				Kind: "backdated", Name: dot(&pretended, i.start, i.end, i.Interval), Outcome: name,
				Interval: infer.Reported(i.Interval), PValue: result.Number(i.PValue),
				Passed: i.Low <= 0 && 0 <= i.High,
			})
		}
		dot(&actual, t.start, len(t.Periods), f.overall)
		section.Blocks = append(section.Blocks, result.Block{Figure: &result.Figure{
			Name: s.PerOutcome("backdated", name), Title: "The effect on " + name + ", from each start",
			Layout: result.Rows, Series: []result.Series{pretended, actual},
			X: result.Axis{Label: "Mean gap from the forecast", Guides: []result.Number{0}},
		}})
	}
	if placebos == nil {
		return study.Verdict{}, fault.New("no earlier start has a past that the model can be fitted to")
	}
	worst := slices.MinFunc(placebos, func(a, b result.Placebo) int { return cmp.Compare(a.PValue, b.PValue) })
	message := fmt.Sprintf("Of %s, the clearest finds an effect on %s of %s in %s, where there should be none.",
		num.Counted(len(placebos), "backdated start"), worst.Outcome,
		infer.Span(worst.Interval, s.Spec.Level), worst.Name)
	v := l.Judge(min(1, float64(worst.PValue)*float64(len(placebos))), message,
		"The series also moves when nothing is done, by more than the model allows. Give its cycles in `seasons`, "+
			"add control series to `covariates`, or use `where` to keep to the periods since its last break.", section)
	v.Placebos = placebos
	return v, nil
}

// history asks whether the past is long enough to forecast from. Its value is the forecast's length over the past's.
func history(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s, t := c.Study, timelineOf(c.Study)
	ahead := t.places[len(t.places)-1] + 1 - t.past()
	message := fmt.Sprintf("The forecast runs for %s, from a past of %s.",
		num.Counted(int(ahead), "period"), num.Count(int(t.past())))
	v := l.Judge(ahead/t.past(), message, "No backdated start can try a forecast so long. "+
		"Add earlier periods, or keep to those soon after the start with `where`.")
	yearly := t.calendarCycles()
	if v.Status == result.Pass && yearly != nil && !t.repeats(yearly[len(yearly)-1]) && len(s.X) == 0 {
		v.Status = result.Warn
		v.Message += " That is under two years, so the time of year cannot be told from the effect."
		v.Advice = "If the outcome has a yearly season, add earlier periods, " +
			"or add to `covariates` a series that shares the season and that the change did not touch."
	}
	return v, nil
}
