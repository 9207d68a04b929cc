package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/scaffold"
	"github.com/causal/causal/internal/studyfile"
	"github.com/causal/causal/io/source"
)

func initCommand(c *console) *cobra.Command {
	var out string
	var force, asJSON bool
	cmd := &cobra.Command{
		Use:   "init DATA",
		Short: "Write a commented study file to start from",
		Long: "Write a commented study file for a table. It lists the columns, and leaves for you to fill in\n" +
			"whatever the flags do not say: only you know which columns came before the treatment.",
		Example: "  causal init data.csv\n  causal init data.csv --treatment treat --outcome earnings --covariates 'age,educ' --out training.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var file studyfile.File
			if err := applyStudyFlags(cmd.Flags(), &file); err != nil {
				return err
			}
			s := file.Spec
			data, _, err := readData(cmd.Context(), args[0], source.Options{NAValues: s.NAValues, Read: s.Read, Lenient: true, Stdin: c.in})
			if err != nil {
				return err
			}
			s.Data = pathFrom(out, args[0])
			text := scaffold.Study(s, data)
			if asJSON && out == "-" {
				return printJSON(c, map[string]string{"study": text})
			}
			if err := createFile(c, out, force, writeText(text)); err != nil || out == "-" {
				return err
			}
			if asJSON {
				return printJSON(c, map[string]string{"file": out, "study": text})
			}
			_, err = fmt.Fprintf(c.out, "Wrote %s. Fill it in, check it with `causal plan %[1]s`, then `causal run %[1]s`.\n", out)
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "study.yaml", "write the study to this `FILE`, or - for standard output")
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the study's text as JSON")
	addStudyFlags(cmd.Flags())
	_ = cmd.Flags().MarkHidden("data") // The argument is the data.
	return cmd
}
