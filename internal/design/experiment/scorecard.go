package experiment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// hasScorecard reports whether a study is led by a scorecard. One that
// estimates a single effect, and says nothing of what it wants, is just told that effect.
func hasScorecard(s study.Study) bool {
	sp := s.Spec
	stated := sp.Goals != nil || sp.Guardrails != nil || sp.Minimize != nil || sp.Sequential != nil
	return s.Treatment.Arms != nil && (stated || len(sp.Outcome) > 1 || len(s.Treatment.Compared) > 1)
}

// conclude decides what to do, given the checks, and says how often the results may be read.
func conclude(found study.Findings, r *result.Result) {
	s := found.Study
	if s.Spec.Sequential != nil {
		describeLooks(s, r)
	}
	if !hasScorecard(s) {
		r.Notes = append(r.Notes, interpret.OneLook)
		return
	}
	j := judge{Findings: found}
	j.metrics, j.segments = metricsOf(found)
	for _, c := range r.Checks {
		switch status := cmp.Or(c.CountsAs, c.Status); {
		case c.Name == guardrailCheck.Name:
		case status == result.Fail:
			j.failed = append(j.failed, strings.ReplaceAll(c.Name, "_", " "))
		case status == result.Warn:
			j.warned = true
		}
	}
	r.Scorecard = j.scorecard()
	r.Answer = append(r.Answer, interpret.Headline(r.Scorecard, r.Question.Treatment)+". "+r.Scorecard.Reason)
	r.Question.Methods += " " + j.method()
}

// A judge holds what a decision rests on.
type judge struct {
	study.Findings
	metrics, segments []metric
	failed            []string // the checks, but for the guardrails'
	warned            bool
}

// A ruling is the decision on one arm.
type ruling struct {
	result.ArmDecision
	harms     bool
	unsettled bool // it is not shipped for lack of evidence
}

func (j judge) scorecard() *result.Scorecard {
	t, card := j.Study.Treatment, &result.Scorecard{Decision: result.DontShip, Status: result.Skipped}
	for _, m := range j.metrics {
		card.Metrics = append(card.Metrics, m.Metric)
	}
	for _, m := range j.segments {
		card.Segments = append(card.Segments, m.Metric)
	}
	rulings := num.Map(len(t.Compared), func(k int) ruling { return j.rule(t.Arms[t.Compared[k]]) })
	var fit []result.Value
	harmed := 0
	for _, r := range rulings {
		card.Arms = append(card.Arms, r.ArmDecision)
		harmed += int(num.Indicator(r.harms))
		if r.Decision == result.Ship {
			card.Decision, fit = result.Ship, append(fit, r.Arm)
		} else if r.Decision == result.KeepWaiting && fit == nil {
			card.Decision = result.KeepWaiting
		}
	}
	card.Ship = j.leaders(fit)
	card.Reason, card.Cautions = j.reason(card, rulings, fit), j.cautions(card, rulings)
	worse := slices.ContainsFunc(j.metrics, func(m metric) bool { return m.Mark == result.Worse })
	switch {
	case j.failed != nil, harmed > 0 && card.Decision == result.DontShip:
		card.Status = result.Fail
	case j.warned || worse || card.Cautions != nil:
		card.Status = result.Warn
	case card.Decision == result.Ship:
		card.Status = result.Pass
	}
	return card
}

// rule ships an arm if a goal is better, every guardrail is within its margin, and no metric without one is worse.
func (j judge) rule(arm result.Value) ruling {
	own := those(j.metrics, func(m metric) bool { return m.Arm == arm })
	goals := those(own, func(m metric) bool { return m.Role == result.GoalRole })
	wins := those(goals, func(m metric) bool { return m.Mark == result.Better })
	open := those(own, func(m metric) bool { return m.guarded(result.Warn) })
	moved := those(own, func(m metric) bool { return m.Mark == result.Higher || m.Mark == result.Lower })
	harms := those(own, func(m metric) bool {
		_, guarded := marginOf(j.Study.Spec, m.Outcome)
		return m.guarded(result.Fail) && !inDoubt(j.Study.Spec, m.Outcome) || m.Mark == result.Worse && !guarded
	})
	unaimed := undirected(j.Study.Spec)
	var gains, lacks []string
	switch {
	case len(wins) > 0:
		gains = append(gains, listed(wins, metric.told))
	case len(goals) == 1:
		lacks = append(lacks, goals[0].Name+" is not shown to be better")
	case len(goals) > 1:
		lacks = append(lacks, "no goal is shown to be better")
	}
	if len(open) > 0 {
		lacks = append(lacks, unproven(open))
	}
	r := ruling{ArmDecision: result.ArmDecision{Arm: arm, Decision: result.DontShip}, harms: len(harms) > 0}
	switch {
	case r.harms:
		suspect := those(open, func(m metric) bool { return m.Mark == result.Worse })
		r.Reason = "It does harm: " + listed(append(harms, suspect...), metric.harmful) + "."
		if gains != nil {
			r.Reason += " That rules it out, although " + gains[0] + "."
		}
	case j.failed != nil:
		r.Reason = "A check failed."
	case len(moved) > 0:
		r.Reason = "The study does not say which way is better, and " + listed(moved, metric.told) + "."
	case unaimed != nil:
		r.Reason = "The study does not say which way is harm for " + study.Some(unaimed) + "."
	case lacks == nil:
		if len(j.Study.Spec.Guardrails) > 0 {
			gains = append(gains, "every guardrail is within its limit")
		}
		r.Decision, r.Reason = result.Ship, "It is safe: "
		if len(wins) > 0 {
			r.Reason = "It helps: "
		}
		r.Reason += strings.Join(gains, ", and ") + "."
	default:
		r.Reason, r.unsettled = "On this evidence, ", true
		if j.waits() {
			r.Decision, r.Reason, r.unsettled = result.KeepWaiting, "So far, ", false
		}
		r.Reason += strings.Join(append(gains, strings.Join(lacks, ", and ")), ", but ") + "."
	}
	return r
}

// unproven words the guardrails that are neither within their margins nor past them. Those that are worse lead.
func unproven(open []metric) string {
	var words, names []string
	for _, m := range open {
		if m.Mark == result.Worse || m.allZero {
			words = append(words, m.against())
		} else {
			names = append(names, m.Name)
		}
	}
	if len(names) == 1 {
		words = append(words, names[0]+" is not shown to be within its limit")
	} else if len(names) > 1 {
		words = append(words, study.Some(names)+" are not shown to be within their limits")
	}
	return strings.Join(words, ", and ")
}

func (m metric) harmful() string {
	if m.Guardrail != nil {
		return m.against()
	}
	return m.told()
}

// waits reports whether more rows are to come.
func (j judge) waits() bool {
	share := j.Study.Look().Share
	return 0 < share && share < 1
}

// leaders returns those of the arms that are not shown to trail the best of them on the first goal.
func (j judge) leaders(arms []result.Value) []result.Value {
	s, first := j.Study, j.metrics[0]
	if len(arms) < 2 || first.Role != result.GoalRole || !rankable(s) {
		return arms
	}
	rivals := those(j.metrics, func(m metric) bool {
		return m.Role == first.Role && m.Name == first.Name && slices.Contains(arms, m.Arm)
	})
	sign := 1 - 2*num.Indicator(first.Minimize)
	slices.SortStableFunc(rivals, func(a, b metric) int {
		return cmp.Compare(sign*float64(b.Effect.Estimate), sign*float64(a.Effect.Estimate))
	})
	count := float64(len(s.Treatment.Compared))
	alpha := (1 - s.Spec.Level) / (count * (count - 1) / 2)
	leading := []result.Value{rivals[0].Arm}
	for _, m := range rivals[1:] {
		f := j.Joint([]int{rivals[0].place, m.place})
		variance := f.Covariance[0] + f.Covariance[3] - 2*f.Covariance[1]
		gap := infer.Around(sign*(f.Values[0]-f.Values[1]), variance, f.DF, s.Spec.Level)
		if !(s.Look().Read(infer.Reading{Effect: gap, Level: s.Spec.Level}, alpha).Effect.Low > 0) {
			leading = append(leading, m.Arm)
		}
	}
	return leading
}

// reason explains the decision on the whole experiment. Fit are the arms that could each be shipped.
func (j judge) reason(card *result.Scorecard, rulings []ruling, fit []result.Value) string {
	var p study.Sentences
	if j.failed != nil {
		p.Say("The data failed the %s on %s, so no number here can be trusted until the cause is found.",
			map[bool]string{false: "check", true: "checks"}[len(j.failed) > 1], num.Listed(j.failed))
	}
	unsettled := false
	for _, r := range rulings {
		switch {
		case r.Decision != card.Decision, j.failed != nil && !r.harms:
			continue
		case card.Decision == result.Ship && r.Arm != card.Ship[0]:
		case len(rulings) == 1 || len(card.Ship) == 1:
			p.Say("%s", r.Reason)
		default:
			p.Say("%s: %s", r.Arm, r.Reason)
		}
		unsettled = unsettled || r.unsettled
	}
	others := func(arms []result.Value) string {
		return num.Listed(num.Map(len(arms), func(k int) string { return arms[k].String() }))
	}
	switch first := j.metrics[0]; {
	case len(card.Ship) > 1:
		p.Say("The rule is also met by %s, and the data do not show which is best.", others(card.Ship[1:]))
	case len(fit) > 1:
		p.Say("Of the arms that meet the rule, it is clearly the best on %s.", first.Name)
	case unsettled && j.Study.Spec.Sequential != nil:
		p.Say("The planned size is reached. That is no proof of no effect, and the intervals hold if it runs on.")
	case unsettled:
		p.Say("That is no proof of no effect: the intervals show what remains possible.")
	}
	return p.String()
}

// cautions tell of harm that does not settle the decision, and of doubt about which way is better.
func (j judge) cautions(card *result.Scorecard, rulings []ruling) (p study.Sentences) {
	s := j.Study
	var alive []result.Value
	for _, r := range rulings {
		if !r.harms {
			alive = append(alive, r.Arm)
		} else if card.Decision != result.DontShip {
			p.Say("Stop %s. %s", r.Arm, r.Reason)
		}
	}
	worse := func(m metric) bool { return m.Mark == result.Worse && slices.Contains(alive, m.Arm) }
	allowed := those(j.metrics, func(m metric) bool { return worse(m) && m.guarded(result.Pass) })
	if len(allowed) > 0 {
		p.Say("There is harm within what was allowed: %s.",
			listed(allowed, func(m metric) string { return m.told() + inArm(s, m) }))
	}
	if parts := those(j.segments, worse); len(parts) > 0 {
		p.Say("There is harm within segments: %s.", listed(parts, func(m metric) string {
			return fmt.Sprintf("%s for %s = %s%s", m.told(), m.Segment, m.By[m.Segment], inArm(s, m))
		}))
	}
	var unwanted []string
	for _, m := range j.metrics {
		matters := inDoubt(s.Spec, m.Outcome) || m.Mark != result.Unsettled && len(s.Spec.Minimize) > 0
		if matters && seemsUnwanted(s.Spec, m.Outcome) && !slices.Contains(unwanted, m.Outcome) {
			unwanted = append(unwanted, m.Outcome)
		}
	}
	if unwanted != nil {
		advice := "If lower is better, list it in `minimize`"
		if s.Spec.Minimize == nil {
			advice += "; if not, write `minimize: []`"
		}
		p.Say("The study takes more of %s as better. %s.", study.Some(unwanted), advice)
	}
	return p
}

// method ends the methods paragraph.
func (j judge) method() string {
	var p study.Sentences
	p.Say("On the scorecard, Bonferroni's correction was applied among the goals, among the guardrails, " +
		"among the other metrics, and among all segments, each over all arms.")
	if len(j.Study.Spec.Guardrails) > 0 {
		p.Say("Each guardrail had a one-sided test of non-inferiority at the %s level, divided among the arms "+
			"(Schultzberg, Ankargren and Frånberg, 2024).", num.Percent(1-j.Study.Spec.Level))
	}
	return p.String()
}
