package main

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/studyfile"
)

// The headings under which help lists the flags that several commands share, in order.
const (
	studyHeading   = "The study"
	readingHeading = "Reading the data"
	machineHeading = "Threads, memory and the cache"
	workersHeading = "Workers"
)

// listUnder adds flags that help lists under a heading of their own.
func listUnder(heading string, flags *pflag.FlagSet, add func(*pflag.FlagSet)) {
	group := &pflag.FlagSet{}
	add(group)
	group.VisitAll(func(f *pflag.Flag) { f.Annotations = map[string][]string{"heading": {heading}} })
	flags.AddFlagSet(group)
}

// flagUsages lists a command's own flags, and then the shared ones under their headings.
func flagUsages(flags *pflag.FlagSet) string {
	var text strings.Builder
	for _, heading := range []string{"", studyHeading, readingHeading, machineHeading, workersHeading} {
		group := &pflag.FlagSet{}
		flags.VisitAll(func(f *pflag.Flag) {
			if strings.Join(f.Annotations["heading"], "") == heading {
				group.AddFlag(f)
			}
		})
		if heading != "" && group.HasAvailableFlags() {
			text.WriteString("\n" + heading + ":\n")
		}
		text.WriteString(group.FlagUsages())
	}
	return text.String()
}

func designGuide() string { return strings.Join(design.Guide(), "\n") }

// unlimited is the most arguments of a command that takes any number.
const unlimited = 1 << 30

// takes accepts a number of arguments, and names what is missing or left over.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return missingArgument(cmd)
		case len(args) > most:
			return fault.New("`%s` has no use for %s", cmd.CommandPath(), fault.List(args[most:])).
				Try("join a list with commas, as in age,educ, and put quotes around a glob or text with spaces")
		}
		return nil
	}
}

func missingArgument(cmd *cobra.Command) error {
	example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
	wanted := strings.ReplaceAll(strings.TrimPrefix(cmd.Use, cmd.Name()+" "), " | ", " or ")
	return fault.New("`%s` needs %s", cmd.CommandPath(), wanted).Try("for example, `%s`", example)
}

// subcommandOnly runs a command that only holds others: it shows the help, or refuses a mistaken name.
func subcommandOnly(cmd *cobra.Command) {
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return unknownCommand(cmd, args[0])
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	var names []string
	for _, sub := range parent.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return fault.New("`%s` has no command %q", parent.CommandPath(), name).Try("%s", fault.Suggest(name, names))
}

// explainFlag offers the flag that an unknown one may have meant.
func explainFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	switch {
	case ok && cmd.HasSubCommands() && cmd.Flags().NArg() > 0:
		return unknownCommand(cmd, cmd.Flags().Arg(0))
	case !ok || unknown.GetSpecifiedShortnames() != "":
		return err
	}
	name, known := unknown.GetSpecifiedName(), map[string]bool{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known[f.Name] = !f.Hidden })
	maps.DeleteFunc(known, func(_ string, shown bool) bool { return !shown })
	problem := fault.New("`%s` has no flag --%s", cmd.CommandPath(), name)
	key := studyfile.Find(strings.ReplaceAll(name, "-", "_"))
	nearest := fault.Nearest(name, slices.Sorted(maps.Keys(known)))
	switch {
	case key != "" && known["set"] && !known[flagName(key)]:
		return problem.Try("write it as --set %s=VALUE", key)
	case nearest != "":
		return problem.Try("did you mean --%s?", nearest)
	}
	return problem.Try("see `%s --help`", cmd.CommandPath())
}

var (
	keyInHint = regexp.MustCompile("`([a-z_]+):(?: ([^`]+))?`|(?:add|remove|from) `([a-z_]+)`")
	oneEntry  = regexp.MustCompile(`^\{([a-z_]+): ([^,]+)\}$`)
	bareWord  = regexp.MustCompile(`^[\w.,=-]+$`)
)

// hintInFlags rewrites the study keys that a hint names as flags, for a user who has no study file.
func hintInFlags(hint string, flags *pflag.FlagSet) string {
	if flags.Lookup("set") == nil {
		return hint
	}
	hint = strings.ReplaceAll(hint, "or [] for none", "or '' for none")
	return keyInHint.ReplaceAllStringFunc(hint, func(match string) string {
		parts := keyInHint.FindStringSubmatch(match)
		key, value := studyfile.Find(parts[1]+parts[3]), parts[2]
		if key == "" {
			return match
		}
		if entry := oneEntry.FindStringSubmatch(value); entry != nil {
			key, value = key+"."+entry[1], entry[2]
		}
		lead, _, _ := strings.Cut(match, "`")
		return lead + "`" + asFlag(key, value, flags) + "`"
	})
}

// asFlag writes a key, and any value in YAML, as a user would type them in a shell.
func asFlag(key, value string, flags *pflag.FlagSet) string {
	flag := flags.Lookup(flagName(key))
	keyFlags := slices.Concat(studyFlags, readFlags)
	isKeyFlag := flag != nil && slices.ContainsFunc(keyFlags, func(k keyFlag) bool { return k.key == key })
	plain := strings.ReplaceAll(strings.Trim(value, `[]"`), ", ", ",")
	if isKeyFlag && (value == "" || bareWord.MatchString(plain)) {
		return strings.TrimSpace("--" + flag.Name + " " + plain)
	}
	assignment := key + "=" + cmp.Or(value, "...")
	if !bareWord.MatchString(assignment) {
		assignment = "'" + strings.ReplaceAll(assignment, "'", `'\''`) + "'"
	}
	return "--set " + assignment
}
