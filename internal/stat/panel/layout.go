package panel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Long is data with a row for each unit and period. Only FirstTreated may have gaps.
type Long struct {
	Time *table.Column
	Unit *table.Column // nil for repeated cross-sections, where each row is a unit

	// Adoption is told by FirstTreated; or by Treatment, which is 1 from adoption
	// onward or, with Start, in the group that adopts then.
	FirstTreated  *table.Column
	Treatment     []float64
	TreatmentName string
	Start         string

	Anticipation int
	// KeepAll keeps the units that no comparison can use, as a regression does.
	KeepAll bool
}

// A Layout places every usable row in a unit and a period, and every unit in a cohort.
type Layout struct {
	Calendar
	Anticipation int
	// WholeBaseline makes a cell's changes start from the mean of all periods up to its base.
	WholeBaseline bool

	Head []int32   // each unit's earliest row
	Rows [][]int32 // by period and unit, or -1; nil for repeated cross-sections
	// First is each unit's first treated period, which names its cohort. For
	// the never treated it is the number of periods.
	First  []int32
	Labels []result.Value // the name of the cohort first treated in each period

	Dropped []result.Dropped
	Notes   []string

	unit   *table.Column
	unitOf []int32 // each row's unit, until some are dropped
}

// adopted places every row of long in its period, and every unit in its cohort.
func adopted(long Long) (*Layout, error) {
	calendar, err := NewCalendar(long.Time)
	if err != nil {
		return nil, err
	}
	l := &Layout{Calendar: calendar, Anticipation: long.Anticipation, unit: long.Unit}
	if err := l.place(); err != nil {
		return nil, err
	}
	return l, l.adopt(long)
}

// New lays long out. It leaves out, and counts, the units that no comparison can use.
func New(long Long) (*Layout, error) {
	l, err := adopted(long)
	if err != nil {
		return nil, err
	}
	if err := l.refuseUnclearZone(long); err != nil {
		return nil, err
	}
	if long.KeepAll {
		l.unitOf = nil
		return l, nil
	}
	l.drop("no period before treatment", func(u int) bool { return l.First[u] != l.Never() && l.Base(l.First[u]) < 0 })
	if l.Rows != nil {
		l.drop("no row in the last period before treatment", func(u int) bool {
			return l.First[u] != l.Never() && l.Rows[l.Base(l.First[u])][u] < 0
		})
		l.drop("a single period", func(u int) bool { return l.rowsOf(u) == 1 })
		if gaps := num.Where(len(l.Head), func(u int) bool { return l.rowsOf(u) < len(l.Periods) }); len(gaps) > 0 {
			l.Notes = append(l.Notes, fmt.Sprintf("The panel is unbalanced: some period is missing for %s of %s. "+
				"Each comparison uses the units seen in both of its periods.",
				num.Count(len(gaps)), l.counted(len(l.Head))))
		}
	}
	l.unitOf = nil
	return l, nil
}

// Never returns the First of units that are never treated.
func (l *Layout) Never() int32 { return int32(len(l.Periods)) }

// Base returns the last period in which a cohort is neither treated nor anticipating it.
func (l *Layout) Base(cohort int32) int32 {
	return cohort - 1 - int32(min(l.Anticipation, len(l.Periods)))
}

// RowsUsed returns the number of rows that the units have.
func (l *Layout) RowsUsed() int {
	total := 0
	for u := range l.Head {
		total += l.rowsOf(u)
	}
	return total
}

func (l *Layout) rowsOf(u int) int {
	if l.Rows == nil {
		return 1
	}
	count := 0
	for _, rows := range l.Rows {
		if rows[u] >= 0 {
			count++
		}
	}
	return count
}

// name names a unit or, in repeated cross-sections, a row by its period.
func (l *Layout) name(u int32) string {
	if l.unit == nil {
		return fmt.Sprintf("a row of %s", l.Periods[l.Of[l.Head[u]]])
	}
	return fmt.Sprintf("%s %q", l.unit.Name(), l.unit.Text(int(l.Head[u])))
}

func (l *Layout) counted(n int) string {
	if l.unit == nil {
		return num.Counted(n, "row")
	}
	return num.Counted(n, "unit")
}

func (l *Layout) place() error {
	const mostPeriods = 2000
	if len(l.Periods) > mostPeriods {
		return fault.New("time %q has %s distinct values, too many to be periods", l.Name, num.Count(len(l.Periods))).
			In("time").
			Try("group the times into at most %s periods, such as weeks or months", num.Count(mostPeriods))
	}
	if l.unit == nil {
		l.Head = num.Every(len(l.Of))
		l.unitOf = l.Head
		return nil
	}
	l.unitOf, l.Head = l.unit.Groups()
	if len(l.Head)*len(l.Periods) > max(1e7, 30*len(l.Of)) || len(l.Head) == len(l.Of) {
		return fault.New("%q has %s over %s in only %s, so few units are seen twice",
			l.unit.Name(), l.counted(len(l.Head)),
			num.Counted(len(l.Periods), "period"), num.Counted(len(l.Of), "row")).
			In("unit").Try("remove `unit` to treat the rows as repeated cross-sections, or use longer periods")
	}
	l.Rows = num.Map(len(l.Periods), func(int) []int32 { return slices.Repeat([]int32{-1}, len(l.Head)) })
	var repeats []int32
	for row, u := range l.unitOf {
		p := l.Of[row]
		if l.Rows[p][u] >= 0 {
			repeats = append(repeats, int32(row))
		}
		l.Rows[p][u] = int32(row)
		if p < l.Of[l.Head[u]] {
			l.Head[u] = int32(row)
		}
	}
	if len(repeats) > 0 {
		first := repeats[0]
		return fault.New("%s has duplicate rows for %s %s (%s in all)",
			l.name(l.unitOf[first]), l.Name, l.Periods[l.Of[first]], num.Counted(len(repeats), "duplicate")).
			In("unit").
			Try("keep one row for each unit and period; "+
				"if the rows are different people within %q, give it as `cluster` in place of `unit`", l.unit.Name())
	}
	return nil
}

// drop leaves out the units that lost accepts, and says which cohorts went with them.
func (l *Layout) drop(reason string, lost func(u int) bool) {
	gone := num.Where(len(l.Head), lost)
	if len(gone) == 0 {
		return
	}
	before, rows := l.Cohorts(), l.RowsUsed()
	detail := l.counted(len(gone))
	if l.unit != nil {
		detail += ", such as " + l.name(gone[0])
	}
	kept := num.Where(len(l.Head), func(u int) bool { return !lost(u) })
	l.Head, l.First = num.Take(l.Head, kept), num.Take(l.First, kept)
	for p := range l.Rows {
		l.Rows[p] = num.Take(l.Rows[p], kept)
	}
	after := l.Cohorts()
	if whole := slices.DeleteFunc(before, func(c int32) bool { return slices.Contains(after, c) }); len(whole) > 0 {
		detail += "; that is all of " + l.Names(whole)
	}
	l.Dropped = append(l.Dropped, result.Dropped{Reason: reason, Detail: detail, Rows: rows - l.RowsUsed()})
	l.Notes = append(l.Notes, fmt.Sprintf("Left out for having %s: %s.", reason, detail))
}

// Cohorts returns the cohorts that have units, in order, and so with the never treated last.
func (l *Layout) Cohorts() []int32 {
	has := make([]bool, l.Never()+1)
	for _, c := range l.First {
		has[c] = true
	}
	return num.Where(len(has), func(c int) bool { return has[c] })
}

// Counts returns the number of rows in each cohort.
func (l *Layout) Counts() []result.Count {
	rows, cohorts := make([]int, l.Never()+1), l.Cohorts()
	for u, cohort := range l.First {
		rows[cohort] += l.rowsOf(u)
	}
	return num.Map(len(cohorts), func(k int) result.Count {
		return result.Count{Arm: strings.TrimPrefix(l.Names(cohorts[k:k+1]), "the "), Rows: rows[cohorts[k]]}
	})
}

// Names lists cohorts for a sentence.
func (l *Layout) Names(cohorts []int32) string {
	return num.Some(num.Map(len(cohorts), func(k int) string {
		if cohorts[k] == l.Never() {
			return "the never treated"
		}
		return "cohort " + l.Labels[cohorts[k]].String()
	}))
}

// Varies returns the name of a unit within which c changes, or "" if there is none.
func (l *Layout) Varies(c *table.Column) string {
	values := c.Values()
	for u := range l.Head { // Long data mostly comes a unit at a time.
		for _, rows := range l.Rows {
			row := rows[u]
			if row < 0 {
				continue
			}
			x, head := values[row], values[l.Head[u]]
			const exact = 1 << 53
			differs := x != head && (num.Finite(x) || num.Finite(head))
			rounded := x >= exact || x <= -exact
			if differs || rounded && c.Text(int(row)) != c.Text(int(l.Head[u])) {
				return l.name(int32(u))
			}
		}
	}
	return ""
}

// Take returns the layout of the given units, where nil is all, over their own
// rows alone, and those rows in order. The units keep their order.
func (l *Layout) Take(units []int32) (*Layout, []int32) {
	taken := *l
	taken.Head, taken.First = num.Take(l.Head, units), num.Take(l.First, units)
	lists := [][]int32{taken.Head}
	for _, rows := range l.Rows {
		lists = append(lists, num.Take(rows, units))
	}
	place := make([]int32, len(l.Of))
	for _, row := range slices.Concat(lists...) {
		if row >= 0 {
			place[row] = 1
		}
	}
	kept := num.Where(len(place), func(row int) bool { return place[row] > 0 })
	for j, row := range kept {
		place[row] = int32(j)
	}
	for k, list := range lists {
		lists[k] = num.Map(len(list), func(u int) int32 {
			if list[u] < 0 {
				return -1
			}
			return place[list[u]]
		})
	}
	taken.Head = lists[0]
	taken.Of = num.Take(l.Of, kept)
	taken.unit = l.unit.Take(kept)
	if l.Rows != nil {
		taken.Rows = lists[1:]
	}
	return &taken, kept
}
