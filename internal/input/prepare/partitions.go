package prepare

import (
	"context"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/input/expression"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// Possible reports, for each row of a table of partitions' columns, whether a row in that partition could pass
// the filter. It returns nil if the study must see the rows that the filter drops.
func Possible(ctx context.Context, partitions *table.Table, s spec.Spec) []bool {
	steps, err := parse(s)
	pooled := slices.ContainsFunc(steps, func(st step) bool { return st.Expression != nil && st.Pooled() })
	// A survey's variance counts every cluster drawn, and a panel names the cohorts that it lost.
	panel := s.Time != "" && (s.Unit != "" || s.FirstTreated != "" || s.Start != "")
	if s.Where == "" || err != nil || pooled || s.Strata != "" || panel {
		return nil
	}
	// An arm that is left out on purpose is told from a missing one by its dropped rows.
	arms := Sources(s, s.Treatment)
	columns := slices.DeleteFunc(partitions.Columns(), func(c *table.Column) bool {
		return slices.Contains(arms, c.Name())
	})
	for _, st := range steps {
		known, err := table.New(columns...)
		if err != nil || len(columns) == 0 {
			break
		}
		if st.name == "" {
			return st.Possible(ctx, known)
		}
		columns = slices.DeleteFunc(columns, func(c *table.Column) bool { return c.Name() == st.name })
		if derived := st.Known(ctx, st.name, known); derived != nil {
			columns = append(columns, derived)
		}
	}
	return nil
}

// WithoutSkipped drops the notes that no row has a value, where a partition has it and was not read.
func WithoutSkipped(notes []string, partitions *table.Table, s spec.Spec) []string {
	if partitions == nil {
		return notes
	}
	for column, values := range Levels(s) {
		c := partitions.Column(column)
		for _, value := range values {
			if c != nil && slices.ContainsFunc(c.Levels(), func(l string) bool { return cell.SameWord(l, value) }) {
				notes = slices.DeleteFunc(notes, func(note string) bool {
					return strings.Contains(note, expression.NoRowHas(column, value))
				})
			}
		}
	}
	return notes
}
