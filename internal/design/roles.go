package design

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/spec"
)

// A Role is something that a learner predicts.
type Role string

// The roles.
const (
	OutcomeRole    Role = "outcome"
	TreatmentRole  Role = "treatment"
	InstrumentRole Role = "instrument"
	MediatorRole   Role = "mediator"
)

var learnerRoles = []Role{OutcomeRole, TreatmentRole, InstrumentRole, MediatorRole}

func (r Role) of(l *spec.Learners) *spec.Learner {
	switch r {
	case TreatmentRole:
		return &l.Treatment
	case InstrumentRole:
		return &l.Instrument
	case MediatorRole:
		return &l.Mediator
	default:
		return &l.Outcome
	}
}

// A use is one column that a study names, other than as a covariate.
type use struct {
	key, column string
	traits
}

type traits uint8

const (
	numeric   traits = 1 << iota // its values must be finite numbers
	gappy                        // a row may lack it
	exclusive                    // it cannot be a covariate, nor hold another exclusive role
	free                         // it is not a role, so a glob may take it
)

func uses(s spec.Spec) (all []use) {
	add := func(key string, t traits, columns ...string) {
		for _, column := range columns {
			if column != "" {
				all = append(all, use{key, column, t})
			}
		}
	}
	add("treatment", exclusive, s.Treatment)
	for _, o := range s.Outcome {
		if o.Numerator == "" {
			add("outcome", numeric|exclusive, o.Name)
		}
		add("outcome", numeric|exclusive, o.Numerator, o.Denominator)
	}
	add("instrument", exclusive, s.Instrument...)
	add("mediator", exclusive, s.Mediator)
	add("outcome_before", numeric, s.OutcomeBefore...)
	add("time", 0, s.Time)
	add("unit", 0, s.Unit)
	add("first_treated", gappy|exclusive, s.FirstTreated)
	add("cluster", 0, s.Cluster)
	add("weights", numeric, s.Weights)
	add("crossfit.fold_column", 0, s.Crossfit.FoldColumn)
	add("id", gappy, s.ID)
	for _, role := range learnerRoles {
		add("learners."+string(role), numeric, role.of(&s.Learners).Columns...)
	}
	add("by", gappy|free, s.By...)
	add("placebo.outcomes", numeric|gappy|free, s.Placebo.Outcomes...)
	add("placebo.treatments", gappy|free, s.Placebo.Treatments...)
	return all
}

// Select returns those of the available columns that the study uses, in their order.
func Select(s spec.Spec, available []string) []string {
	wanted := map[string]bool{}
	covariates, _ := covariatesOf(s, available) // Bind reports the problems, together with any others.
	for _, name := range covariates {
		wanted[name] = true
	}
	for _, u := range uses(s) {
		wanted[u.column] = true
	}
	return slices.DeleteFunc(slices.Clone(available), func(name string) bool { return !wanted[name] })
}

// Named returns the columns that the study names in full, which need not exist.
func Named(s spec.Spec) []string {
	names := slices.DeleteFunc(slices.Concat(s.Covariates, s.Exclude, s.Categorical), isGlob)
	for _, u := range uses(s) {
		names = append(names, u.column)
	}
	return names
}

// rowLabel matches the names under which R's and pandas' row numbers arrive.
// In sorted data they predict the treatment, so no glob takes them.
var rowLabel = regexp.MustCompile(`^(unnamed_1|Unnamed: 0|__index_level_\d+__|__null_dask_index__)$`)

// covariatesOf expands the study's names and globs.
func covariatesOf(s spec.Spec, available []string) (names []string, problems []error) {
	barred, taken, used := map[string]bool{}, map[string]bool{}, uses(s)
	for _, u := range used {
		barred[u.column] = barred[u.column] || u.traits&free == 0
	}
	for _, pattern := range s.Exclude {
		matched := Match(pattern, available)
		if len(matched) == 0 && !isGlob(pattern) {
			problems = append(problems, unknownColumn("exclude", pattern, available))
		}
		for _, name := range matched {
			barred[name] = true
		}
	}
	for _, pattern := range s.Covariates {
		matched := Match(pattern, available)
		role := slices.IndexFunc(used, func(u use) bool { return u.column == pattern && u.traits&exclusive != 0 })
		switch {
		case len(matched) == 0:
			problems = append(problems, unknownColumn("covariates", pattern, available))
		case role >= 0:
			problems = append(problems, fault.New("%q is the %s, so it cannot also be a covariate", pattern, used[role].key).
				In("covariates").Try("remove it from `covariates`"))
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

// Match returns the name equal to pattern or, failing that, the names that it matches as a glob.
func Match(pattern string, names []string) []string {
	if slices.Contains(names, pattern) {
		return []string{pattern}
	}
	// A slash is an ordinary letter in a column's name, but not to path.Match.
	plain := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		matches, _ := path.Match(plain(pattern), plain(name))
		return !matches
	})
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

func unknownColumn(key, name string, available []string) error {
	if isGlob(name) {
		return fault.New("%s: %q matches no column", key, name).In(key).Try("the columns are %s", fault.List(available))
	}
	return fault.New("%s: the data has no column %q", key, name).In(key).Try("%s", fault.Suggest(name, available))
}
