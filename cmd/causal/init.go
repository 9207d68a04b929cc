package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/command/scaffold"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/stat/graph"
)

func initCommand(c *console) *cobra.Command {
	var out string
	var force, asJSON bool
	cmd := &cobra.Command{
		Use:   "init DATA",
		Short: "Write a commented study file to start from",
		Long: "Write a commented study file for a table. It lists the columns, and leaves for you to fill in\n" +
			"whatever the flags do not say: only you know which columns came before the treatment.\n\n" + designGuide(),
		Example: "  causal init data.csv\n  causal init panel.csv --design did\n" +
			"  causal init data.csv --treatment treat --outcome earnings --covariates 'age,educ' --out training.yaml",
		Args: orQuery(takes(1, 1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			source := cmp.Or(args...)
			if isStudyFile(source) {
				return fault.New("this is a study file, and `causal init` starts from the data").At("%s", source).
					Try("name the table, and give the study's name as --out")
			}
			var file studyfile.File
			if err := applyKeyFlags(cmd.Flags(), studyFlags, &file); err != nil {
				return err
			}
			s := file.Spec
			s.Data = source
			data, _, err := readColumns(cmd.Context(), c, s, load.Options{Names: design.Of(s).Named(s), Lenient: true})
			if err != nil {
				return file.Locate(err)
			}
			s.Data, s.QueryFolder = pathFrom(out, source), queryFolderFrom(filepath.Dir(out), s)
			if !graph.IsText(s.Graph) {
				s.Graph = pathFrom(out, s.Graph)
			}
			text, err := scaffold.Study(s, data)
			if err != nil {
				return file.Locate(err)
			}
			if asJSON && out == "-" {
				return printJSON(c, map[string]string{"study": text})
			}
			if err := createFile(c, out, force, writeText(text)); err != nil || out == "-" {
				return err
			}
			if asJSON {
				return printJSON(c, map[string]string{"file": out, "study": text})
			}
			said := fmt.Sprintf("Wrote %s. Fill it in, check it with `causal plan %[1]s`, then `causal run %[1]s`.\n",
				printable(out))
			if d := design.Of(s); s.Design == "" {
				said += fmt.Sprintf("It is for the %s design, in which the treatment %s.\n"+
					"If yours was not, the file lists the other designs.\n", d.Name, d.When)
			}
			_, err = fmt.Fprint(c.out, said)
			return err
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&out, "out", "study.yaml", "write the study to this `FILE`, or - for standard output")
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the study's text as JSON")
	addStudyFlags(cmd.Flags())
	_ = cmd.Flags().MarkHidden("data") // The argument is the data.
	return cmd
}
