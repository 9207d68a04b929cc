package did

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// eventSection is the ID of the section with the event study.
const eventSection = "event-study"

func finish(found *study.Findings) {
	s := found.Study
	if s.Rerun {
		return
	}
	raw := result.Section{ID: "trends", Title: "The raw trends"}
	for k := range s.Outcomes {
		raw.Blocks = append(raw.Blocks, rawTrends(s, k)...)
	}
	if s.Census != nil {
		raw.Blocks = append(raw.Blocks, s.SampleBlock())
	}
	sections := []result.Section{raw}
	if e, ok := found.Evidence.(*evidence); ok && len(e.trends) > 0 {
		sections = append(sections, e.eventStudies(found)...)
	}
	suggestBaseline(found)
	suggestSynthetic(found)
	found.Sections = append(sections, found.Sections...)
}

// eventStudies draws each outcome's effect over time, tests its trend before treatment, and bounds a break in it.
func (e *evidence) eventStudies(found *study.Findings) []result.Section {
	s := found.Study
	events := result.Section{ID: eventSection, Title: "The effect over time"}
	events.Blocks = []result.Block{{Text: describeEvents(s)}}
	breaks := result.Section{ID: "trend-break", Title: "If trends are not parallel"}
	for _, t := range e.trends {
		events.Blocks = append(events.Blocks, eventBlocks(found, t)...)
		if len(t.placebos) == 0 {
			continue
		}
		events.Blocks = append(events.Blocks, otherBaseline(found, t)...)
		test := testPretrend(found, t)
		e.pretrends = append(e.pretrends, test)
		events.Blocks = append(events.Blocks, result.Block{Text: fmt.Sprintf(
			"The %s of %s before treatment should all be zero if trends are parallel. By %s, p = %s.",
			num.Counted(len(t.placebos), "comparison"), t.outcome, test.method, num.Format(test.p))})
		if !s.Spec.Sensitivity.Off {
			breaks.Blocks = append(breaks.Blocks, breakBlocks(found, t)...)
		}
	}
	if breaks.Blocks == nil {
		return []result.Section{events}
	}
	return []result.Section{events, breaks}
}

func describeEvents(s study.Study) string {
	p := panelOf(s)
	var text study.Sentences
	text.Say("Event time counts %s from the first treated period, which is 0.", p.Unit())
	since := "since"
	if p.WholeBaseline {
		since = "from the mean of all periods up to"
	}
	text.Say("Each point compares the change %s event time %s with that of %s.",
		since, num.Format(p.EventTime(-1-p.Anticipation)), controlWords(s))
	if p.Anticipation > 0 {
		text.Say("The points between then and 0 may hold anticipation: " +
			"they count neither as placebos nor toward the overall effect.")
	}
	if w := s.Spec.EventWindow; w != nil {
		text.Say("Only event times from %d to %d are estimated, and the overall effect averages those alone.",
			w[0], w[1])
	}
	if len(p.Cohorts()) > 2 {
		text.Say("Points far from 0 rest on fewer cohorts, so a slope in the curve may reflect who is in it.")
	}
	return text.String()
}

func eventBlocks(found *study.Findings, t trend) []result.Block {
	const mostLabelled = 16
	s, p := found.Study, panelOf(found.Study)
	base, labelled := result.Number(p.EventTime(-1-p.Anticipation)), len(t.events) <= mostLabelled
	before := result.Series{Name: "Before adoption", Mark: result.Dots, Points: []result.Point{{X: base}}}
	after := result.Series{Name: "From adoption on", Mark: result.Dots}
	values := &result.Table{Columns: []string{
		"Event time", "Effect", "Low", "High", "Band low", "Band high", "Cohorts", "Treated units", "Controls",
	}}
	x := result.Axis{Label: "Event time, in " + p.Unit(), Guides: []result.Number{result.Number(-p.Step / 2)}}
	if labelled {
		before.Points[0].Label = "base"
		x.Ticks = []result.Tick{{At: base, Label: num.Format(float64(base))}}
	}
	if p.WholeBaseline {
		before.Points = nil
	}
	none := new(result.Number(math.NaN()))
	for _, event := range t.events {
		e, at := found.Estimates[event.effect], p.EventTime(event.lag)
		point := result.Point{
			X: result.Number(at), Y: e.Estimate, Low: &e.CILow, High: &e.CIHigh,
			BandLow: e.BandLow, BandHigh: e.BandHigh,
		}
		if labelled {
			point.Label = num.Count(event.treated)
			x.Ticks = append(x.Ticks, result.Tick{At: point.X, Label: num.Format(at)})
		}
		if event.lag < 0 {
			before.Points = append(before.Points, point)
		} else {
			after.Points = append(after.Points, point)
		}
		values.Rows = append(values.Rows, []result.Value{
			result.Num(at), result.Num(e.Estimate), result.Num(e.CILow), result.Num(e.CIHigh),
			result.Num(*cmp.Or(e.BandLow, none)), result.Num(*cmp.Or(e.BandHigh, none)),
			result.Num(event.cohorts), result.Num(event.treated), result.Num(event.controls),
		})
	}
	slices.SortFunc(x.Ticks, func(a, b result.Tick) int { return cmp.Compare(a.At, b.At) })
	figure := &result.Figure{
		Name: s.PerOutcome("event-study", t.outcome), Title: "Event study of " + t.outcome, Layout: result.Plane,
		Caption: fmt.Sprintf("Each point has its own %s interval; the wider band holds the whole path at once. "+
			"The table, and any labels, count the treated units behind each point.", num.Percent(s.Spec.Level)),
		X:      x,
		Y:      result.Axis{Label: "Effect on " + t.outcome, Guides: []result.Number{0}},
		Series: []result.Series{before, after},
	}
	return []result.Block{{Figure: figure}, {Table: values}}
}

func newBreak(found *study.Findings, t trend) panel.Break {
	s := found.Study
	seed := s.Seed().For("break")
	if t.drifts != nil {
		return panel.NewRoughBreak(found.Intervals[t.overall], t.drifts, t.reach, seed)
	}
	events := t.before(s.Spec.Anticipation)
	distances := num.Map(len(events), func(k int) int { return -1 - s.Spec.Anticipation - events[k].lag })
	return panel.NewBreak(found.Joint(append(effectsOf(events), t.overall)), distances, t.reach, seed)
}

// breakBlocks says how large a break from parallel trends would undo the overall effect.
func breakBlocks(found *study.Findings, t trend) []result.Block {
	s := found.Study
	b := newBreak(found, t)
	estimate, interval := b.Breakdown(s.Spec.Level)
	found.Result.TrendBreaks = append(found.Result.TrendBreaks, result.TrendBreak{
		Outcome: t.outcome, Largest: result.Number(b.Largest),
		Breakdown: result.Number(estimate), BreakdownInterval: result.Number(interval),
	})
	text := fmt.Sprintf(
		"Before treatment, the largest drift in %s between the treated and the controls was %s in one period. "+
			"If from then on they drifted by %s times that in every period, the whole effect would be explained away",
		t.outcome, num.Format(b.Largest), num.Format(estimate))
	if interval > 0 {
		text += fmt.Sprintf("; at %s times, its interval would reach zero.", num.Format(interval))
	} else {
		text += ". Its interval holds zero even with no drift."
	}
	values := &result.Table{Columns: []string{
		"Drift, in multiples of the largest before", "Least effect", "Greatest effect", "Low", "High",
	}}
	var points []result.Point
	for _, m := range []float64{0, 0.25, 0.5, 1, 1.5, 2} {
		low, high := b.Interval(m, s.Spec.Level)
		values.Rows = append(values.Rows, study.Numbers(m, b.Effect-b.Bias(m), b.Effect+b.Bias(m), low, high))
		points = append(points, study.Whiskered(m, b.Effect, low, high))
	}
	figure := &result.Figure{
		Name: s.PerOutcome("trend-break", t.outcome), Layout: result.Plane,
		Title:   "The effects on " + t.outcome + " that a drift would allow",
		Caption: "The ribbon counts the noise in the effect and in the largest drift before treatment.",
		X:       result.Axis{Label: "Drift after treatment, in multiples of the largest before"},
		Y:       result.Axis{Label: "Effect on " + t.outcome, Guides: []result.Number{0}},
		Series:  []result.Series{{Mark: result.Line, Points: points}},
	}
	return []result.Block{{Text: text}, {Figure: figure}, {Table: values}}
}
