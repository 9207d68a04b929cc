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

type versionInfo struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Format   int    `json:"format"`
}

func about() versionInfo {
	return versionInfo{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, result.Format}
}

func (v versionInfo) String() string {
	return fmt.Sprintf("causal %s (%s, %s, results format %d)", v.Version, v.Go, v.Platform, v.Format)
}

func versionCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  causal version --json",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return printJSON(c, about())
			}
			_, err := fmt.Fprintln(c.out, about())
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the version as JSON")
	return cmd
}
