// Package recipe keeps how a study made some of its columns, and makes them again from a new table.
//
// A reader judges a column from all its cells, and some expressions look at all its rows. A recipe
// holds those verdicts, so that what a new row becomes depends on no other row.
package recipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/expression"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/internal/input/prepare"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A Recipe leads from a file's cells to a model's inputs. docs/model-format.md describes it as it is stored.
type Recipe struct {
	NAValues []string `json:"na_values,omitempty"`
	Decimal  string   `json:"decimal,omitempty"`
	Dates    string   `json:"dates,omitempty"`
	Zone     string   `json:"zone,omitempty"`
	ID       string   `json:"id,omitempty"`
	Where    string   `json:"where,omitempty"` // only for the record

	Reads  []Column  `json:"reads"`
	Derive []Derived `json:"derive,omitempty"`
	Inputs []Input   `json:"inputs"`
}

// A Column is what a column was in the study.
type Column struct {
	Name string     `json:"name"`
	Kind table.Kind `json:"kind"`
	// Levels are a category's, in increasing order, or the digits of numbers whose spelling matters.
	Levels   []string         `json:"levels,omitempty"`
	Labels   map[string]Label `json:"labels,omitempty"`   // by the text of the value
	Verbatim bool             `json:"verbatim,omitempty"` // it was read as text, with no other spelling of a level
	Measured bool             `json:"measured,omitempty"` // a number in single precision stands for itself
	UTC      bool             `json:"utc,omitempty"`      // a time with a zone counts by UTC, not by its own clock
}

// A Label is a [table.Label] as it is stored.
type Label struct {
	Code float64 `json:"code"`
	Text string  `json:"text"`
}

// Derived is a derived column.
type Derived struct {
	Name       string      `json:"name"`
	Expression string      `json:"expression"`
	Cuts       [][]float64 `json:"cuts,omitempty"` // of each call of quantiles()
}

// An Input is a column as the model saw it.
type Input struct {
	Column
	Caps    []float64 `json:"caps,omitempty"` // the bounds to which it was winsorized
	Profile Profile   `json:"profile"`
}

// New returns how a study made the inputs: from the data as it was read, by way of the prepared table.
func New(
	ctx context.Context, s spec.Spec, data load.Data, prepared *table.Table, inputs []*table.Column,
) (*Recipe, error) {
	r := &Recipe{
		NAValues: s.NAValues, Decimal: s.Read.Decimal, Dates: cmp.Or(s.Read.Dates, data.Dates), Zone: s.Read.Zone,
		ID: s.ID, Where: s.Where,
	}
	names := num.Map(len(inputs), func(j int) string { return inputs[j].Name() })
	computed, err := r.keepDerived(ctx, data.Table, prepare.Needed(s.Derive, names))
	if err != nil {
		return nil, err
	}
	for _, c := range inputs {
		input := Input{Column: describe(c, s)}
		if c.Kind() != table.Category {
			input.Levels, input.Labels = nil, nil
		}
		capped := slices.ContainsFunc(s.Winsorize, func(w spec.Winsorize) bool { return w.Column == c.Name() })
		if capped && prepared.Column(c.Name()).Kind() != table.Category {
			input.Caps, computed = rangeOf(prepared.Column(c.Name()).Values()), append(computed, c.Name())
		}
		r.Inputs = append(r.Inputs, input)
	}
	for _, name := range prepare.Sources(s, names...) {
		c := data.Table.Column(name)
		read := describe(c, s)
		if !slices.Contains(computed, name) { // Numbers that are only levels are read as such, and may gain a word.
			if input := r.Inputs[slices.Index(names, name)]; input.Kind == c.Kind() || c.Kind() != table.Date {
				read = input.Column
			}
		}
		read.Measured = load.HasManyFractions(c)
		r.Reads = append(r.Reads, read)
	}
	return r, nil
}

// keepDerived adds the derived columns, and returns the names that they read.
func (r *Recipe) keepDerived(
	ctx context.Context, t *table.Table, needed []spec.Derived,
) (reads []string, err error) {
	pooled := prepare.Pooled(spec.Spec{Derive: needed}) != ""
	for _, d := range needed {
		e, err := expression.Parse(d.Expression)
		if err != nil {
			return nil, err
		}
		var made expression.Result
		if pooled {
			if made, err = e.Evaluate(ctx, d.Name, t); err != nil {
				return nil, err
			}
			if t, err = with(t, made.Column); err != nil {
				return nil, err
			}
		}
		r.Derive, reads = append(r.Derive, Derived{d.Name, d.Expression, made.Cuts}), append(reads, e.Columns()...)
	}
	return reads, nil
}

// with returns t with c in place of any column of its name.
func with(t *table.Table, c *table.Column) (*table.Table, error) {
	others := slices.DeleteFunc(t.Columns(), func(other *table.Column) bool { return other.Name() == c.Name() })
	return table.New(append(others, c)...)
}

func describe(c *table.Column, s spec.Spec) Column {
	d := Column{Name: c.Name(), Kind: c.Kind(), Levels: c.Levels()}
	d.Verbatim = slices.Contains(s.Read.Types, spec.ColumnType{Column: c.Name(), Type: "text"})
	if c.Spelled() {
		levels := level.Of(c)
		d.Levels = num.Map(len(levels.First), levels.Text)
		slices.Sort(d.Levels)
	}
	for text, label := range c.Labels() {
		if d.Labels == nil {
			d.Labels = map[string]Label{}
		}
		if num.Finite(label.Code) {
			d.Labels[text] = Label(label)
		}
	}
	if utc, _ := c.Clocks(); utc != nil {
		d.UTC = slices.EqualFunc(utc, c.Values(), func(a, b float64) bool { return a == b || math.IsNaN(b) })
	}
	return d
}

// rangeOf returns the least and the greatest value, or nil if there is none.
func rangeOf(values []float64) []float64 {
	present := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(present) == 0 {
		return nil
	}
	return []float64{slices.Min(present), slices.Max(present)}
}

// Check returns an error if a stored recipe could not be followed.
func (r *Recipe) Check() error {
	known := map[string]bool{}
	for _, c := range r.Reads {
		if err := c.check(); err != nil || known[c.Name] {
			return cmp.Or(err, fmt.Errorf("%.60q is read twice", c.Name))
		}
		known[c.Name] = true
	}
	for _, d := range r.Derive {
		e, err := expression.Parse(d.Expression)
		if err != nil || slices.ContainsFunc(e.Columns(), func(name string) bool { return !known[name] }) {
			return fmt.Errorf("%.60q cannot be derived", d.Name)
		}
		known[d.Name] = true
	}
	for _, input := range r.Inputs {
		if err := cmp.Or(input.check(), input.Profile.check(input.Column)); err != nil {
			return err
		}
		if !known[input.Name] || len(input.Caps) != 0 && len(input.Caps) != 2 {
			return fmt.Errorf("the input %.60q cannot be made", input.Name)
		}
	}
	if len(r.Inputs) == 0 {
		return errors.New("there are no inputs")
	}
	return nil
}

func (c Column) check() error {
	kinds := []table.Kind{table.Number, table.Binary, table.Category, table.Date}
	if c.Name == "" || !slices.Contains(kinds, c.Kind) || !slices.IsSorted(c.Levels) {
		return fmt.Errorf("the column %.60q has no name, an unknown kind, or levels out of order", c.Name)
	}
	return nil
}
