package scorer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Model is a cross-fitted regression. It is safe for concurrent use.
type Model struct {
	Inputs []Input `json:"inputs"`
	// Folds holds, for each fold, a formula for each vector of predictions, such as each arm's.
	// They are handed the inputs. A fold that had no row to predict has none.
	Folds [][]*Formula `json:"folds"`
}

// An Input is a column that a model reads. A formula sees a level as its
// place among the Levels, and any other text as the place after the last.
type Input struct {
	Name   string     `json:"name"`
	Kind   table.Kind `json:"kind"`
	Levels []string   `json:"levels,omitempty"` // in increasing order
}

// InputsOf describes some columns.
func InputsOf(columns []*table.Column) []Input {
	return num.Map(len(columns), func(j int) Input {
		return Input{columns[j].Name(), columns[j].Kind(), columns[j].Levels()}
	})
}

// Rows are a model's inputs in some rows, as its formulas see them.
type Rows struct {
	Len     int
	Columns [][]float64
}

// Read takes n rows from columns that are in the order of the inputs. It matches levels by name.
func (m *Model) Read(n int, columns []*table.Column) (Rows, error) {
	if len(columns) != len(m.Inputs) {
		return Rows{}, fmt.Errorf("the model reads %d columns, not %d", len(m.Inputs), len(columns))
	}
	rows := Rows{n, make([][]float64, len(columns))}
	for j, c := range columns {
		input, values := m.Inputs[j], c.Values()
		switch {
		case len(values) != n:
			return Rows{}, fmt.Errorf("%q has %d values for %d rows", input.Name, len(values), n)
		case c.Missing() == n:
		case (c.Kind() == table.Category) != (input.Kind == table.Category):
			return Rows{}, fmt.Errorf("%q is a %s, where the model learned from a %s", input.Name, c.Kind(), input.Kind)
		case !slices.Equal(c.Levels(), input.Levels):
			values = slices.Clone(values)
			Apply([]Step{Lookup(input.places(c.Levels()), 0, math.NaN())}, values)
		}
		rows.Columns[j] = values
	}
	return rows, nil
}

func (input Input) places(levels []string) []float64 {
	return num.Map(len(levels), func(l int) float64 {
		if place, known := slices.BinarySearch(input.Levels, levels[l]); known {
			return float64(place)
		}
		return float64(len(input.Levels))
	})
}

// Vectors returns how many predictions the model makes for a row.
func (m *Model) Vectors() (vectors int) {
	for _, formulas := range m.Folds {
		vectors = max(vectors, len(formulas))
	}
	return vectors
}

// HeldOut scores each row by the formulas of its own fold, or gives NaN if that has none.
func (m *Model) HeldOut(rows Rows, fold []int32) [][]float64 {
	values := num.Map(m.Vectors(), func(int) []float64 { return num.Filled(rows.Len, math.NaN()) })
	dealt := make([][]int32, len(m.Folds))
	for i, f := range fold {
		dealt[f] = append(dealt[f], int32(i))
	}
	for f, formulas := range m.Folds {
		rows.score(dealt[f], formulas, func(v int, block []int32, scores []float64) {
			for k, i := range block {
				values[v][i] = scores[k]
			}
		})
	}
	return values
}

// Mean scores each row by the mean of the folds, as suits a row that none has seen.
func (m *Model) Mean(rows Rows) [][]float64 { return rows.Score(m.Means()...) }

// Means returns the mean of the folds' formulas, for each vector.
func (m *Model) Means() []*Formula {
	fitted := slices.DeleteFunc(slices.Clone(m.Folds), func(formulas []*Formula) bool { return len(formulas) == 0 })
	return num.Map(m.Vectors(), func(v int) *Formula {
		mean := &Formula{}
		for _, formulas := range fitted {
			mean.Add(1/float64(len(fitted)), formulas[v])
		}
		return mean
	})
}

// Score returns each formula's value in each row. A row's value does not depend on the other rows.
func (r Rows) Score(formulas ...*Formula) [][]float64 {
	values := num.Map(len(formulas), func(int) []float64 { return make([]float64, r.Len) })
	r.score(num.Every(r.Len), formulas, func(v int, block []int32, scores []float64) {
		copy(values[v][block[0]:], scores)
	})
	return values
}

// score hands put each formula's values in the listed rows, a block at a time.
func (r Rows) score(list []int32, formulas []*Formula, put func(formula int, block []int32, scores []float64)) {
	m := machines.Get().(*machine)
	defer machines.Put(m)
	for block := range slices.Chunk(list, blockRows) {
		m.doubles.used = 0
		padded := (len(block) + lanes - 1) / lanes * lanes
		x := num.Map(len(r.Columns), func(j int) []float64 {
			values, column := m.doubles.take(padded), r.Columns[j]
			for k, i := range block {
				values[k] = column[i]
			}
			clear(values[len(block):])
			return values
		})
		m.begin(x)
		out := m.doubles.take(padded)
		for v, f := range formulas {
			m.evaluate(out, f, x)
			put(v, block, out[:len(block)])
		}
	}
}

// ScoreInParallel is [Rows.Score] on all the threads of ctx.
func (r Rows) ScoreInParallel(ctx context.Context, formulas ...*Formula) ([][]float64, error) {
	values := num.Map(len(formulas), func(int) []float64 { return make([]float64, r.Len) })
	parts := slices.Collect(slices.Chunk(num.Every(r.Len), 4*blockRows))
	return values, num.For(ctx, len(parts), func(ctx context.Context, k int) error {
		r.score(parts[k], formulas, func(v int, block []int32, scores []float64) { copy(values[v][block[0]:], scores) })
		return ctx.Err()
	})
}
