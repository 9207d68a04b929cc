package experiment

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A metric is a line of the scorecard, with the place of its estimate in the findings.
type metric struct {
	result.Metric
	place int
	// allZero says that the outcome is 0 in every row, as it would also be if it was never recorded.
	allZero bool
}

// metricsOf judges every primary estimate: overall, once in each of its roles, and within each segment.
// The chance of a false mark is shared among the metrics of a role, and among all segments.
func metricsOf(found study.Findings) (overall, segments []metric) {
	sp := found.Study.Spec
	alpha := 1 - sp.Level
	for _, role := range []string{result.GoalRole, result.GuardrailRole, result.OtherRole} {
		var family []metric
		for k, e := range found.Estimates {
			roles := rolesOf(sp, e.Outcome)
			switch m := newMetric(found, k, role); {
			case !e.Primary || e.Aside:
			case m.Segment == "" && slices.Contains(roles, role):
				family = append(family, m)
			case m.Segment != "" && roles[0] == role:
				segments = append(segments, m)
			}
		}
		for k := range family {
			family[k].measure(found, alpha/float64(len(family)))
			if role == result.GuardrailRole {
				family[k].guard(found)
			}
		}
		overall = append(overall, family...)
	}
	for k := range segments {
		segments[k].measure(found, alpha/float64(len(segments)))
	}
	return overall, segments
}

func rolesOf(sp spec.Spec, outcome string) (roles []string) {
	_, guarded := marginOf(sp, outcome)
	if slices.Contains(sp.Goals, outcome) || sp.Goals == nil && !guarded {
		roles = append(roles, result.GoalRole)
	}
	if guarded {
		roles = append(roles, result.GuardrailRole)
	}
	if roles == nil {
		return []string{result.OtherRole}
	}
	return roles
}

func newMetric(found study.Findings, k int, role string) metric {
	s, e := found.Study, found.Estimates[k]
	m := result.Metric{
		Name: cmp.Or(e.EffectOn, e.Outcome), Outcome: e.Outcome, By: e.By, Role: role, Control: e.MeanControl,
		Arm: s.Treatment.Arms[s.Treatment.Compared[0]],
		// Less of an event is more time free of it.
		Minimize: slices.Contains(s.Spec.Minimize, e.Outcome) != (e.Estimand == interpret.RMST),
		Rate:     e.Estimand == interpret.RiskDifference || isRate(s, e.Outcome),
	}
	for key, value := range interpret.Keys(e) {
		if slices.Contains(s.Spec.By, key) {
			m.Segment = key
		} else if key == interpret.ArmKey {
			m.Arm = value
		}
	}
	if interpret.IsQuantile(e) {
		m.Name = fmt.Sprintf("%s (p%.6g)", e.Outcome, 100*e.By[interpret.QuantileKey].Number)
		m.Control, m.Rate = e.QuantileControl, false
	}
	nonzero := func(y float64) bool { return math.Abs(y) > 0 }
	allZero := slices.ContainsFunc(s.Outcomes, func(o study.Outcome) bool {
		return o.Name == e.Outcome && o.Y != nil && !slices.ContainsFunc(o.Y.Values(), nonzero)
	})
	return metric{m, k, allZero}
}

func isRate(s study.Study, outcome string) bool {
	return !study.HasTimes(s.Spec) && slices.ContainsFunc(s.Outcomes, func(o study.Outcome) bool {
		return o.Name == outcome && o.Denominator == nil && o.Y.Kind() == table.Binary
	})
}

// measure gives the metric the interval that misses with probability alpha, and its mark.
func (m *metric) measure(found study.Findings, alpha float64) {
	effect, relative := found.Bounds(m.place, alpha)
	m.Effect = changeOf(effect)
	if stated := found.Estimates[m.place].Relative; stated != nil && relative != nil {
		m.Relative = new(changeOf(*relative))
	}
	rose, fell := effect.Low > 0, effect.High < 0
	switch {
	case !rose && !fell:
		m.Mark = result.Unsettled
	case inDoubt(found.Study.Spec, m.Outcome) && rose:
		m.Mark = result.Higher
	case inDoubt(found.Study.Spec, m.Outcome):
		m.Mark = result.Lower
	case fell == m.Minimize:
		m.Mark = result.Better
	default:
		m.Mark = result.Worse
	}
}

func changeOf(i estimators.Interval) result.Lift {
	return result.Lift{Estimate: result.Number(i.Estimate), Low: result.Number(i.Low), High: result.Number(i.High)}
}

var (
	unwantedName = regexp.MustCompile(`(?i)error|crash|fail|latenc|delay|timeout|churn|bounce|refund|cancel|complain|` +
		`unsub|uninstall|abandon|fraud|ticket|death|mortal|load_?time|_ms$|(^|_)costs?($|_)`)
	negatedName = regexp.MustCompile(`(?i)free|without|(^|_)(no|non|not)_`)
)

// seemsUnwanted reports whether the study takes more of an outcome as better, though it looks like a thing to avoid.
func seemsUnwanted(sp spec.Spec, outcome string) bool {
	if slices.Contains(sp.Minimize, outcome) || slices.Contains(sp.Goals, outcome) {
		return false
	}
	return study.HasTimes(sp) || unwantedName.MatchString(outcome) && !negatedName.MatchString(outcome)
}

// inDoubt reports whether that is so only because the study has no `minimize`.
func inDoubt(sp spec.Spec, outcome string) bool {
	return sp.Minimize == nil && seemsUnwanted(sp, outcome)
}

// change words the metric's estimate, as in "+4.2%".
func (m metric) change() string { return interpret.Lift(m.Metric) }

// told words the metric with its mark, as in "spend is better (+4.2%)".
func (m metric) told() string { return fmt.Sprintf("%s is %s (%s)", m.Name, m.Mark, m.change()) }

func those(metrics []metric, keep func(metric) bool) []metric {
	return slices.DeleteFunc(slices.Clone(metrics), func(m metric) bool { return !keep(m) })
}

// listed words the first few metrics, and counts the rest.
func listed(metrics []metric, word func(metric) string) string {
	const most = 3
	words := num.Map(len(metrics), func(k int) string { return word(metrics[k]) })
	if len(words) > most+1 {
		words = append(words[:most], fmt.Sprintf("likewise %d more", len(words)-most))
	}
	return num.Listed(words)
}
