// Command causal estimates the effect of a treatment from a table, attacks its
// own answer and writes a report. Start with "causal demo".
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/fault"
)

// commands lists every command, in the order of the help.
var commands = []func(*console) *cobra.Command{
	// One on each line.
}

// The exit codes, beside 128 plus a signal's number.
const (
	exitFailed      = 1 // something outside the study failed: trying again may help
	exitInvalid     = 2 // the flags, the study or the data are wrong
	exitCheckFailed = 3 // everything was written, but a check named in fail_on failed
)

var errCheckFailed = errors.New("a check named in fail_on failed")

// A console is where a command reads and writes. Results go to out, and
// progress, warnings and errors to err.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// printJSON writes v, and nothing else, to standard output.
func printJSON[T any](c *console, v T) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

func main() {
	os.Exit(execute(context.Background(), &console{os.Stdin, os.Stdout, os.Stderr}, os.Args[1:]))
}

func execute(ctx context.Context, c *console, args []string) int {
	started := false
	root := &cobra.Command{
		Use:           "causal",
		Short:         "Estimate the effect of a treatment from a table, and attack the answer",
		Example:       "  causal demo\n  causal run data.csv --treatment treat --outcome earnings --covariates 'age,educ'",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			return err
		},
	}
	cobra.EnableCommandSorting = false
	for _, command := range commands {
		root.AddCommand(command(c))
	}
	root.SetArgs(args)
	root.SetIn(c.in)
	root.SetOut(c.out)
	root.SetErr(c.err)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		err = fault.New("%v", err).Try("see `%s --help`", cmd.CommandPath())
	}
	printError(c, err)
	switch {
	case errors.Is(err, errCheckFailed):
		return exitCheckFailed
	case errors.Is(err, fault.ErrInput):
		return exitInvalid
	}
	return exitFailed
}

// printError gives each of several joined problems a line of its own.
func printError(c *console, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // Only the top level is split.
		for _, one := range joined.Unwrap() {
			printError(c, one)
		}
		return
	}
	fmt.Fprintf(c.err, "causal: %v\n", err)
}
