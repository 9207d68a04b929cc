package design

import (
	"errors"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// CheckColumns reports what is wrong with the columns that a spec names. Unlike
// Bind, it takes a spec that is not valid, so that all problems can be told at once.
func CheckColumns(in Input, sp spec.Spec) error {
	_, err := checkColumns(in, sp)
	if d, unknown := Of(sp); unknown == nil {
		return errors.Join(err, treatmentProblems(d, in, sp))
	}
	return err
}

// treatmentProblems lets trouble with the treatment's levels be reported beside
// problems that stop the design from being bound.
func treatmentProblems(d Design, in Input, sp spec.Spec) error {
	c := in.Table.Column(sp.Treatment)
	if c == nil || c.Kind() != table.Category || !slices.Contains(d.Keys, "control") {
		return nil
	}
	if c = c.Take(in.Keep); len(c.Levels()) < 2 {
		return nil
	}
	_, err := codeArms(c, sp.Treated, sp.Control)
	return err
}

// checkColumns returns the covariates' names, and what is wrong with any column that sp names.
func checkColumns(in Input, sp spec.Spec) ([]string, error) {
	covariates, problems := covariatesOf(sp, in.Available)
	used := uses(sp)
	for k, u := range used {
		clash := slices.IndexFunc(used[:k], func(v use) bool {
			return v.column == u.column && v.key != u.key && (v.traits&u.traits&exclusive != 0 || v.traits&exclusive != 0 && u.traits&free != 0)
		})
		if clash >= 0 && (u.key != "by" || used[clash].key != "first_treated") {
			problems = append(problems, fault.New("%q is the %s, so it cannot also be in `%s`", u.column, used[clash].key, u.key).In(u.key).
				Try("choose another column"))
		}
	}
	for _, name := range covariates {
		used = append(used, use{"covariates", name, gappy})
	}
	for _, u := range used {
		if c := in.Table.Column(u.column); c == nil {
			problems = append(problems, unknownColumn(u.key, u.column, in.Available))
		} else if err := checkValues(in, u, c); err != nil {
			problems = append(problems, err)
		}
	}
	for _, pattern := range sp.Categorical {
		if len(Match(pattern, in.Available)) == 0 {
			problems = append(problems, unknownColumn("categorical", pattern, in.Available))
		}
	}
	return covariates, errors.Join(problems...)
}

func checkValues(in Input, u use, c *table.Column) error {
	switch {
	case c.Kind() == table.Unsupported:
		return fault.New("%s: the column %q is of a type that cannot be read", u.key, u.column).In(u.key).
			Try("convert it to numbers or text, or leave it out, with `exclude` if a glob takes it")
	case u.traits&numeric != 0 && c.Kind() == table.Category && len(c.Levels()) > 0:
		return fault.New("%s: %q must hold numbers, but holds the texts %s", u.key, u.column, fault.List(c.Levels())).In(u.key).
			Try("derive a number from it, as in `derive: {event: %s == %q}`, or list what means missing in `na_values`", u.column, c.Levels()[0])
	case u.traits&numeric != 0 && c.Kind() == table.Date:
		return fault.New("%s: %q must hold numbers, but holds dates", u.key, u.column).In(u.key).Try("derive a number from it")
	case c.Kind() == table.Binary || c.Kind() == table.Category:
		return nil
	}
	const huge = 1e150 // Its square is still finite.
	least := -huge
	if u.key == "weights" {
		least = 0
	}
	for i, v := range c.Values() {
		if v > huge || v < least {
			if _, kept := slices.BinarySearch(in.Keep, int32(i)); kept || in.Keep == nil {
				return fault.New("%s: %q is %v in row %d", u.key, u.column, v, in.Position(i)+1).In(u.key).
					Try("correct the value, or leave the row out with `where`")
			}
		}
	}
	return nil
}
