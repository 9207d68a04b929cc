package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/datasets"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/pipeline"
)

const demoData = "demo-data.csv"

func demoCommand(c *console) *cobra.Command {
	var flags runFlags
	var assignments []string
	cmd := &cobra.Command{
		Use:   "demo [NAME]",
		Short: "Run a built-in study, with no files needed",
		Long: "Run a built-in study on simulated data, whose true effect is known. The output folder also gets\n" +
			"the data, so its study.yaml can be edited and run with another --out.\n\n" +
			describeDatasets() + describeDecisionDemos(),
		Example:   "  causal demo\n  causal demo training --set estimand=att --out demo",
		Args:      takes(0, 1),
		ValidArgs: demoNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, datasetNames()[0])[0]
			if !slices.Contains(datasetNames(), name) {
				return runDecisionDemo(cmd.Context(), c, flags, name, assignments)
			}
			d, err := datasets.Named(name)
			if err != nil {
				return err
			}
			data, effect, err := d.Simulate(d.Rows, 1)
			if err != nil {
				return err
			}
			file, err := studyfile.Parse(d.Name, []byte("data: "+demoData+"\n"+d.Study))
			for _, assignment := range assignments {
				err = errors.Join(err, file.Set(assignment))
			}
			if err != nil {
				return err
			}
			copied := runfolder.File{Name: demoData, Write: func(w io.Writer) error { return sink.CSV(w, data) }}
			err = flags.run(cmd.Context(), c, file, pipeline.Options{Table: data}, copied)
			if err == nil && !flags.json && !flags.quiet && assignments == nil {
				_, err = fmt.Fprintf(c.out, "The data is simulated, and the true effect is %s.\n", num.Format(effect))
			}
			return err
		},
	}
	flags.add(cmd)
	cmd.Flags().StringArrayVar(&assignments, "set", nil, setUsage)
	return cmd
}

func datasetNames() []string {
	all := datasets.All()
	return num.Map(len(all), func(k int) string { return all[k].Name })
}

func describeDatasets() string {
	lines := []string{"The built-in studies:"}
	for _, d := range datasets.All() {
		lines = append(lines, fmt.Sprintf("  %-14s %s", d.Name, d.About))
	}
	return strings.Join(lines, "\n")
}
