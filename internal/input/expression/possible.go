package expression

import (
	"context"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// Possible reports, for each row of a table that has only some of a condition's columns, whether the condition
// could be true. It is false only where no values of the other columns would make it so.
func (e *Expression) Possible(ctx context.Context, t *table.Table) []bool {
	if n, joins := e.root.(*ast.BinaryNode); joins {
		if decider, isLogic := deciders[n.Operator]; isLogic {
			left, right := partOf(n.Left).Possible(ctx, t), partOf(n.Right).Possible(ctx, t)
			return num.Map(t.Len(), func(i int) bool {
				return left[i] && right[i] || decider == 1 && (left[i] || right[i])
			})
		}
	}
	c := e.Known(ctx, "", t)
	return num.Map(t.Len(), func(i int) bool { return c == nil || c.Kind() != table.Binary || c.Values()[i] == 1 })
}

// Known evaluates the expression, or returns nil if t lacks a column of it or it has an error.
func (e *Expression) Known(ctx context.Context, name string, t *table.Table) *table.Column {
	if slices.ContainsFunc(e.columns, func(column string) bool { return t.Column(column) == nil }) {
		return nil
	}
	result, err := e.Evaluate(ctx, name, t)
	if err != nil {
		return nil
	}
	return result.Column
}

func partOf(node ast.Node) *Expression {
	part := &Expression{root: node, levels: map[string][]string{}}
	_ = part.collect(node) // The whole has passed.
	return part
}

// NoRowHas starts the note on a value that a column is tested for, and lacks.
func NoRowHas(column, value string) string {
	return fmt.Sprintf("no row of %q has the value %q", column, value)
}
