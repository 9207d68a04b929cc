package table

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
)

// Hash returns the SHA-256 of the column's kind and contents, but not of its
// name. It is computed once.
func (c *Column) Hash() [32]byte {
	c.hashOnce.Do(func() {
		const chunk = 1 << 15
		h := sha256.New()
		buffer := make([]byte, 0, chunk+8)
		flush := func(above int) {
			if len(buffer) > above {
				h.Write(buffer)
				buffer = buffer[:0]
			}
		}
		for _, texts := range [][]string{{string(c.kind)}, c.levels, c.digits} {
			buffer = binary.AppendUvarint(buffer, uint64(len(texts)))
			for _, text := range texts {
				buffer = append(binary.AppendUvarint(buffer, uint64(len(text))), text...)
				flush(chunk)
			}
		}
		for _, v := range c.values {
			if math.IsNaN(v) {
				v = math.NaN() // Every missing value hashes alike.
			}
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(v))
			flush(chunk)
		}
		flush(0)
		h.Sum(c.hash[:0])
	})
	return c.hash
}
