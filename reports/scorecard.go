package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// A card is a scorecard, in no particular markup.
type card struct {
	Status           result.Status
	Headline, Reason string
	Cautions         []string
	Concerns         []result.Check
	Checked          string // the checks' tally
	Progress         string
	Share            string // of the planned size, as a length

	Arms     []armCard
	Interval string // the name of the metrics' intervals
	Guide    string // how to read them

	SegmentTally string
	Segments     []matrix
}

// An armCard is one arm's metrics, by role. It has a heading if there are other arms.
type armCard struct {
	Heading, Reason string
	Roles           []roleCard
}

type roleCard struct {
	Title string
	Lines []line
}

// A line is one metric.
type line struct {
	Name, Values, Lift, Span string
	Minimize                 bool
	Mark                     badge
	Bar                      *bar

	Standing badge // a guardrail's
	Limit    string
}

type badge struct {
	Text string
	Tone result.Status
}

// A bar places an interval, its estimate and any limit across a cell, as percentages of its width.
type bar struct{ Low, At, High, Limit string }

var (
	roleTitles = map[string]string{
		result.GoalRole: "Goals", result.GuardrailRole: "Guardrails", result.OtherRole: "Other metrics",
	}
	markTones = map[string]result.Status{
		result.Better: result.Pass, result.Worse: result.Fail, result.Unsettled: result.Skipped,
		result.Higher: result.Warn, result.Lower: result.Warn,
	}
	standings = map[result.Status]string{result.Pass: "within", result.Warn: "not shown within", result.Fail: "past"}
)

func (s study) hasCard() bool {
	return s.Question != nil && s.Scorecard != nil && len(s.Scorecard.Arms) > 0
}

func (s study) card(v *verdict) *card {
	sc, q := s.Scorecard, s.Question
	c := &card{
		Status: sc.Status, Headline: interpret.Headline(sc, q.Treatment), Reason: sc.Reason, Cautions: sc.Cautions,
		Interval: s.intervalName(), Guide: s.guide(),
	}
	if v != nil { // The decision has told of the guardrails.
		c.Concerns = filter(v.Concerns(), func(c result.Check) bool { return c.Name != "guardrail" })
		c.Checked = v.Tally
	}
	if look := s.Sequential; look != nil {
		c.Progress = fmt.Sprintf("%s of the %s planned (%.0f%%).",
			num.Count(s.Data.RowsUsed), num.Counted(look.PlannedRows, "row"), math.Floor(100*float64(look.Share)+1e-9))
		c.Share = fixed(100*min(1, float64(look.Share)), 1) + "%"
	}
	reach := reachOf(sc.Metrics)
	for _, arm := range sc.Arms {
		a := armCard{}
		if len(sc.Arms) > 1 {
			a.Heading = fmt.Sprintf("%s against %s", arm.Arm, q.Control)
			a.Reason = armWords[arm.Decision] + " " + arm.Reason
		}
		own := filter(sc.Metrics, func(m result.Metric) bool { return m.Arm == arm.Arm })
		for _, same := range groupBy(own, func(m result.Metric) string { return m.Role }) {
			lines := num.Map(len(same), func(k int) line { return newLine(same[k], reach) })
			a.Roles = append(a.Roles, roleCard{roleTitles[same[0].Role], lines})
		}
		c.Arms = append(c.Arms, a)
	}
	c.SegmentTally, c.Segments = segmentTally(sc.Segments), s.matrices()
	return c
}

var armWords = map[string]string{
	result.Ship: "Fit to ship.", result.DontShip: "Don't ship.", result.KeepWaiting: "Keep waiting.",
}

// guide says what the scorecard's numbers are, and how often they may be read.
func (s study) guide() string {
	sc := s.Scorecard
	versus := "each arm"
	if len(sc.Arms) == 1 {
		versus = sc.Arms[0].Arm.String()
	}
	words := []string{fmt.Sprintf(meaningOfLift(sc.Metrics), versus+" against "+s.Question.Control+s.forWhom())}
	if !slices.ContainsFunc(sc.Metrics, func(m result.Metric) bool { return m.Minimize }) {
		words = append(words, "Higher is taken as better.")
	}
	if len(groupBy(sc.Metrics, func(m result.Metric) string { return m.Role })) < len(sc.Metrics) {
		words = append(words, "Each interval is widened to allow for the others under its heading.")
	}
	if slices.ContainsFunc(sc.Metrics, func(m result.Metric) bool { return m.Guardrail != nil }) {
		words = append(words, "A guardrail's worst case is a one-sided bound, nearer than its interval's end.")
	}
	if s.Sequential == nil {
		return strings.Join(append(words, interpret.OneLook), " ")
	}
	return strings.Join(append(words, "The intervals hold however often you look, and whenever you stop."), " ")
}

// meaningOfLift is a sentence, with a place for the arms, that tells percentiles from averages.
func meaningOfLift(metrics []result.Metric) string {
	quantiles := filter(metrics, func(m result.Metric) bool {
		_, has := m.By[interpret.QuantileKey]
		return has
	})
	switch len(quantiles) {
	case 0:
		return "Each lift is the average effect of %s."
	case len(metrics):
		return "Each lift is the effect of %s, on the percentile named."
	}
	return "Each lift is the effect of %s, on the percentile named or else on the average."
}

func newLine(m result.Metric, reach float64) line {
	change, write := interpret.Shown(m)
	l := line{
		Name: m.Name, Minimize: m.Minimize, Lift: write(change.Estimate), Span: "n/a",
		Mark: badge{m.Mark, markTones[m.Mark]},
	}
	switch low, high := finite(change.Low), finite(change.High); {
	case low && high:
		l.Span = write(change.Low) + " to " + write(change.High)
	case low:
		l.Span = "above " + write(change.Low)
	case high:
		l.Span = "below " + write(change.High)
	}
	if m.Control != nil && finite(*m.Control+m.Effect.Estimate) {
		effect := result.Interval{Estimate: m.Effect.Estimate, CILow: m.Effect.Low, CIHigh: m.Effect.High}
		r := newRuler(effect, m.Rate)
		r.decimals = max(r.decimals, decimalsFor(r.scaled(*m.Control), 3))
		unit := map[bool]string{true: "%"}[m.Rate]
		l.Values = r.cell(*m.Control) + unit + " → " + r.cell(*m.Control+m.Effect.Estimate) + unit
	}
	place := func(x result.Number) string { return fixed(50+50*num.Clamp(float64(x)/reach, -1, 1), 1) + "%" }
	if m.Relative != nil && finite(change.High-change.Low) {
		l.Bar = &bar{Low: place(change.Low), At: place(change.Estimate), High: place(change.High)}
	}
	if g := m.Guardrail; g != nil {
		limit, worst := interpret.Limit(m)
		l.Standing, l.Limit = badge{standings[g.Status], g.Status}, "its limit of "+limit
		if g.Status != result.Fail {
			l.Limit += ": at worst " + worst
		}
		if l.Bar != nil && g.Relative && float64(g.Margin) <= reach {
			l.Bar.Limit = place(g.Margin * map[bool]result.Number{true: 1, false: -1}[m.Minimize])
		}
	}
	return l
}

// reachOf returns the lift at the bars' edge. Noisy metrics that show nothing are cut off, not to flatten the rest.
func reachOf(metrics []result.Metric) float64 {
	var ends []float64
	needed := 0.0
	for _, m := range metrics {
		if c := m.Relative; c != nil && finite(c.High-c.Low) {
			ends = append(ends, float64(max(-c.Low, c.High)))
			if m.Mark != result.Unsettled {
				needed = max(needed, ends[len(ends)-1])
			}
		}
	}
	if ends == nil {
		return 1
	}
	return cmp.Or(1.05*min(slices.Max(ends), max(needed, 2*num.Median(ends))), 1)
}

// table is the role's lines as plain text.
func (r roleCard) table(interval string) *result.Table {
	return tabulate("", r.Lines,
		field[line]{r.Title, func(l line) string { return l.Name + map[bool]string{true: " ↓"}[l.Minimize] }},
		field[line]{"Values", func(l line) string { return l.Values }},
		field[line]{"Lift", func(l line) string { return l.Lift }},
		field[line]{interval, func(l line) string { return l.Span }},
		field[line]{"Reading", func(l line) string { return l.Mark.Text }})
}

// limits words the standing of each of the role's guardrails.
func (r roleCard) limits() (said []string) {
	for _, l := range r.Lines {
		if l.Limit != "" {
			said = append(said, l.Name+": "+l.Standing.Text+" "+l.Limit)
		}
	}
	return said
}

// Legend is the guide, after the meaning of the arrow if a metric has one.
func (c *card) Legend() string {
	for _, role := range c.Arms[0].Roles {
		if slices.ContainsFunc(role.Lines, func(l line) bool { return l.Minimize }) {
			return "↓ Lower is better. " + c.Guide
		}
	}
	return c.Guide
}

func (t *terminal) card(c *card) {
	t.wrap("", c.Headline+". "+c.Reason)
	for _, caution := range c.Cautions {
		t.wrap("  CARE  ", caution)
	}
	t.concerns(c.Concerns)
	t.wrap("", c.Progress)
	for _, arm := range c.Arms {
		if arm.Heading != "" {
			t.gap()
			t.wrap("", arm.Heading+". "+arm.Reason)
		}
		for _, role := range arm.Roles {
			t.table(role.table(c.Interval))
			for _, limit := range role.limits() {
				t.wrap("  ", limit)
			}
		}
	}
	for _, text := range []string{c.Legend(), c.SegmentTally, c.Checked} {
		t.gap()
		t.wrap("", text)
	}
}

func (m *markdown) card(c *card) {
	m.block("**%s.** %s", plain(c.Headline), markdownProse(c.Reason))
	m.list("Take care", c.Cautions)
	m.checks(c.Concerns, true)
	m.block("%s", plain(c.Progress+" "+c.Checked))
	for _, arm := range c.Arms {
		if arm.Heading != "" {
			m.block("**%s.** %s", plain(arm.Heading), markdownProse(arm.Reason))
		}
		for _, role := range arm.Roles {
			m.table(role.table(c.Interval))
			m.list("Limits", role.limits())
		}
	}
	m.block("%s", markdownProse(strings.TrimSpace(c.Legend()+" "+c.SegmentTally)))
}
