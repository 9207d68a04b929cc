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
	slices.SortFunc(columns, func(a, b *table.Column) int { return cmp.Compare(a.Name(), b.Name()) })
	data := result.Data{RowsRead: t.Len(), Columns: make([]result.Column, len(columns))}
	err := num.For(ctx, len(columns), func(_ context.Context, j int) error {
		c := columns[j]
		hash := c.Hash()
		data.Columns[j] = result.Column{
			Name: c.Name(), Type: string(c.Kind()), Missing: c.Missing(), Hash: hex.EncodeToString(hash[:]),
		}
		return nil
	})
	whole := sha256.New()
	for _, c := range data.Columns {
		fmt.Fprintf(whole, "%q %s\n", c.Name, c.Hash)
	}
	data.Hash = hex.EncodeToString(whole.Sum(nil))
	return data, err
}
