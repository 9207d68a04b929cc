// Package checksum guards a stored value against damage, and against being filed under another key.
package checksum

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// Size is the length of a [Trailer].
const Size = 12

// Trailer returns the bytes to store after value.
func Trailer(key string, value []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, value)
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(len(value))), sum)
}

// Verify returns the value before the trailer of stored, and whether the two agree.
func Verify(key string, stored []byte) ([]byte, bool) {
	end := len(stored) - Size
	if end < 0 || !bytes.Equal(stored[end:], Trailer(key, stored[:end])) {
		return nil, false
	}
	return stored[:end:end], true
}
