package dense

import (
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

var narrowed learn.Views[struct{}, []uint8]

// bytesOf returns a column's values as bytes, or nil unless each is a whole number
// from 0 to 255. A pass over a large table waits for memory, and flags and counts are common.
func bytesOf(c *table.Column) []uint8 {
	return narrowed.Of(c, struct{}{}, func() []uint8 {
		const glance = 64 // values, which spare most other columns the allocation
		values := c.Values()
		if narrow(values[:min(glance, len(values))]) == nil {
			return nil
		}
		return narrow(values)
	})
}

func narrow(values []float64) []uint8 {
	bytes := make([]uint8, len(values))
	for i, v := range values {
		if bytes[i] = uint8(int32(v)); float64(bytes[i]) != v {
			return nil
		}
	}
	return bytes
}
