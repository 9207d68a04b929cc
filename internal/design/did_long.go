package design

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/did/panel"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A Panel says how a study's units lie in its Long rows.
type Panel struct {
	*panel.Layout
	cells []panel.Cell             // nil where they are yet to be listed
	x     map[string]*table.Column // the covariates that change within units, by row
}

// take returns the panel of the given units, and the rows that they have.
func (p *Panel) take(units []int32) (*Panel, []int32) {
	layout, rows := p.Take(units)
	taken := &Panel{Layout: layout, x: map[string]*table.Column{}}
	for name, c := range p.x {
		taken.x[name] = c.Take(rows)
	}
	return taken, rows
}

// layOut reads the periods and the adoptions from the columns that sp names.
func layOut(t *table.Table, sp spec.Spec) (*panel.Layout, Treatment, error) {
	long := panel.Long{
		Time: t.Column(sp.Time), Unit: t.Column(sp.Unit), FirstTreated: t.Column(sp.FirstTreated),
		TreatmentName: sp.Treatment, Start: sp.Start, Anticipation: sp.Anticipation,
	}
	var arms Treatment
	if sp.Treatment != "" {
		var err error
		if arms, err = codeTwoArms(t.Column(sp.Treatment), sp); err != nil {
			return nil, arms, err
		}
		long.Treatment = arms.Column.Values()
	}
	layout, err := panel.New(long)
	return layout, arms, err
}

// bindLong gathers rows into units.
func bindLong(s Study) (Study, error) {
	sp := &s.Spec
	sp.Controls = cmp.Or(sp.Controls, "never")
	layout, arms, err := layOut(s.Table, *sp)
	if err != nil {
		return s, s.withLosses(err)
	}
	cells, notes, err := layout.Cells(sp.Controls == notYet, sp.EventWindow)
	if err != nil {
		return s, s.withLosses(err)
	}
	s.Dropped, s.Notes = slices.Concat(s.Dropped, layout.Dropped), slices.Concat(s.Notes, s.lostCohorts(layout), layout.Notes, notes)
	if len(layout.Periods) > 2 && !layout.Even {
		s.note(fmt.Sprintf("Event time counts %s, whatever the distance between them.", layout.Unit()))
	} else if len(layout.Periods) > 2 && layout.Step != 1 {
		s.note(fmt.Sprintf("Event time counts %s, and so moves in steps of %v.", layout.Unit(), num.Format(layout.Step)))
	}
	if layout.RowsUsed() < s.Len() {
		var rows []int32
		layout, rows = layout.Take(nil)
		s = s.Take(rows)
	}
	if s.Treatment.Arms = arms.Arms; sp.Treatment != "" {
		sp.Control, sp.Treated = arms.Arms[0].String(), arms.Arms[1].String()
	}
	if s, err = gather(s, &Panel{Layout: layout, cells: cells}); err != nil {
		return s, err
	}
	if s.markCohorts(); s.hasCells() {
		return s, s.checkCellKeys()
	}
	return bindChanges(s, func(k int) (before, after *table.Column) {
		y := s.Long.Table.Column(s.Outcomes[k].Name)
		return y.Take(layout.Rows[0]), y.Take(layout.Rows[1])
	})
}

// gather turns a study of rows into one of units, each with the values of its earliest row.
func gather(s Study, p *Panel) (Study, error) {
	if p.Rows == nil {
		s.Panel = p
		return s, nil
	}
	var problems []error
	for key, name := range []string{s.Spec.Cluster, s.Spec.Crossfit.FoldColumn} {
		if name != "" && p.Varies(s.Table.Column(name)) != "" {
			problems = append(problems, fault.New("%q changes within %s", name, p.Varies(s.Table.Column(name))).In([]string{"cluster", "crossfit.fold_column"}[key]).
				Try("a unit lies in one cluster and one fold: give it the same value in every period"))
		}
	}
	for _, name := range append([]string{s.Spec.Weights}, s.Spec.By...) {
		if name != "" && p.Varies(s.Table.Column(name)) != "" {
			s.note(fmt.Sprintf("%q changes within units. Each unit keeps the value of its earliest period.", name))
		}
	}
	p.x = map[string]*table.Column{}
	var changing []string
	for _, c := range s.X {
		if p.Varies(c) != "" {
			p.x[c.Name()], changing = c, append(changing, c.Name())
		}
	}
	if len(changing) > 0 {
		when := "the earlier of each comparison's two periods, which is always before treatment"
		if len(p.Periods) == 2 {
			when = fmt.Sprintf("%s, the period before treatment", p.Periods[0])
		}
		s.note(fmt.Sprintf("Covariates that change over time (%s) are taken from %s.", fault.List(changing), when))
	}
	rows := s.Frame
	s = s.Take(p.Head)
	s.Long, s.Panel = &rows, p
	return s, errors.Join(problems...)
}

// markCohorts makes the treatment say who is ever treated, and spreads each cohort over the folds.
func (s *Study) markCohorts() {
	p := s.Panel
	s.Treatment.Column = table.Numbers(cmp.Or(s.Spec.Treatment, "adoption"), num.Map(s.Len(), func(u int) float64 { return num.Indicator(p.First[u] != p.Never()) }))
	if s.Treatment.Compared = []int{1}; s.Treatment.Arms == nil {
		s.Treatment.Arms = []result.Value{result.Text("no"), result.Text("yes")}
	}
	if s.Strata, s.StrataNames = p.First, nil; p.Rows == nil {
		s.Strata = num.Map(s.Len(), func(u int) int32 { return p.First[u]*p.Never() + p.Of[u] })
	}
}

// checkCellKeys refuses the keys that only a single comparison can honour.
func (s *Study) checkCellKeys() error {
	var problems []error
	if s.Spec.Propensity.Trim > 0 {
		problems = append(problems, fault.New("trimming would give each period's comparison a population of its own").In("propensity.trim").Try("use `clip` instead"))
	}
	if s.Supplied(OutcomeRole, TreatmentRole) {
		problems = append(problems, fault.New("this study needs a model for each group and period, and columns of predictions serve only one").In("learners").Try("name a learner"))
	}
	if floor := s.Spec.Propensity.VarianceFloor; s.Panel.Rows == nil {
		if s.Spec.Propensity.VarianceFloor = new(false); floor != nil && *floor {
			problems = append(problems, fault.New("repeated cross-sections have no variance floor").In("propensity.variance_floor").Try("remove it"))
		}
	}
	for _, name := range s.Spec.By {
		if slices.Contains([]string{cohortKey, timeKey, eventKey}, name) || name == s.Spec.Time || name == s.Spec.FirstTreated {
			problems = append(problems, fault.New("by: the results already give effects by cohort, time and event_time, so %q cannot be a group", name).In("by").
				Try("remove it, or if it is something else, copy it to another name with `derive`"))
		}
	}
	return errors.Join(problems...)
}

// withLosses adds to a refusal the rows dropped before it, which may be its cause.
func (s Study) withLosses(err error) error {
	for _, problem := range fault.All(err) {
		problem.What += describeLosses(slices.DeleteFunc(slices.Clone(s.Dropped), func(d result.Dropped) bool { return d.Rows == 0 }))
	}
	return err
}

// lostCohorts names the cohorts that the data had before rows were filtered out or dropped.
func (s Study) lostCohorts(kept *panel.Layout) []string {
	if s.unfiltered == nil || s.unfiltered.Len() == s.Len() {
		return nil
	}
	var columns []*table.Column
	for _, name := range []string{s.Spec.Time, s.Spec.Unit, s.Spec.Treatment, s.Spec.FirstTreated} {
		if name != "" {
			columns = append(columns, s.unfiltered.Column(name))
		}
	}
	whole, err := table.New(columns...)
	if err != nil {
		return nil
	}
	before, _, err := layOut(whole.Take(num.Where(whole.Len(), func(i int) bool {
		return !slices.ContainsFunc(columns, func(c *table.Column) bool { return c.Name() != s.Spec.FirstTreated && math.IsNaN(c.Values()[i]) })
	})), s.Spec)
	if err != nil {
		return nil // The filter may be there to mend the panel.
	}
	names := func(l *panel.Layout, cohorts []int32) []string {
		return num.Map(len(cohorts), func(k int) string { return l.Names(cohorts[k : k+1]) })
	}
	left := names(kept, kept.Cohorts())
	lost := slices.DeleteFunc(names(before, before.Cohorts()), func(name string) bool { return slices.Contains(left, name) })
	if len(lost) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Dropping rows lost %s. Any of their units still seen, but only before adoption, count as never treated.", panel.Some(lost))}
}

// covariatesAt returns x, with the covariates that change over time taken from rows.
func (p *Panel) covariatesAt(x []*table.Column, rows []int32) []*table.Column {
	return num.Map(len(x), func(j int) *table.Column { return cmp.Or(p.x[x[j].Name()].Take(rows), x[j]) })
}
