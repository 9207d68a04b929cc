package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline"
)

func planCommand(c *console) *cobra.Command {
	var asJSON bool
	var machine machineFlags
	cmd := &cobra.Command{
		Use:   "plan STUDY.yaml | DATA",
		Short: "Check a study against its data and list its fits, without fitting",
		Example: "  causal plan study.yaml\n" +
			"  causal plan data.csv --treatment treat --outcome earnings --covariates '*'",
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, err := machine.apply(cmd.Context())
			if err != nil {
				return err
			}
			file, err := loadStudy(cmd, c, args)
			if err != nil {
				return err
			}
			files, err := dataFS(cmd.Context(), file.Spec.Data)
			if err != nil {
				return err
			}
			options := pipeline.Options{Stdin: c.in, FS: files, Memory: int64(machine.memory)}
			outline, err := pipeline.Plan(ctx, file.Spec, options)
			if err != nil {
				return file.Locate(err)
			}
			outline.Notes = append(outline.Notes, file.Notes...)
			if asJSON {
				return printJSON(c, outline)
			}
			return printOutline(c.out, outline)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as JSON")
	machine.add(cmd.Flags())
	addStudyFlags(cmd.Flags())
	return cmd
}

func printOutline(out io.Writer, o *pipeline.Outline) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "The study fits its data.\n\nRows: %s read, %s used\n",
		num.Count(o.Data.RowsRead), num.Count(o.Data.RowsUsed))
	for _, d := range o.Data.Dropped {
		fmt.Fprintf(w, "  %s dropped: %s (%s)\n", num.Count(d.Rows), d.Reason, printable(d.Detail))
	}
	if arms := o.Data.Arms; len(arms) > 0 {
		counts := num.Map(len(arms), func(k int) string {
			return fmt.Sprintf("%s (%s)", printable(arms[k].Arm), num.Count(arms[k].Rows))
		})
		fmt.Fprintf(w, "Rows by treatment: %s\n", strings.Join(counts, ", "))
	}
	fmt.Fprintf(w, "Covariates (%d): %s\n", len(o.Data.Covariates), printable(strings.Join(o.Data.Covariates, ", ")))
	fmt.Fprintf(w, "Memory: about %v at peak", memory.Size(o.PeakMemory))
	if o.MemoryLimit > 0 {
		fmt.Fprintf(w, ", of %v", memory.Size(o.MemoryLimit))
	}
	fmt.Fprintf(w, "\nFits: about %s\n\nstage\tmodel\tlearner\tfolds\ttimes\n", num.Count(o.Fits))
	for _, m := range o.Models {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%d\n", m.Stage, printable(m.Model), printable(m.Learner), m.Folds, m.Times)
	}
	if len(o.Variants) > 0 {
		fmt.Fprint(w, "\nvariant\trows\tfurther fits\n")
	}
	for _, v := range o.Variants {
		fmt.Fprintf(w, "%s\t%s\t%s\n", printable(v.Name), num.Count(v.RowsUsed), num.Count(v.Fits))
	}
	for _, note := range o.Notes {
		fmt.Fprintf(w, "\nNote: %s\n", printable(note))
	}
	for _, warning := range o.Warnings {
		fmt.Fprintf(w, "\nWarning: %s\n", printable(warning))
	}
	fmt.Fprintf(w, "\nThe study, with its defaults:\n\n%s", o.Study)
	return w.Flush()
}
