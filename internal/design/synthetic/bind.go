package synthetic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// The least that a synthetic control can be made from.
const fewestPeriods, fewestControls = 3, 3

// part is the design's own part of a study.
type part struct{ *panel.Layout }

func layoutOf(s study.Study) *panel.Layout { return s.Own.(part).Layout }

// Take implements [study.Part].
func (p part) Take(units []int32) (study.Part, []int32) {
	layout, rows := p.Layout.Take(units)
	return part{layout}, rows
}

func bind(s study.Study) (study.Study, error) {
	s.Spec.Estimand = string(estimators.ATT)
	if len(s.Spec.Estimators) == 0 {
		s.Spec.Estimators = []string{sdid, sc, difference}
	}
	if err := checkBalance(s); err != nil {
		return s, long.WithLosses(s, err)
	}
	l, coded, err := long.LayOut(s.Table, s.Spec, false)
	if err == nil {
		err = checkCohorts(l)
	}
	if err != nil {
		return s, long.WithLosses(s, err)
	}
	s.Dropped, s.Notes = slices.Concat(s.Dropped, l.Dropped), slices.Concat(s.Notes, l.Notes)
	l, used := l.Take(nil)
	s = s.Take(used)
	rows := s.Frame
	s = s.Take(l.Head)
	s.Long, s.Own, s.Noun = &rows, part{l}, "unit"
	if s.Spec.Treatment != "" {
		arms.Record(&s.Spec, coded)
	} else {
		coded.Arms = []result.Value{result.Text("no"), result.Text("yes")}
	}
	treated := num.Map(s.Len(), func(u int) float64 { return num.Indicator(l.First[u] != l.Never()) })
	column := table.Numbers(cmp.Or(s.Spec.Treatment, "adoption"), treated)
	s.Treatment = study.Treatment{Column: column, Arms: coded.Arms, Compared: []int{1}}
	return s, nil
}

// checkBalance refuses a panel in which some unit lacks a period, or has one twice.
func checkBalance(s study.Study) error {
	unit := s.Table.Column(s.Spec.Unit)
	unitOf, heads := unit.Groups()
	calendar, err := panel.NewCalendar(s.Table.Column(s.Spec.Time))
	if err != nil {
		return err
	}
	seen := make([][]int32, len(heads))
	for row, u := range unitOf {
		seen[u] = append(seen[u], calendar.Of[row])
	}
	name := func(u int) string { return fmt.Sprintf("%s %q", unit.Name(), unit.Text(int(heads[u]))) }
	var short []string
	for u, periods := range seen {
		slices.Sort(periods)
		hole := len(periods)
		for k, p := range periods {
			if k > 0 && p == periods[k-1] {
				return fault.New("%s has duplicate rows for %s %s", name(u), calendar.Name, calendar.Periods[p]).
					In("unit").Try("sum or average the data to one row for each unit and period")
			}
			if int(p) != k {
				hole = min(hole, k)
			}
		}
		if hole < len(calendar.Periods) {
			short = append(short, fmt.Sprintf("%s lacks %s", name(u), calendar.Periods[hole]))
		}
	}
	if short == nil {
		return nil
	}
	return fault.New("the panel has holes in %s of its %s, and the weights need every unit in every period: %s",
		num.Count(len(short)), num.Counted(len(heads), "unit"), num.Some(short)).In("unit").
		Try("add the rows, with 0 if a hole means none; or leave those units or periods out with `where`; " +
			"or set `design: did`, which allows holes")
}

// checkCohorts refuses a panel with too little to build a synthetic control from.
func checkCohorts(l *panel.Layout) error {
	p := planOf(l)
	switch controls := len(p.controls); {
	case len(p.cohorts) == 0:
		return fault.New("no unit adopts the treatment after a period in which it is seen untreated%s",
			study.DescribeLosses(l.Dropped)).In("time").
			Try("the periods run from %s to %s; check when units adopt", l.Periods[0], l.Periods[l.Never()-1])
	case controls == 0:
		return fault.New("no unit in the rows used is never treated, so there are no controls").In("unit").
			Try("add untreated units, or keep to the periods before the last ones adopt, with `where`. %s",
				panel.WithoutControls)
	case controls < max(fewestControls, len(p.cohorts)+1):
		return fault.New("there are only %s to stand in for %s, and placebos need at least %d",
			num.Counted(controls, "control"), num.Counted(len(p.cohorts), "cohort"),
			max(fewestControls, len(p.cohorts)+1)).In("unit").Try("add untreated units, or set `design: did`")
	case p.cohorts[0].start < fewestPeriods:
		first := p.cohorts[0].start
		return fault.New("the past is too short: %s has %s before treatment, and weights need at least %d",
			l.Names([]int32{int32(first)}), num.Counted(first, "period"), fewestPeriods).In("time").
			Try("add earlier periods, leave those units out with `where`, or set `design: did`")
	}
	return nil
}

// pathsOf returns an outcome by unit and period.
func pathsOf(s study.Study, outcome string) [][]float64 {
	l, y := layoutOf(s), s.Long.Table.Column(outcome).Values()
	return num.Map(len(l.Head), func(u int) []float64 {
		return num.Map(len(l.Rows), func(p int) float64 { return y[l.Rows[p][u]] })
	})
}

func unitName(s study.Study, u int32) string {
	return s.Long.Table.Column(s.Spec.Unit).Text(int(layoutOf(s).Head[u]))
}

func slow(s study.Study) string {
	const much = 3e10 // steps, which take about a minute
	p, steps := planOf(layoutOf(s)), 0.0
	for _, c := range p.cohorts {
		steps += float64(len(p.controls)) * float64(c.start) * float64(min(len(p.controls), c.start))
	}
	if steps*float64(p.placeboCount(s.Spec.Estimators[0])*len(s.Outcomes)) < much {
		return ""
	}
	return "Slow work: the weights are solved again for each cohort and placebo. " +
		"Longer periods, such as weeks, or a shorter past, kept with `where`, make it quicker."
}
