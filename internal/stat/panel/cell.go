package panel

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// A Cell compares one cohort's change from its base period to another with the controls' change.
type Cell struct {
	Cohort, Period, Base int32
	Units                []int32 // the cohort's and the controls', increasing; cells share equal lists
}

// Lag returns the number of periods from adoption to the cell's.
func (c Cell) Lag() int { return int(c.Period - c.Cohort) }

// Placebo reports whether the cell lies wholly before treatment and its anticipation.
func (c Cell) Placebo() bool { return c.Period < c.Base }

// EventTime returns a lag in the calendar's unit.
func (c Calendar) EventTime(lag int) float64 { return math.Round(float64(lag)*c.Step*1e9) / 1e9 }

// CellName names a cell for a sentence.
func (l *Layout) CellName(c Cell) string {
	return fmt.Sprintf("cohort %s in %s", l.Labels[c.Cohort], l.Periods[c.Period])
}

// Cells lists the comparisons of Callaway and Sant'Anna (2021), by cohort and
// then period, with notes on those that cannot be made. The controls are the
// never treated and, with notYet, the other cohorts untreated in both periods.
// A window, if not empty, is the first and last event time.
func (l *Layout) Cells(notYet bool, window []int) (cells []Cell, notes []string, err error) {
	cohorts := l.Cohorts()
	if err := l.comparable(cohorts, notYet); err != nil {
		return nil, nil, err
	}
	if err := l.affordable(notYet, window); err != nil {
		return nil, nil, err
	}
	candidates := l.candidates()
	var empty []string
	var idle []int32
	for _, cohort := range slices.DeleteFunc(cohorts, func(c int32) bool { return c == l.Never() }) {
		own, skipped := l.cellsOf(cohort, notYet, window, candidates)
		if !slices.ContainsFunc(own, func(c Cell) bool { return c.Lag() >= 0 }) {
			idle = append(idle, cohort)
			continue
		}
		cells, empty = append(cells, own...), append(empty, skipped...)
	}
	if len(cells) == 0 {
		return nil, nil, fault.New("no cohort has both treated units and controls in a period from its adoption on").
			In("time").
			Try("check `event_window`, `anticipation`, and which periods the controls are seen in")
	}
	if len(idle) > 0 {
		notes = append(notes, fmt.Sprintf(
			"No effect is estimated for %s: no period from adoption on has both its units and controls.",
			l.Names(idle)))
	}
	if len(empty) > 0 {
		notes = append(notes, fmt.Sprintf("The averages lack %s without treated units or without controls: %s.",
			num.Counted(len(empty), "comparison"), num.Some(empty)))
	}
	return cells, notes, nil
}

// WithoutControls is the advice for a study in which all units adopt at once.
const WithoutControls = "If there are none, the interrupted design compares the outcome with its own past, " +
	"and assumes far more: it takes only the outcome, `time` and `start`"

func (l *Layout) comparable(cohorts []int32, notYet bool) error {
	lost := ""
	for _, d := range l.Dropped {
		lost += fmt.Sprintf(" (left out for having %s: %s)", d.Reason, d.Detail)
	}
	orNever := ""
	if len(l.Dropped) > 0 {
		orNever = "; if an early time such as -1 or 1900-01-01 means never, list it in `na_values`"
	}
	switch {
	case len(cohorts) == 0 || cohorts[0] == l.Never():
		return fault.New("no unit adopts the treatment after a period in which it is seen untreated%s", lost).
			In("time").
			Try("the periods run from %s; check when units are first treated, and `anticipation`", l.span())
	case cohorts[len(cohorts)-1] == l.Never():
		return nil
	case len(cohorts) == 1:
		return fault.New("every unit in the rows used is in %s, so there are no controls%s", l.Names(cohorts), lost).
			In("controls").
			Try("add units that are treated later or never%s. %s", orNever, WithoutControls)
	case !notYet:
		return fault.New("no unit in the rows used is never treated, so there are no controls%s", lost).In("controls").
			Try("add `controls: not_yet` to compare each cohort with those treated later%s", orNever)
	}
	return nil
}

// affordable refuses, before any is listed, more cells than a run could finish or hold.
func (l *Layout) affordable(notYet bool, window []int) error {
	const mostCells, mostUnits = 100_000, 500_000_000
	sizes := make([]int64, l.Never()+1)
	for _, first := range l.First {
		sizes[first]++
	}
	var cells, units int64
	for cohort, size := range sizes[:l.Never()] {
		if size == 0 {
			continue
		}
		size += sizes[l.Never()]
		if notYet {
			size = int64(len(l.First))
		}
		if l.Rows == nil {
			size = 2 * size / int64(l.Never())
		}
		for period := range l.Never() {
			if c := (Cell{Cohort: int32(cohort), Period: period, Base: l.Base(int32(cohort))}); l.wanted(c, window) {
				cells, units = cells+1, units+size
			}
		}
	}
	if cells <= mostCells && units <= mostUnits {
		return nil
	}
	return fault.New("the cohorts and periods make %s comparisons of about %s units each; "+
		"the limits are %s comparisons, and %s units over all of them",
		num.Count(int(cells)), num.Count(int(units/cells)), num.Count(mostCells), num.Count(mostUnits)).In("time").
		Try("limit them with `event_window: [-6, 12]`, or use longer periods")
}

func (l *Layout) wanted(c Cell, window []int) bool {
	event := l.EventTime(c.Lag())
	return c.Period != c.Base && (len(window) != 2 || float64(window[0]) <= event && event <= float64(window[1]))
}

// candidates returns a function that lists, in order, the units that a cell could hold.
func (l *Layout) candidates() func(Cell) []int32 {
	if l.Rows != nil {
		all := num.Every(len(l.First))
		return func(Cell) []int32 { return all }
	}
	byPeriod := make([][]int32, l.Never())
	for u, row := range l.Head {
		byPeriod[l.Of[row]] = append(byPeriod[l.Of[row]], int32(u))
	}
	return func(c Cell) []int32 {
		units := slices.Concat(byPeriod[min(c.Base, c.Period)], byPeriod[max(c.Base, c.Period)])
		slices.Sort(units)
		return units
	}
}

func (l *Layout) cellsOf(
	cohort int32, notYet bool, window []int, candidates func(Cell) []int32,
) (cells []Cell, skipped []string) {
	var units []int32
	for period := range l.Never() {
		c := Cell{Cohort: cohort, Period: period, Base: l.Base(cohort)}
		if !l.wanted(c, window) {
			continue
		}
		var complete bool
		if units, complete = l.members(units[:0], candidates(c), c, notYet); !complete {
			skipped = append(skipped, l.CellName(c))
			continue
		}
		if last := len(cells) - 1; last >= 0 && slices.Equal(cells[last].Units, units) {
			c.Units = cells[last].Units
		} else {
			c.Units = slices.Clone(units)
		}
		cells = append(cells, c)
	}
	return cells, skipped
}

// members appends c's units, and reports whether both groups are seen in both periods.
func (l *Layout) members(units, candidates []int32, c Cell, notYet bool) ([]int32, bool) {
	seen := 0 // a bit for each group and period
	for _, u := range candidates {
		first, group := l.First[u], 0
		if first == c.Cohort {
			group = 2
		} else if first != l.Never() && (!notYet || l.Base(first) < max(c.Period, c.Base)) {
			continue
		}
		switch {
		case l.Rows != nil && l.Rows[c.Period][u] >= 0 && l.Rows[c.Base][u] >= 0:
			seen |= 3 << group
		case l.Rows == nil && l.Of[l.Head[u]] == c.Base:
			seen |= 1 << group
		case l.Rows == nil && l.Of[l.Head[u]] == c.Period:
			seen |= 2 << group
		default:
			continue
		}
		units = append(units, u)
	}
	return units, seen == 15
}
