package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/datasets"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

type simulateFlags struct {
	out, study  string
	rows        int
	seed        uint64
	json, force bool
	modelFlags
}

func simulateCommand(c *console) *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate NAME | MODEL",
		Short: "Write data with a known effect",
		Long: "Write simulated data, and print its true effect. MODEL is a file of structural equations,\n" +
			"one NAME = EXPRESSION on each line.\n\n" + describeDatasets(),
		Example: "  causal simulate training --rows 10000 --out training.parquet --study training.yaml\n" +
			"  causal simulate world.txt --do smokes=0",
		Args:      takes(1, 1),
		ValidArgs: datasetNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			const mostRows = 100_000_000
			if cmd.Flags().Changed("rows") && (f.rows < 1 || f.rows > mostRows) {
				return fault.New("%d is not a number of rows", f.rows).At("--rows").
					Try("give 1 to %s", num.Count(mostRows))
			}
			if isModel(args[0]) {
				return f.simulateModel(cmd.Context(), c, args[0])
			}
			if f.given() {
				return fault.New("--do, --treatment, --outcome and --counterfactuals need a file of equations").
					Try("name the file in place of %q", args[0])
			}
			return f.simulateDataset(c, args[0])
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&f.out, "out", "",
		"write the data to this .csv or .parquet `FILE`, or - for standard output (default NAME.csv)")
	cmd.Flags().StringVar(&f.study, "study", "", "also write a study of the data to this `FILE`")
	cmd.Flags().IntVar(&f.rows, "rows", 0, "draw `N` rows, or N units of a panel (default: as in the demo)")
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the `NUMBER` that everything random derives from")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace files that exist")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the true effect as JSON")
	f.add(cmd.Flags())
	return cmd
}

func (f simulateFlags) simulateDataset(c *console, name string) error {
	d, err := datasets.Named(name)
	if err != nil {
		return err
	}
	f.out = cmp.Or(f.out, d.Name+".csv")
	data, effect, err := d.Simulate(cmp.Or(f.rows, d.Rows), f.seed)
	if err != nil {
		return err
	}
	if err := f.writeData(c, data); err != nil {
		return err
	}
	if f.study != "" {
		text := fmt.Sprintf("data: %s\n%s", studyfile.Quote(pathFrom(f.study, f.out)), d.Study)
		if err := createFile(c, f.study, f.force, writeText(text)); err != nil {
			return err
		}
	}
	if f.json {
		return printJSON(c, struct {
			File   string        `json:"file"`
			Rows   int           `json:"rows"`
			Effect result.Number `json:"true_effect"`
		}{f.out, data.Len(), result.Number(effect)})
	}
	_, err = fmt.Fprintf(c.beside(f.out), "Wrote %s to %s. The true effect is %s.\n",
		num.Counted(data.Len(), "row"), printable(f.out), num.Format(effect))
	return err
}

func (f simulateFlags) writeData(c *console, data *table.Table) error {
	switch extension := strings.ToLower(filepath.Ext(f.out)); {
	case f.out == "-" && f.json:
		return fault.New("the data and the JSON cannot both go to standard output").At("--out").Try("name a file")
	case extension == ".parquet":
		return createFile(c, f.out, f.force, func(w io.Writer) error { return sink.Parquet(w, data) })
	case extension == ".csv" || f.out == "-":
		return createFile(c, f.out, f.force, func(w io.Writer) error { return sink.CSV(w, data) })
	}
	return fault.New("cannot write the format of %q", f.out).At("--out").Try("end the name with .csv or .parquet")
}
