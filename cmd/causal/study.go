package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/studyfile"
	"github.com/causal/causal/pipeline"
)

// A keyFlag is a flag that stands for a study key.
type keyFlag struct {
	key, usage string
	list       bool // it takes several values, separated by commas
}

func (k keyFlag) name() string {
	return strings.ReplaceAll(k.key[strings.LastIndex(k.key, ".")+1:], "_", "-")
}

var keyFlags = []keyFlag{
	{"data", "read this `SOURCE` in place of the study's data", false},
	{"treatment", "the treatment's `COLUMN`", false},
	{"outcome", "the outcomes' `COLUMNS`", true},
	{"covariates", "the `COLUMNS` or globs to adjust for; '' for none", true},
	{"design", "the `DESIGN`: adjustment, experiment, iv, did or frontdoor", false},
	{"treated", "the treated `LEVEL`, where it isn't plain", false},
	{"control", "the `LEVEL` that the others are compared with", false},
	{"estimand", "`WHOSE` effect: ate, att, atc or ato", false},
	{"estimators", "the `ESTIMATORS`; the first is primary", true},
	{"learners", "the `KIND` of learner for every role", false},
	{"where", "keep the rows that this `EXPRESSION` accepts", false},
	{"missing", "the `RULE` for rows that lack a role's value: refuse or drop", false},
	{"cluster", "the `COLUMN` of clusters", false},
	{"weights", "the `COLUMN` of sampling weights", false},
	{"by", "also estimate within the levels of these `COLUMNS`", true},
	{"instrument", "iv: the instruments' `COLUMNS`", true},
	{"outcome_before", "did: the outcomes' `COLUMNS` before treatment", true},
	{"time", "did: the period's `COLUMN`", false},
	{"unit", "did: the unit's `COLUMN`", false},
	{"first_treated", "did: the `COLUMN` of first treated periods", false},
	{"mediator", "frontdoor: the mediator's `COLUMN`", false},
	{"graph", "a causal graph's `FILE`", false},
	{"title", "the report's heading, as `TEXT`", false},
	{"crossfit.seed", "the `NUMBER` that everything random derives from", false},
	{"fail_on", "exit 3 if one of these `CHECKS` fails", true},
}

// addStudyFlags adds the flags that make or alter a study.
func addStudyFlags(flags *pflag.FlagSet) { addKeyFlags(flags, slices.Concat(keyFlags, readFlags)) }

func addKeyFlags(flags *pflag.FlagSet, keys []keyFlag) {
	flags.SortFlags = false
	for _, k := range keys {
		if k.list {
			flags.StringSlice(k.name(), nil, k.usage)
		} else {
			flags.String(k.name(), "", k.usage)
		}
	}
	flags.StringArray("set", nil, "set any study key: `KEY=VALUE`, the key dotted and the value as YAML; repeatable")
}

// applyStudyFlags alters a study by the flags that were given, with --set last.
func applyStudyFlags(flags *pflag.FlagSet, file *studyfile.File) error {
	return applyKeyFlags(flags, slices.Concat(keyFlags, readFlags), file)
}

func applyKeyFlags(flags *pflag.FlagSet, keys []keyFlag, file *studyfile.File) error {
	var problems []error
	for _, k := range keys {
		flag := flags.Lookup(k.name())
		if !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = slices.Clone(list.GetSlice())
			for j, value := range values {
				values[j] = strings.TrimSpace(value)
			}
		}
		problems = append(problems, file.SetText("--"+k.name(), k.key, values...))
	}
	assignments, err := flags.GetStringArray("set")
	for _, assignment := range assignments {
		problems = append(problems, file.Set(assignment))
	}
	return errors.Join(append(problems, err)...)
}

// loadStudy returns the study that a command's argument and flags describe.
// The argument is a study file or, with the roles given as flags, the data.
func loadStudy(cmd *cobra.Command, c *console, argument string) (*studyfile.File, error) {
	file, flags := &studyfile.File{}, cmd.Flags()
	var err error
	switch extension := strings.ToLower(filepath.Ext(argument)); {
	case extension == ".yaml" || extension == ".yml" || extension == ".json" && !flags.Changed("outcome"):
		if file, err = studyfile.Load(argument); file == nil {
			return nil, err
		}
	case !flags.Changed("outcome") && !flags.Changed("set"):
		return nil, fault.New("this is not a study file (.yaml), and no --outcome is given").At("%s", argument).
			Try("add --treatment, --outcome and --covariates, or write a study with `causal init %s`", argument)
	default:
		file.Spec.Data = argument
	}
	if err = errors.Join(err, applyStudyFlags(flags, file)); err != nil {
		return nil, errors.Join(err, file.Locate(otherProblems(cmd.Context(), c, file, err)))
	}
	return file, nil
}

// otherProblems finds what else is wrong with a study that could not be wholly
// read, leaving out the echoes of the problems already found.
func otherProblems(ctx context.Context, c *console, file *studyfile.File, found error) error {
	var problems []error
	for _, problem := range fault.All(pipeline.Validate(ctx, file.Spec, pipeline.Options{Stdin: c.in})) {
		echo := slices.ContainsFunc(fault.All(found), func(f *fault.Error) bool {
			return f.Key == problem.Key || strings.Contains(f.Hint, `"`+problem.Key+`"`)
		})
		if !echo && (problem.Key != "" || studyfile.IsPath(file.Spec.Data)) {
			problems = append(problems, problem)
		}
	}
	return errors.Join(problems...)
}
