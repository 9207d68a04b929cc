package load

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// identify describes the columns read. Its hash depends on their names and
// values, and not on their order or the file's format.
func identify(ctx context.Context, t *table.Table) (result.Data, error) {
	columns := t.Columns()
	described := make([]result.Column, len(columns))
	err := num.For(ctx, len(columns), func(_ context.Context, j int) error {
		c := columns[j]
		hash := c.Hash()
		described[j] = result.Column{
			Name: c.Name(), Type: string(c.Kind()), Missing: c.Missing(), Hash: hex.EncodeToString(hash[:]),
		}
		return nil
	})
	return Identity(t.Len(), described), err
}

// Identity describes a table of so many rows, given its columns' own descriptions.
func Identity(rows int, columns []result.Column) result.Data {
	slices.SortFunc(columns, func(a, b result.Column) int { return cmp.Compare(a.Name, b.Name) })
	whole := sha256.New()
	for _, c := range columns {
		fmt.Fprintf(whole, "%q %s\n", c.Name, c.Hash)
	}
	return result.Data{Hash: hex.EncodeToString(whole.Sum(nil)), RowsRead: rows, Columns: columns}
}
