package study

import (
	"regexp"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A Use is one column that a study names, other than as a covariate.
type Use struct {
	Key, Column string
	Traits      Traits
}

// Traits say what a key asks of its column, and what the column means.
type Traits uint16

// The traits.
const (
	Numeric     Traits = 1 << iota // its values must be finite numbers
	Gappy                          // a row may lack it, so a gap neither drops the row nor is refused
	Exclusive                      // it cannot be a covariate, nor hold another exclusive role
	Free                           // it is not a role, so a glob may take it
	Groupable                      // though it is exclusive, `by` may name it
	Assigns                        // it says who was treated; if it is gappy, a gap means never
	Baseline                       // it was measured before treatment
	NamesUnit                      // it tells apart units that span several rows
	NotAdjusted                    // a graph never chooses it as a covariate
)

// Has reports whether the use has any of the traits.
func (u Use) Has(t Traits) bool { return u.Traits&t != 0 }

// Uses returns a Use for each of a key's columns that is given.
func Uses(key string, t Traits, columns ...string) (uses []Use) {
	for _, column := range columns {
		if column != "" {
			uses = append(uses, Use{key, column, t})
		}
	}
	return uses
}

// uses lists every column that a study names, other than as a covariate.
func (d *Design) uses(s spec.Spec) (all []Use) {
	add := func(key string, t Traits, columns ...string) { all = append(all, Uses(key, t, columns...)...) }
	add("treatment", Exclusive|Assigns, s.Treatment)
	column := Numeric | Exclusive
	if d.OutcomeAtEnd {
		column |= Gappy
	}
	outcome := column
	if s.Missing == AdjustGaps {
		outcome |= Gappy
	}
	for _, o := range s.Outcome {
		if o.Numerator == "" && !IsTimed(o) {
			add("outcome", outcome, o.Name)
		}
		add("outcome", column, o.Numerator, o.Denominator)
		add("outcome", column|Gappy, o.Time)
		add("outcome", 0, o.Start)
		add("outcome", Gappy|Exclusive, o.End, o.Event) // What a gap in these means depends on what they hold.
	}
	if d.Columns != nil {
		all = append(all, d.Columns(s)...)
	}
	add("fixed_effects", Exclusive|Groupable, s.FixedEffects...)
	add("cluster", 0, s.Cluster)
	add("second_cluster", 0, s.SecondCluster)
	add("strata", 0, s.Strata)
	add("weights", Numeric, s.Weights)
	add("crossfit.fold_column", 0, s.Crossfit.FoldColumn)
	add("id", Gappy|NotAdjusted, s.ID)
	for _, role := range allRoles {
		add("learners."+string(role), Numeric, role.Of(&s.Learners).Columns...)
	}
	add("by", Gappy|Free, s.By...)
	add("placebo.outcomes", Numeric|Gappy|Free|Baseline, s.Placebo.Outcomes...)
	add("placebo.treatments", Gappy|Free, s.Placebo.Treatments...)
	return all
}

// ColumnsWith lists the study's columns that have any of the traits.
func (d *Design) ColumnsWith(s spec.Spec, t Traits) (names []string) {
	for _, u := range d.uses(s) {
		if u.Has(t) {
			names = append(names, u.Column)
		}
	}
	return names
}

// UseWith returns the first of the study's columns that has the trait, or the zero Use.
func (d *Design) UseWith(s spec.Spec, t Traits) Use {
	for _, u := range d.uses(s) {
		if u.Has(t) {
			return u
		}
	}
	return Use{}
}

// Select returns those of the available columns that the study uses, in their order.
func (d *Design) Select(s spec.Spec, available []string) []string {
	wanted := map[string]bool{}
	covariates, _ := d.covariates(s, available) // Bind reports the problems, together with any others.
	for _, name := range covariates {
		wanted[name] = true
	}
	for _, u := range d.uses(s) {
		wanted[u.Column] = true
	}
	return slices.DeleteFunc(slices.Clone(available), func(name string) bool { return !wanted[name] })
}

// Named returns the columns that the study names in full, which need not exist.
func (d *Design) Named(s spec.Spec) []string {
	names := slices.DeleteFunc(slices.Concat(s.Covariates, s.Exclude, s.Categorical), glob.Is)
	for _, u := range d.uses(s) {
		names = append(names, u.Column)
	}
	return names
}

// rowLabel matches the names under which R's and pandas' row numbers arrive.
// In sorted data they predict the treatment, so no glob takes them.
var rowLabel = regexp.MustCompile(`^(unnamed_1|Unnamed: 0|__index_level_\d+__|__null_dask_index__)$`)

// covariates expands the study's names and globs.
func (d *Design) covariates(s spec.Spec, available []string) (names []string, problems []error) {
	barred, taken, used := map[string]bool{}, map[string]bool{}, d.uses(s)
	for _, u := range used {
		barred[u.Column] = barred[u.Column] || !u.Has(Free)
	}
	for _, pattern := range s.Exclude {
		matched := glob.Match(pattern, available)
		if len(matched) == 0 && !glob.Is(pattern) {
			problems = append(problems, unknownColumn("exclude", pattern, available))
		}
		for _, name := range matched {
			barred[name] = true
		}
	}
	for _, pattern := range s.Covariates {
		matched := glob.Match(pattern, available)
		role := slices.IndexFunc(used, func(u Use) bool { return u.Column == pattern && u.Has(Exclusive) })
		switch {
		case len(matched) == 0:
			problems = append(problems, unknownColumn("covariates", pattern, available))
		case role >= 0:
			clash := fault.New("%q is the %s, so it cannot also be a covariate", pattern, used[role].Key)
			problems = append(problems, clash.In("covariates").Try("remove it from `covariates`"))
			continue
		}
		for _, name := range matched {
			if !taken[name] && (name == pattern || !barred[name] && !rowLabel.MatchString(name)) {
				taken[name] = true
				names = append(names, name)
			}
		}
	}
	return names, problems
}

// Covariates returns those of the study's covariates that the names or globs under a key choose.
func (s Study) Covariates(key string, patterns []string) ([]*table.Column, error) {
	names, chosen := columnNames(s.X), map[string]bool{}
	for _, pattern := range patterns {
		matched := glob.Match(pattern, names)
		if len(matched) == 0 {
			return nil, fault.New("%s: %q is not among the covariates", key, pattern).In(key).
				Try("%s", fault.Suggest(pattern, names))
		}
		for _, name := range matched {
			chosen[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.X), func(c *table.Column) bool { return !chosen[c.Name()] }), nil
}

func unknownColumn(key, name string, available []string) error {
	if glob.Is(name) {
		return fault.New("%s: %q matches no column", key, name).In(key).Try("the columns are %s", fault.List(available))
	}
	hint := fault.Suggest(name, available)
	if !studyfile.IsList(key) {
		hint = fault.SuggestOne(name, available)
	}
	return fault.New("%s: the data has no column %q", key, name).In(key).Try("%s", hint)
}
