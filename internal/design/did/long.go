package did

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A longPanel says how a study's units lie in its Long rows.
type longPanel struct {
	*panel.Layout
	cells    []panel.Cell             // nil where they are yet to be listed
	changing map[string]*table.Column // the covariates that change within units, by row
}

// crossSections reports whether each period samples new units, so that a unit is one row.
func (p *longPanel) crossSections() bool { return p.Rows == nil }

// take returns the panel of the given units, and the rows that they have.
func (p *longPanel) take(units []int32) (*longPanel, []int32) {
	layout, rows := p.Take(units)
	taken := &longPanel{Layout: layout, changing: map[string]*table.Column{}}
	for name, c := range p.changing {
		taken.changing[name] = c.Take(rows)
	}
	return taken, rows
}

// covariatesAt returns x, with the covariates that change over time taken from rows.
func (p *longPanel) covariatesAt(x []*table.Column, rows []int32) []*table.Column {
	return num.Map(len(x), func(j int) *table.Column { return cmp.Or(p.changing[x[j].Name()].Take(rows), x[j]) })
}

// bindLong gathers rows into units.
func bindLong(s study.Study) (study.Study, error) {
	s.Spec.Controls = cmp.Or(s.Spec.Controls, "never")
	layout, coded, err := long.LayOut(s.Table, s.Spec, s.LeastSquares)
	if err != nil {
		return s, long.WithLosses(s, err)
	}
	layout.WholeBaseline = s.Spec.Baseline == allBefore
	var cells []panel.Cell
	var notes []string
	if !s.LeastSquares {
		cells, notes, err = layout.Cells(s.Spec.Controls == notYet, s.Spec.EventWindow)
	}
	if err != nil {
		return s, long.WithLosses(s, err)
	}
	s.Dropped = slices.Concat(s.Dropped, layout.Dropped)
	s.Notes = slices.Concat(s.Notes, lostCohorts(s, layout), layout.Notes, notes)
	switch {
	case len(layout.Periods) == 2, s.LeastSquares:
	case !layout.Even:
		s.Note("Event time counts %s, whatever the distance between them.", layout.Unit())
	case layout.Step != 1:
		s.Note("Event time counts %s, and so moves in steps of %v.", layout.Unit(), num.Format(layout.Step))
	}
	if layout.RowsUsed() < s.Len() {
		var rows []int32
		layout, rows = layout.Take(nil)
		s = s.Take(rows)
	}
	s.Treatment.Arms = coded.Arms
	if s.Spec.Treatment != "" {
		arms.Record(&s.Spec, coded)
	}
	if s, err = gather(s, &longPanel{Layout: layout, cells: cells}); err != nil {
		return s, err
	}
	markCohorts(&s)
	if hasCells(s) {
		err = checkCellKeys(&s)
		return s, err
	}
	return bindChanges(s, func(k int) (before, after *table.Column) {
		y := s.Long.Table.Column(s.Outcomes[k].Name)
		return y.Take(layout.Rows[0]), y.Take(layout.Rows[1])
	})
}

// gather turns a study of rows into one of units, each with the values of its earliest row.
func gather(s study.Study, p *longPanel) (study.Study, error) {
	s.Noun = "unit"
	if p.crossSections() {
		s.Own = part{panel: p}
		return s, nil
	}
	err := errors.Join(
		needConstant(s, p, "cluster", s.Spec.Cluster),
		needConstant(s, p, "crossfit.fold_column", s.Spec.Crossfit.FoldColumn),
	)
	for _, name := range append([]string{s.Spec.Weights}, s.Spec.By...) {
		if name != "" && (name != s.Spec.Weights || !s.LeastSquares) && p.Varies(s.Table.Column(name)) != "" {
			s.Note("%q changes within units. Each unit keeps the value of its earliest period.", name)
		}
	}
	p.changing = map[string]*table.Column{}
	var changing []string
	for _, c := range s.X {
		if p.Varies(c) != "" {
			p.changing[c.Name()], changing = c, append(changing, c.Name())
		}
	}
	if len(changing) > 0 && !s.LeastSquares {
		when := "the earlier of each comparison's two periods, which is always before treatment"
		if len(p.Periods) == 2 {
			when = fmt.Sprintf("%s, the period before treatment", p.Periods[0])
		}
		s.Note("Covariates that change over time (%s) are taken from %s.", fault.List(changing), when)
	}
	rows := s.Frame
	s = s.Take(p.Head)
	s.Long, s.Own = &rows, part{panel: p}
	return s, err
}

// needConstant refuses a key's column, if it has one, that changes within a unit.
func needConstant(s study.Study, p *longPanel, key, column string) error {
	if column == "" {
		return nil
	}
	unit := p.Varies(s.Table.Column(column))
	if unit == "" {
		return nil
	}
	return fault.New("%q changes within %s", column, unit).In(key).
		Try("a unit lies in one cluster and one fold: give it the same value in every period")
}

// markCohorts makes the treatment say who is ever treated, and spreads each cohort over the folds.
func markCohorts(s *study.Study) {
	p := panelOf(*s)
	everTreated := num.Map(s.Len(), func(u int) float64 { return num.Indicator(p.First[u] != p.Never()) })
	s.Treatment.Column = table.Numbers(cmp.Or(s.Spec.Treatment, "adoption"), everTreated)
	s.Treatment.Compared = []int{1}
	if s.Treatment.Arms == nil {
		s.Treatment.Arms = []result.Value{result.Text("no"), result.Text("yes")}
	}
	s.Strata, s.StrataNames = p.First, nil
	if p.crossSections() {
		s.Strata = num.Map(s.Len(), func(u int) int32 { return p.First[u]*p.Never() + p.Of[u] })
	}
}

// checkCellKeys refuses the keys that only a single comparison can honour.
func checkCellKeys(s *study.Study) error {
	var p study.Problems
	sp := &s.Spec
	if sp.Propensity.Trim > 0 {
		p.Refuse("propensity.trim", "trimming would give each period's comparison a population of its own",
			"use `clip` instead")
	}
	if s.Supplied(study.OutcomeRole, study.TreatmentRole) {
		p.Refuse("learners",
			"this study needs a model for each group and period, and columns of predictions serve only one",
			"name a learner")
	}
	if panelOf(*s).crossSections() {
		if floor := sp.Propensity.VarianceFloor; floor != nil && *floor {
			p.Refuse("propensity.variance_floor", "repeated cross-sections have no variance floor", "remove it")
		}
		sp.Propensity.VarianceFloor = new(false)
	}
	for _, name := range sp.By {
		if slices.Contains([]string{cohortKey, timeKey, eventKey, sp.Time, sp.FirstTreated}, name) {
			p.Add(fault.New("by: the results already give effects by cohort, time and event_time, "+
				"so %q cannot be a group", name).In("by").
				Try("remove it, or if it is something else, copy it to another name with `derive`"))
		}
	}
	return p.Err()
}

// slowCells warns of many comparisons that each fit models of their own.
func slowCells(s study.Study) string {
	const many = 500
	if !hasCells(s) || !needsFits(s) || len(panelOf(s).cells) <= many {
		return ""
	}
	return fmt.Sprintf("the panel will be slow, since each of %s fits models of its own, and again for each placebo. "+
		"To save time, set `event_window`, `learners: linear` or `estimators: [difference]`",
		num.Counted(len(panelOf(s).cells), "comparison"))
}

// lostCohorts names the cohorts that the data had before rows were filtered out or dropped.
func lostCohorts(s study.Study, kept *panel.Layout) []string {
	if s.Unfiltered.Len() == s.Len() {
		return nil
	}
	before, err := unfilteredLayout(s)
	if err != nil {
		return nil // The filter may be there to mend the panel.
	}
	names := func(l *panel.Layout) []string {
		cohorts := l.Cohorts()
		return num.Map(len(cohorts), func(k int) string { return l.Names(cohorts[k : k+1]) })
	}
	left := names(kept)
	lost := slices.DeleteFunc(names(before), func(name string) bool { return slices.Contains(left, name) })
	if len(lost) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Dropping rows lost %s. "+
		"Any of their units still seen, but only before adoption, count as never treated.", num.Some(lost))}
}

// unfilteredLayout lays out every row read that has a period, a unit and a treatment.
func unfilteredLayout(s study.Study) (*panel.Layout, error) {
	var columns []*table.Column
	for _, name := range []string{s.Spec.Time, s.Spec.Unit, s.Spec.Treatment, s.Spec.FirstTreated} {
		if name != "" {
			columns = append(columns, s.Unfiltered.Column(name))
		}
	}
	whole, err := table.New(columns...)
	if err != nil {
		return nil, err
	}
	complete := num.Where(whole.Len(), func(i int) bool {
		return !slices.ContainsFunc(columns, func(c *table.Column) bool {
			return c.Name() != s.Spec.FirstTreated && math.IsNaN(c.Values()[i])
		})
	})
	layout, _, err := long.LayOut(whole.Take(complete), s.Spec, s.LeastSquares)
	return layout, err
}
