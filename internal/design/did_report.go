package design

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/did/panel"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// A Trend is one outcome's event study. Its integers are places in the Analysis's Effects.
type Trend struct {
	Outcome  string
	Overall  int
	Events   []Event // earliest first
	Placebos []int   // the cells before treatment
	Reach    float64 // the mean number of periods from the base to a cell in the overall effect

	thin bool // too few units to estimate the placebos' covariance
}

// An Event is the average of the cells at one distance from adoption.
type Event struct {
	Effect, Lag                int
	Cohorts, Treated, Controls int
}

// A Pretrend is the joint test that an outcome's cells before treatment are all zero.
type Pretrend struct {
	Trend
	PValue float64
	Test   string // how they were tested, to complete "by ..."
}

// EventSection is the ID of the section with the event study.
const EventSection = "event-study"

func finishDiD(found *Findings) {
	s := found.Study
	if s.Rerun {
		return
	}
	trends := result.Section{ID: "trends", Title: "The raw trends"}
	for k := range s.Outcomes {
		trends.Blocks = append(trends.Blocks, rawTrends(s, k)...)
	}
	sections := []result.Section{trends}
	if len(found.Trends) > 0 {
		events := result.Section{ID: EventSection, Title: "The effect over time", Blocks: []result.Block{{Text: describeEvents(s)}}}
		breaks := result.Section{ID: "trend-break", Title: "If trends are not parallel"}
		for _, t := range found.Trends {
			events.Blocks = append(events.Blocks, found.eventBlocks(t)...)
			if len(t.Placebos) == 0 {
				continue
			}
			test := found.pretrend(t)
			found.Pretrends = append(found.Pretrends, test)
			events.Blocks = append(events.Blocks, result.Block{Text: fmt.Sprintf("The %s of %s before treatment should all be zero if trends are parallel. By %s, p = %s.",
				num.Counted(len(t.Placebos), "comparison"), t.Outcome, test.Test, num.Format(test.PValue))})
			if !s.Spec.Sensitivity.Off {
				breaks.Blocks = append(breaks.Blocks, found.breakBlocks(t)...)
			}
		}
		if sections = append(sections, events); breaks.Blocks != nil {
			sections = append(sections, breaks)
		}
	}
	found.Sections = append(sections, found.Sections...)
}

// before returns the events before the base period.
func (t Trend) before(anticipation int) []Event {
	return slices.DeleteFunc(slices.Clone(t.Events), func(e Event) bool { return e.Lag >= -1-anticipation })
}

// pretrend uses Wald's test of the cells. Where their covariance cannot be
// estimated that test rejects far too often, and the event study's largest departure stands in.
func (found Findings) pretrend(t Trend) Pretrend {
	if !t.thin && len(t.Placebos) <= mostJoint {
		if test := found.joint(t.Placebos).AllZero(); !math.IsNaN(test.PValue) {
			return Pretrend{t, test.PValue, "a joint Wald test"}
		}
	}
	events := t.before(found.Study.Spec.Anticipation)
	adjusted := slices.DeleteFunc(infer.Holm(num.Map(len(events), func(k int) float64 { return found.Intervals[events[k].Effect].PValue })), math.IsNaN)
	test := Pretrend{t, math.NaN(), "the largest of their averages by event time, with Bonferroni's correction (the groups are too small for a Wald test of so many)"}
	if len(adjusted) > 0 {
		test.PValue = slices.Min(adjusted)
	}
	return test
}

func describeEvents(s Study) string {
	p := s.Panel
	text := fmt.Sprintf("Event time counts %s from the first treated period, which is 0. Each point compares the change since event time %s with that of %s.",
		p.Unit(), num.Format(p.EventTime(-1-p.Anticipation)), s.controlWords())
	if p.Anticipation > 0 {
		text += " The points between then and 0 may hold anticipation: they count neither as placebos nor toward the overall effect."
	}
	if w := s.Spec.EventWindow; w != nil {
		text += fmt.Sprintf(" Only event times from %d to %d are estimated, and the overall effect averages those alone.", w[0], w[1])
	}
	if len(p.Cohorts()) > 2 {
		text += " Points far from 0 rest on fewer cohorts, so a slope in the curve may reflect who is in it."
	}
	return text
}

func (found Findings) eventBlocks(t Trend) []result.Block {
	const mostLabelled = 16
	s, p := found.Study, found.Study.Panel
	base := result.Number(p.EventTime(-1 - p.Anticipation))
	series := []result.Series{{Name: "Before adoption", Mark: result.Dots}, {Name: "From adoption on", Mark: result.Dots}}
	series[0].Points = []result.Point{{X: base}}
	values := &result.Table{Columns: []string{"Event time", "Effect", "Low", "High", "Band low", "Band high", "Cohorts", "Treated units", "Controls"}}
	x := result.Axis{Label: "Event time, in " + p.Unit(), Guides: []result.Number{result.Number(-p.Step / 2)}}
	if len(t.Events) <= mostLabelled {
		series[0].Points[0].Label, x.Ticks = "base", []result.Tick{{At: base, Label: num.Format(float64(base))}}
	}
	for _, event := range t.Events {
		e, at := found.Estimates[event.Effect], p.EventTime(event.Lag)
		point := result.Point{X: result.Number(at), Y: e.Estimate, Low: &e.CILow, High: &e.CIHigh, BandLow: e.BandLow, BandHigh: e.BandHigh}
		if x.Ticks != nil {
			point.Label, x.Ticks = num.Count(event.Treated), append(x.Ticks, result.Tick{At: point.X, Label: num.Format(at)})
		}
		side := &series[int(num.Indicator(event.Lag >= 0))]
		side.Points = append(side.Points, point)
		none := new(result.Number(math.NaN()))
		values.Rows = append(values.Rows, numbers(at, float64(e.Estimate), float64(e.CILow), float64(e.CIHigh), float64(*cmp.Or(e.BandLow, none)), float64(*cmp.Or(e.BandHigh, none)),
			float64(event.Cohorts), float64(event.Treated), float64(event.Controls)))
	}
	slices.SortFunc(x.Ticks, func(a, b result.Tick) int { return cmp.Compare(a.At, b.At) })
	return []result.Block{{Figure: &result.Figure{
		Name: suffixed("event-study", t.Outcome, len(s.Outcomes) > 1), Title: "Event study of " + t.Outcome, Layout: result.Plane,
		Caption: fmt.Sprintf("Each point has its own %s interval; the wider band holds the whole path at once. The table, and any labels, count the treated units behind each point.", num.Percent(s.Spec.Level)),
		X:       x, Y: result.Axis{Label: "Effect on " + t.Outcome, Guides: []result.Number{0}}, Series: series,
	}}, {Table: values}}
}

// breakBlocks says how large a break from parallel trends would undo the overall effect.
func (found *Findings) breakBlocks(t Trend) []result.Block {
	s := found.Study
	events := t.before(s.Spec.Anticipation)
	members := append(num.Map(len(events), func(k int) int { return events[k].Effect }), t.Overall)
	b := panel.NewBreak(found.joint(members), num.Map(len(events), func(k int) int { return -1 - s.Spec.Anticipation - events[k].Lag }), t.Reach, s.Seed().For("break"))
	estimate, interval := b.Breakdown(s.Spec.Level)
	found.TrendBreaks = append(found.TrendBreaks, result.TrendBreak{Outcome: t.Outcome, Largest: result.Number(b.Largest), Breakdown: result.Number(estimate), BreakdownInterval: result.Number(interval)})
	text := fmt.Sprintf("Before treatment, the largest drift in %s between the treated and the controls was %s in one period. If from then on they drifted by %s times that in every period, the whole effect would be explained away",
		t.Outcome, num.Format(b.Largest), num.Format(estimate))
	if interval > 0 {
		text += fmt.Sprintf("; at %s times, its interval would reach zero.", num.Format(interval))
	} else {
		text += ". Its interval holds zero even with no drift."
	}
	values := &result.Table{Columns: []string{"Drift, in multiples of the largest before", "Least effect", "Greatest effect", "Low", "High"}}
	var points []result.Point
	for _, m := range []float64{0, 0.25, 0.5, 1, 1.5, 2} {
		low, high := b.Interval(m, s.Spec.Level)
		values.Rows = append(values.Rows, numbers(m, b.Effect-b.Bias(m), b.Effect+b.Bias(m), low, high))
		points = append(points, result.Point{X: result.Number(m), Y: result.Number(b.Effect), Low: new(result.Number(low)), High: new(result.Number(high))})
	}
	return []result.Block{{Text: text}, {Figure: &result.Figure{
		Name: suffixed("trend-break", t.Outcome, len(s.Outcomes) > 1), Title: "The effects on " + t.Outcome + " that a drift would allow", Layout: result.Plane,
		Caption: "The ribbon counts the noise in the effect and in the largest drift before treatment.",
		X:       result.Axis{Label: "Drift after treatment, in multiples of the largest before"}, Y: result.Axis{Label: "Effect on " + t.Outcome, Guides: []result.Number{0}},
		Series: []result.Series{{Mark: result.Line, Points: points}},
	}}, {Table: values}}
}
