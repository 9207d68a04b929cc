package main

import (
	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/command/schema"
)

func schemaCommand(c *console) *cobra.Command {
	schemas := map[string]func() *schema.Schema{
		"study": schema.Study, "results": schema.Results, "decide": schema.Decide,
	}
	cmd := &cobra.Command{
		Use:       "schema study | results | decide",
		Short:     "Print the JSON Schema of a study file, of results.json or of a decision's results.json",
		Example:   "  causal schema study > study.schema.json",
		ValidArgs: []string{"study", "results", "decide"},
		Args:      cobra.MatchAll(takes(1, 1), cobra.OnlyValidArgs),
		RunE:      func(_ *cobra.Command, args []string) error { return printJSON(c, schemas[args[0]]()) },
	}
	cmd.Flags().Bool("json", true, "")
	_ = cmd.Flags().MarkHidden("json") // A schema is JSON already, but every command that prints takes the flag.
	return cmd
}
