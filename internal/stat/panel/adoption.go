package panel

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// An adoption is when a unit is first treated: a place on the calendar's line, and its name.
type adoption struct {
	place float64
	label result.Value
}

var never = adoption{place: math.Inf(1)}

var (
	noDays = []string{"1899-12-30", "1899-12-31", "0001-01-01"} // a 0 in a spreadsheet, and in Go and .NET
	epochs = []string{"1960-01-01", "1970-01-01"}               // a 0 in Stata, and in most else
)

// adopt sorts the units into cohorts.
func (l *Layout) adopt(long Long) error {
	read := l.switches
	if long.FirstTreated != nil {
		read = l.dates
	} else if long.Start != "" {
		read = l.flags
	}
	adoptions, of, err := read(long)
	if err != nil {
		return err
	}
	l.group(adoptions, of)
	return l.refuseAnticipatingControls(adoptions, of)
}

// refuseUnclearZone refuses times in UTC that give other cohorts if they are the midnights of another zone.
func (l *Layout) refuseUnclearZone(long Long) error {
	var unclear *fault.Error
	if days := long.FirstTreated.AsLocalDays(); days != nil {
		unclear, long.FirstTreated = level.UnclearZone(long.FirstTreated).In("first_treated"), days
	}
	if days := long.Time.AsLocalDays(); days != nil {
		unclear, long.Time = level.UnclearZone(long.Time).In("time"), days
	}
	if unclear == nil {
		return nil
	}
	other, err := adopted(long)
	if err != nil || !slices.Equal(other.First, l.First) {
		return unclear
	}
	return nil
}

// refuseAnticipatingControls refuses units that adopt so soon after the last period
// that they may already respond in it. As never treated, they would hide part of the effect.
func (l *Layout) refuseAnticipatingControls(adoptions []adoption, of []int32) error {
	last := len(l.values) - 1
	if last < 1 {
		return nil
	}
	step := l.values[last] - l.values[last-1]
	if l.kind == table.Date {
		step *= 31.01 / 28 // The months to come may be longer than the last.
	}
	reach := l.values[last] + float64(l.Anticipation)*step
	if l.form != "" && l.Anticipation > 0 {
		reach = cell.PeriodsLater(l.form, l.values, l.Anticipation)
	}
	soon := num.Where(len(of), func(u int) bool {
		place := adoptions[of[u]].place
		return place > l.values[last] && place <= reach
	})
	if len(soon) == 0 {
		return nil
	}
	return fault.New("adoption comes just after the last period, %s, for %s, first %s; "+
		"with `anticipation: %d` they may already respond, so they cannot be controls",
		l.Periods[last], l.counted(len(soon)), l.name(soon[0]), l.Anticipation).
		In("anticipation").Try("use `where` to leave out those units, or the last periods")
}

// dates reads first_treated. Like the other readers, it returns the distinct adoptions and each unit's.
func (l *Layout) dates(long Long) ([]adoption, []int32, error) {
	c := long.FirstTreated
	codes, first := c.Groups()
	adoptions := []adoption{never} // for a missing value
	for _, row := range first {
		a, err := l.adoptionOf(c, int(row))
		if err != nil {
			return nil, nil, err
		}
		adoptions = append(adoptions, a)
	}
	for row, u := range l.unitOf {
		if head := l.Head[u]; adoptions[codes[row]+1].place != adoptions[codes[head]+1].place {
			return nil, nil, fault.New("first_treated %q is both %q and %q for %s",
				c.Name(), c.Text(int(head)), c.Text(row), l.name(u)).
				In("first_treated").Try("give each unit one first treated period, in all of its rows")
		}
	}
	return adoptions, num.Map(len(l.Head), func(u int) int32 { return codes[l.Head[u]] + 1 }), nil
}

func (l *Layout) adoptionOf(c *table.Column, row int) (adoption, error) {
	text := c.Text(row)
	place, ok := l.parse(text)
	label, labeled := c.Labels()[text]
	if utc, local := c.Clocks(); utc != nil && l.kind == table.Date {
		place = l.placeOf(cell.Time{UTC: utc[row], Local: local[row], Zoned: true})
	} else if labeled && (!ok || c.Kind() != table.Category && l.kind == table.Category) {
		if place, ok = l.parse(label.Text); !ok {
			text = cell.NumberText(label.Code)
			place, ok = l.parse(text)
		}
	}
	switch {
	case cell.Never(text) || labeled && cell.Never(label.Text) || !ok && text == "9999":
		return never, nil
	case l.kind == table.Date && place < l.values[0] && slices.Contains(noDays, text):
		return never, nil
	case l.kind == table.Date && place < l.values[0] && slices.Contains(epochs, text):
		return never, fault.New("first_treated %q is %s for some units, which is also how a 0 is stored among dates, "+
			"so it could mean never or long ago", c.Name(), text).In("first_treated").
			Try("if it means never, add `na_values: [%s]`; otherwise leave those units out with `where`", text)
	case text == "0" && ok && slices.Contains(l.values, 0):
		return never, fault.New("first_treated %q is 0 for some units, but 0 is also a period of %q, "+
			"so it could mean never or from period 0", c.Name(), l.Name).
			In("first_treated").Try("leave it empty for units that are never treated, or number the periods from 1")
	case text == "0":
		return never, nil
	case !ok:
		return never, fault.New("first_treated %q holds %q, which is not a time like those of %q (%s)",
			c.Name(), text, l.Name, l.span()).
			In("first_treated").
			Try("write both columns the same way, and leave first_treated empty for units that are never treated")
	}
	return l.adoptionAt(place, text), nil
}

func (l *Layout) adoptionAt(place float64, text string) adoption {
	if p, found := slices.BinarySearch(l.values, place); found {
		return adoption{place, l.Periods[p]}
	} else if l.numeric() {
		return adoption{place, result.Num(place)}
	}
	return adoption{place, result.Text(text)}
}

// flags reads a group flag with a start.
func (l *Layout) flags(long Long) ([]adoption, []int32, error) {
	start, place, err := l.Start(long.Start)
	if err != nil {
		return nil, nil, err
	}
	// The flag may also be one that comes on at the start.
	of, early := make([]int32, len(l.Head)), make([]bool, len(l.Head))
	for row, u := range l.unitOf {
		if long.Treatment[row] == 1 {
			of[u], early[u] = 1, early[u] || l.Of[row] < start
		}
	}
	for row, u := range l.unitOf {
		if long.Treatment[row] == 0 && of[u] == 1 && (early[u] || l.Of[row] >= start) {
			return nil, nil, fault.New("with a start, treatment %q marks a group, "+
				"but for %s it is off in %s and on in other periods",
				long.TreatmentName, l.name(u), l.Periods[l.Of[row]]).
				In("start").Try("remove `start` if units adopt at different times")
		}
	}
	return []adoption{never, l.adoptionAt(place, long.Start)}, of, nil
}

// switches reads a treatment that is on from adoption onward.
func (l *Layout) switches(long Long) ([]adoption, []int32, error) {
	if l.Rows == nil {
		return nil, nil, fault.New("without `unit`, the rows are repeated cross-sections, "+
			"and treatment %q alone cannot tell when a group adopts", long.TreatmentName).
			In("treatment").
			Try("add `unit`; or make the treatment a group flag and add `start`; or give `first_treated`")
	}
	of, changes := make([]int32, len(l.Head)), false
	for p, rows := range l.Rows {
		for u, row := range rows {
			switch {
			case row < 0:
			case of[u] == 0 && long.Treatment[row] == 1:
				of[u], changes = int32(p)+1, changes || row != l.Head[u]
			case of[u] > 0 && long.Treatment[row] == 0:
				return nil, nil, fault.New("treatment %q turns off: %s is treated in %s but not in %s",
					long.TreatmentName, l.name(int32(u)), l.Periods[of[u]-1], l.Periods[p]).
					In("treatment").
					Try("this design needs a treatment that stays on; leave such units out with `where`, " +
						"or give `first_treated` for the effect of ever having been treated")
			}
		}
	}
	if !changes && slices.Max(of) > 0 {
		return nil, nil, fault.New("treatment %q never changes within a unit, "+
			"so no treated unit has a period before treatment", long.TreatmentName).
			In("treatment").
			Try("if it marks the treated group, add `start` with the first treated period (%s)", l.span())
	}
	inPeriod := num.Map(len(l.Periods), func(p int) adoption { return adoption{l.values[p], l.Periods[p]} })
	return append([]adoption{never}, inPeriod...), of, nil
}

// group makes a cohort of the adoptions that are first seen in each period.
func (l *Layout) group(adoptions []adoption, of []int32) {
	periods := len(l.Periods)
	first := num.Map(len(adoptions), func(k int) int32 { return l.from(adoptions[k].place) })
	labels := make([]result.Value, periods+1)
	var late, between int
	l.First = num.Take(first, of)
	for u, k := range of {
		a, p := adoptions[k], l.First[u]
		switch {
		case a == never:
			continue
		case int(p) == periods:
			late++
			continue
		case p > 0 && a.place != l.values[p]:
			between++
		}
		if labels[p] != (result.Value{}) && labels[p] != a.label {
			a.label = l.Periods[p]
		}
		labels[p] = a.label
	}
	l.Labels = labels[:periods]
	if late > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf(
			"Adoption comes after the last period, %s, for %s, counted as never treated.",
			l.Periods[periods-1], l.counted(late)))
	}
	if between > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("Adoption falls between two periods for %s, "+
			"counted as treated from the later one; those that share it form one cohort. "+
			"If the earlier period was partly treated, add 1 to `anticipation`.", l.counted(between)))
		if l.utc != nil && slices.Equal(l.utc, l.values) {
			l.Notes = append(l.Notes, fmt.Sprintf("The times of %q are taken in UTC; `read.zone` names another zone.",
				l.Name))
		}
	}
}
