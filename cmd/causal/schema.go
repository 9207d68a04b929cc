package main

import (
	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/command/schema"
)

func schemaCommand(c *console) *cobra.Command {
	schemas := map[string]func() *schema.Schema{"study": schema.Study, "results": schema.Results}
	cmd := &cobra.Command{
		Use:       "schema study | results",
		Short:     "Print the JSON Schema of a study file or of results.json",
		Example:   "  causal schema study > study.schema.json",
		ValidArgs: []string{"study", "results"},
		Args:      cobra.MatchAll(takes(1, 1), cobra.OnlyValidArgs),
		RunE:      func(_ *cobra.Command, args []string) error { return printJSON(c, schemas[args[0]]()) },
	}
	cmd.Flags().Bool("json", true, "")
	_ = cmd.Flags().MarkHidden("json") // A schema is JSON already, but every command that prints takes the flag.
	return cmd
}
