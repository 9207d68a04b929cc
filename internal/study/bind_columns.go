package study

import (
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// CheckColumns reports what is wrong with the columns that a spec names. Unlike
// Bind, it takes a spec that is not valid, so that all problems can be told at once.
func (d *Design) CheckColumns(in Input, sp spec.Spec) error {
	_, err := d.checkColumns(in, sp)
	return errors.Join(err, d.checkLevels(in, sp))
}

func (d *Design) checkLevels(in Input, sp spec.Spec) error {
	if d.ValidateLevels == nil {
		return nil
	}
	return d.ValidateLevels(in, sp)
}

// checkColumns returns the covariates' names, and what is wrong with any column that sp names.
func (d *Design) checkColumns(in Input, sp spec.Spec) ([]string, error) {
	covariates, problems := d.covariates(sp, in.Available)
	used := d.uses(sp)
	for k, u := range used {
		if j := slices.IndexFunc(used[:k], u.clashes); j >= 0 {
			clash := fault.New("%q is the %s, so it cannot also be in `%s`", u.Column, used[j].Key, u.Key)
			problems = append(problems, clash.In(u.Key).Try("choose another column"))
		}
	}
	for _, u := range append(used, Uses("covariates", Gappy, covariates...)...) {
		if c := in.Table.Column(u.Column); c == nil {
			problems = append(problems, unknownColumn(u.Key, u.Column, in.Available))
		} else {
			problems = append(problems, checkValues(in, u, c))
		}
	}
	for _, pattern := range sp.Categorical {
		if len(glob.Match(pattern, in.Available)) == 0 {
			problems = append(problems, unknownColumn("categorical", pattern, in.Available))
		}
	}
	return covariates, errors.Join(problems...)
}

// clashes reports whether u takes a column that an earlier use keeps to itself.
func (u Use) clashes(earlier Use) bool {
	if earlier.Column != u.Column || earlier.Key == u.Key || u.Key == "by" && earlier.Has(Groupable) {
		return false
	}
	return earlier.Has(Exclusive) && u.Has(Exclusive|Free)
}

func checkValues(in Input, u Use, c *table.Column) error {
	switch levels := c.Levels(); {
	case c.Kind() == table.Unsupported:
		return fault.New("%s: the column %q is of a type that cannot be read", u.Key, u.Column).In(u.Key).
			Try("convert it to numbers or text, or leave it out, with `exclude` if a glob takes it")
	case u.Has(Numeric) && c.Kind() == table.Category && len(levels) > 0:
		return fault.New("%s: %q must hold numbers, but holds the texts %s", u.Key, u.Column, fault.List(levels)).
			In(u.Key).
			Try("derive a number from it, as in `derive: {event: %s == %q}`, or list what means missing in `na_values`",
				u.Column, levels[0])
	case u.Has(Numeric) && c.Kind() == table.Date:
		return fault.New("%s: %q must hold numbers, but holds dates", u.Key, u.Column).In(u.Key).
			Try("derive a number from it")
	case c.Kind() == table.Binary || c.Kind() == table.Category:
		return nil
	}
	const huge = 1e150 // Its square is still finite.
	least := -huge
	if u.Key == "weights" {
		least = 0
	}
	isOnset := u.Has(Assigns) && u.Has(Gappy) // Any time after the last means never.
	const tiny = 1e-140                       // Its square does not round to zero.
	if u.Key != "weights" && isWithin(c, tiny) {
		return fault.New("%s: all of %q is within %v of zero, too small to compute with", u.Key, u.Column, tiny).
			In(u.Key).Try("rescale it, as in `derive: {scaled: %s * 1e150}`", u.Column)
	}
	for i, v := range c.Values() {
		if (v > huge && !isOnset || v < least) && num.Among(in.Keep, i) {
			return fault.New("%s: %q is %v in row %d", u.Key, u.Column, v, in.Position(i)+1).In(u.Key).
				Try("correct the value, or leave the row out with `where`")
		}
	}
	return nil
}

// isWithin reports whether a column varies, and only within a bound of zero.
func isWithin(c *table.Column, bound float64) bool {
	if slices.ContainsFunc(c.Values(), func(v float64) bool { return num.Finite(v) && math.Abs(v) >= bound }) {
		return false
	}
	low, high := extent(c)
	return low < high
}
