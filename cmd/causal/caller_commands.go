package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/reports"
)

// callerCommands serve the Python package alone, and may change with it.
func callerCommands(c *console) []*cobra.Command {
	return []*cobra.Command{
		{Use: "describe", RunE: func(cmd *cobra.Command, _ []string) error {
			return printJSON(c, describeCommand(cmd.Root()))
		}},
		{Use: "summary DIR", Args: takes(1, 1), RunE: func(cmd *cobra.Command, args []string) error {
			r, _, err := readResult(cmd.Context(), localFolder(args[0]))
			if err != nil {
				return err
			}
			return reports.Summary(c.out, r)
		}},
		{Use: "can-save DIR", Args: takes(1, 1), RunE: func(cmd *cobra.Command, args []string) error {
			destination, err := openFolder(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return destination.Check(cmd.Context(), runfolder.Marker, "report.html", "report.md")
		}},
		{Use: "save FROM TO", Args: takes(2, 2), RunE: func(cmd *cobra.Command, args []string) error {
			return saveRun(cmd.Context(), args[0], args[1])
		}},
	}
}

// A commandInfo is what the Python package makes its functions, their help and their types from.
type commandInfo struct {
	Name     string        `json:"name"`
	Use      string        `json:"use"`
	Doc      string        `json:"doc"`
	Flags    []flagInfo    `json:"flags"`
	Commands []commandInfo `json:"commands"`
}

type flagInfo struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Doc  string `json:"doc"`
}

func describeCommand(cmd *cobra.Command) commandInfo {
	info := commandInfo{cmd.Name(), cmd.Use, strings.TrimSpace(cmd.Short + ".\n\n" + cmd.Long), []flagInfo{}, nil}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			_, doc := pflag.UnquoteUsage(f)
			info.Flags = append(info.Flags, flagInfo{f.Name, f.Value.Type(), doc})
		}
	})
	for _, inner := range cmd.Commands() {
		info.Commands = append(info.Commands, describeCommand(inner))
	}
	return info
}

// saveRun replaces the run in a folder by a copy of the one in a folder of this machine.
func saveRun(ctx context.Context, from, to string) error {
	if sameFolder(from, to) {
		return nil
	}
	destination, err := openFolder(ctx, to)
	if err != nil {
		return err
	}
	names, err := runfolder.Names(from)
	if err != nil {
		return err
	}
	return destination.Write(ctx, num.Map(len(names), func(k int) runfolder.File {
		return runfolder.File{Name: names[k], Write: func(w io.Writer) error { return copyArtifact(w, from, names[k]) }}
	}))
}

// copyArtifact copies one of a run's files. A study that named its data from where it lay now names it in full.
func copyArtifact(w io.Writer, dir, name string) error {
	path := filepath.Join(dir, name)
	if name == "study.yaml" {
		file, err := studyfile.Load(path)
		if err == nil && (studyfile.IsPath(file.Spec.Data) || studyfile.QueriesFiles(file.Spec)) {
			s := file.Spec
			if s.Data != "" {
				s.Data, err = filepath.Abs(s.Data)
			}
			if err == nil && s.Query != "" {
				s.QueryFolder, err = filepath.Abs(s.QueryFolder)
			}
			if err == nil {
				_, err = w.Write(studyfile.Marshal(s))
			}
			return err
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
