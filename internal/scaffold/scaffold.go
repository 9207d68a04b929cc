// Package scaffold writes a commented study file for a table. It guesses no
// role: a wrong guess would give a wrong number that looks right.
package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/internal/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// An option is a key that the file offers, commented out.
type option struct{ key, example, why string }

var options = []option{
	{"title", "Does the treatment change the outcome?", "the report's heading"},
	{"design", "adjustment", "or experiment, iv, did, frontdoor"},
	{"treated", "B", "the treated level, where it isn't 1, true or yes"},
	{"estimand", "ate", "everyone's effect; att is that of the treated"},
	{"derive", "{gain: after - before}", "new columns"},
	{"where", "age >= 18", "the rows to keep"},
	{"missing", "drop", "leave out rows that lack the treatment or an outcome"},
	{"categorical", "[region]", "numbers that are really codes"},
	{"cluster", "village", "rows that were treated or sampled together"},
	{"weights", "survey_weight", "sampling weights"},
	{"by", "[region]", "effects within groups"},
	{"learners", "auto", "or linear, ridge, lasso, forest, boost, mlp"},
	{"placebo", "{outcomes: [earlier_outcome]}", "columns that the treatment cannot have changed"},
	{"fail_on", "[overlap, placebo]", "exit 3 if one of these checks fails"},
}

// Study returns a study file that holds the keys of s, and prompts for the rest.
func Study(s spec.Spec, data *table.Table) string {
	var b strings.Builder
	s.Version = studyfile.Version
	given := studyfile.Keys(s)
	fmt.Fprintf(&b, "# A study of %s. `causal plan` checks it without fitting.\n%s", num.Counted(data.Len(), "row"), studyfile.Marshal(s))
	prompt := func(key, comment string) {
		if !slices.Contains(given, key) {
			fmt.Fprintf(&b, "\n# %s\n%s:\n", strings.ReplaceAll(comment, "\n", "\n# "), key)
		}
	}
	prompt("treatment", "The column that says who was treated."+candidates(data))
	prompt("outcome", "The column that the treatment may change.")
	prompt("covariates", "The columns to adjust for, as in [age, \"x*\"]: all that may affect both treatment and outcome,\n"+
		"and none that the treatment could have changed. Write [] for none.")

	b.WriteString("\n# More keys, to uncomment as needed:\n")
	for _, o := range options {
		if !slices.Contains(given, o.key) {
			fmt.Fprintf(&b, "# %-48s # %s\n", o.key+": "+o.example, o.why)
		}
	}
	const most = 300
	b.WriteString("\n# The columns:\n")
	columns := data.Columns()
	for _, c := range columns[:min(most, len(columns))] {
		fmt.Fprintf(&b, "#   %-30s %s\n", studyfile.Quote(c.Name()), describe(c))
	}
	if len(columns) > most {
		fmt.Fprintf(&b, "#   and %s more; `causal inspect` lists them all\n", num.Count(len(columns)-most))
	}
	return b.String()
}

func candidates(data *table.Table) string {
	const most = 8
	var names []string
	for _, c := range data.Columns() {
		if len(names) < most && (c.Kind() == table.Binary || len(c.Levels()) == 2) {
			names = append(names, studyfile.Quote(c.Name()))
		}
	}
	if names == nil {
		return ""
	}
	return " Columns with two levels include " + strings.Join(names, ", ") + "."
}

func describe(c *table.Column) string {
	text := string(c.Kind())
	if c.Kind() == table.Category {
		text += ", " + num.Counted(len(c.Levels()), "level")
	}
	if c.Missing() > 0 {
		text += ", " + num.Count(c.Missing()) + " missing"
	}
	return text
}
