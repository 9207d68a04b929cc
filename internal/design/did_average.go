package design

import (
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/design/did/panel"
	"github.com/causal/causal/pipeline/result"
)

// The keys of a staggered design's effects.
const (
	cohortKey = "cohort"
	timeKey   = "time"
	eventKey  = "event_time"
)

// mostJoint is the most cells that share a band or a joint test.
const mostJoint = 200

// A place picks one group, outcome and estimator from each cell's results.
type place struct{ group, outcome, estimator int }

// average adds one place's overall effect and, for everyone in more than two periods, the cells and their other averages.
func (a *Analysis) average(all []panel.Cell, results []cellResult, g group, at place) {
	s, p := a.Study, a.Study.Panel
	var cells []panel.Cell
	var effects, levels []estimators.Estimate
	for k, r := range results {
		if r.effects[at.group] != nil {
			cells, effects, levels = append(cells, all[k]), append(effects, r.effects[at.group][at.outcome][at.estimator]), append(levels, r.levels[at.group][at.outcome])
			r.effects[at.group][at.outcome][at.estimator] = estimators.Estimate{}
		}
	}
	overall := g.effect(s, s.Outcomes[at.outcome].Name, s.Spec.Estimators[at.estimator], nil)
	if !slices.ContainsFunc(cells, func(c panel.Cell) bool { return c.Lag() >= 0 }) {
		overall.Estimate = unknown
		a.note(fmt.Sprintf("The group %s has too few treated units or controls to estimate its effect.", g.by))
		a.add(overall)
		return
	} else if len(cells) < len(all) {
		a.note(fmt.Sprintf("The group %s has enough treated units and controls in only %d of %d comparisons, and its effect averages those.", g.by, len(cells), len(all)))
	}
	sizes := panel.NewSizes(p.First, s.Weights.Values(), g.units)
	overall.Estimate = sizes.Overall(cells, effects)
	overall.Treated = new(sizes.Overall(cells, levels))
	overall.Control = new(overall.Treated.Minus(overall.Estimate))
	trend := Trend{Outcome: overall.Outcome, Overall: len(a.Effects), Reach: sizes.Reach(cells)}
	if a.add(overall); g.by != nil || len(p.Periods) == 2 {
		return
	}
	if a.addParts(&trend, overall, sizes, cells, effects, results); at.estimator == 0 {
		a.Trends = append(a.Trends, trend)
	}
}

// addParts adds the cells behind an overall effect, with their averages by event time, cohort and time.
func (a *Analysis) addParts(trend *Trend, overall Effect, sizes panel.Sizes, cells []panel.Cell, effects []estimators.Estimate, results []cellResult) {
	p := a.Study.Panel
	add := func(family string, by result.By, e estimators.Estimate) int {
		_, influence := e.Influence()
		if family != "" {
			family = overall.Outcome + " by " + family
		}
		a.add(Effect{Outcome: overall.Outcome, Estimand: overall.Estimand, Estimator: overall.Estimator, By: by, Family: family, N: len(influence), Estimate: e})
		return len(a.Effects) - 1
	}
	for _, average := range sizes.ByLag(cells, effects) {
		event := Event{Lag: average.Key, Effect: add(eventKey, result.By{eventKey: result.Num(p.EventTime(average.Key))}, average.Estimate), Cohorts: len(average.Cells)}
		for _, k := range average.Cells {
			event.Treated, event.Controls = event.Treated+results[k].census.units[1], max(event.Controls, results[k].census.units[0])
		}
		trend.Events = append(trend.Events, event)
	}
	for _, average := range sizes.ByCohort(cells, effects) {
		add(cohortKey, result.By{cohortKey: p.Labels[average.Key]}, average.Estimate)
	}
	for _, average := range sizes.ByTime(cells, effects) {
		add(timeKey, result.By{timeKey: p.Periods[average.Key]}, average.Estimate)
	}
	family := "cohort and time"
	if len(cells) > mostJoint {
		family = ""
	}
	for k, c := range cells {
		if effect := add(family, result.By{cohortKey: p.Labels[c.Cohort], timeKey: p.Periods[c.Period]}, effects[k]); c.Placebo() {
			trend.Placebos = append(trend.Placebos, effect)
			// A Wald test needs the covariance of a cohort's placebos, which takes several units for each.
			trend.thin = trend.thin || min(results[k].census.independent[0], results[k].census.independent[1]) < 5*int(c.Base-firstPeriod(cells, c.Cohort))
		}
	}
}

func firstPeriod(cells []panel.Cell, cohort int32) int32 {
	return cells[slices.IndexFunc(cells, func(c panel.Cell) bool { return c.Cohort == cohort })].Period
}
