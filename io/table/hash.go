package table

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/zeebo/blake3"
	"golang.org/x/sys/cpu"
)

// Hash returns a cryptographic hash of the column's kind and contents, but not
// of its name. It is computed once.
func (c *Column) Hash() [32]byte {
	c.hashOnce.Do(func() {
		const chunk = 1 << 13
		h := blake3.New() // Without special instructions, SHA-256 would take longer than a linear fit.
		var buffer []byte
		for _, texts := range [][]string{{string(c.kind)}, c.levels, c.digits} {
			buffer = binary.AppendUvarint(buffer, uint64(len(texts)))
			for _, text := range texts {
				if buffer = append(binary.AppendUvarint(buffer, uint64(len(text))), text...); len(buffer) > chunk {
					_, _ = h.Write(buffer) // It never fails.
					buffer = buffer[:0]
				}
			}
		}
		_, _ = h.Write(buffer)
		for block := range slices.Chunk(c.values, chunk) {
			if c.missing == 0 && !cpu.IsBigEndian { // The values already lie in memory as they would be encoded.
				_, _ = h.Write(unsafe.Slice((*byte)(unsafe.Pointer(&block[0])), 8*len(block)))
			} else {
				buffer = appendValues(buffer[:0], block)
				_, _ = h.Write(buffer)
			}
		}
		h.Sum(c.hash[:0])
	})
	return c.hash
}

func appendValues(buffer []byte, values []float64) []byte {
	for _, v := range values {
		if math.IsNaN(v) {
			v = math.NaN() // Every missing value hashes alike.
		}
		buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(v))
	}
	return buffer
}
