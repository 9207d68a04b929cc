package did

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// An average is the mean outcome of one group in one period.
type average struct {
	units     int
	sum, mass float64
}

func (t *average) add(y, weight float64) {
	t.units++
	t.sum += weight * y
	t.mass += weight
}

func (t average) mean() float64 { return t.sum / t.mass }

// A course is one group's average in each period.
type course struct {
	name     string
	averages []average
}

// wideCourses returns the controls' course of the k-th outcome and the treated's, with the periods' names.
func wideCourses(s study.Study, k int) (all []course, periods []result.Value) {
	all = []course{{"Controls", make([]average, 2)}, {"Treated", make([]average, 2)}}
	for u, after := range partOf(s).after[k].Values() {
		averages, weight := all[int(s.Treatment.Column.Values()[u])].averages, num.Weight(s.Weights.Values(), u)
		averages[0].add(after-s.Outcomes[k].Y.Values()[u], weight)
		averages[1].add(after, weight)
	}
	return all, []result.Value{result.Text("before"), result.Text("after")}
}

// longCourses returns the controls' course and then each cohort's, with the periods' names.
func longCourses(s study.Study, k int) (all []course, periods []result.Value) {
	p := panelOf(s)
	byCohort := make([][]average, p.Never()+1)
	for _, cohort := range p.Cohorts() {
		byCohort[cohort] = make([]average, p.Never())
		if cohort == p.Never() {
			all = slices.Insert(all, 0, course{"Never treated", byCohort[cohort]})
		} else {
			all = append(all, course{"Treated from " + p.Labels[cohort].String(), byCohort[cohort]})
		}
	}
	y, lists := s.Rows().Table.Column(s.Outcomes[k].Name).Values(), p.Rows
	if p.crossSections() {
		lists = [][]int32{p.Head}
	}
	for _, rows := range lists {
		for u, row := range rows {
			if row >= 0 {
				byCohort[p.First[u]][p.Of[row]].add(y[row], num.Weight(s.Weights.Values(), u))
			}
		}
	}
	return all, p.Periods
}

// span returns the fewest and the most units that the course has in a period.
func (c course) span() (fewest, most int) {
	units := num.Map(len(c.averages), func(period int) int { return c.averages[period].units })
	return slices.Min(units), slices.Max(units)
}

func (c course) unbalanced() bool {
	fewest, most := c.span()
	return fewest < most
}

func (c course) line() result.Series {
	fewest, most := c.span()
	size := num.Counted(most, "unit")
	if fewest < most {
		size = num.Count(fewest) + " to " + size
	}
	line := result.Series{Name: fmt.Sprintf("%s (%s)", c.name, size), Mark: result.Line}
	for period, t := range c.averages {
		if t.units > 0 {
			line.Points = append(line.Points, result.Point{X: result.Number(period), Y: result.Number(t.mean())})
		}
	}
	return line
}

// largest returns that many of the courses with the most units, in their order.
func largest(all []course, count int) []course {
	size := func(c course) int {
		_, most := c.span()
		return most
	}
	largestFirst := func(a, b course) int { return cmp.Compare(size(b), size(a)) }
	bySize := slices.SortedStableFunc(slices.Values(all), largestFirst)
	return slices.DeleteFunc(all, func(c course) bool {
		return !slices.ContainsFunc(bySize[:count], func(kept course) bool { return kept.name == c.name })
	})
}

// rawTrends draws each cohort's mean of the k-th outcome over time.
func rawTrends(s study.Study, k int) []result.Block {
	const mostLines, mostTicks, mostRows = 7, 8, 60
	name, courses := s.Outcomes[k].Name, longCourses
	if panelOf(s) == nil {
		name, courses = s.Spec.OutcomeBefore[k]+" and "+name, wideCourses
	}
	all, periods := courses(s, k)
	figure := &result.Figure{
		Name: s.PerOutcome("trends", s.Outcomes[k].Name), Title: "Mean " + name + " over time", Layout: result.Plane,
		Caption: "The means are not adjusted for covariates. " +
			"The lines need not be level with each other, only parallel until treatment.",
		X: result.Axis{Label: s.Spec.Time},
		Y: result.Axis{Label: "Mean " + name},
	}
	if len(all) > mostLines {
		figure.Caption += fmt.Sprintf(" Only the %d largest of %d groups are drawn.", mostLines, len(all))
		all = largest(all, mostLines)
	}
	every := (len(periods) + mostTicks - 1) / mostTicks
	for period := 0; period < len(periods); period += every {
		figure.X.Ticks = append(figure.X.Ticks, result.Tick{At: result.Number(period), Label: periods[period].String()})
	}
	figure.Series = num.Map(len(all), func(j int) result.Series { return all[j].line() })
	switch {
	case len(periods) == 2:
		return []result.Block{{Figure: figure}, {Table: fourMeans(all, periods)}}
	case k == 0 && len(periods) <= mostRows && slices.ContainsFunc(all, course.unbalanced):
		return []result.Block{{Figure: figure}, {Table: unitCounts(cmp.Or(s.Spec.Time, "Period"), all, periods)}}
	}
	return []result.Block{{Figure: figure}}
}

func unitCounts(time string, all []course, periods []result.Value) *result.Table {
	t := &result.Table{Caption: "The units behind each point", Columns: []string{time}}
	for _, c := range all {
		t.Columns = append(t.Columns, c.name)
	}
	for period, label := range periods {
		units := num.Map(len(all), func(j int) float64 { return float64(all[j].averages[period].units) })
		t.Rows = append(t.Rows, study.Row(label.String(), units...))
	}
	return t
}

// fourMeans is the classic table of two groups in two periods.
func fourMeans(all []course, periods []result.Value) *result.Table {
	first, second := periods[0].String(), periods[1].String()
	return &result.Table{
		Columns: []string{
			"Group", "Mean, " + first, "Mean, " + second, "Change", "Units, " + first, "Units, " + second,
		},
		Rows: num.Map(len(all), func(k int) []result.Value {
			before, after := all[k].averages[0], all[k].averages[1]
			change := after.mean() - before.mean()
			return study.Row(all[k].name, before.mean(), after.mean(), change,
				float64(before.units), float64(after.units))
		}),
	}
}
