package design

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A tally is the mean outcome of one group in one period.
type tally struct {
	units     int
	sum, mass float64
}

// A course is one group's tally in each period.
type course struct {
	name    string
	tallies []tally
}

// courses returns the controls and then each cohort, with the periods' names.
func (s Study) courses(k int) (all []course, periods []result.Value) {
	w, p := s.Weights.Values(), s.Panel
	count := func(t *tally, u int, y float64) {
		t.units, t.sum, t.mass = t.units+1, t.sum+num.Weight(w, u)*y, t.mass+num.Weight(w, u)
	}
	if p == nil {
		all = []course{{"Controls", make([]tally, 2)}, {"Treated", make([]tally, 2)}}
		for u, after := range s.Outcomes[k].After.Values() {
			tallies := all[int(s.Treatment.Column.Values()[u])].tallies
			count(&tallies[0], u, after-s.Outcomes[k].Y.Values()[u])
			count(&tallies[1], u, after)
		}
		return all, []result.Value{result.Text("before"), result.Text("after")}
	}
	byCohort := make([][]tally, p.Never()+1)
	for _, cohort := range p.Cohorts() {
		byCohort[cohort] = make([]tally, p.Never())
		if c := (course{"Never treated", byCohort[cohort]}); cohort == p.Never() {
			all = slices.Insert(all, 0, c)
		} else {
			all = append(all, course{"Treated from " + p.Labels[cohort].String(), c.tallies})
		}
	}
	y, lists := s.Rows().Table.Column(s.Outcomes[k].Name).Values(), p.Rows
	if lists == nil {
		lists = [][]int32{p.Head}
	}
	for _, rows := range lists {
		for u, row := range rows {
			if row >= 0 {
				count(&byCohort[p.First[u]][p.Of[row]], u, y[row])
			}
		}
	}
	return all, p.Periods
}

// span returns the fewest and the most units that the course has in a period.
func (c course) span() (fewest, most int) {
	units := num.Map(len(c.tallies), func(period int) int { return c.tallies[period].units })
	return slices.Min(units), slices.Max(units)
}

// rawTrends draws each cohort's mean of the k-th outcome over time.
func rawTrends(s Study, k int) []result.Block {
	const mostLines, mostTicks, mostRows = 7, 8, 60
	all, periods := s.courses(k)
	name := s.Outcomes[k].Name
	if s.Panel == nil {
		name = s.Spec.OutcomeBefore[k] + " and " + name
	}
	figure := &result.Figure{
		Name: suffixed("trends", s.Outcomes[k].Name, len(s.Outcomes) > 1), Title: "Mean " + name + " over time", Layout: result.Plane,
		Caption: "The means are not adjusted for covariates. The lines need not be level with each other, only parallel until treatment.",
		X:       result.Axis{Label: s.Spec.Time}, Y: result.Axis{Label: "Mean " + name},
	}
	if len(all) > mostLines {
		figure.Caption += fmt.Sprintf(" Only the %d largest of %d groups are drawn.", mostLines, len(all))
		sizes := func(c course) int { _, most := c.span(); return most }
		largest := slices.SortedStableFunc(slices.Values(all), func(a, b course) int { return cmp.Compare(sizes(b), sizes(a)) })[:mostLines]
		all = slices.DeleteFunc(all, func(c course) bool {
			return !slices.ContainsFunc(largest, func(l course) bool { return l.name == c.name })
		})
	}
	values := &result.Table{Caption: "The units behind each point", Columns: []string{cmp.Or(s.Spec.Time, "Period")}}
	for period, label := range periods {
		if period%((len(periods)+mostTicks-1)/mostTicks) == 0 {
			figure.X.Ticks = append(figure.X.Ticks, result.Tick{At: result.Number(period), Label: label.String()})
		}
		values.Rows = append(values.Rows, []result.Value{result.Text(label.String())})
	}
	balanced := true
	for _, c := range all {
		fewest, most := c.span()
		line := result.Series{Name: fmt.Sprintf("%s (%s)", c.name, num.Counted(most, "unit")), Mark: result.Line}
		if fewest < most {
			line.Name, balanced = fmt.Sprintf("%s (%s to %s)", c.name, num.Count(fewest), num.Counted(most, "unit")), false
		}
		for period, t := range c.tallies {
			if values.Rows[period] = append(values.Rows[period], result.Num(t.units)); t.units > 0 {
				line.Points = append(line.Points, result.Point{X: result.Number(period), Y: result.Number(t.sum / t.mass)})
			}
		}
		figure.Series, values.Columns = append(figure.Series, line), append(values.Columns, c.name)
	}
	if len(periods) == 2 {
		return []result.Block{{Figure: figure}, {Table: fourMeans(all, periods)}}
	}
	if balanced || k > 0 || len(periods) > mostRows {
		return []result.Block{{Figure: figure}}
	}
	return []result.Block{{Figure: figure}, {Table: values}}
}

// fourMeans is the classic table of two groups in two periods.
func fourMeans(all []course, periods []result.Value) *result.Table {
	return &result.Table{
		Columns: []string{"Group", "Mean, " + periods[0].String(), "Mean, " + periods[1].String(), "Change", "Units, " + periods[0].String(), "Units, " + periods[1].String()},
		Rows: num.Map(len(all), func(k int) []result.Value {
			before, after := all[k].tallies[0], all[k].tallies[1]
			return append([]result.Value{result.Text(all[k].name)},
				numbers(before.sum/before.mass, after.sum/after.mass, after.sum/after.mass-before.sum/before.mass, float64(before.units), float64(after.units))...)
		}),
	}
}
