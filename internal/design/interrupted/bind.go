package interrupted

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A timeline is the design's own part of a study: its periods, and each row's among them.
type timeline struct {
	panel.Calendar
	places []float64 // of the periods, counting any that are missing
	start  int
	// year is the number of periods in one, or 0 if the times are not dates.
	year float64
}

func timelineOf(s study.Study) timeline { return s.Own.(timeline) }

// Take implements [study.Part].
func (t timeline) Take(units []int32) (study.Part, []int32) {
	t.Of = num.Take(t.Of, units)
	return t, nil
}

// means averages a column within each period. A period with no row left is NaN.
func (t timeline) means(c *table.Column) []float64 {
	sums, counts := make([]float64, len(t.Periods)), make([]float64, len(t.Periods))
	for i, v := range c.Values() {
		sums[t.Of[i]] += v
		counts[t.Of[i]]++
	}
	return num.Map(len(sums), func(p int) float64 { return sums[p] / counts[p] })
}

// rowsAfter counts the rows from the start on, and reports whether each period has as many.
func (t timeline) rowsAfter() (rows int, even bool) {
	counts := make([]int, len(t.Periods))
	for _, p := range t.Of {
		counts[p]++
	}
	counts = counts[t.start:]
	return counts[0] * len(counts), slices.Min(counts) == slices.Max(counts)
}

// past is the length of the past in periods, with any that are missing.
func (t timeline) past() float64 { return t.places[t.start] }

func bind(s study.Study) (study.Study, error) {
	sp := &s.Spec
	sp.Estimand, sp.Estimators, sp.Trend = string(estimators.ATT), []string{forecastName}, cmp.Or(sp.Trend, linearTrend)
	t, err := newTimeline(s.Table.Column(sp.Time), sp.Start)
	if err = cmp.Or(err, checkControls(s)); err != nil {
		return s, long.WithLosses(s, err)
	}
	s.Own = t
	if sp.Seasons == nil {
		sp.Seasons = seasonsOf(s, t)
	}
	if err := checkTerms(s, t); err != nil {
		return s, long.WithLosses(s, err)
	}
	if len(t.Periods) < s.Len() {
		s.Note("Some periods have several rows, and the series is their mean: %s make %s.",
			num.Counted(s.Len(), "row"), num.Counted(len(t.Periods), "period"))
	}
	if holes := int(t.places[len(t.places)-1]) + 1 - len(t.places); holes > 0 {
		s.Note("The series has no row for %s, taken as unobserved. If that means none, add the rows with 0.",
			num.Counted(holes, "period"))
	}
	after := num.Map(s.Len(), func(i int) float64 { return num.Indicator(int(t.Of[i]) >= t.start) })
	s.Treatment = study.Treatment{
		Column: table.Numbers("intervention", after), Compared: []int{1},
		Arms: []result.Value{result.Text("no"), result.Text("yes")},
	}
	return s, nil
}

func newTimeline(c *table.Column, start string) (t timeline, err error) {
	const mostPeriods, mostHoles, daysInYear = 20_000, 0.35, 365.25
	if t.Calendar, err = panel.NewCalendar(c); err != nil {
		return t, err
	}
	if len(t.Periods) > mostPeriods {
		return t, fault.New("time %q has %s values, too many to be periods", t.Name, num.Count(len(t.Periods))).
			In("time").Try("group the times into at most %s periods, such as days", num.Count(mostPeriods))
	}
	first, _, err := t.Start(start)
	if err != nil {
		return t, err
	}
	times := t.Places()
	gaps := num.Map(len(times)-1, func(p int) float64 { return times[p+1] - times[p] })
	step := slices.Sorted(slices.Values(gaps))[(len(gaps)-1)/2]
	t.start, t.places = int(first), make([]float64, len(times))
	uneven := func(p int) error {
		return fault.New("time %q is not evenly spaced, as from %s to %s", t.Name, t.Periods[p], t.Periods[p+1]).
			In("time").Try("give them as dates or number them in order, with a row for at least two periods in three")
	}
	for p, gap := range gaps {
		steps := math.Round(gap / step)
		if steps < 1 || math.Abs(gap/step-steps) > 0.3 {
			return t, uneven(p)
		}
		t.places[p+1] = t.places[p] + steps
	}
	last := len(times) - 1
	if float64(last) < (1-mostHoles)*t.places[last] {
		return t, uneven(slices.Index(gaps, slices.Max(gaps)))
	}
	if c.Kind() == table.Date {
		t.year = daysInYear * t.places[last] / (times[last] - times[0])
	}
	return t, nil
}

// checkControls refuses covariates that are not whole series of numbers.
func checkControls(s study.Study) error {
	var p study.Problems
	for _, c := range s.X {
		if c.Kind() == table.Category || c.Kind() == table.Date {
			p.Refuse("covariates", fmt.Sprintf("a control series holds numbers, and %q does not", c.Name()),
				"remove it, or make a column of 0 and 1 from it with `derive`")
		} else if c.Missing() > 0 {
			p.Refuse("covariates", fmt.Sprintf("the control series %q has gaps", c.Name()),
				"fill them, remove it, or set `missing: complete` to leave those rows out")
		}
	}
	return p.Err()
}

// checkTerms refuses a past too short for the model, and terms that it cannot teach.
func checkTerms(s study.Study, t timeline) error {
	const fewest, mostTerms = 12, 100
	for _, length := range s.Spec.Seasons {
		if !t.repeats(length) {
			return fault.New("the past is too short for a cycle of %v periods: it has %v, and must hold two",
				length, t.past()).In("seasons").Try("add earlier periods, or take it out of `seasons`")
		}
	}
	terms := termsOf(s, t)
	if len(terms) > mostTerms {
		return fault.New("the seasons and control series make %d terms, and the limit is %d", len(terms), mostTerms).
			In("covariates").Try("keep the few series that follow the outcome best, or use the synthetic design")
	}
	if unknown := unlearnable(terms, t.start, len(t.places)); unknown != "" && t.start >= fewest {
		return fault.New("nothing before the start tells %s from the model's other terms, so its effect is unknown",
			unknown).In("covariates").Try("remove it, or add earlier periods in which it varies")
	}
	if needed := max(fewest, len(independent(terms, t.start))+2*spare); t.start < needed {
		return fault.New("the past is too short: it has %s before %s, and this model needs at least %d",
			num.Counted(t.start, "period"), t.Periods[t.start], needed).In("start").
			Try("add earlier periods, or have fewer `seasons` or `covariates`")
	}
	return nil
}

// countRows counts the given rows, where nil is all, on each side of the start. A row with no time is on neither.
func countRows(s study.Study, rows []int32) []result.Count {
	c := s.Table.Column(s.Spec.Time)
	timed := num.Where(c.Len(), func(i int) bool { return !math.IsNaN(c.Values()[i]) })
	if len(timed) == 0 {
		return nil
	}
	calendar, err := panel.NewCalendar(c.Take(timed))
	if err != nil {
		return nil // Binding reports it, if it is a fault of the rows that are kept.
	}
	first, _, err := calendar.Start(s.Spec.Start)
	if err != nil {
		return nil
	}
	before, after := make([]float64, c.Len()), make([]float64, c.Len())
	for k, i := range timed {
		before[i], after[i] = num.Indicator(calendar.Of[k] < first), num.Indicator(calendar.Of[k] >= first)
	}
	return []result.Count{
		{Arm: "before", Rows: int(num.Sum(num.Take(before, rows)))},
		{Arm: "from the start", Rows: int(num.Sum(num.Take(after, rows)))},
	}
}
