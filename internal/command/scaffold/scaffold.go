// Package scaffold writes a commented study file for a table. It guesses no
// role: a wrong guess would give a wrong number that looks right.
package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A prompt is a key that the file leaves to be filled in.
type prompt struct {
	key, comment string
	unless       []string // keys that take its place
}

// An option is a key that the file offers, commented out.
type option struct{ key, example, why string }

var options = []option{
	{"title", "Does the treatment change the outcome?", "the report's heading"},
	{"treated", "B", "the treated level, where it isn't 1, true or yes"},
	{"estimand", "att", "the effect on the treated, and not on everyone"},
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

// Study returns a study file that holds the keys of s, and prompts for the rest that its design takes.
func Study(s spec.Spec, data *table.Table) (string, error) {
	if err := design.CheckName(s); err != nil {
		return "", err
	}
	d := design.Of(s)
	var b strings.Builder
	s.Version = studyfile.Version
	given := studyfile.Keys(s)
	has := func(key string) bool { return slices.Contains(given, key) }
	fmt.Fprintf(&b, "# A study of %s. `causal plan` checks it without fitting.\n", num.Counted(data.Len(), "row"))
	b.Write(studyfile.Marshal(s))
	if !has("design") {
		fmt.Fprintf(&b, "\n# %s\n", strings.Join(design.Guide(), "\n# "))
		fmt.Fprintf(&b, "# This file is for %s. For another, run `causal init` again with --design and --force.\n"+
			"#design: %[1]s\n", d.Name)
	}
	for _, p := range prompts(d, data) {
		if !has(p.key) && !slices.ContainsFunc(p.unless, has) {
			fmt.Fprintf(&b, "\n# %s\n%s:\n", strings.ReplaceAll(p.comment, "\n", "\n# "), p.key)
		}
	}
	b.WriteString("\n# More keys. To use one, remove its first #.\n")
	for _, o := range slices.Concat(designOptions(d), options) {
		if !has(o.key) && o.suits(d) {
			fmt.Fprintf(&b, "#%-48s # %s\n", o.key+": "+o.example, o.why)
		}
	}
	return b.String() + listColumns(data), nil
}

// prompts lists the design's own keys to ask for, and then those of every design.
func prompts(d *study.Design, data *table.Table) (all []prompt) {
	common := []prompt{
		{"treatment", "The column that says who was treated." + candidates(data), nil},
		{"outcome", "The column that the treatment may change.", nil},
		{"covariates", "The columns to adjust for, as in [age, \"x*\"]: " +
			"all that may affect both treatment and outcome,\n" +
			"and none that the treatment could have changed. Write [] for none.", []string{"graph"}},
	}
	if d.CovariatesPrompt != "" {
		common[len(common)-1].comment = d.CovariatesPrompt
	}
	for _, key := range d.Keys {
		if key.Prompt != "" {
			all = append(all, prompt{key.Name, key.Prompt, key.Unless})
		}
		for k, p := range common {
			if slices.Contains(key.Replaces, p.key) {
				common[k].unless = append(common[k].unless, key.Name)
			}
		}
	}
	refused := func(p prompt) bool { return p.key != "outcome" && !accepts(d, p.key, "x") }
	return append(all, slices.DeleteFunc(common, refused)...)
}

func designOptions(d *study.Design) (all []option) {
	for _, key := range d.Keys {
		if key.Example != "" {
			all = append(all, option{key.Name, key.Example, key.Why})
		}
	}
	return all
}

// suits reports whether a design would accept the option as it is offered.
func (o option) suits(d *study.Design) bool {
	if o.key == "learners" && len(d.Roles) == 0 || o.key == "treated" && !accepts(d, "treatment", "x") {
		return false
	}
	return accepts(d, o.key, o.example)
}

// accepts reports whether a design finds no fault with a key of that value.
func accepts(d *study.Design, key, value string) bool {
	file := studyfile.File{Spec: spec.Spec{Design: d.Name}}
	if file.Set(key+"="+value) != nil {
		return false
	}
	problems := fault.All(design.Validate(file.Spec))
	return !slices.ContainsFunc(problems, func(problem *fault.Error) bool { return problem.Key == key })
}

func listColumns(data *table.Table) string {
	const most = 300
	var b strings.Builder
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
