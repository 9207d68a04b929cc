package did

import (
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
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

// evidence is what the design keeps for its Finish and its check.
type evidence struct {
	trends    []trend    // one for each outcome, in more than two periods
	pretrends []pretrend // one for each that is seen in two periods before treatment
}

// A trend is one outcome's event study. Its integers are places in the Analysis's Effects.
type trend struct {
	outcome  string
	overall  int
	events   []event // earliest first
	placebos []int   // the cells before treatment
	reach    float64 // the mean number of periods from the base to a cell in the overall effect
	thin     bool    // too few units to estimate the placebos' covariance
}

// An event is the average of the cells at one distance from adoption.
type event struct {
	effect, lag                int
	cohorts, treated, controls int
}

// A place picks one group, outcome and estimator from each cell's results.
type place struct{ group, outcome, estimator int }

// A grid is one place's estimates, for the cells that have one.
type grid struct {
	cells           []panel.Cell
	censuses        []census
	effects, levels []estimators.Estimate
}

// gridAt moves one place's effects out of the results, so that each is freed once it is averaged.
func gridAt(cells []panel.Cell, results []cellResult, at place) (g grid) {
	for k, r := range results {
		if r.effects[at.group] == nil {
			continue
		}
		effect := &r.effects[at.group][at.outcome][at.estimator]
		g.cells, g.censuses = append(g.cells, cells[k]), append(g.censuses, r.census)
		g.effects, g.levels = append(g.effects, *effect), append(g.levels, r.levels[at.group][at.outcome])
		*effect = estimators.Estimate{}
	}
	return g
}

// average adds one place's overall effect. For everyone in more than two
// periods, it adds the cells and their other averages too, and returns their trend.
func average(a *study.Analysis, all []panel.Cell, results []cellResult, group study.Group, at place) *trend {
	s, p, g := a.Study, panelOf(a.Study), gridAt(all, results, at)
	overall := group.Effect(s, s.Outcomes[at.outcome].Name, s.Spec.Estimators[at.estimator], nil)
	if !slices.ContainsFunc(g.cells, func(c panel.Cell) bool { return c.Lag() >= 0 }) {
		overall.Estimate = study.Unknown
		a.Note("The group %s has too few treated units or controls to estimate its effect.", group.By)
		a.Add(overall)
		return nil
	}
	if len(g.cells) < len(all) {
		a.Note("The group %s has enough treated units and controls in only %d of %d comparisons, "+
			"and its effect averages those.", group.By, len(g.cells), len(all))
	}
	sizes := panel.NewSizes(p.First, s.Weights.Values(), group.Units)
	overall.Estimate = sizes.Overall(g.cells, g.effects)
	overall.Treated = new(sizes.Overall(g.cells, g.levels))
	overall.Control = new(overall.Treated.Minus(overall.Estimate))
	a.Add(overall)
	if group.By != nil || len(p.Periods) == 2 {
		return nil
	}
	return g.addParts(a, overall, sizes)
}

// addParts adds the cells behind the overall effect just added, with their averages by event time, cohort and time.
func (g grid) addParts(a *study.Analysis, overall study.Effect, sizes panel.Sizes) *trend {
	p := panelOf(a.Study)
	t := &trend{outcome: overall.Outcome, overall: len(a.Effects) - 1, reach: sizes.Reach(g.cells)}
	add := func(family string, by result.By, e estimators.Estimate) int {
		_, influence := e.Influence()
		if family != "" {
			family = overall.Outcome + " by " + family
		}
		a.Add(study.Effect{
			Outcome: overall.Outcome, Estimand: overall.Estimand, Estimator: overall.Estimator,
			By: by, Family: family, N: len(influence), Estimate: e,
		})
		return len(a.Effects) - 1
	}
	for _, mean := range sizes.ByLag(g.cells, g.effects) {
		e := event{lag: mean.Key, cohorts: len(mean.Cells)}
		e.effect = add(eventKey, result.By{eventKey: result.Num(p.EventTime(mean.Key))}, mean.Estimate)
		for _, k := range mean.Cells {
			e.treated += g.censuses[k].units[treatedSide]
			e.controls = max(e.controls, g.censuses[k].units[controlSide])
		}
		t.events = append(t.events, e)
	}
	for _, mean := range sizes.ByCohort(g.cells, g.effects) {
		add(cohortKey, result.By{cohortKey: p.Labels[mean.Key]}, mean.Estimate)
	}
	for _, mean := range sizes.ByTime(g.cells, g.effects) {
		add(timeKey, result.By{timeKey: p.Periods[mean.Key]}, mean.Estimate)
	}
	family := "cohort and time"
	if len(g.cells) > mostJoint {
		family = ""
	}
	for k, c := range g.cells {
		effect := add(family, result.By{cohortKey: p.Labels[c.Cohort], timeKey: p.Periods[c.Period]}, g.effects[k])
		if c.Placebo() {
			t.placebos = append(t.placebos, effect)
			// A Wald test needs the covariance of a cohort's placebos, which takes several units for each.
			t.thin = t.thin || g.censuses[k].smallerSide() < 5*int(c.Base-g.firstPeriod(c.Cohort))
		}
	}
	return t
}

func (g grid) firstPeriod(cohort int32) int32 {
	return g.cells[slices.IndexFunc(g.cells, func(c panel.Cell) bool { return c.Cohort == cohort })].Period
}
