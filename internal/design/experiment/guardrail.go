package experiment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const (
	guardrails   = "guardrails"
	noGuardrails = "The study has no guardrails."
)

var guardrailCheck = study.Check{
	Name: "guardrail", Run: checkGuardrails, Validate: validateMargins, Absent: noGuardrails,
	Applies: func(study.Case) bool { return false },
}

// parseMargin reads "5%" or "0.2". The margin is NaN if the text is neither.
func parseMargin(text string) result.Guardrail {
	digits, relative := strings.CutSuffix(strings.TrimSpace(text), "%")
	margin, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || !num.Finite(margin) {
		margin = math.NaN()
	}
	if relative {
		margin /= 100
	}
	return result.Guardrail{Margin: result.Number(margin), Relative: relative}
}

func marginOf(sp spec.Spec, outcome string) (_ result.Guardrail, guarded bool) {
	for _, g := range sp.Guardrails {
		if g.Outcome == outcome {
			return parseMargin(g.Margin), true
		}
	}
	return result.Guardrail{}, false
}

func validateGuardrails(sp spec.Spec) error {
	var p study.Problems
	for _, stated := range sp.Guardrails {
		p.Add(needOutcomes(sp, guardrails, stated.Outcome))
		what := fmt.Sprintf("guardrails: the margin of %q is %.60q", stated.Outcome, stated.Margin)
		switch g := parseMargin(stated.Margin); {
		case math.IsNaN(float64(g.Margin)):
			p.Refuse(guardrails, what+", which is neither a percentage nor a number",
				"write 5% for a share of the control's value, or 0.2 for the outcome's own units")
		case g.Margin < 0:
			p.Refuse(guardrails, what+", but a margin is the size of the harm allowed",
				"leave out the sign; harm is a fall, or a rise if the outcome is in `minimize`")
		}
	}
	if slices.ContainsFunc(sp.Thresholds, func(t spec.Threshold) bool { return t.Check == "guardrail" }) {
		p.Refuse("thresholds", "the guardrail check has no threshold but its margins", "set those in `guardrails`")
	}
	return p.Err()
}

// validateMargins refuses a margin that cannot mean what was intended, given the data.
func validateMargins(s study.Study) error {
	var p study.Problems
	for _, stated := range s.Spec.Guardrails {
		name, g := stated.Outcome, parseMargin(stated.Margin)
		what := fmt.Sprintf("guardrails: the margin of %q is %s", name, stated.Margin)
		const inUnits = "give the margin in the outcome's units"
		switch {
		case !g.Relative && g.Margin >= 1 && isRate(s, name):
			p.Refuse(guardrails, what+", but the outcome is a rate, which lies between 0 and 1",
				"write 5% for a share of the control's rate, or 0.05 for five percentage points")
		case !g.Relative:
		case s.Primary().Slope:
			p.Refuse(guardrails, fmt.Sprintf("%s, but `%s` gives no control's value", what, s.Primary().Name), inUnits)
		case !s.HasRelative(name):
			p.Refuse(guardrails, what+", but the outcome has no relative effect: "+
				"it is often negative, or may be a logarithm or a year", inUnits+", or state the outcome's `scale`")
		}
	}
	return p.Err()
}

// guard tests a measured metric against its margin. A decision to ship needs every guardrail to hold,
// so those tests share their chance of error only among the arms (Schultzberg, Ankargren and Frånberg, 2024).
func (m *metric) guard(found study.Findings) {
	s := found.Study
	g, _ := marginOf(s.Spec, m.Outcome)
	oneSided := *m
	oneSided.Relative = nil
	oneSided.measure(found, 2*(1-s.Spec.Level)/float64(len(s.Treatment.Compared)))
	least, _ := m.harm(g.Relative)
	_, g.Harm = oneSided.harm(g.Relative)
	switch {
	case least > g.Margin:
		g.Status = result.Fail
	case g.Harm < g.Margin && !m.allZero:
		g.Status = result.Pass
	default:
		g.Status = result.Warn
	}
	m.Guardrail = &g
}

// harm returns the ends of the metric's interval, with harm as positive. An end is NaN where there is none.
func (m metric) harm(relative bool) (least, most result.Number) {
	c := m.Effect
	switch {
	case !relative:
	case m.Relative != nil:
		c = *m.Relative
	default:
		c = relativeBounds(c, *cmp.Or(m.Control, new(result.Number(math.NaN()))))
	}
	if m.Minimize {
		return c.Low, c.High
	}
	return -c.High, -c.Low
}

// relativeBounds bounds an effect as a share of the control's value, where there is no interval for that, as when the
// control could be zero. It takes that value to be as unsure as the whole effect. An end without a bound is NaN.
func relativeBounds(c result.Lift, control result.Number) result.Lift {
	least, most := control-(c.High-c.Estimate), max(0, control)+(c.Estimate-c.Low)
	if !(least > 0) {
		least = result.Number(math.NaN())
	}
	shares := result.Lift{Estimate: c.Estimate / control, Low: c.Low / least, High: c.High / least}
	if c.Low > 0 {
		shares.Low = c.Low / most
	}
	if c.High < 0 {
		shares.High = c.High / most
	}
	return shares
}

func (m metric) guarded(status result.Status) bool {
	return m.Guardrail != nil && m.Guardrail.Status == status
}

// against words a guardrail's standing.
func (m metric) against() string {
	limit, worst := interpret.Limit(m.Metric)
	if !m.Guardrail.Relative { // The change is told in the margin's units.
		m.Relative = nil
	}
	switch {
	case m.guarded(result.Fail):
		return fmt.Sprintf("%s is at %s, past its limit of %s", m.Name, m.change(), limit)
	case m.guarded(result.Pass):
		return fmt.Sprintf("%s is within its limit of %s (at worst %s)", m.Name, limit, worst)
	case m.allZero:
		return m.Name + " is 0 in every row, which proves no limit"
	case m.Mark == result.Worse:
		return fmt.Sprintf("%s is at %s, clearly worse and perhaps past its limit of %s", m.Name, m.change(), limit)
	}
	return fmt.Sprintf("%s may be past its limit of %s (at worst %s)", m.Name, limit, worst)
}

// checkGuardrails fails if a guardrail is shown to be past its margin, and warns
// unless all are shown to be within theirs. Its value counts those that are past.
func checkGuardrails(_ context.Context, in study.Case, _ study.Limits) (study.Verdict, error) {
	if len(in.Study.Spec.Guardrails) == 0 {
		return study.Skipped(noGuardrails), nil
	}
	metrics, _ := metricsOf(in.Findings)
	with := func(status result.Status) []metric {
		return those(metrics, func(m metric) bool { return m.guarded(status) })
	}
	word := func(m metric) string { return m.against() + inArm(in.Study, m) }
	past, open := with(result.Fail), with(result.Warn)
	unaimed := undirected(in.Study.Spec)
	c := result.Check{Status: result.Pass, Value: result.Number(len(past))}
	switch {
	case len(past) > 0:
		c.Status, c.Message = result.Fail, "The harm is more than was allowed: "+listed(past, word)+"."
		c.Advice = "Stop the arm, and find the cause."
	case len(unaimed) > 0:
		c.Status = result.Warn
		c.Message = fmt.Sprintf("The study does not say which way is harm for %s, so only a fall was tested.",
			study.Some(unaimed))
		c.Advice = "If a rise is the harm, list the outcome in `minimize`; if not, write `minimize: []`."
	case len(open) > 0:
		c.Status, c.Message = result.Warn, "The harm is not shown to be small: "+listed(open, word)+"."
		c.Advice = "It takes more rows, or a wider margin, to show that. " +
			"For an outcome that is next to zero in the control, give the margin in its units."
	default:
		c.Message = "Every guardrail holds: " + listed(with(result.Pass), word) + "."
	}
	return study.Verdict{Check: c}, nil
}

// undirected returns the guardrails that may well be facing the wrong way.
func undirected(sp spec.Spec) (outcomes []string) {
	for _, g := range sp.Guardrails {
		if inDoubt(sp, g.Outcome) {
			outcomes = append(outcomes, g.Outcome)
		}
	}
	return outcomes
}

// inArm names a metric's arm, where there are several.
func inArm(s study.Study, m metric) string {
	if len(s.Treatment.Compared) == 1 {
		return ""
	}
	return " with " + m.Arm.String()
}
