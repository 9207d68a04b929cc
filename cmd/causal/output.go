package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports"
)

// outputFlags say where a command that writes a report puts it, and what it prints.
type outputFlags struct {
	out         string
	json, quiet bool
}

func (f *outputFlags) add(flags *pflag.FlagSet, out, usage string) {
	flags.SortFlags = false
	flags.StringVar(&f.out, "out", out, usage)
	flags.BoolVar(&f.json, "json", false, "print results.json, and nothing else, on standard output")
	flags.BoolVar(&f.quiet, "quiet", false, "print no progress and no summary")
}

// print gives the summary or the JSON on standard output. Without a summary, warnings go to standard error.
func (f *outputFlags) print(c *console, dir string, r *result.Result) error {
	if f.json || f.quiet || c.jsonLog {
		c.warnOfChecks(r.Checks)
		c.warnOfChecks(variantChecks(r))
	}
	switch {
	case f.json:
		return printJSON(c, r)
	case f.quiet:
		return nil
	}
	if err := reports.Summary(c.out, r); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.out, "\nReport: %s\n", printable(inFolder(dir, "report.html")))
	return err
}

// variantChecks returns the checks of a study's variants. Those of a comparison's runs were told in their time.
func variantChecks(r *result.Result) (checks []result.Check) {
	if r.Question == nil {
		return nil
	}
	for _, v := range r.Variants {
		for _, c := range v.Checks {
			c.Message = fmt.Sprintf("In the variant %q: %s", v.Name, c.Message)
			checks = append(checks, c)
		}
	}
	return checks
}
