package main

import "github.com/spf13/cobra"

// addCompletion adds cobra's own command, and gives it examples like the others.
func addCompletion(root *cobra.Command) {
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
