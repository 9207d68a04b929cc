package table

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/blake3"
)

// Hash returns a cryptographic hash of the column's kind and contents, but not
// of its name. It is computed once.
func (c *Column) Hash() [32]byte {
	c.hashOnce.Do(func() {
		const chunk = 1 << 15
		h := blake3.New() // Without special instructions, SHA-256 would take longer than a linear fit.
		buffer := make([]byte, 0, 2*chunk+1)
		flush := func(above int) {
			if len(buffer) > above {
				_, _ = h.Write(buffer) // It never fails.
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
		for block := range slices.Chunk(c.values, chunk/8) {
			buffer = appendValues(buffer, block)
			flush(0)
		}
		flush(0)
		h.Sum(c.hash[:0])
	})
	return c.hash
}

// appendValues appends the width of a value, then the values. Codes and small counts take one byte, not eight to hash.
func appendValues(buffer []byte, values []float64) []byte {
	start := len(buffer) + 1
	buffer = slices.Grow(append(buffer, 1), 8*len(values))
	out := buffer[start:][:8*len(values)]
	narrow := true
	for i, v := range values {
		out[i] = byte(int32(v))
		if narrow = math.Float64bits(float64(out[i])) == math.Float64bits(v); !narrow {
			break
		}
	}
	if narrow {
		return buffer[:start+len(values)]
	}
	buffer[start-1] = 8
	for i, v := range values {
		if math.IsNaN(v) {
			v = math.NaN() // Every missing value hashes alike.
		}
		binary.LittleEndian.PutUint64(out[8*i:], math.Float64bits(v))
	}
	return buffer[:start+len(out)]
}
