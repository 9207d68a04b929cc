package events

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func bind(s study.Study, plain *study.Design) (study.Study, error) {
	if c := s.Table.Column(s.Spec.Treatment); c.Kind() == table.Number && !study.FewValues(c, study.MaxArms) {
		return s, fault.New("%q is a dose, and a time to an event is compared between arms", c.Name()).
			In("treatment").Try("band it with `derive`")
	}
	s, err := withoutGaps(s)
	if err != nil {
		return s, err
	}
	stated := s.Spec
	s.Spec.Estimand, s.Roles = string(estimators.ATE), plain.Roles
	if s, err = plain.Bind(s); err != nil {
		return s, err
	}
	sp := &s.Spec
	sp.Estimand = interpret.RiskDifference
	if stated.Estimand == interpret.RMST {
		sp.Estimand = interpret.RMST
	}
	sp.Estimators = slices.DeleteFunc(slices.Clone(sp.Estimators), func(name string) bool {
		_, offers := s.Design.Estimator(name)
		return !offers
	})
	if sp.Grid != nil && !slices.ContainsFunc(sp.Estimators, inSteps) {
		return s, fault.New("the study's estimators use the exact times, so they have no use for `grid`").In("grid").
			Try("remove it, or add aiptw to `estimators`")
	}
	s.Roles = append(slices.DeleteFunc(slices.Clone(s.Roles), isCensoring), study.CensoringRole)
	sp.Learners.Censoring, sp.Propensity.VarianceFloor = stated.Learners.Censoring, new(false)
	if shares := s.Treatment.Shares; shares != nil && sp.Propensity.Clip == nil {
		sp.Propensity.Clip = new(min(0.01, slices.Min(shares)/2)) // It bounds only the chance of being uncensored.
	}
	var p study.Problems
	for k, o := range sp.Outcome {
		f, err := read(s, o)
		if err == nil {
			err = checkHorizon(s, o, f)
			s.Outcomes[k].Y = table.Numbers(o.Name, observed(f, sp.Horizon, sp.Estimand))
		}
		p.Add(err)
	}
	return s, p.Err()
}

// observed returns what each row would add to an estimand if none were censored.
func observed(f survival.FollowUp, horizon float64, estimand string) []float64 {
	return num.Map(len(f.Time), func(i int) float64 {
		had := f.Exit[i] == survival.Cause && f.Time[i] <= horizon
		switch {
		case estimand == interpret.RiskDifference:
			return num.Indicator(had)
		case had:
			return f.Time[i]
		}
		return horizon
	})
}

// isDated reports whether an outcome's event is a column of dates, in which a gap means that there was none.
func isDated(s study.Study, o spec.Outcome) bool { return s.Table.Column(o.Event).Kind() == table.Date }

// withoutGaps applies the rule for missing values to events, ends and times, where the data decides what a gap means.
func withoutGaps(s study.Study) (study.Study, error) {
	for _, o := range s.Spec.Outcome {
		if isDated(s, o) && (o.Start == "" || o.Cause != "" || o.Censored != "") {
			return s, fault.New("the event %q holds dates, which go with a `start` and an `end`, and have no levels",
				o.Event).In("outcome").Try("write {name: %s, start: COLUMN, end: COLUMN, event: %s}", o.Name, o.Event)
		}
		for _, name := range []string{o.Event, o.End, o.Time} {
			if name == "" || name == o.Event && isDated(s, o) {
				continue
			}
			values, event, dated := s.Table.Column(name).Values(), s.Table.Column(o.Event).Values(), isDated(s, o)
			lacks := func(i int) bool { return math.IsNaN(values[i]) && (!dated || math.IsNaN(event[i])) }
			lacking := num.Where(s.Len(), lacks)
			if len(lacking) == 0 {
				continue
			}
			// To drop the rows that have no end would keep only those that had the event.
			drops := s.Spec.Missing == "drop" || s.Spec.Missing == "complete"
			openEnded := name == o.End || name == o.Time && mostOfTheCensored(s, o, lacking)
			if openEnded || !drops || len(lacking) == s.Len() {
				return s, refuseGaps(s, o, name, openEnded, lacking)
			}
			s.CountDropped("missing", name, lacking)
			s = s.Take(num.Where(s.Len(), func(i int) bool { return !lacks(i) }))
		}
	}
	return s, nil
}

// mostOfTheCensored reports whether some rows hold over half of those that had no event.
func mostOfTheCensored(s study.Study, o spec.Outcome, rows []int32) bool {
	exit, err := exits(s.Table.Column(o.Event), o)
	if err != nil {
		return false // It is reported when the outcome is read.
	}
	censored := num.Map(len(exit), func(i int) float64 { return num.Indicator(exit[i] == survival.Censored) })
	return 2*num.Sum(num.Take(censored, rows)) > num.Sum(censored)
}

func refuseGaps(s study.Study, o spec.Outcome, name string, openEnded bool, lacking []int32) error {
	gaps := fault.New("outcome: %q is missing in %s, first in row %d",
		name, num.Counted(len(lacking), "row"), s.Position(int(lacking[0]))+1).In("outcome")
	if openEnded {
		return gaps.Try("a row with no event ends when it was last known to have none, such as the day of the " +
			"export: fill that in with `derive`, or leave out rows whose end is unknown with `where`")
	}
	if name == o.Time {
		return gaps.Try("if those times are unknown, add `missing: drop` to leave the rows out")
	}
	return gaps.Try("if a gap means that there was no event, fill it with `derive`; " +
		"if it is unknown, add `missing: drop` to leave those rows out")
}

// read returns when and how each of the study's rows left.
func read(s study.Study, o spec.Outcome) (f survival.FollowUp, err error) {
	if f.Time, err = durations(s, o); err != nil {
		return f, err
	}
	event := s.Table.Column(o.Event)
	if isDated(s, o) {
		f.Exit = make([]survival.Exit, s.Len())
		for i, day := range event.Values() {
			if !math.IsNaN(day) {
				f.Exit[i] = survival.Cause
			}
		}
		return f, nil
	}
	f.Exit, err = exits(event, o)
	return f, err
}

func durations(s study.Study, o spec.Outcome) ([]float64, error) {
	const mend = "correct the value, or leave the row out with `where`"
	if o.Time != "" {
		times := s.Table.Column(o.Time).Values()
		if i := slices.IndexFunc(times, func(t float64) bool { return t < 0 }); i >= 0 {
			return nil, fault.New("outcome: the time %q is %v in row %d, and cannot be negative",
				o.Time, times[i], s.Position(i)+1).In("outcome").Try(mend)
		}
		return times, nil
	}
	start, end, event := s.Table.Column(o.Start), s.Table.Column(o.End), s.Table.Column(o.Event)
	dates := start.Kind() == table.Date
	if start.Kind() == table.Category || end.Kind() == table.Category ||
		dates != (end.Kind() == table.Date) || isDated(s, o) && !dates {
		return nil, fault.New("outcome: the start %q is a %s and the end %q a %s, and they must be dates, or numbers",
			o.Start, start.Kind(), o.End, end.Kind()).In("outcome").
			Try("see how they are read with `causal inspect`; `read.dates` and `na_values` may help")
	}
	misplaced := func(i int, what string, c *table.Column, how string, bound *table.Column) error {
		return fault.New("outcome: in row %d the %s, %s = %s, is %s, %s = %s",
			s.Position(i)+1, what, c.Name(), c.Text(i), how, bound.Name(), bound.Text(i)).In("outcome").Try(mend)
	}
	times, dated := make([]float64, s.Len()), isDated(s, o)
	for i := range times {
		what, left := "end", end
		if dated && !math.IsNaN(event.Values()[i]) {
			what, left = "event", event
		}
		if left.Values()[i] > end.Values()[i] {
			return nil, misplaced(i, what, left, "after the end", end)
		}
		if times[i] = left.Values()[i] - start.Values()[i]; times[i] < 0 {
			return nil, misplaced(i, what, left, "before the start", start)
		}
	}
	return times, nil
}

// mostExits is the most levels that an event's column may have.
const mostExits = 50

// levelsOf returns the level that is the cause, and the one that means censored, or -1 if no row is.
func levelsOf(c *table.Column, o spec.Outcome) (cause, censored int, err error) {
	if !study.FewValues(c, mostExits) {
		return 0, 0, fault.New("outcome: the event %q has more than %d values", o.Event, mostExits).In("outcome").
			Try("name the column that says how follow-up ended: 1 for the event, and 0 for none")
	}
	_, first := c.Groups()
	names := num.Map(len(first), func(k int) string { return study.ValueAt(c, int(first[k])).String() })
	if cause, err = arms.FindLevel(c, names, "outcome", cmp.Or(o.Cause, "1")); err != nil {
		return 0, 0, fault.New("outcome: the event %q is never %s in the rows used, but only %s",
			o.Event, cmp.Or(o.Cause, "1"), fault.List(names)).In("outcome").
			Try("give the level of the event studied as `cause`, and the level for no event as `censored`")
	}
	censored, err = arms.FindLevel(c, names, "outcome", cmp.Or(o.Censored, "0"))
	isText := c.Kind() == table.Category && len(names) > 1
	switch {
	case err != nil && o.Censored == "" && isText:
		return 0, 0, fault.New("outcome: the event %q has the levels %s, and none is plainly no event",
			o.Event, fault.List(names)).In("outcome").
			Try("give that level as `censored`, or give it as 0 if every row had an event")
	case err != nil && cmp.Or(o.Censored, "0") != "0":
		return 0, 0, err
	case cause == censored:
		return 0, 0, fault.New("outcome: `cause` and `censored` are both %s", names[cause]).In("outcome").
			Try("name two different levels of %q", o.Event)
	}
	return cause, censored, nil
}

func exits(c *table.Column, o spec.Outcome) ([]survival.Exit, error) {
	cause, censored, err := levelsOf(c, o)
	if err != nil {
		return nil, err
	}
	codes, _ := c.Groups()
	return num.Map(len(codes), func(i int) survival.Exit {
		switch int(codes[i]) {
		case cause:
			return survival.Cause
		case censored:
			return survival.Censored
		}
		return survival.Competing
	}), nil
}

// studied returns the control's arm, and then those compared with it.
func studied(s study.Study) []int { return append([]int{0}, s.Treatment.Compared...) }

// membersOf returns those of the units, where nil is all, that are in an arm.
func membersOf(s study.Study, units []int32, arm int) []int32 {
	if units == nil {
		units = num.Every(s.Len())
	}
	of := s.Treatment.Column.Values()
	return slices.DeleteFunc(slices.Clone(units), func(i int32) bool { return int(of[i]) != arm })
}

func armName(s study.Study, arm int) string {
	return fmt.Sprintf("%s = %s", s.Treatment.Column.Name(), s.Treatment.Arms[arm])
}

// checkHorizon refuses a horizon that an arm's follow-up does not reach, or that no event comes before.
func checkHorizon(s study.Study, o spec.Outcome, f survival.FollowUp) error {
	horizon, earliest := s.Spec.Horizon, -1
	for _, arm := range studied(s) {
		last := f.EndsEarly(s.Weights.Values(), membersOf(s, nil, arm), horizon)
		if last >= 0 && (earliest < 0 || f.Time[last] < f.Time[earliest]) {
			earliest = last
		}
	}
	if earliest >= 0 {
		arm, time := int(s.Treatment.Column.Values()[earliest]), written(f.Time[earliest])
		return fault.New("the horizon %s is past the data: with %s, the follow-up of %q ends at %s, in row %d",
			written(horizon), armName(s, arm), o.Name, time, s.Position(earliest)+1).In("horizon").
			Try("choose a horizon of at most %s, and better one that many rows of each arm reach", time)
	}
	last := f.Last(s.Weights.Values(), num.Every(s.Len()))
	if !s.Rerun && last >= 0 && f.Time[last] < horizon { // A rerun may lack the study's last row.
		time := written(f.Time[last])
		return fault.New("the horizon %s is past the data: the follow-up of %q ends at %s, in row %d",
			written(horizon), o.Name, time, s.Position(last)+1).In("horizon").
			Try("choose a horizon of at most %s, and better one that many rows of each arm reach", time)
	}
	if !slices.Contains(observed(f, horizon, interpret.RiskDifference), 1) {
		return fault.New("no row has the event of %q by the horizon, %s", o.Name, written(horizon)).In("horizon").
			Try("give the horizon in the unit of the times, which for dates is days")
	}
	return nil
}
