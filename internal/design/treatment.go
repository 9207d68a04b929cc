package design

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

const maxArms = 20

// A Treatment is an assignment, coded for analysis.
type Treatment struct {
	// Column numbers each unit's arm, with 0 for control, or holds a continuous dose.
	Column *table.Column
	// Arms are the levels as the data spells them, the control first. It is nil for a dose.
	Arms []result.Value
	// Compared are the arms that are compared with the control.
	Compared []int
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

// codeArms numbers the levels of c, which has no gaps or is only being checked.
// Treated and control name levels as the study does, or are empty.
func codeArms(c *table.Column, treated, control string) (Treatment, error) {
	if !fewValues(c, maxArms) {
		return Treatment{}, fault.New("%q has more than %d values, which is too many to be arms", c.Name(), maxArms).In("treatment").
			Try("band it with `derive`, or use `estimators: [partial]` if it is a dose")
	}
	codes, first := c.Groups()
	levels := num.Map(len(first), func(k int) string { return c.Text(int(first[k])) })
	if len(levels) < 2 {
		return Treatment{}, fault.New("%q has only the level %s in the rows used, so there is nothing to compare", c.Name(), fault.List(levels)).In("treatment").
			Try("check the column and any `where`")
	}
	base, only, err := chooseArms(c, levels, treated, control)
	if err != nil {
		return Treatment{}, err
	}
	t, place := Treatment{Column: c, Arms: []result.Value{valueAt(c, int(first[base]))}}, make([]float64, len(levels))
	for level := range levels {
		if level != base {
			if place[level] = float64(len(t.Arms)); only < 0 || only == level {
				t.Compared = append(t.Compared, len(t.Arms))
			}
			t.Arms = append(t.Arms, valueAt(c, int(first[level])))
		}
	}
	if c.Kind() != table.Binary || base != 0 {
		t.Column = table.Numbers(c.Name(), num.Map(len(codes), func(i int) float64 { return place[max(codes[i], 0)] }))
	}
	return t, nil
}

// chooseArms returns the control's level, and the treated one if the study names it or else -1.
func chooseArms(c *table.Column, levels []string, treated, control string) (base, only int, err error) {
	if only, err = findLevel(c, levels, "treated", treated); err != nil {
		return 0, 0, err
	}
	if base, err = findLevel(c, levels, "control", control); err != nil {
		return 0, 0, err
	}
	// Beside a level other than 0, such as 2, a 1 may be either arm.
	plainTreated := slices.IndexFunc(levels, func(level string) bool { on, _ := meaning(level); return on && level != "1" })
	plainControl := slices.IndexFunc(levels, func(level string) bool { on, plain := meaning(level); return plain && !on })
	switch two := len(levels) == 2; {
	case base >= 0 && base == only:
		return 0, 0, fault.New("`treated` and `control` are both %q", levels[base]).In("control").Try("name two different levels")
	case base >= 0:
	case two && only >= 0:
		base = 1 - only
	case two && c.Kind() == table.Category && plainControl < 0 && plainTreated >= 0:
		base = 1 - plainTreated
	case plainControl >= 0 && plainControl != only:
		base = plainControl
	case two:
		return 0, 0, fault.New("%q has the levels %s, and neither is plainly the treated one", c.Name(), fault.List(levels)).In("treatment").
			Try("add `treated: %s`", levels[1])
	default:
		return 0, 0, fault.New("%q has the levels %s, and none is plainly the control", c.Name(), fault.List(levels)).In("treatment").
			Try("add `control: %s`", levels[0])
	}
	return base, only, nil
}

// findLevel returns the level that a study key names, or -1 if it names none.
func findLevel(c *table.Column, levels []string, key, name string) (int, error) {
	if name == "" {
		return -1, nil
	}
	spelled := name
	treated, plain := meaning(name)
	switch number, err := strconv.ParseFloat(name, 64); {
	case c.Kind() == table.Category:
	case err == nil:
		spelled = table.Numbers("", []float64{number}).Text(0)
	case c.Kind() == table.Binary && plain: // The reader turns yes and no into 1 and 0.
		spelled = fmt.Sprint(num.Indicator(treated))
	}
	if k := slices.Index(levels, spelled); k >= 0 {
		return k, nil
	}
	return 0, fault.New("%s: %q has no level %q in the rows used", key, c.Name(), name).In(key).Try("its levels are %s", fault.List(levels))
}

// valueAt returns one cell, as a number where that loses nothing.
func valueAt(c *table.Column, i int) result.Value {
	const exact = 1 << 53
	if v := c.Values()[i]; (c.Kind() == table.Number || c.Kind() == table.Binary) && -exact < v && v < exact {
		return result.Num(v)
	}
	return result.Text(c.Text(i))
}

// stratify spreads t's arms evenly over the folds, and requires each in every training set.
func (s *Study) stratify(t Treatment) {
	if t.Arms != nil {
		s.Strata = num.Map(s.Len(), func(i int) int32 { return int32(t.Column.Values()[i]) })
		s.StrataNames = num.Map(len(t.Arms), func(k int) string { return fmt.Sprintf("the arm %s = %s", t.Column.Name(), t.Arms[k]) })
	}
}

// against returns A for comparing one arm with the control: 1, 0, or -1 in any other arm.
func (t Treatment) against(arm int) []float64 {
	if len(t.Arms) == 2 {
		return t.Column.Values()
	}
	return num.Map(t.Column.Len(), func(i int) float64 {
		switch int(t.Column.Values()[i]) {
		case arm:
			return 1
		case 0:
			return 0
		}
		return -1
	})
}

// by returns the key that tells one arm's estimates from another's, or nil if there are only two arms.
func (t Treatment) by(arm int) result.By {
	if len(t.Arms) <= 2 {
		return nil
	}
	return result.By{"arm": t.Arms[arm]}
}

func codeTwoArms(c *table.Column, sp spec.Spec) (Treatment, error) {
	if !fewValues(c, 2) {
		return Treatment{}, fault.New("the treatment %q has more than two levels, and the %s design compares two", c.Name(), sp.Design).In("treatment").
			Try("keep two of them with `where`, or derive a 0/1 column")
	}
	return codeArms(c, sp.Treated, sp.Control)
}
