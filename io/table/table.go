// Package table holds data in memory as immutable, named columns.
package table

import (
	"slices"

	"github.com/causal/causal/internal/base/fault"
)

// A Table is a list of columns of one length, each with a name of its own.
type Table struct {
	columns []*Column
	byName  map[string]*Column
	rows    int
}

// New returns the table of those columns.
func New(columns ...*Column) (*Table, error) {
	t := &Table{columns: slices.Clone(columns), byName: make(map[string]*Column, len(columns))}
	for i, c := range columns {
		if i == 0 {
			t.rows = c.Len()
		}
		if c.Len() != t.rows {
			return nil, fault.New("column %q has %d rows, but %q has %d", c.name, c.Len(), columns[0].name, t.rows)
		}
		if t.byName[c.name] != nil {
			return nil, fault.New("two columns are named %q", c.name).Try("rename one of them")
		}
		t.byName[c.name] = c
	}
	return t, nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Columns returns the columns in order.
func (t *Table) Columns() []*Column { return slices.Clone(t.columns) }

// Names returns the columns' names in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column { return t.byName[name] }

// Take returns a table of the given rows. Nil rows give t itself.
func (t *Table) Take(rows []int32) *Table {
	if rows == nil {
		return t
	}
	taken := &Table{byName: make(map[string]*Column, len(t.columns)), rows: len(rows)}
	for _, c := range t.columns {
		c = c.Take(rows)
		taken.columns = append(taken.columns, c)
		taken.byName[c.name] = c
	}
	return taken
}
