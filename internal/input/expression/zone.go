package expression

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// Evaluate computes the expression for every row of t, as a column of the given name.
// It refuses a result that depends on a zone which the data leaves open.
func (e *Expression) Evaluate(ctx context.Context, name string, t *table.Table) (Result, error) {
	result, err := e.compute(ctx, name, t)
	if err != nil {
		return result, err
	}
	var unclear *table.Column
	var columns []*table.Column
	for _, read := range e.columns {
		c := t.Column(read)
		if days := c.AsLocalDays(); days != nil {
			unclear, c = c, days
		}
		columns = append(columns, c)
	}
	if unclear == nil {
		return result, nil
	}
	inDays, err := table.New(columns...)
	if err != nil {
		return result, err
	}
	other, err := e.compute(ctx, name, inDays)
	if err != nil || sameValues(result.Column, other.Column) {
		return result, err
	}
	// Times that are still such midnights leave the question to whatever uses them.
	if utc, _ := result.Column.Clocks(); utc != nil {
		result.Column = table.Zoned(name, utc, nil)
		if days := result.Column.AsLocalDays(); days != nil && sameValues(days, other.Column) {
			return result, nil
		}
	}
	return Result{}, level.UnclearZone(unclear)
}

func sameValues(a, b *table.Column) bool {
	same := func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }
	return slices.Equal(a.Levels(), b.Levels()) && slices.EqualFunc(a.Values(), b.Values(), same)
}
