package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/studyfile"
)

// addCompletion adds cobra's own command, and gives it examples like the others.
func addCompletion(root *cobra.Command) {
	completeChoices(root, "design", design.Names())
	for _, k := range slices.Concat(studyFlags, readFlags) {
		if choices := studyfile.Choices(k.key); len(choices) > 0 {
			completeChoices(root, flagName(k.key), choices)
		}
	}
	root.InitDefaultCompletionCmd()
	all := root.Commands()
	completion := all[len(all)-1]
	completion.Short = "Print the script with which a shell completes commands and flags"
	completion.Example = "  source <(causal completion bash)"
	subcommandOnly(completion)
	for _, shell := range completion.Commands() {
		shell.Example = "  causal completion " + shell.Name() + " > causal." + shell.Name()
	}
}

// completeChoices offers a flag's values, in cmd and the commands below it.
func completeChoices(cmd *cobra.Command, flag string, choices []string) {
	if cmd.Flags().Lookup(flag) != nil {
		complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
	}
	for _, sub := range cmd.Commands() {
		completeChoices(sub, flag, choices)
	}
}
