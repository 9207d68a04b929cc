package load

import (
	"slices"

	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/memory"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// AsLevels turns the columns that the names or globs take into text.
func AsLevels(t *table.Table, categorical []string) (*table.Table, error) {
	columns := t.Columns()
	for j, c := range columns {
		listed := slices.ContainsFunc(categorical, func(pattern string) bool { return glob.Matches(pattern, c.Name()) })
		if listed {
			columns[j] = level.AsCategory(c)
		}
	}
	return table.New(columns...)
}

// TextSize returns the memory that a table's distinct texts take.
func TextSize(t *table.Table) (size memory.Size) {
	const header = 16
	for _, c := range t.Columns() {
		for _, level := range c.Levels() {
			size += memory.Size(header + len(level))
		}
	}
	return size
}
