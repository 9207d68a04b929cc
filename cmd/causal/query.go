package main

import (
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline/spec"
)

// orQuery lets a command's last argument, its data, be left out where a query names files.
func orQuery(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("query") && check(cmd, append(slices.Clone(args), "")) == nil {
			return nil
		}
		return check(cmd, args)
	}
}

// queryFolderFrom returns the `query_folder` with which a study that is saved in dir finds the same files.
// It is relative if the two are near, so that they can be moved or shared together.
func queryFolderFrom(dir string, s spec.Spec) string {
	if !studyfile.QueriesFiles(s) {
		return ""
	}
	way, _ := relative(dir, s.QueryFolder)
	_, near := relative(filepath.Join(dir, ".."), s.QueryFolder)
	_, above := relative(s.QueryFolder, dir)
	switch {
	case !studyfile.IsPath(dir), !near && !above:
		way, _ = filepath.Abs(s.QueryFolder)
	case way == ".":
		way = ""
	}
	return way
}
