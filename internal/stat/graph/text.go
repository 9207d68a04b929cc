package graph

import (
	"fmt"
	"strings"

	"github.com/causal/causal/internal/base/num"
)

// String writes the answer for a terminal.
func (a *Answer) String() string {
	var out strings.Builder
	list := func(title string, lines ...string) {
		if len(lines) == 0 {
			fmt.Fprintf(&out, "\n%s: none\n", title)
			return
		}
		fmt.Fprintf(&out, "\n%s:\n", title)
		for _, line := range lines {
			fmt.Fprintf(&out, "  %s\n", oneLine(line))
		}
	}
	verdict, detail := "is identified", a.Formula
	if !a.Identified {
		verdict, detail = "is not identified", a.Reason
	}
	fmt.Fprintf(&out, "The effect of %s on %s %s.\n", oneLine(a.Treatment), oneLine(a.Outcome), verdict)
	if detail != "" {
		fmt.Fprintf(&out, "  %s\n", oneLine(detail))
	}
	if !a.Identified && len(a.Instruments) > 0 {
		out.WriteString("  An instrument needs an assumption beyond the graph, " +
			"such as monotonicity or a constant effect.\n")
	}
	if len(a.Latent) > 0 {
		fmt.Fprintf(&out, "\nLatent: %s\n", oneLine(join(a.Latent)))
	}
	if r := a.Review; r != nil {
		verdict := map[bool]string{true: "is valid", false: "is not valid"}[r.Valid]
		fmt.Fprintf(&out, "\nAdjusting for %s %s.\n", oneLine(Braces(r.Covariates)), verdict)
		for _, f := range r.Findings {
			fmt.Fprintf(&out, "  %s\n", oneLine(fmt.Sprint(f)))
		}
	}
	list("Minimal adjustment sets", lines(a.AdjustmentSets, adjustmentLine)...)
	if a.OptimalSet != nil {
		list("Adjustment set with the least variance", adjustmentLine(a.OptimalSet))
	}
	list("Instruments", lines(a.Instruments, instrumentLine)...)
	list("Minimal frontdoor sets", lines(a.FrontdoorSets, Braces)...)
	list("Implied independences", lines(a.Independences, independenceLine)...)
	if len(a.Notes) > 0 {
		list("Notes", a.Notes...)
	}
	return out.String()
}

// oneLine keeps a name with a line break from passing for a line of the answer.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }

func lines[T any](items []T, line func(T) string) []string {
	return num.Map(len(items), func(i int) string { return line(items[i]) })
}

func adjustmentLine(names []string) string {
	if len(names) == 0 {
		return "{} (no adjustment is needed)"
	}
	return Braces(names)
}

func instrumentLine(in Instrument) string {
	if len(in.Given) == 0 {
		return in.Name
	}
	return in.Name + ", given " + Braces(in.Given)
}

func independenceLine(in Independence) string {
	test := in.Test
	switch {
	case test == nil:
		return in.String()
	case test.Skipped != "":
		return fmt.Sprintf("untested  %s  (%s)", in, test.Skipped)
	}
	verdict := map[bool]string{true: "REJECTED", false: "fits    "}[test.Rejected]
	return fmt.Sprintf("%s  %s  (correlation %.3f, adjusted p %.2g, %s)",
		verdict, in, test.Correlation, test.PAdjusted, num.Counted(test.Rows, "row"))
}

// Verdict says in a sentence how the tests of the independences came out, and how many rejected.
func Verdict(implied []Independence) (sentence string, rejected int) {
	made, sampled := 0, ""
	for _, in := range implied {
		if in.Test == nil || in.Test.Skipped != "" {
			continue
		}
		made++
		if in.Test.Rejected {
			rejected++
		}
		if in.Test.Rows == maxTestRows {
			sampled = fmt.Sprintf(" A test reads a sample of at most %s rows.", num.Count(maxTestRows))
		}
	}
	tested := num.Counted(made, "independence") + " tested (5% level, Holm's adjustment)"
	switch {
	case made == 0:
		return "The graph implies no independence that these data can test.", 0
	case rejected == 0:
		return "The data reject none of the " + tested + ", which does not prove the graph right." + sampled, 0
	}
	verdict := fmt.Sprintf("The data reject %d of the %s: the graph probably lacks an edge.", rejected, tested)
	return verdict + sampled, rejected
}
