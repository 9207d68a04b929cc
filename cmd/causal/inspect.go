package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/command/profile"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/studyfile"
)

// An inspection is what inspect prints.
type inspection struct {
	Rows     int              `json:"rows"`
	Format   string           `json:"format"`
	Files    int              `json:"files"`
	Columns  []profile.Column `json:"columns"`
	Notes    []string         `json:"notes"`
	Problems []string         `json:"problems"`
}

func inspectCommand(c *console) *cobra.Command {
	var asJSON bool
	var columns []string
	cmd := &cobra.Command{
		Use:   "inspect DATA | STUDY.yaml",
		Short: "Show a table's columns as a run reads them",
		Long: "Show a table's rows, each column's type, missing count and range or levels, " +
			"and what was decided in reading it.\n" +
			"Given a study, read its data with its settings. If a column cannot be read, show the rest and exit 2.",
		Example: "  causal inspect data.csv\n" +
			"  causal inspect export.xlsx --sheet 2024 --na-values=-99\n" +
			"  causal inspect 'events/*.parquet' --columns 'age,x*' --json",
		Args: orQuery(takes(1, 1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := dataOrStudy(c, cmp.Or(args...))
			if err == nil {
				err = applyKeyFlags(cmd.Flags(), nil, file)
			}
			if err != nil {
				return err
			}
			t, info, err := readColumns(cmd.Context(), c, file.Spec, load.Options{
				Names:   append(design.Of(file.Spec).Named(file.Spec), columns...),
				Choose:  matching(columns),
				Lenient: true,
			})
			if err != nil {
				return file.Locate(err)
			}
			found := inspection{Rows: t.Len(), Format: info.Format, Files: info.Files}
			found.Notes = append([]string{}, info.Notes...)
			found.Notes = append(found.Notes, file.Notes...)
			found.Problems = num.Map(len(info.Problems), func(i int) string { return info.Problems[i].Error() })
			if found.Columns, err = profile.Of(cmd.Context(), t); err != nil {
				return err
			}
			if asJSON {
				err = printJSON(c, found)
			} else {
				err = found.print(c.out)
			}
			return errors.Join(append(info.Problems, err)...)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	cmd.Flags().Var((*nameList)(&columns), "columns", "read only these `COLUMNS` or globs")
	addKeyFlags(cmd.Flags(), nil, readSetUsage)
	addReadFlags(cmd.Flags())
	return cmd
}

func dataOrStudy(c *console, argument string) (*studyfile.File, error) {
	if isStudyFile(argument) {
		c.hasStudyFile = true
		return studyfile.Load(argument)
	}
	file := &studyfile.File{}
	file.Spec.Data = argument
	return file, nil
}

// matching selects the columns that names or globs match, or with none, all.
func matching(patterns []string) load.Chooser {
	if len(patterns) == 0 {
		return nil
	}
	return func(header []string) (names []string, err error) {
		for _, pattern := range patterns {
			matched := glob.Match(pattern, header)
			if len(matched) == 0 {
				problem := fault.New("%q matches no column", pattern).At("--columns")
				err = errors.Join(err, problem.Try("%s", fault.Suggest(pattern, header)))
			}
			names = slices.Concat(names, matched)
		}
		return names, err
	}
}

func (found inspection) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	files := num.Counted(found.Files, found.Format+" file")
	if found.Format == "query" {
		files = "a query"
	}
	fmt.Fprintf(w, "%s and %s, from %s\n\ncolumn\ttype\tmissing\tvalues\n",
		num.Counted(found.Rows, "row"), num.Counted(len(found.Columns), "column"), files)
	for _, c := range found.Columns {
		fmt.Fprintf(w, "%.60s\t%s\t%s\t%s\n", printable(c.Name), c.Type, num.Count(c.Missing), printable(c.Values()))
	}
	if len(found.Notes) > 0 {
		fmt.Fprintln(w, "\nHow it was read:")
	}
	for _, note := range found.Notes {
		fmt.Fprintf(w, "- %s\n", printable(note))
	}
	return w.Flush()
}
