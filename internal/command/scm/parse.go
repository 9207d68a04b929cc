// Package scm simulates structural causal models: one equation for each
// variable, in the expression language of a study's derive, with noise.
//
// Each draw of noise is fixed by the seed, the variable's name and the row, so
// the same rows can be run again under an intervention. That gives their
// counterfactuals, and so the true effects.
package scm

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/textfile"
	"github.com/causal/causal/internal/stat/graph"
)

// File is a model's file.
var File = textfile.Kind{Noun: "model", MaxBytes: 1 << 19}

// A Model is a list of equations, each of which reads only those before it.
type Model struct {
	// Treatment and Outcome are the variables so marked, or empty.
	Treatment, Outcome string
	equations          []equation
}

type equation struct {
	name, where string
	formula
	latent   bool
	constant bool // a parameter: it has no noise, and reads only constants
	// forced, under an intervention, gives the value in place of the formula. In
	// it, the variable's own name is the value that it would have had.
	forced []equation
}

var (
	marks       = []string{"latent", "treatment", "outcome"}
	equationRow = regexp.MustCompile("^(?:(\\pL+)\\s+)?([\\pL_][\\pL\\pN_]*|`[^`]+`)\\s*(?:=|<-|:|~)\\s*(\\S.*)$")
)

// Parse reads a model, with one equation on each line. Errors give their line after name.
func Parse(name, text string) (*Model, error) {
	const mostProblems = 10
	m := &Model{}
	var problems []error
	for k, line := range strings.Split(text, "\n") {
		if at := strings.IndexByte(blankQuotes(line), '#'); at >= 0 {
			line = line[:at]
		}
		if line = strings.TrimSpace(line); line != "" {
			where := fmt.Sprintf("%s:%d", name, k+1)
			if err := m.add(line, where); err != nil {
				problems = append(problems, located(err, where))
			}
		}
		if len(problems) == mostProblems {
			break // It is probably not a model at all.
		}
	}
	if len(problems) == 0 && !slices.ContainsFunc(m.equations, equation.written) {
		return nil, fault.New("the model has no variable to write").At("%s", name).
			Try("give one equation on each line, as in x = normal(0, 1)")
	}
	return m, errors.Join(problems...)
}

func (e equation) written() bool { return !e.latent && !e.constant }

func located(err error, where string) error {
	for _, problem := range fault.All(err) {
		problem.Where = where
	}
	return err
}

func split(line string) (mark, name, text string, err error) {
	parts := equationRow.FindStringSubmatch(line)
	if parts == nil {
		return "", "", "", fault.New("%.60q is not an equation", line).
			Try("write NAME = EXPRESSION, with `backticks` around a name that has spaces or signs")
	}
	return parts[1], strings.Trim(parts[2], "`"), parts[3], nil
}

func (m *Model) add(line, where string) error {
	mark, name, text, err := split(line)
	if err != nil {
		return err
	}
	if m.find(name) >= 0 {
		return fault.New("%q already has an equation", name).Try("give each variable one")
	}
	e := equation{name: name, where: where, latent: mark == "latent"}
	if e.formula, err = parseFormula(text); err == nil {
		err = m.checkInputs(e, len(m.equations))
	}
	e.constant = mark == "" && !m.varies(e)
	m.equations = append(m.equations, e)
	roles := map[string]*string{"treatment": &m.Treatment, "outcome": &m.Outcome}
	if role, isRole := roles[mark]; isRole && *role != "" {
		return fault.New("%q is already marked as the %s", *role, mark).
			Try("mark one, and choose another with --%s", mark)
	} else if isRole {
		*role = name
	} else if mark != "" && !e.latent {
		return fault.New("unknown mark %q", mark).Try("%s", fault.Suggest(mark, marks))
	}
	return err
}

// varies reports whether e, or what is forced on it, has noise or reads more than constants.
func (m *Model) varies(e equation) bool {
	varying := func(input string) bool { return m.find(input) < 0 || !m.equations[m.find(input)].constant }
	return len(e.draws) > 0 || slices.ContainsFunc(e.forced, m.varies) || slices.ContainsFunc(e.inputs, varying)
}

// checkInputs requires e to read only the first so many variables.
func (m *Model) checkInputs(e equation, known int) error {
	for _, input := range e.inputs {
		if k := m.find(input); k < 0 || k >= known {
			hint := "put causes before their effects"
			if nearest := fault.Nearest(input, m.names()[:known]); nearest != "" && len(input) > 2 {
				hint = fmt.Sprintf("did you mean %q? Otherwise, %s", nearest, hint)
			}
			return fault.New("%q reads %q, which has no equation above it", e.name, input).Try("%s", hint)
		}
	}
	return nil
}

func (m *Model) names() (names []string) {
	for _, e := range m.equations {
		names = append(names, e.name)
	}
	return names
}

func (m *Model) find(name string) int {
	return slices.IndexFunc(m.equations, func(e equation) bool { return e.name == name })
}

func (m *Model) need(name string) (int, error) {
	if k := m.find(name); k >= 0 {
		return k, nil
	}
	return 0, fault.New("the model has no variable %q", name).Try("%s", fault.Suggest(name, m.names()))
}

// Do returns the model under an intervention NAME=EXPRESSION. The expression
// may read the variables above NAME, and NAME itself for the value it would have had.
func (m *Model) Do(intervention string) (*Model, error) {
	mark, name, text, err := split(strings.TrimSpace(intervention))
	if err != nil || mark != "" {
		return nil, fault.New("%q is not NAME=EXPRESSION", intervention).At("--do").Try("write it as in --do smokes=0")
	}
	k, err := m.need(name)
	forced := equation{name: name, where: "--do " + name}
	if err == nil {
		forced.formula, err = parseFormula(text)
	}
	if err == nil {
		err = m.checkInputs(forced, k+1)
	}
	if err != nil {
		return nil, located(err, forced.where)
	}
	out := *m
	out.equations = slices.Clone(m.equations)
	out.equations[k].forced = append(slices.Clip(m.equations[k].forced), forced)
	for j, e := range out.equations {
		if e.constant && out.varies(e) { // It stays unwritten, and so may now be a hidden cause.
			out.equations[j].constant, out.equations[j].latent = false, true
		}
	}
	return &out, nil
}

// causes returns the variables that e's value depends on, under any intervention.
func (e equation) causes() []string {
	causes := e.inputs
	for _, forced := range e.forced {
		if !slices.Contains(forced.inputs, e.name) {
			causes = nil
		}
		others := slices.DeleteFunc(slices.Clone(forced.inputs), func(input string) bool { return input == e.name })
		causes = slices.Concat(causes, others)
	}
	return causes
}

// Graph returns the model's causal graph in dagitty's syntax, one statement to a line.
func (m *Model) Graph() string {
	text := "dag {\n"
	for _, e := range m.equations {
		if e.constant {
			continue
		}
		var causes []string
		for _, name := range e.causes() {
			if !m.equations[m.find(name)].constant {
				causes = append(causes, graph.Quote(name))
			}
		}
		name := graph.Quote(e.name)
		switch {
		case len(causes) > 1:
			text += "  {" + strings.Join(causes, " ") + "} -> " + name + ";\n"
		case len(causes) == 1:
			text += "  " + causes[0] + " -> " + name + ";\n"
		case !e.latent:
			text += "  " + name + ";\n"
		}
		if e.latent {
			text += "  " + name + " [latent];\n"
		}
	}
	return text + "}\n"
}
