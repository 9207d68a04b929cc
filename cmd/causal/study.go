package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline"
)

// loadStudy returns the study that a command's arguments and flags describe.
// The argument is a study file or, with the roles given as flags, the data, for which --data can stand.
func loadStudy(cmd *cobra.Command, c *console, args []string) (*studyfile.File, error) {
	file, flags := &studyfile.File{}, cmd.Flags()
	var err error
	switch {
	case len(args) == 0:
		if !flags.Changed("data") && !flags.Changed("query") {
			return nil, missingArgument(cmd)
		}
	case isStudyFile(args[0]) || strings.EqualFold(filepath.Ext(args[0]), ".json") && !flags.Changed("outcome"):
		c.hasStudyFile = true
		if file, err = studyfile.Load(args[0]); file == nil {
			return nil, err
		}
	case !flags.Changed("outcome") && !flags.Changed("set") && c.caller == nil:
		return nil, notAStudy(args[0])
	case flags.Changed("data"):
		return nil, fault.New("both %s and --data name the data", args[0]).Try("keep one of them")
	default:
		file.Spec.Data = args[0]
	}
	if err = errors.Join(err, applyKeyFlags(flags, studyFlags, file)); err != nil {
		return nil, errors.Join(err, file.Locate(otherProblems(cmd.Context(), c, file, err)))
	}
	return file, nil
}

func isStudyFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

func notAStudy(argument string) error {
	problem := fault.New("this is not a study file (.yaml), and no --outcome is given").At("%s", argument)
	for _, meant := range []string{argument + ".yaml", filepath.Join(argument, "study.yaml")} {
		if _, err := os.Stat(meant); err == nil {
			return problem.Try("did you mean %s?", meant)
		}
	}
	return problem.Try("add --treatment, --outcome and --covariates, or write a study with `causal init %s`", argument)
}

// otherProblems finds what else is wrong with a study that could not be wholly
// read, leaving out the echoes of the problems already found.
func otherProblems(ctx context.Context, c *console, file *studyfile.File, found error) error {
	files, err := dataFS(ctx, file.Spec.Data)
	if err != nil {
		return nil // It comes up again once the study can be read.
	}
	var problems []error
	for _, problem := range fault.All(pipeline.Validate(ctx, file.Spec, pipeline.Options{Stdin: c.in, FS: files})) {
		echo := slices.ContainsFunc(fault.All(found), func(f *fault.Error) bool {
			return f.Key == problem.Key || strings.Contains(f.Hint, `"`+problem.Key+`"`)
		})
		if !echo && (problem.Key != "" || studyfile.IsPath(file.Spec.Data)) {
			problems = append(problems, problem)
		}
	}
	return errors.Join(problems...)
}
