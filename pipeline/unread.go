package pipeline

import (
	"context"
	"os"
	"slices"

	"github.com/causal/causal/internal/attack/check"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// unreadColumns returns the [study.Case.Unread] of a study, or nil if its data cannot be read twice.
// Of a large table it reads only the columns whose names tell the time.
func unreadColumns(s spec.Spec, data load.Data, o Options) func(context.Context, func(string) bool) []*table.Column {
	const mostCells, mostRows = 2_000_000, 2_000_000
	rows := data.Table.Len()
	large := rows*len(data.Available) > mostCells
	names := slices.DeleteFunc(slices.Clone(data.Available), func(name string) bool {
		derived := slices.ContainsFunc(s.Derive, func(d spec.Derived) bool { return d.Name == name })
		return derived || data.Table.Column(name) != nil
	})
	if len(names) == 0 || rows > mostRows || o.Table == nil && isStream(s.Data) {
		return nil
	}
	return func(ctx context.Context, wanted func(string) bool) []*table.Column {
		if wanted == nil {
			wanted = func(name string) bool { return !large || check.NamesTime(name) }
		}
		names := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wanted(name) })
		if len(names) == 0 {
			return nil
		}
		t, _, err := load.Columns(ctx, s, load.Options{
			Table: o.Table, FS: o.FS, Lenient: true,
			Choose: func(header []string) ([]string, error) {
				return slices.DeleteFunc(slices.Clone(header), func(name string) bool {
					return !slices.Contains(names, name)
				}), nil
			},
		})
		if err != nil || t.Len() != rows {
			return nil // A column that the study does not use must not stop it.
		}
		return t.Columns()
	}
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}
