package scm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/expression"
	"github.com/causal/causal/io/table"
)

// A World is one run of a model: a column for each equation.
type World struct {
	Notes []string // what the equations' author may not have expected

	model   *Model
	rows    int
	seed    num.Seed
	columns []*table.Column
}

// Simulate runs the model. The first rows are the same however many follow.
func (m *Model) Simulate(ctx context.Context, rows int, seed uint64) (*World, error) {
	w := &World{model: m, rows: rows, seed: num.Seed(seed)}
	for _, e := range m.equations {
		var c *table.Column
		for k, step := range append([]equation{e}, e.forced...) {
			known := slices.Clone(w.columns)
			if k > 0 {
				known = append(known, c)
			}
			var err error
			if c, err = w.solve(ctx, step, known, w.seed.For(e.name).At(k)); err != nil {
				return nil, located(err, step.where)
			}
		}
		w.columns = append(w.columns, c)
	}
	return w, nil
}

func (w *World) solve(ctx context.Context, e equation, known []*table.Column, seed num.Seed) (*table.Column, error) {
	// This column gives the table a length, under a name that none can have.
	known = append(known, table.Unreadable("`", w.rows))
	evaluate := func(x *expression.Expression) (*table.Column, error) {
		t, err := table.New(known...)
		if err != nil {
			return nil, err
		}
		r, err := x.Evaluate(ctx, e.name, t)
		for _, note := range r.Notes {
			w.Notes = append(w.Notes, fmt.Sprintf("%s: %s", e.where, note))
		}
		return r.Column, err
	}
	for k, d := range e.draws {
		var arguments [][]float64
		for _, argument := range d.arguments {
			c, err := evaluate(argument)
			if err != nil {
				return nil, err
			}
			if c.Kind() == table.Category {
				return nil, fault.New("an argument of %s is text", d.name).Try("write %s", d.usage)
			}
			arguments = append(arguments, c.Values())
		}
		values, err := d.sample(arguments, w.rows, seed.At(k))
		if err != nil {
			return nil, err
		}
		known = append(known, table.Numbers(d.column, values))
	}
	return evaluate(e.expression)
}

// sample draws once for each row. A missing argument gives a missing draw.
func (d draw) sample(arguments [][]float64, rows int, seed num.Seed) ([]float64, error) {
	random, values, row := seed.Rand(), make([]float64, rows), d.defaults
	if len(arguments) > 0 {
		row = make([]float64, len(arguments))
	}
	for i := range values {
		u := (float64(random.Uint64()>>12) + 0.5) / (1 << 52) // never 0 or 1
		for j, argument := range arguments {
			row[j] = argument[i]
		}
		switch {
		case slices.ContainsFunc(row, math.IsNaN):
			values[i] = math.NaN()
		case !d.valid(row):
			return nil, fault.New("in row %d, %s is given %.4g", i+1, d.name, row).Try("write %s", d.usage)
		default:
			values[i] = d.quantile(u, row)
		}
	}
	return values, nil
}

// Data returns what a study would see: every variable but the latent ones and the constants.
func (w *World) Data(extra ...*table.Column) (*table.Table, error) {
	var columns []*table.Column
	for k, e := range w.model.equations {
		if e.written() {
			columns = append(columns, w.columns[k])
		}
	}
	for _, c := range extra { // The model's variables keep their names.
		for slices.ContainsFunc(columns, func(other *table.Column) bool { return other.Name() == c.Name() }) {
			c = c.Renamed(c.Name() + "_")
		}
		columns = append(columns, c)
	}
	return table.New(columns...)
}
