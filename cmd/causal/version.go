package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/causal/causal/pipeline/result"
)

// release is set by the release script's linker flags.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development"
}

func versionCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  causal version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			about := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
				Format   int    `json:"format"`
			}{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, result.Format}
			if asJSON {
				return printJSON(c, about)
			}
			_, err := fmt.Fprintf(c.out, "causal %s (%s, %s, results format %d)\n", about.Version, about.Go, about.Platform, about.Format)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
