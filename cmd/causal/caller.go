package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/caller"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/yamltree"
	"github.com/causal/causal/internal/input/studyfile"
)

// callerArgument, as the only argument, says that the Python package has started the command.
const callerArgument = "--called-from-python"

// serveCaller runs the command that a Python program writes to standard input, and returns the exit code.
// It stops when the program does.
func serveCaller(ctx context.Context, c *console) int {
	c.startLog(true)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ask := func(fit caller.Fit) { c.event("fit", fit.Model, slog.Any("fit", fit)) }
	program, err := caller.Connect(c.in, ask, func() { cancel(caller.ErrGone) })
	if err != nil {
		return fail(c, err)
	}
	c.in, c.caller, c.hasStudyFile = strings.NewReader(""), program, true // Python has keys where a shell has flags.
	return execute(caller.With(ctx, program), c, commandLine(rootCommand(c), program.Call))
}

// commandLine words a call as a user would have typed it. Whatever is unknown is left for the command to refuse.
func commandLine(root *cobra.Command, call caller.Call) []string {
	line := slices.Clone(call.Command)
	cmd, _, _ := root.Find(call.Command)
	for _, option := range call.Options {
		line = append(line, wordsFor(cmd.Flags(), option.Name, option.Value)...)
	}
	return slices.Concat(line, []string{"--"}, call.Arguments)
}

// wordsFor gives an option to the flag of its name if that can take the value, and otherwise to --set.
func wordsFor(flags *pflag.FlagSet, name string, value json.RawMessage) []string {
	dashed := strings.ReplaceAll(name, "_", "-")
	flag, canSet, isKey := flags.Lookup(dashed), flags.Lookup("set") != nil, studyfile.Known(name)
	texts, shape := flatten(value)
	isList := flag != nil && flag.Value.Type() == new(nameList).Type()
	switch {
	case shape == yamltree.Null && (!canSet || !isKey):
		if flag != nil {
			return nil
		}
	case shape == yamltree.Scalar && flag != nil && !isList:
		return []string{"--" + dashed + "=" + texts[0]}
	case isList && texts != nil && (shape != yamltree.Mapping || !isKey):
		quoted := num.Map(len(texts), func(k int) string { return `"` + strings.ReplaceAll(texts[k], `"`, `""`) + `"` })
		return []string{"--" + dashed + "=" + strings.Join(quoted, ",")}
	case flag != nil && !isKey && texts != nil: // The flag is one that is repeated, or takes its own commas.
		if flag.Value.Type() != "stringArray" {
			texts = []string{strings.Join(texts, ",")}
		}
		return num.Map(len(texts), func(k int) string { return "--" + dashed + "=" + texts[k] })
	}
	if !canSet {
		return []string{"--" + dashed + "=" + string(value)}
	}
	return assignments(name, value)
}

// assignments sets a map's keys one by one where it can, so that they add to a study file's and to the flags'.
func assignments(key string, value json.RawMessage) (words []string) {
	var entries map[string]json.RawMessage
	_ = json.Unmarshal(value, &entries) // Any other value has no entries.
	names := slices.Sorted(maps.Keys(entries))
	unknown := func(name string) bool { return !studyfile.Known(key + "." + name) }
	if len(names) == 0 || slices.ContainsFunc(names, unknown) {
		return []string{"--set=" + key + "=" + string(value)}
	}
	return num.Map(len(names), func(k int) string {
		return "--set=" + key + "." + names[k] + "=" + string(entries[names[k]])
	})
}

// flatten returns a scalar's text, a list's texts or a map's as KEY=VALUE. They are nil if any is not a scalar.
func flatten(value json.RawMessage) (texts []string, shape yamltree.Shape) {
	n, problem := yamltree.Parse(string(value))
	switch {
	case problem != nil:
		return nil, yamltree.Mapping // --set will say what is wrong.
	case n.Shape == yamltree.Null:
		return nil, n.Shape
	case n.Shape == yamltree.Scalar:
		return []string{n.Text}, n.Shape
	}
	texts = []string{}
	for k, item := range n.Items {
		switch {
		case item.Shape != yamltree.Scalar:
			return nil, n.Shape
		case n.Shape == yamltree.Mapping:
			texts = append(texts, n.Keys[k].Text+"="+item.Text)
		default:
			texts = append(texts, item.Text)
		}
	}
	return texts, n.Shape
}
