package longitudinal

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// maxPeriods bounds the fits, of which each period has several, each wider than the last.
const maxPeriods = 100

// A grid places the study's long rows.
type grid struct {
	panel.Calendar
	unit   *table.Column
	unitOf []int32
	rows   [][]int32 // by unit, in order of time
}

func bind(s study.Study) (study.Study, error) {
	sp := &s.Spec
	t, err := arms.CodeTwo(s.Table.Column(sp.Treatment), *sp)
	if err != nil {
		return s, err
	}
	g, err := place(s)
	if err != nil {
		return s, err
	}
	if err := g.checkUnits(s); err != nil {
		return s, err
	}
	arms.Record(sp, t)
	s.Treatment, s.Noun = t, "unit"
	sp.Estimand, sp.Propensity.VarianceFloor = string(estimators.ATE), new(false)
	sp.Regimes, sp.Reference = regimesOf(*sp), referenceOf(*sp)
	sp.History = cmp.Or(sp.History, new(len(g.Periods)-1))
	if len(sp.Estimators) == 0 {
		sp.Estimators = []string{robust, weighted, plugIn}
	}
	c, err := g.gather(&s)
	if err != nil {
		return s, err
	}
	rows, last := s.Frame, g.at(len(g.Periods)-1)
	ends := map[string]*table.Column{}
	for _, y := range s.OutcomeColumns() {
		ends[y.Name()] = table.Numbers(y.Name(), num.Map(len(last), func(i int) float64 {
			if c.finished()[i] == 0 {
				return math.NaN()
			}
			return y.Values()[last[i]]
		}))
	}
	s = s.Take(g.at(0))
	s.Long, s.Own = &rows, c
	for k, o := range s.Outcomes {
		s.Outcomes[k].Y = ends[o.Y.Name()]
		if o.Denominator != nil {
			s.Outcomes[k].Denominator = ends[o.Denominator.Name()]
		}
	}
	if s, err = settleLost(s, g); err != nil {
		return s, err
	}
	return stratify(s)
}

// place orders each unit's rows, and refuses a unit that skips or repeats a period.
func place(s study.Study) (g grid, err error) {
	if g.Calendar, err = panel.NewCalendar(s.Table.Column(s.Spec.Time)); err != nil {
		return g, err
	}
	if len(g.Periods) > maxPeriods {
		return g, fault.New("time %q has %s, and the limit is %d", g.Name, num.Counted(len(g.Periods), "period"),
			maxPeriods).In("time").Try("number each unit's visits from 1, or gather them into longer periods")
	}
	g.unit = s.Table.Column(s.Spec.Unit)
	unitOf, first := g.unit.Groups()
	g.unitOf, g.rows = unitOf, make([][]int32, len(first))
	for row, unit := range unitOf {
		g.rows[unit] = append(g.rows[unit], int32(row))
	}
	for _, rows := range g.rows {
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(g.Of[a], g.Of[b]) })
		for t, row := range rows {
			if int(g.Of[row]) != t {
				return g, g.refuseOrder(s, rows, t)
			}
		}
	}
	return g, nil
}

// refuseOrder refuses a unit whose t-th row is not in the t-th period.
func (g grid) refuseOrder(s study.Study, rows []int32, t int) error {
	row := int(rows[t])
	unit, at := g.unit.Text(row), g.Periods[g.Of[row]]
	if int(g.Of[row]) < t {
		return fault.New("the unit %q has two rows for %s %s: rows %d and %d", unit, g.Name, at,
			s.Position(int(rows[t-1]))+1, s.Position(row)+1).In("unit").Try("keep one row for each unit and period")
	}
	hint := "add the row, with gaps for the covariates that are unknown, or end the unit's rows before it"
	if t == 0 {
		hint = "every unit starts in the first period: count time from each unit's own start, or leave the unit out"
	}
	if slices.ContainsFunc(s.Dropped, func(d result.Dropped) bool { return d.Rows > 0 }) {
		hint += ". The row may be one that was dropped" + study.DescribeLosses(s.Dropped)
	}
	return fault.New("the unit %q has no row for %s %s, but has one for %s, in row %d", unit, g.Name, g.Periods[t], at,
		s.Position(row)+1).In("time").Try("%s", hint)
}

// at returns each unit's row in period t, or its last if it is lost by then.
func (g grid) at(t int) []int32 {
	return num.Map(len(g.rows), func(i int) int32 { return g.rows[i][min(t, len(g.rows[i])-1)] })
}

// change returns a row in which c differs from its unit's first, or -1.
func (g grid) change(c *table.Column) int {
	values := c.Values()
	if c.Spelled() { // Long codes may share a float.
		codes, _ := c.Groups()
		values = num.Map(len(codes), func(i int) float64 { return float64(codes[i]) })
	}
	for row, unit := range g.unitOf {
		if cmp.Compare(values[row], values[g.rows[unit][0]]) != 0 {
			return row
		}
	}
	return -1
}

// checkUnits refuses a column that describes whole units, if it changes within one.
func (g grid) checkUnits(s study.Study) error {
	var p study.Problems
	for _, u := range slices.Concat(
		study.Uses("cluster", 0, s.Spec.Cluster), study.Uses("weights", 0, s.Spec.Weights),
		study.Uses("by", 0, s.Spec.By...), study.Uses("crossfit.fold_column", 0, s.Spec.Crossfit.FoldColumn),
	) {
		if row := g.change(s.Table.Column(u.Column)); row >= 0 {
			what := fmt.Sprintf("%s: %q changes within the unit %q, in row %d",
				u.Key, u.Column, g.unit.Text(row), s.Position(row)+1)
			p.Refuse(u.Key, what, "give each unit one value, from its first period")
		}
	}
	return p.Err()
}

// gather lays the long rows out.
func (g grid) gather(s *study.Study) (course, error) {
	c, outcomes := course{time: g.Name, unitOf: g.unitOf}, s.OutcomeColumns()
	changing := slices.DeleteFunc(slices.Clone(s.X), func(x *table.Column) bool { return g.change(x) < 0 })
	c.changing = num.Map(len(changing), func(j int) string { return changing[j].Name() })
	for t, label := range g.Periods {
		rows := g.at(t)
		then := func(x *table.Column) *table.Column {
			name, values := fmt.Sprintf("%s in %s %s", x.Name(), g.Name, label), num.Take(x.Values(), rows)
			if x.Kind() == table.Category {
				return table.Categories(name, values, x.Levels())
			}
			return table.Numbers(name, values)
		}
		p := period{label: label, treatment: then(s.Treatment.Column)}
		p.x = num.Map(len(changing), func(j int) *table.Column { return then(changing[j]) })
		p.present = num.Map(len(rows), func(i int) float64 { return num.Indicator(len(g.rows[i]) > t) })
		p.stays = num.Map(len(rows), func(i int) float64 {
			if t+1 < len(g.Periods) {
				return num.Indicator(len(g.rows[i]) > t+1)
			}
			lacks := func(y *table.Column) bool { return math.IsNaN(y.Values()[rows[i]]) }
			return p.present[i] * num.Indicator(!slices.ContainsFunc(outcomes, lacks))
		})
		c.periods = append(c.periods, p)
	}
	for _, r := range s.Spec.Regimes {
		treats, err := apply(s, r)
		if err != nil {
			return c, within(r, err)
		}
		byPeriod := num.Map(len(g.Periods), func(t int) []float64 { return num.Take(treats, g.at(t)) })
		c.regimes = append(c.regimes, regime{r, byPeriod})
	}
	return c, nil
}

// finalOutcome is what the rows of a lost unit are dropped for lacking.
const finalOutcome = "a final outcome for their unit"

// settleLost does what the key `missing` says with the units that end without their outcomes.
func settleLost(s study.Study, g grid) (study.Study, error) {
	c := courseOf(s)
	end := c.name(len(c.periods) - 1)
	lost := num.Where(s.Len(), func(i int) bool { return c.finished()[i] == 0 })
	switch {
	case len(lost) == 0:
		return s, nil
	case len(lost) == s.Len():
		return s, fault.New("no unit has an outcome in %s, the last period", end).In("outcome").
			Try("put the outcome in the row of the last treatment, or end the study earlier with `where`")
	case s.Spec.Missing == study.AdjustGaps:
		s.Roles = append(slices.Clip(s.Roles), study.CensoringRole)
	case s.Spec.Missing == "" || s.Spec.Missing == "refuse":
		row := int(g.at(len(c.periods) - 1)[lost[0]])
		return s, fault.New("%s of %s end without an outcome in %s, the first being %q, whose last row is row %d",
			num.Count(len(lost)), num.Counted(s.Len(), "unit"), end, g.unit.Text(row), s.Long.Position(row)+1).
			In("missing").Try("add `missing: adjust` to let like units stand in for them, " +
			"or `missing: drop` to leave them out")
	default:
		rows := study.Study{Spec: s.Spec, Design: s.Design, Frame: *s.Long, Dropped: s.Dropped}
		rows.CountDropped("missing", finalOutcome,
			num.Where(len(c.unitOf), func(row int) bool { return c.finished()[c.unitOf[row]] == 0 }))
		c.dropped = len(lost)
		s.Dropped, s.Own = rows.Dropped, c
		s = s.Take(num.Where(s.Len(), func(i int) bool { return c.finished()[i] == 1 }))
	}
	if len(s.OutcomeColumns()) > 1 {
		s.Note("A unit that lacks any of the outcomes counts as lost for all of them.")
	}
	return s, nil
}

// stratify spreads each regime's followers over the folds, and refuses a regime that has next to none.
func stratify(s study.Study) (study.Study, error) {
	c := courseOf(s)
	s.Strata = make([]int32, s.Len())
	for k, r := range c.regimes {
		followers := c.followers(r)
		last := followers[len(c.periods)]
		if s.CountIndependent(last) < 2 {
			counts := num.Map(len(c.periods), func(t int) string { return num.Count(len(followers[t])) })
			return s, fault.New("the regime %q is followed to the outcome in %s, too few to tell what it does; "+
				"period by period, the units that follow it number %s", r.Name,
				num.Counted(s.CountIndependent(last), s.IndependentNoun()), strings.Join(counts, "; ")).In("regimes").
				Try("list `regimes` that are nearer to what was done, or keep fewer periods with `where`")
		}
		for _, i := range last {
			s.Strata[i] = cmp.Or(s.Strata[i], int32(k+1))
		}
	}
	for _, o := range s.Outcomes {
		if o.Denominator == nil && study.FewValues(o.Y, 1) {
			return s, fault.New("the outcome %q has one value in the last period", o.Name).
				In("outcome").Try("check the column and any `where`")
		}
	}
	return s, nil
}
