package design

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// maxGroups is the most levels that a `by` column may have.
const maxGroups = 200

// An Input is the data that a study is bound to.
type Input struct {
	Frame
	Available []string // every column that the data has, read or not
	Keep      []int32  // the rows that pass the study's filter; nil is all
}

// Bind checks a valid spec against its data, drops the rows that it says to,
// and fills in its defaults. The study comes with the folds of its first split.
func Bind(in Input, sp spec.Spec) (Study, error) {
	d, err := Of(sp)
	if err != nil {
		return Study{}, err
	}
	sp.Design = d.Name
	covariates, problems := covariatesOf(sp, in.Available)
	if len(problems) > 0 || len(checkColumns(in, sp, covariates)) > 0 {
		return Study{}, CheckColumns(in, sp)
	}
	s := Study{Spec: sp, Frame: in.Frame, unfiltered: in.Table}
	if err := s.dropRows(in.Keep); err != nil {
		return Study{}, errors.Join(err, treatmentProblems(d, in, sp))
	}
	if err := s.assignRoles(covariates, in.Available); err != nil {
		return Study{}, errors.Join(err, treatmentProblems(d, in, sp))
	}
	if s, err = d.Bind(s); err != nil {
		return Study{}, err
	}
	s.unfiltered = nil
	s.fillDefaults()
	if err := s.checkResampling(); err != nil {
		return Study{}, err
	}
	return s.Split(0)
}

// CheckColumns reports what is wrong with the columns that a spec names. Unlike
// Bind, it takes a spec that is not valid, so that all problems can be told at once.
func CheckColumns(in Input, sp spec.Spec) error {
	covariates, problems := covariatesOf(sp, in.Available)
	problems = append(problems, checkColumns(in, sp, covariates)...)
	if d, err := Of(sp); err == nil {
		problems = append(problems, treatmentProblems(d, in, sp))
	}
	return errors.Join(problems...)
}

// Rebind binds an altered spec to the rows that s uses, leaving out any that lack a new role's value.
func (s Study) Rebind(sp spec.Spec) (Study, error) {
	rows := s.Rows()
	sp.Missing, sp.Where, sp.Exclude = "drop", "", nil
	sp.Categorical = slices.DeleteFunc(rows.Table.Names(), func(name string) bool { return !s.isCategorical(name) })
	rebound, err := Bind(Input{Frame: rows, Available: rows.Table.Names()}, sp)
	rebound.Rerun = true
	return rebound, err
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

func checkColumns(in Input, sp spec.Spec, covariates []string) (problems []error) {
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
	return problems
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

// dropRows applies the filter, then the rule for missing values, then drops rows of no weight.
func (s *Study) dropRows(filtered []int32) error {
	kept := slices.Repeat([]bool{filtered == nil}, s.Len())
	for _, i := range filtered {
		kept[i] = true
	}
	if s.Spec.Where != "" {
		s.countDropped("where", s.Spec.Where, num.Where(s.Len(), func(i int) bool { return !kept[i] }))
	}
	lose := func(reason, detail string, lost []int32) {
		if len(lost) > 0 {
			s.countDropped(reason, detail, lost)
		}
		for _, i := range lost {
			kept[i] = false
		}
	}
	var problems []error
	for _, u := range uses(s.Spec) {
		c := s.Table.Column(u.column)
		if u.traits&gappy != 0 || c.Missing() == 0 {
			continue
		}
		lacking := num.Where(s.Len(), func(i int) bool { return kept[i] && math.IsNaN(c.Values()[i]) })
		if s.Spec.Missing == "drop" {
			lose("missing", u.column, lacking)
		} else if len(lacking) > 0 {
			problems = append(problems, fault.New("%s: %q is missing in %s, first in row %d", u.key, u.column, num.Counted(len(lacking), "row"), s.Position(int(lacking[0]))+1).
				In(u.key).Try("add `missing: drop` to leave those rows out; the results will count them"))
		}
	}
	if w := s.Table.Column(s.Spec.Weights).Values(); s.Spec.Weights != "" {
		lose("zero_weight", s.Spec.Weights, num.Where(s.Len(), func(i int) bool { return kept[i] && w[i] == 0 }))
	}
	read := s.Len()
	if slices.Contains(kept, false) {
		s.Frame = s.take(num.Where(read, func(i int) bool { return kept[i] }))
	}
	if s.Len() == 0 {
		problems = append(problems, fault.New("no rows are left of the %s read%s", num.Count(read), describeLosses(s.Dropped)).In("where").
			Try("look at the data with `causal inspect`"))
	}
	return errors.Join(problems...)
}

func describeLosses(dropped []result.Dropped) (text string) {
	for _, d := range dropped {
		text += fmt.Sprintf("; %s (%s) took %s", d.Reason, d.Detail, num.Count(d.Rows))
	}
	return text
}

// countDropped records that the given rows of s are lost.
func (s *Study) countDropped(reason, detail string, lost []int32) {
	s.Dropped = append(slices.Clip(s.Dropped), result.Dropped{Reason: reason, Detail: detail, Rows: len(lost), Arms: s.CountArms(lost)})
}

// CountArms counts the given units, where nil is all, by the treatment as the
// data spells it. It returns nil if the treatment has too many values to be arms.
func (s Study) CountArms(units []int32) []result.Count {
	name := s.Spec.Treatment + s.Spec.FirstTreated // A study has only one of them.
	c := s.Table.Column(name)
	if c == nil || name == "" || !fewValues(c, maxArms) {
		return nil
	}
	codes, first := c.Groups()
	counts := num.Map(len(first), func(k int) result.Count { return result.Count{Arm: c.Text(int(first[k]))} })
	unnamed := 0
	for _, code := range num.Take(codes, units) {
		if code >= 0 {
			counts[code].Rows++
		} else {
			unnamed++
		}
	}
	if s.Spec.FirstTreated != "" && unnamed > 0 {
		counts = append(counts, result.Count{Arm: "never", Rows: unnamed})
	}
	return counts
}

func (s *Study) assignRoles(covariates, available []string) error {
	var problems []error
	s.Spec.Covariates = append([]string{}, covariates...)
	s.Spec.Exclude = slices.DeleteFunc(slices.Clone(s.Spec.Exclude), func(p string) bool { return len(Match(p, available)) == 0 })
	for _, name := range covariates {
		s.X = append(s.X, s.Column(name))
	}
	for _, o := range s.Spec.Outcome {
		outcome := Outcome{Name: o.Name, Y: s.Table.Column(o.Name)}
		if o.Numerator != "" {
			outcome.Y, outcome.Denominator = s.Table.Column(o.Numerator), s.Table.Column(o.Denominator)
		} else if fewValues(outcome.Y, 1) {
			problems = append(problems, fault.New("the outcome %q is %s in every row used, so nothing can have changed it", o.Name, outcome.Y.Text(0)).
				In("outcome").Try("check the column and any `where`"))
		}
		s.Outcomes = append(s.Outcomes, outcome)
	}
	if s.Spec.Weights != "" {
		s.Weights = scaled(s.Table.Column(s.Spec.Weights))
	}
	if s.Spec.Cluster != "" {
		var first []int32
		if s.Clusters, first = s.Table.Column(s.Spec.Cluster).Groups(); len(first) < 2 {
			problems = append(problems, fault.New("the cluster column %q has a single value", s.Spec.Cluster).In("cluster").
				Try("a variance needs at least two clusters, and a trustworthy one some dozens"))
		}
	}
	for _, name := range s.Spec.By {
		if !fewValues(s.Table.Column(name), maxGroups) {
			problems = append(problems, fault.New("by: %q has more than %d values", name, maxGroups).In("by").Try("band it into a few groups with `derive`"))
		}
	}
	return errors.Join(problems...)
}

func (s Study) isCategorical(name string) bool {
	return slices.ContainsFunc(s.Spec.Categorical, func(pattern string) bool { return len(Match(pattern, []string{name})) > 0 })
}

// Column returns the named column of the rows used, as levels if the study lists it as categorical.
func (s Study) Column(name string) *table.Column {
	c := s.Rows().Table.Column(name)
	if c == nil || c.Kind() == table.Category || !s.isCategorical(name) {
		return c
	}
	codes, first := c.Groups()
	values := num.Map(len(codes), func(i int) float64 {
		if codes[i] < 0 {
			return math.NaN()
		}
		return float64(codes[i])
	})
	return table.Categories(name, values, num.Map(len(first), func(k int) string { return c.Text(int(first[k])) }))
}

// fewValues reports whether c has at most that many distinct values.
func fewValues(c *table.Column, most int) bool {
	if c.Kind() == table.Binary && most >= 2 {
		return true
	}
	var seen []float64
	for _, v := range c.Values() {
		if !math.IsNaN(v) && !slices.Contains(seen, v) {
			if seen = append(seen, v); len(seen) > most {
				return false
			}
		}
	}
	return true
}
