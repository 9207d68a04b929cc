package switchback

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Turns numbers each row's turn, which is one period in one unit.
func Turns(t *table.Table, sp spec.Spec) absorb.Factor {
	turns := absorb.FactorOf(t.Column(sp.Switchback.Period))
	if sp.Switchback.Unit != "" {
		turns = turns.Crossed(absorb.FactorOf(t.Column(sp.Switchback.Unit)))
	}
	return turns
}

// A schedule puts a study's turns in order.
type schedule struct {
	absorb.Factor           // each row's turn
	times         []float64 // of each row
	first, last   []int     // each turn's earliest and latest row
	previous      []int     // the turn before each in its unit, or -1
}

func scheduleOf(s study.Study) (schedule, error) {
	k := s.Spec.Switchback
	c := schedule{Factor: Turns(s.Table, s.Spec)}
	clock := s.Table.Column(cmp.Or(k.Time, k.Period))
	c.times = instants(clock)
	if clock.Kind() == table.Category {
		calendar, err := panel.NewCalendar(clock)
		if err != nil {
			return c, fault.New("%q is text whose order in time is not plain", clock.Name()).In("switchback").
				Try("name a column of dates or numbers as its `time`")
		}
		c.times = num.Map(s.Len(), func(i int) float64 { return float64(calendar.Of[i]) })
	}
	none := func() []int { return slices.Repeat([]int{-1}, c.Levels) }
	c.first, c.last, c.previous = none(), none(), none()
	for i, turn := range c.Of {
		if c.first[turn] < 0 || c.times[i] < c.times[c.first[turn]] {
			c.first[turn] = i
		}
		if c.last[turn] < 0 || c.times[i] > c.times[c.last[turn]] {
			c.last[turn] = i
		}
	}
	order := num.Where(c.Levels, func(turn int) bool { return c.first[turn] >= 0 })
	slices.SortStableFunc(order, func(a, b int32) int {
		return cmp.Or(
			cmp.Compare(c.times[c.first[a]], c.times[c.first[b]]), cmp.Compare(c.times[c.last[a]], c.times[c.last[b]]))
	})
	units, latest := make([]int32, s.Len()), map[int32]int{}
	if k.Unit != "" {
		units, _ = s.Table.Column(k.Unit).Groups()
	}
	for _, turn := range order {
		unit := units[c.first[turn]]
		if before, seen := latest[unit]; seen {
			c.previous[turn] = before
		}
		latest[unit] = int(turn)
	}
	return c, nil
}

// instants returns a column's times on a clock that never goes back.
func instants(c *table.Column) []float64 {
	if utc, _ := c.Clocks(); utc != nil {
		return utc
	}
	return c.Values()
}

// check refuses a turn that has two arms, and turns of one unit that overlap.
func (c schedule) check(s study.Study) error {
	k := s.Spec.Switchback
	period, arm := s.Table.Column(k.Period), s.Table.Column(s.Spec.Treatment)
	hint := "each period needs a label of its own, and one arm"
	if k.Unit == "" {
		hint += "; if places such as cities each have their own turns, name their column as `unit` beside `period`"
	}
	arms, _ := arm.Groups()
	for i, turn := range c.Of {
		if first := c.first[turn]; arms[i] != arms[first] {
			return fault.New("the period %s = %s has the arm %s in row %d, and %s in row %d", k.Period, period.Text(i),
				arm.Text(first), s.Position(first)+1, arm.Text(i), s.Position(i)+1).In("switchback").Try("%s", hint)
		}
	}
	for turn, before := range c.previous {
		if before < 0 {
			continue
		}
		if i, j := c.first[turn], c.last[before]; c.times[i] < c.times[j] {
			return fault.New("the period %s = %s has begun by row %d, before %s has ended in row %d", k.Period,
				period.Text(i), s.Position(i)+1, period.Text(j), s.Position(j)+1).In("switchback").Try("%s", hint)
		}
	}
	return nil
}

// starts returns the time of each turn's first row, among all that were read.
func (c schedule) starts(s study.Study) []float64 {
	k := s.Spec.Switchback
	label := func(t *table.Table, i int) [2]string {
		return [2]string{t.Column(k.Period).Text(i), t.Column(cmp.Or(k.Unit, k.Period)).Text(i)}
	}
	all, times := Turns(s.Unfiltered, s.Spec), instants(s.Unfiltered.Column(k.Time))
	first := map[int32]int{}
	for i, turn := range all.Of {
		if j, seen := first[turn]; !math.IsNaN(times[i]) && (!seen || times[i] < times[j]) {
			first[turn] = i
		}
	}
	earliest := map[[2]string]float64{}
	for _, i := range first {
		earliest[label(s.Unfiltered, i)] = times[i]
	}
	return num.Map(c.Levels, func(turn int) float64 {
		if c.first[turn] < 0 {
			return math.NaN()
		}
		if start, found := earliest[label(s.Table, c.first[turn])]; found {
			return start
		}
		return c.times[c.first[turn]]
	})
}
