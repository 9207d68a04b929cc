package design

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/internal/panel"
	"github.com/causal/causal/io/table"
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

// A cellResult is what one cell gave, over the whole study's units.
type cellResult struct {
	Analysis                           // its notes, fits and assignment
	effects  [][][]estimators.Estimate // by group, outcome and estimator; nil for a group that lacks an arm
	levels   [][]estimators.Estimate   // by group and outcome: the cohort's mean in the cell's period
	census   census
	units    func() Study
	clipped  bool
}

func runCells(ctx context.Context, f Fitter, s Study) (a Analysis, err error) {
	a.Study = s
	cells := s.Panel.cells
	if cells == nil {
		if cells, _, err = s.Panel.Cells(s.Spec.Controls == notYet, s.Spec.EventWindow); err != nil {
			return a, err
		}
	}
	results := make([]cellResult, len(cells))
	for k, c := range cells {
		if k > 0 && s.Panel.Rows != nil && c.Cohort == cells[k-1].Cohort && slices.Equal(c.Units, cells[k-1].Units) {
			results[k] = results[k-1]
			continue
		}
		results[k].units = sync.OnceValue(func() Study { return s.cellUnits(c) })
		if results[k].census, err = s.admit(c); err != nil {
			return a, err
		}
	}
	groups := s.groups()
	err = num.Each(ctx, len(cells), s.Breadth(ctx), func(ctx context.Context, k int) error {
		r := &results[k]
		// A cohort's first cell from adoption on stands for it in the checks and the models' scores.
		opens := cells[k].Lag() >= 0 && (k == 0 || cells[k-1].Cohort != cells[k].Cohort || cells[k-1].Lag() < 0)
		own := s
		own.Rerun = s.Rerun || !opens
		err := r.run(ctx, f, own, cells[k], groups)
		if r.clipped = len(r.Assignments) > 0 && r.Assignments[0].Clipped > 0; own.Rerun {
			r.Assignments = nil
		}
		for _, problem := range fault.All(err) {
			problem.What = fmt.Sprintf("for %s, %s", s.Panel.CellName(cells[k]), problem.What)
		}
		return err
	})
	if err != nil {
		return a, err
	}
	a.gatherEvidence(cells, results)
	for j, g := range groups {
		for k := range s.Outcomes {
			for e := range s.Spec.Estimators {
				a.average(cells, results, g, place{j, k, e})
			}
		}
	}
	return a, ctx.Err()
}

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
	if at.estimator == 0 {
		a.Trends = append(a.Trends, trend)
	}
}

func firstPeriod(cells []panel.Cell, cohort int32) int32 {
	return cells[slices.IndexFunc(cells, func(c panel.Cell) bool { return c.Cohort == cohort })].Period
}

// gatherEvidence keeps the cells' notes, their fits' mean quality, and each cohort's first assignment after adoption.
func (a *Analysis) gatherEvidence(cells []panel.Cell, results []cellResult) {
	var clipped int
	var lone, few []int32
	for k, r := range results {
		c := cells[k]
		for _, note := range r.Notes {
			a.note(note)
		}
		if n := r.census.independent[1]; n == 1 {
			lone = append(lone, c.Cohort)
		} else if min(n, r.census.independent[0]) < 10 {
			few = append(few, c.Cohort)
		}
		if r.clipped {
			clipped++
		}
		if len(r.Assignments) > 0 {
			a.Refit = r.Refit
			a.keepAssignment(c, r.Assignments[0])
		}
	}
	a.Fits = meanFits(results)
	p, unit := a.Study.Panel, a.Study.independentWord()
	if clip := *a.Study.Spec.Propensity.Clip; clipped > 0 {
		a.note(fmt.Sprintf("Some propensities were clipped to between %s and %s in %d of %s.", num.Format(clip), num.Format(1-clip), clipped, num.Counted(len(cells), "comparison")))
	}
	if few != nil {
		a.Thin = fmt.Sprintf("Some comparisons of %s have fewer than 10 treated or 10 control %ss, so their intervals may be too narrow.", p.Names(slices.Compact(few)), unit)
		a.note(a.Thin)
	}
	if lone != nil {
		a.Thin = fmt.Sprintf("There is a single treated %s in %s, whose own noise cannot be measured. It is taken to be as noisy as a control, so the intervals are approximate.", unit, p.Names(slices.Compact(lone)))
		a.note(a.Thin)
	}
}

func (s Study) independentWord() string {
	if s.Clusters != nil {
		return "cluster"
	}
	return "unit"
}

// keepAssignment spreads a cell's assignment over all the units. Those outside the cell are in a third arm.
func (a *Analysis) keepAssignment(c panel.Cell, g Assignment) {
	s := a.Study
	spread := func(x []float64, outside float64) []float64 {
		whole := num.Filled(s.Len(), outside)
		for j, u := range c.Units {
			whole[u] = x[j]
		}
		return whole
	}
	g.A, g.Raw = spread(g.A, -1), spread(g.Raw, math.NaN())
	g.G = clipped(g.Raw, *s.Spec.Propensity.Clip)
	if len(s.Panel.Periods) > 2 {
		g.By = result.By{cohortKey: s.Panel.Labels[c.Cohort]}
	}
	if len(s.Panel.x) > 0 {
		rows := slices.Clone(s.Panel.Head)
		for _, u := range c.Units {
			rows[u] = s.Panel.Rows[c.Base][u]
		}
		g.X = s.Panel.covariatesAt(s.X, rows)
	}
	a.Assignments = append(a.Assignments, g)
	a.keep(suffixed("propensity", s.Panel.Labels[c.Cohort].String(), g.By != nil), g.G)
}

// covariatesAt returns x, with the covariates that change over time taken from rows.
func (p *Panel) covariatesAt(x []*table.Column, rows []int32) []*table.Column {
	return num.Map(len(x), func(j int) *table.Column { return cmp.Or(p.x[x[j].Name()].Take(rows), x[j]) })
}

// meanFits averages each model's loss over the cells that measured it.
func meanFits(results []cellResult) (fits []result.Nuisance) {
	var all []result.Nuisance
	for _, r := range results {
		all = append(all, r.Fits...)
	}
	for len(all) > 0 {
		fit := all[0]
		same := func(other result.Nuisance) bool { return other.Role == fit.Role && other.Target == fit.Target }
		mean := func(of func(result.Nuisance) *result.Number) *result.Number {
			var values []float64
			for _, other := range all {
				if v := of(other); same(other) && v != nil && num.Finite(float64(*v)) {
					values = append(values, float64(*v))
				}
			}
			if values == nil {
				return nil
			}
			return new(result.Number(num.Mean(values, nil)))
		}
		fit.RMSE, fit.R2 = mean(func(f result.Nuisance) *result.Number { return f.RMSE }), mean(func(f result.Nuisance) *result.Number { return f.R2 })
		fit.LogLoss = mean(func(f result.Nuisance) *result.Number { return f.LogLoss })
		if slices.ContainsFunc(all, func(other result.Nuisance) bool { return same(other) && other.Chosen != fit.Chosen }) {
			fit.Chosen = "differs between cohorts"
		}
		fits, all = append(fits, fit), slices.DeleteFunc(all, same)
	}
	return fits
}
