package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/spec"
)

// A keyFlag is a flag that stands for a study key.
type keyFlag struct {
	key, usage string
	list       bool // it takes several values, separated by commas
}

func flagName(key string) string {
	return strings.ReplaceAll(key[strings.LastIndex(key, ".")+1:], "_", "-")
}

// The keys that decisions share with run.
var (
	whereKey   = keyFlag{"where", "keep the rows that this `EXPRESSION` accepts", false}
	clusterKey = keyFlag{"cluster", "the `COLUMN` that groups rows which were treated or sampled together", false}
	levelKey   = keyFlag{"level", "the intervals' confidence `LEVEL` (default 0.95)", false}
	seedKey    = keyFlag{"crossfit.seed", "the `NUMBER` that everything random derives from (default 1)", false}
)

// studyFlags make or alter a study.
var studyFlags = slices.Concat(roleFlags, designFlags(), optionFlags)

var roleFlags = []keyFlag{
	{"data", "read this `SOURCE` in place of the study's data", false},
	{"design", "the `DESIGN`: " + strings.Join(design.Names(), ", ") + " (default " + design.All[0].Name + ")", false},
	{"treatment", "the `COLUMN` that says who was treated", false},
	{"outcome", "the `COLUMNS` that the treatment may change", true},
	{"covariates", "the `COLUMNS` or globs to adjust for, all from before the treatment; '' for none", true},
	{"exclude", "`COLUMNS` or globs that no covariate glob may take", true},
	{"treated", "the treated `LEVEL`, where it isn't 1, true or yes", false},
	{"control", "the `LEVEL` that the others are compared with", false},
}

// designFlags stand for the keys that only some designs take.
func designFlags() (flags []keyFlag) {
	for _, key := range design.Keys() {
		if key.Flag != "" {
			taking := design.Taking(key.Name)
			names := num.Map(len(taking), func(k int) string { return taking[k].Name })
			flags = append(flags, keyFlag{key.Name, strings.Join(names, ", ") + ": " + key.Flag, key.List})
		}
	}
	return flags
}

var optionFlags = []keyFlag{
	{"graph", "a causal graph's `FILE`, or its text", false},
	whereKey,
	{"missing", "a `RULE` for gaps: refuse (default), drop, complete (covariates' too), adjust (outcomes')", false},
	clusterKey,
	{"weights", "the `COLUMN` of sampling weights", false},
	{"id", "a `COLUMN` to copy to the output's rows", false},
	{"by", "also estimate within the levels of these `COLUMNS`", true},
	{"estimand", "`WHOSE` effect: ate, att, atc or ato; or quantile", false},
	{"estimators", "the `ESTIMATORS`; the first is primary", true},
	{"learners", "the `KIND` of learner for every role (default auto)", false},
	{"crossfit.folds", "cross-fit in `N` folds; 1 fits and predicts in sample", false},
	levelKey,
	seedKey,
	{"title", "the report's heading, as `TEXT`", false},
	{"digits", "show effects to `N` decimals", false},
	{"fail_on", "exit 3 if one of these `CHECKS` fails", true},
}

// readFlags settle what a data file leaves ambiguous.
var readFlags = []keyFlag{
	{"na_values", "more `SPELLINGS` of a missing value", true},
	{"categorical", "`COLUMNS` or globs whose numbers are codes, to treat as levels", true},
	{"read.format", "the `FORMAT`: csv, parquet, arrow, jsonl, xlsx or stata", false},
	{"read.separator", "the `CHARACTER` between cells, or tab or space", false},
	{"read.encoding", "the text's `ENCODING`, such as windows-1250", false},
	{"read.decimal", "the decimal `MARK`: point or comma", false},
	{"read.dates", "the `ORDER` of a date such as 01/02/03: dmy, mdy or ymd", false},
	{"read.zone", "the `ZONE`, such as Europe/Berlin, whose days are meant by times in UTC", false},
	{"read.sheet", "the workbook's `SHEET`", false},
	{"read.header_row", "the `ROW` that holds the columns' names", false},
	{"query", "read the rows of this `SQL`, from the database given as the data or, with none, from files", false},
}

// What --set is for, in commands that take a study and in those that only read a table.
const (
	setUsage     = "set any study key, as `KEY=VALUE`, with the key dotted and a list or map in YAML; repeatable"
	readSetUsage = "set a study key for reading, such as read.types.NAME, as `KEY=VALUE`; repeatable"
)

// addStudyFlags adds the flags that make or alter a study.
func addStudyFlags(flags *pflag.FlagSet) {
	listUnder(studyHeading, flags, func(flags *pflag.FlagSet) { addKeyFlags(flags, studyFlags, setUsage) })
	addReadFlags(flags)
}

func addReadFlags(flags *pflag.FlagSet) {
	listUnder(readingHeading, flags, func(flags *pflag.FlagSet) { addKeyFlags(flags, readFlags, "") })
}

// addKeyFlags adds a flag for each key and, if it has a usage, --set.
func addKeyFlags(flags *pflag.FlagSet, keys []keyFlag, set string) {
	for _, k := range keys {
		switch {
		case listVaries(k.key):
			flags.StringArray(flagName(k.key), nil, k.usage)
		case k.list:
			flags.Var(new(nameList), flagName(k.key), k.usage)
		default:
			flags.String(flagName(k.key), "", k.usage)
		}
	}
	if set != "" {
		flags.StringArray("set", nil, set)
	}
}

// applyKeyFlags alters a study by those of the keys' flags and the reading flags that were given, with --set last.
func applyKeyFlags(flags *pflag.FlagSet, keys []keyFlag, file *studyfile.File) error {
	var problems []error
	for _, k := range slices.Concat(keys, readFlags) {
		flag := flags.Lookup(flagName(k.key))
		if !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(*nameList); isList {
			values = *list
		}
		if listVaries(k.key) {
			var err error
			values, err = valuesIn(design.Of(file.Spec), k.key, flag.Value.(pflag.SliceValue).GetSlice())
			problems = append(problems, err)
		}
		problems = append(problems, file.SetText("--"+flag.Name, k.key, values...))
	}
	assignments, err := flags.GetStringArray("set")
	for _, assignment := range assignments {
		problems = append(problems, file.Set(assignment))
	}
	return errors.Join(append(problems, err)...)
}

func takesList(d *study.Design, key string) bool {
	return slices.ContainsFunc(d.Keys, func(k study.Key) bool { return k.Name == key && k.List })
}

// listVaries reports whether a key is a list in some designs, and in others one name, which may hold a comma.
func listVaries(key string) bool {
	taking := design.Taking(key)
	return slices.ContainsFunc(taking, func(d *study.Design) bool {
		return takesList(d, key) != takesList(taking[0], key)
	})
}

// valuesIn reads the texts given to such a key's flag as the design takes them.
func valuesIn(d *study.Design, key string, texts []string) ([]string, error) {
	if !takesList(d, key) {
		return texts[len(texts)-1:], nil
	}
	var list nameList
	for _, text := range texts {
		if err := list.Set(text); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// onlyKeys refuses a key that is neither one for reading nor among those that a command takes.
func onlyKeys(command string, s spec.Spec, keys []keyFlag) error {
	var known []string
	for _, k := range slices.Concat(keys, readFlags) {
		top, _, _ := strings.Cut(k.key, ".")
		if !slices.Contains(known, top) {
			known = append(known, top)
		}
	}
	for _, key := range studyfile.Keys(s) {
		if !slices.Contains(known, key) {
			return fault.New("`%s` has no use for the key `%s`", command, key).At("--set").
				Try("it takes %s", fault.List(known))
		}
	}
	if s.Crossfit.TrainRows != "" {
		return fault.New("`%s` cannot cap the rows that its models learn from", command).At("--set").
			Try("remove `crossfit.train_rows`")
	}
	return nil
}
