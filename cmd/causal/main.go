// Command causal estimates the effect of a treatment from a table, attacks its
// own answer and writes a report. Start with "causal demo".
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/caller"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/secret"
	"github.com/causal/causal/internal/base/waiting"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/remote/query"
)

// commands lists every command, in the order of the help.
var commands = []func(*console) *cobra.Command{
	demoCommand,
	runCommand,
	inspectCommand,
	initCommand,
	planCommand,
	simulateCommand,
	identifyCommand,
	reportCommand,
	compareCommand,
	predictCommand,
	decideCommand,
	cacheCommand,
	schemaCommand,
	workerCommand,
	versionCommand,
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
	log      *slog.Logger // writes to err, as --log-format says
	jsonLog  bool
	// hasStudyFile says that hints can speak of study keys, and need not speak of flags.
	hasStudyFile bool
	caller       *caller.Program // the Python program that started the command, if one did
}

// printJSON writes v, and nothing else, to standard output. What could steer a terminal is escaped.
func printJSON[T any](c *console, v T) error {
	var text strings.Builder
	if err := writeJSON(&text, v); err != nil {
		return err
	}
	_, err := io.WriteString(c.out, escapedJSON(text.String()))
	return err
}

func writeJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("flagUsages", flagUsages)
}

func main() {
	memory.KeepClose()
	signal.Ignore(syscall.SIGPIPE) // A run goes on when nobody reads its progress.
	c := &console{in: os.Stdin, out: os.Stdout, err: os.Stderr}
	c.startLog(wantsJSONLog(os.Args[1:]))
	ctx := untilSignal(func(cause stopped) { os.Exit(fail(c, cause)) })
	ctx = num.WithThreads(ctx, defaultThreads())
	if slices.Equal(os.Args[1:], []string{callerArgument}) {
		os.Exit(serveCaller(ctx, c))
	}
	os.Exit(execute(ctx, c, os.Args[1:]))
}

func rootCommand(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "causal",
		Short: "Estimate the effect of a treatment from a table, and attack the answer",
		Long: "Estimate the effect of a treatment from a table, and attack the answer.\n\n" + designGuide() +
			"\n\n`causal init DATA --design NAME` writes a study that asks for what the design needs.",
		Example: "  causal demo\n  causal init data.csv --design experiment\n" +
			"  causal run data.csv --treatment treat --outcome earnings --covariates 'age,educ'",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	subcommandOnly(root)
	root.Flags().Bool("version", false, "print the version")
	root.SetVersionTemplate(about().String() + "\n")
	root.PersistentFlags().Var(&logFormat{}, "log-format", "text, or json for one event on each line of standard error")
	root.SetFlagErrorFunc(explainFlag)
	root.SetUsageTemplate(strings.NewReplacer(
		".LocalFlags.FlagUsages", "flagUsages .LocalFlags",
		"{{if .Runnable}}", "{{if not .HasAvailableSubCommands}}",
	).Replace(root.UsageTemplate()))
	for _, command := range commands {
		root.AddCommand(command(c))
	}
	if c.caller != nil {
		root.AddCommand(callerCommands(c)...)
	}
	root.SetIn(c.in)
	root.SetOut(c.out)
	root.SetErr(c.err)
	addCompletion(root)
	return root
}

// execute runs a command line, prints any error, and returns the exit code.
func execute(ctx context.Context, c *console, args []string) (code int) {
	defer func() { // Left to itself a panic exits 2, which would blame the user.
		if cause := recover(); cause != nil {
			code = fail(c, fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack()))
		}
	}()
	root, started := rootCommand(c), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	root.SetArgs(args)
	sayWaiting := func(message string) { c.log.Warn(message, "event", "waiting") }
	var queries query.Runner
	defer queries.Close()
	cmd, err := root.ExecuteContextC(load.WithQuerier(waiting.Listen(ctx, sayWaiting), queries.Answer))
	switch {
	case err == nil:
		return 0
	case context.Cause(ctx) != nil:
		err = context.Cause(ctx) // Whatever else failed did so because of it.
	case !started && !errors.Is(err, fault.ErrInput):
		err = fault.New("%v", err).Try("see `%s --help`", cmd.CommandPath())
	case !c.hasStudyFile:
		for _, problem := range fault.All(err) {
			problem.Hint = hintInFlags(problem.Hint, cmd.Flags())
		}
	}
	return fail(c, err)
}

// fail prints err and returns its exit code.
func fail(c *console, err error) int {
	if pipe, ok := errors.AsType[*fs.PathError](err); ok && pipe.Path == os.Stdout.Name() &&
		errors.Is(pipe, syscall.EPIPE) {
		return stopped{syscall.SIGPIPE}.exitCode() // Its reader, such as head, has had enough.
	}
	code := exitFailed
	switch cause, signalled := errors.AsType[stopped](err); {
	case signalled:
		code = cause.exitCode()
	case errors.Is(err, errCheckFailed), errors.Is(err, errMovedTooFar):
		code = exitCheckFailed
	case errors.Is(err, fault.ErrInput):
		code = exitInvalid
	}
	printError(c, err, code)
	return code
}

// printError gives each of several joined problems a line of its own.
func printError(c *console, err error, code int) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			printError(c, one, code)
		}
		return
	}
	if c.jsonLog {
		c.logError(err, code)
		return
	}
	fmt.Fprintf(c.err, "causal: %s\n", printableLines(secret.Hide(err.Error())))
}
