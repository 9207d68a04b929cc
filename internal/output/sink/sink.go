// Package sink writes tables to files. The same table always gives the same bytes.
package sink

import "github.com/causal/causal/io/table"

// A Stream writes one table, a block of rows at a time. The first block fixes the columns.
type Stream interface {
	Add(block *table.Table) error
	Close() error
}
