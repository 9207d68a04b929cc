// Package switchback suits an experiment to arms that take turns in time.
package switchback

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Offer returns the design with the key `switchback` and its check.
func Offer(inner *study.Design) *study.Design {
	d := *inner
	d.Keys = append(slices.Clip(d.Keys), study.Key{Name: "switchback"})
	d.Checks = append(slices.Clip(d.Checks), carryoverCheck)
	d.Columns = func(sp spec.Spec) (uses []study.Use) {
		if inner.Columns != nil {
			uses = inner.Columns(sp)
		}
		return slices.Concat(uses,
			study.Uses("switchback.period", study.NotAdjusted, sp.Switchback.Period),
			study.Uses("switchback.unit", study.Free, sp.Switchback.Unit),
			study.Uses("switchback.time", study.NotAdjusted, sp.Switchback.Time))
	}
	d.Validate = func(sp spec.Spec) error { return errors.Join(validate(sp), inner.Validate(sp)) }
	d.Bind = func(s study.Study) (_ study.Study, err error) {
		if Is(s.Spec) {
			if s, err = bind(s); err != nil {
				return s, err
			}
		}
		if s, err = inner.Bind(s); err == nil && Is(s.Spec) && !study.FewValues(s.Treatment.Column, study.MaxArms) {
			err = fault.New("a switchback alternates arms, and %q is a dose", s.Spec.Treatment).In("switchback").
				Try("remove `switchback`, and name the period as `cluster`")
		}
		return s, err
	}
	d.Describe = func(s study.Study) study.Description { return describe(s, inner.Describe(s)) }
	d.Narrow = func(sp spec.Spec) spec.Spec {
		sp.Switchback.Washout = "" // What is narrowed has lost those rows already.
		return inner.Narrow(sp)
	}
	d.Permute = func(s study.Study, seed num.Seed) study.Study {
		clusters := s.Clusters
		if Is(s.Spec) {
			s.Clusters = Turns(s.Table, s.Spec).Of
		}
		s = inner.Permute(s, seed)
		s.Clusters = clusters
		return s
	}
	return &d
}

// Is reports whether a study is of a switchback.
func Is(sp spec.Spec) bool { return sp.Switchback != spec.Switchback{} }

func validate(sp spec.Spec) error {
	var p study.Problems
	if !Is(sp) {
		return nil
	}
	k := sp.Switchback
	if k.Period == "" {
		p.Refuse("switchback", "a switchback needs its `period`",
			"name the column of the stretches of time that were each given an arm, as in {period: window}")
	}
	if k.Washout != "" {
		_, _, err := parseWashout(k.Washout)
		p.Add(err)
		if k.Time == "" {
			p.Refuse("switchback.washout", "a washout needs each row's time", "add `time` beside it, with that column")
		}
	}
	if sp.Strata != "" {
		p.Refuse("strata", "a switchback is no survey, and has no `strata`", "list the column among the `covariates`")
	}
	return p.Err()
}

var (
	duration = regexp.MustCompile(`^([0-9]*\.?[0-9]+) *([a-z]*)$`)
	// perDay counts each unit of time in a day.
	perDay = map[string]float64{
		"s": 86400, "sec": 86400, "second": 86400, "m": 1440, "min": 1440, "minute": 1440,
		"h": 24, "hour": 24, "d": 1, "day": 1,
	}
)

// parseWashout returns a plain number as it is, and a length with a unit in days.
func parseWashout(text string) (length float64, hasUnit bool, err error) {
	if parts := duration.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		length, _ = strconv.ParseFloat(parts[1], 64)
		if parts[2] == "" {
			return length, false, nil
		}
		if count := cmp.Or(perDay[parts[2]], perDay[strings.TrimSuffix(parts[2], "s")]); count > 0 && parts[2] != "ms" {
			return length / count, true, nil
		}
	}
	return 0, false, fault.New("the washout %q is no length of time", text).In("switchback.washout").
		Try("write it as 90s, 10m, 2h or 1d, or as a plain number if the time is one")
}

// bind checks the turns, clusters the errors by period unless the study says otherwise, and leaves out the washout.
func bind(s study.Study) (study.Study, error) {
	if study.FewValues(s.Table.Column(s.Spec.Switchback.Period), 1) {
		return s, fault.New("the period %q has a single value", s.Spec.Switchback.Period).In("switchback.period").
			Try("name the column of the stretches of time that were each given an arm")
	}
	c, err := scheduleOf(s)
	if err == nil {
		err = c.check(s)
	}
	if err != nil {
		return s, err
	}
	if s.Spec.Cluster == "" {
		s.Spec.Cluster = s.Spec.Switchback.Period
		s.Clusters, _ = s.Table.Column(s.Spec.Cluster).Groups()
	} else if !c.NestedIn(s.Clusters) {
		return s, fault.New("the rows of one period share their arm, but lie in several clusters of %q",
			s.Spec.Cluster).In("cluster").
			Try("remove `cluster` to cluster by period, or name something that holds whole periods, such as the day")
	}
	if s.Spec.Switchback.Washout == "" {
		return s, nil
	}
	return washOut(s, c)
}

// washOut drops the start of every period, whether or not the arm changed, so that chance has no say in what is kept.
func washOut(s study.Study, c schedule) (study.Study, error) {
	const key, rounding = "switchback.washout", 1e-9
	k := s.Spec.Switchback
	length, hasUnit, _ := parseWashout(k.Washout)
	switch kind := s.Table.Column(k.Time).Kind(); {
	case kind == table.Category:
		return s, fault.New("the time %q is text, from which no washout can be measured", k.Time).In(key).
			Try("give it as a date with its time of day, or as a number")
	case kind == table.Date && !hasUnit && length > 0:
		return s, fault.New("the washout %s has no unit, and %q holds dates", k.Washout, k.Time).In(key).
			Try("write %[1]sm for minutes, %[1]sh for hours or %[1]sd for days", k.Washout)
	case kind != table.Date && hasUnit:
		return s, fault.New("the washout is %s, but %q holds numbers of no known unit", k.Washout, k.Time).In(key).
			Try("give a plain number, in that column's unit")
	}
	starts := c.starts(s)
	early := func(i int) bool { return c.times[i]-starts[c.Of[i]] < length-rounding }
	kept := num.Where(s.Len(), func(i int) bool { return !early(i) })
	if len(kept) == 0 {
		return s, fault.New("a washout of %s leaves no row of any period", k.Washout).In(key).
			Try("make it shorter than a period")
	}
	s.CountDropped("washout", k.Washout, num.Where(s.Len(), early))
	s.Note("The washout left out the first %s of every period, counted from its first row: %s of %s.",
		k.Washout, num.Count(s.Len()-len(kept)), num.Counted(s.Len(), "row"))
	return s.Take(kept), nil
}

func describe(s study.Study, d study.Description) study.Description {
	if !Is(s.Spec) {
		return d
	}
	k, lasts := s.Spec.Switchback, "does not last into the next"
	if k.Washout != "" {
		lasts = "is gone within the washout of the next"
	}
	assumption := "The effect of one period's arm " + lasts
	within := ""
	if k.Unit != "" {
		assumption, within = assumption+", and does not reach another "+k.Unit, " within each "+k.Unit
	}
	d.Method += fmt.Sprintf(" The experiment was a switchback, in which each %s%s was given an arm.", k.Period, within)
	d.Assumptions = slices.Clone(d.Assumptions)
	for j, stated := range d.Assumptions {
		if stated == study.NoInterference {
			d.Assumptions[j] = assumption + "."
		}
	}
	return d
}
