// Package prepare does a study's derive, where and winsorize, in that order.
package prepare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/expression"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Prepared is a table ready for a design. No row has been removed yet, so that
// the caller can count what each arm loses.
type Prepared struct {
	Table *table.Table // all rows, with the derived and the capped columns
	Keep  []int32      // the rows that pass the filter; nil is all
	Notes []string

	inPart bool // the table is one block of many
}

// A step is one expression of the study. The filter has no name.
type step struct {
	name, key string
	*expression.Expression
}

// maxDerived bounds the derived columns, each of which copies the table's list of columns.
const maxDerived = 2000

// parse returns the derived columns in order, and then any filter.
func parse(s spec.Spec) ([]step, error) {
	if len(s.Derive) > maxDerived {
		return nil, fault.New("there are %s derived columns, and the limit is %s",
			num.Count(len(s.Derive)), num.Count(maxDerived)).In("derive").Try("compute them in the data")
	}
	var steps []step
	var problems []error
	add := func(name, key, text string) {
		e, err := expression.Parse(text)
		steps, problems = append(steps, step{name, key, e}), append(problems, within(key, err))
	}
	for _, d := range s.Derive {
		if d.Name == "" {
			problems = append(problems, fault.New("a derived column needs a name").In("derive"))
		}
		add(d.Name, "derive."+d.Name, d.Expression)
	}
	if s.Where != "" {
		add("", "where", s.Where)
	}
	for _, w := range s.Winsorize {
		problems = append(problems, checkQuantiles(w))
	}
	return steps, errors.Join(problems...)
}

// within names the study key of an expression's error.
func within(key string, err error) error {
	for _, problem := range fault.All(err) {
		problem.In(key).What = key + ": " + problem.What
	}
	return err
}

// Needs returns the columns of the data that derive, where, winsorize and expect read.
func Needs(s spec.Spec) ([]string, error) {
	steps, err := parse(s)
	if err != nil {
		return nil, err
	}
	var needs, made []string
	need := func(names ...string) {
		for _, name := range names {
			if !slices.Contains(made, name) && !slices.Contains(needs, name) {
				needs = append(needs, name)
			}
		}
	}
	for _, st := range steps {
		need(st.Columns()...)
		made = append(made, st.name)
	}
	for _, w := range s.Winsorize {
		need(w.Column)
	}
	for _, p := range s.Expect.Partitions {
		need(p.Column)
	}
	return needs, nil
}

// CheckColumns reports each column that an expression or `expect` reads and that is not available.
func CheckColumns(s spec.Spec, available []string) error {
	steps, _ := parse(s) // Needs reports what cannot be parsed.
	var problems []error
	for _, st := range steps {
		if st.Expression == nil {
			continue
		}
		for _, name := range st.Columns() {
			if !slices.Contains(available, name) {
				unknown := fault.New("there is no column %q", name).Try("%s", fault.Suggest(name, available))
				problems = append(problems, within(st.key, unknown))
			}
		}
	}
	for _, p := range s.Expect.Partitions {
		if !slices.Contains(available, p.Column) {
			unknown := fault.New("there is no column %q", p.Column).Try("%s", fault.Suggest(p.Column, available))
			problems = append(problems, within("expect.partitions", unknown))
		}
	}
	return errors.Join(problems...)
}

// Apply prepares t, which must hold the columns of [Needs].
func Apply(ctx context.Context, t *table.Table, s spec.Spec) (Prepared, error) {
	return applyTo(ctx, Prepared{Table: t}, s)
}

// ApplyToBlock is [Apply] for some of a table's rows, of which none need pass the filter. See [Pooled].
func ApplyToBlock(ctx context.Context, t *table.Table, s spec.Spec) (Prepared, error) {
	return applyTo(ctx, Prepared{Table: t, inPart: true}, s)
}

// Pooled returns the first key under which a row's value depends on the other rows, or "".
func Pooled(s spec.Spec) string {
	steps, _ := parse(s) // Needs reports what cannot be parsed.
	for _, st := range steps {
		if st.Expression != nil && st.Pooled() {
			return st.key
		}
	}
	if len(s.Winsorize) > 0 {
		return "winsorize"
	}
	return ""
}

func applyTo(ctx context.Context, p Prepared, s spec.Spec) (Prepared, error) {
	steps, err := parse(s)
	if err != nil {
		return Prepared{}, err
	}
	t := p.Table
	for _, st := range steps {
		result, err := st.Evaluate(ctx, st.name, p.Table)
		if err != nil {
			return Prepared{}, within(st.key, err)
		}
		for _, note := range result.Notes {
			p.note("In `%s`, %s.", st.key, note)
		}
		if st.name == "" {
			err = p.filter(result.Column, s.Where)
		} else {
			if t.Column(st.name) != nil {
				p.note("The derived column %q replaces the data's own.", st.name)
			}
			err = p.put(result.Column)
		}
		if err != nil {
			return Prepared{}, err
		}
	}
	var problems []error
	for _, w := range s.Winsorize {
		problems = append(problems, p.winsorize(w))
	}
	return p, errors.Join(problems...)
}

func (p *Prepared) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// put adds a column, or replaces the one of its name.
func (p *Prepared) put(c *table.Column) (err error) {
	columns := p.Table.Columns()
	if i := slices.Index(p.Table.Names(), c.Name()); i >= 0 {
		columns[i] = c
	} else {
		columns = append(columns, c)
	}
	p.Table, err = table.New(columns...)
	return err
}

func (p *Prepared) filter(passes *table.Column, where string) error {
	if passes.Kind() != table.Binary && passes.Missing() < passes.Len() {
		return fault.New("where: %.80q is not a condition", where).In("where").
			Try("compare it with something, as in age >= 18")
	}
	values := passes.Values()
	p.Keep = num.Where(len(values), func(i int) bool { return values[i] == 1 })
	switch {
	case len(p.Keep) == len(values):
		p.Keep = nil
	case len(p.Keep) == 0 && !p.inPart:
		problem := fault.New("where: none of the %s passes %.80q", num.Counted(len(values), "row"), where).In("where")
		if len(p.Notes) > 0 {
			return problem.Try("%s", p.Notes[len(p.Notes)-1])
		}
		return problem.Try("`causal inspect` shows each column's range and levels")
	case passes.Missing() > 0:
		p.note("The rows that `where` drops include %s for which a missing value leaves it undecided.",
			num.Count(passes.Missing()))
	}
	return nil
}

// FilterReads lists the columns that a study's filter depends on. It follows the
// filter back through derived columns, and then forward again: to filter on y is
// to filter on log(y). It does not go forward from a covariate or another baseline
// measure, since a gain from baseline is not selected on by a filter on the baseline.
func FilterReads(s spec.Spec, baselines []string) []string {
	steps, err := parse(s)
	if s.Where == "" || err != nil { // Apply reports a bad expression.
		return nil
	}
	derived := steps[:len(steps)-1]
	reads := steps[len(steps)-1].Columns()
	for _, st := range slices.Backward(derived) {
		if slices.Contains(reads, st.name) {
			reads = append(reads, st.Columns()...)
		}
	}
	baselines = slices.Concat(s.Covariates, baselines)
	baseline := func(name string) bool {
		return slices.ContainsFunc(baselines, func(pattern string) bool {
			return pattern == name || pattern != "*" && glob.Matches(pattern, name)
		})
	}
	selectedOn := func(name string) bool { return slices.Contains(reads, name) && !baseline(name) }
	for _, st := range derived {
		if slices.ContainsFunc(st.Columns(), selectedOn) {
			reads = append(reads, st.name)
		}
	}
	slices.Sort(reads)
	return slices.Compact(reads)
}
