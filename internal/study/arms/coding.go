// Package arms is what the designs that compare arms share: coding a
// treatment's levels, propensities, and the estimators of one arm against another.
package arms

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// Control is the key that names the control's level.
var Control = study.Key{Name: "control"}

// Bind codes a treatment with levels, and fills in the estimand and the estimators.
func Bind(s study.Study, defaults ...string) (study.Study, error) {
	sp := &s.Spec
	t, err := Code(s.Table.Column(sp.Treatment), sp.Treated, sp.Control)
	if err != nil {
		return s, err
	}
	s.Treatment = t
	s.Stratify(t)
	Record(sp, t)
	if len(sp.Estimators) == 0 {
		sp.Estimators = defaults
	}
	if sp.Estimand == "" || sp.Estimand == study.Slope && slices.Equal(sp.Estimators, []string{Partial}) {
		sp.Estimand = string(estimators.ATE)
	}
	p := study.Problems{bindQuantiles(&s)}
	if _, known := populations[study.Population(*sp)]; !known {
		what := fmt.Sprintf("the %s design cannot estimate the %s of a treatment with arms", sp.Design, sp.Estimand)
		p.Refuse("estimand", what, "choose ate, att, atc or ato")
	}
	if len(t.Arms) > 2 && slices.Contains(sp.By, interpret.ArmKey) {
		p.Refuse("by", `by: the results use the key "arm" for the treatment's arms`,
			"copy the column to another name with `derive`")
	}
	return s, p.Err()
}

// Key tells one arm's effects from the others'. It is nil where there is no other.
func Key(t study.Treatment, arm int) result.By {
	if len(t.Arms) <= 2 {
		return nil
	}
	return result.By{interpret.ArmKey: t.Arms[arm]}
}

// Record fills in a spec's control level and, if one arm is compared with it, the treated level.
func Record(sp *spec.Spec, t study.Treatment) {
	sp.Control = t.Arms[0].String()
	if len(t.Compared) == 1 {
		sp.Treated = t.Arms[t.Compared[0]].String()
	}
}

// ValidateLevels is the [study.Design.ValidateLevels] of a design whose treatment may have arms.
func ValidateLevels(in study.Input, sp spec.Spec) error {
	c := in.Table.Column(sp.Treatment)
	if c == nil || c.Kind() != table.Category {
		return nil
	}
	if c = c.Take(in.Keep); len(c.Levels()) < 2 {
		return nil
	}
	_, err := Code(c, sp.Treated, sp.Control)
	return err
}

// Code numbers the levels of c, which has no gaps or is only being checked.
// Treated and control name levels as the study does, or are empty.
func Code(c *table.Column, treated, control string) (study.Treatment, error) {
	t := study.Treatment{Column: c}
	if !study.FewValues(c, study.MaxArms) {
		hint := "band it with `derive`"
		if c.Kind() == table.Number {
			hint += ", or if it is a dose leave out `treated`, `control`, `estimand`, `estimators` and `categorical`"
		}
		return t, fault.New("%q has more than %d values, which is too many to be arms", c.Name(), study.MaxArms).
			In("treatment").Try("%s", hint)
	}
	codes, first := c.Groups()
	levels := num.Map(len(first), func(k int) string { return study.ValueAt(c, int(first[k])).String() })
	if len(levels) < 2 {
		return t, fault.New("%q has only the level %s in the rows used, so there is nothing to compare",
			c.Name(), fault.List(levels)).In("treatment").Try("check the column and any `where`")
	}
	base, only, err := chooseArms(c, levels, treated, control)
	if err != nil {
		return t, err
	}
	t.Arms = []result.Value{study.ValueAt(c, int(first[base]))}
	place := make([]float64, len(levels))
	for level := range levels {
		if level == base {
			continue
		}
		place[level] = float64(len(t.Arms))
		if only < 0 || only == level {
			t.Compared = append(t.Compared, len(t.Arms))
		}
		t.Arms = append(t.Arms, study.ValueAt(c, int(first[level])))
	}
	if c.Kind() != table.Binary || base != 0 {
		t.Column = table.Numbers(c.Name(), num.Map(len(codes), func(i int) float64 { return place[max(codes[i], 0)] }))
	}
	return t, nil
}

// CodeTwo is [Code] for a design that compares exactly two arms.
func CodeTwo(c *table.Column, sp spec.Spec) (study.Treatment, error) {
	if !study.FewValues(c, 2) {
		return study.Treatment{}, fault.New("the treatment %q has more than two levels, and the %s design compares two",
			c.Name(), sp.Design).In("treatment").
			Try("to set one level against all the rest, use `derive: {flag: %s == %q}` and name that as the "+
				"treatment, with no `treated`; or keep two levels with `where`", c.Name(), cmp.Or(sp.Treated, "LEVEL"))
	}
	return Code(c, sp.Treated, sp.Control)
}

// meaning reports whether a level plainly means treated or control, and which.
func meaning(level string) (treated, plain bool) {
	switch strings.ToLower(level) {
	case "treated", "treatment":
		return true, true
	case "untreated", "control":
		return false, true
	}
	return cell.Switch(level)
}

func plainlyTreated(level string) bool {
	treated, _ := meaning(level)
	return treated && level != "1" // Beside a level other than 0, such as 2, a 1 may be either arm.
}

func plainlyControl(level string) bool {
	treated, plain := meaning(level)
	return plain && !treated
}

// chooseArms returns the control's level, and the treated one if the study names it or else -1.
func chooseArms(c *table.Column, levels []string, treated, control string) (base, only int, err error) {
	if c.Kind() == table.Binary && control == "0" && treated == "1" {
		return 0, 1, nil // Whatever the codes of its labels, these are the values.
	}
	if only, err = FindLevel(c, levels, "treated", treated); err != nil {
		return 0, 0, err
	}
	if base, err = FindLevel(c, levels, "control", control); err != nil {
		return 0, 0, err
	}
	plainTreated, plainControl := slices.IndexFunc(levels, plainlyTreated), slices.IndexFunc(levels, plainlyControl)
	zero := -1
	if c.Kind() != table.Category && c.Labels() != nil {
		zero, _ = FindLevel(c, levels, "control", "0")
	}
	switch two := len(levels) == 2; {
	case base >= 0 && base == only:
		return 0, 0, fault.New("`treated` and `control` are both %q", levels[base]).In("control").
			Try("name two different levels")
	case base >= 0:
	case two && only >= 0:
		base = 1 - only
	case two && (c.Kind() == table.Category || c.Labels() != nil) && plainControl < 0 && plainTreated >= 0:
		base = 1 - plainTreated
	case plainControl >= 0 && plainControl != only:
		base = plainControl
	case zero >= 0 && zero != only: // Its label does not say otherwise.
		base = zero
	case two:
		return 0, 0, fault.New("%q has the levels %s, and neither is plainly the treated one",
			c.Name(), fault.List(levels)).In("treatment").Try("add `treated: %s`", levels[1])
	default:
		return 0, 0, fault.New("%q has the levels %s, and none is plainly the control",
			c.Name(), fault.List(levels)).In("treatment").Try("add `control: %s`", levels[0])
	}
	return base, only, nil
}

// FindLevel returns the level that a study key names, or -1 if it names none.
func FindLevel(c *table.Column, levels []string, key, name string) (int, error) {
	if name == "" {
		return -1, nil
	}
	all := level.Of(c)
	found, err := all.Find(name)
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		return -1, problem.In(key)
	}
	if treated, plain := meaning(name); found < 0 && plain && c.Kind() == table.Binary {
		found = meaningAlike(all, treated)
	}
	if found >= 0 {
		if k := slices.Index(levels, study.ValueAt(c, int(all.First[found])).String()); k >= 0 {
			return k, nil
		}
	}
	return -1, fault.New("%s: %q has no level %q in the rows used", key, c.Name(), name).In(key).
		Try("its levels are %s", fault.List(levels))
}

// meaningAlike returns the level of a 0/1 column that means treated, or control, or else -1. The reader turns yes
// and no into 1 and 0, but a label may give either code either meaning.
func meaningAlike(levels level.Set, treated bool) int {
	names := levels.Names()
	for k, name := range names {
		if means, plain := meaning(name); plain && name != levels.Text(k) && len(names) == 2 {
			if means == treated {
				return k
			}
			return 1 - k
		}
	}
	found, _ := levels.Find(fmt.Sprint(num.Indicator(treated)))
	return found
}

// Indicator returns a column that is 1 where c has the value, and otherwise 0.
func Indicator(name string, c *table.Column, value int) *table.Column {
	values := c.Values()
	return table.Numbers(name, num.Map(len(values), func(i int) float64 {
		return num.Indicator(values[i] == float64(value))
	}))
}

// CodeUptake codes a treatment that something else nudges, as two arms or as a dose.
// Two numbers other than 0 and 1 are arms only if twoAreArms.
func CodeUptake(s *study.Study, twoAreArms bool) (err error) {
	c := s.Table.Column(s.Spec.Treatment)
	named := s.Spec.Treated != "" || s.Spec.Control != "" || s.IsCategorical(c.Name())
	if c.Kind() == table.Number && !named && !study.FewValues(c, 1) && (!twoAreArms || !study.FewValues(c, 2)) {
		s.Treatment = study.Treatment{Column: c}
		return nil
	}
	if s.Treatment, err = CodeTwo(c, s.Spec); err == nil {
		Record(&s.Spec, s.Treatment)
	}
	return err
}
