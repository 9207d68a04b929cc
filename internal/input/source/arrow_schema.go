package source

import (
	"encoding/base64"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// More of Arrow's Schema.fbs.
const (
	schemaEndianness, fieldName                 = 0, 0
	intBits, intSigned                          = 0, 1
	decimalPrecision, decimalScale, decimalBits = 0, 1, 2

	kindInt, kindDecimal, kindFixedBytes, kindDuration = 2, 7, 15, 18
)

func (t flatTable) int32Field(index int) int {
	if at := t.field(index); at != 0 {
		return int(int32(t.uint32At(at)))
	}
	return 0
}

func (t flatTable) stringField(index int) string {
	if t.field(index) == 0 {
		return ""
	}
	start := t.follow(t.field(index)).at
	return string(t.data[start+4:][:t.uint32At(start)])
}

// An oddInteger is a type that Arrow's library refuses: an integer of 128 bits, or a decimal of 32 or 64.
type oddInteger struct {
	bytes, scale int
	unsigned     bool
}

func oddIntegerOf(field flatTable) (oddInteger, bool) {
	switch kind := field.byteField(fieldKind); kind {
	case kindInt:
		t := field.follow(field.field(fieldType))
		return oddInteger{bytes: 16, unsigned: t.byteField(intSigned) == 0}, t.int32Field(intBits) == 128
	case kindDecimal:
		t := field.follow(field.field(fieldType))
		bits := t.int32Field(decimalBits)
		odd := (bits == 32 || bits == 64) && t.field(decimalPrecision) != 0
		return oddInteger{bytes: bits / 8, scale: t.int32Field(decimalScale)}, odd
	}
	return oddInteger{}, false
}

func (o oddInteger) fill(into []float64, a arrow.Array, v *vector) content {
	values, ok := a.(*array.FixedSizeBinary)
	if !ok {
		return opaque
	}
	digits := make([]byte, o.bytes, o.bytes+1)
	if o.unsigned {
		digits = append(digits, 0)
	}
	for i := range into {
		into[i] = gap
		if values.IsValid(i) {
			clear(digits)
			copy(digits, values.Value(i))
			slices.Reverse(digits)
			into[i] = v.bigEndianDecimal(digits, o.scale)
		}
	}
	return numbers
}

// A disguise shows the library each odd integer as bytes of a fixed size, which are laid out in the same way.
type disguise struct {
	fields  map[int]oddInteger // by the position of a top-level field
	patches map[int64]byte     // by position in the file
}

// disguiseArrow reads the schema of a file that [checkArrow] has passed.
func disguiseArrow(f *file, isFile bool) (disguise, error) {
	d := disguise{map[int]oddInteger{}, map[int64]byte{}}
	at, slot := int64(0), messageHeader
	if isFile {
		at, slot = f.size-10, footerSchema
	}
	prefix, err := readFlat(f, at, 8)
	if err != nil {
		return d, err
	}
	size := int64(prefix.uint32At(0))
	switch {
	case isFile:
		at -= size
	case size == 0xffffffff:
		at, size = 8, int64(prefix.uint32At(4))
	default:
		at = 4
	}
	root, err := readFlat(f, at, size)
	if err != nil {
		return d, err
	}
	top := root.follow(0)
	if !isFile && top.byteField(messageKind) != kindSchema {
		return d, errArrowMetadata
	}
	if schema := top.follow(top.field(slot)); schema.byteField(schemaEndianness) == 0 {
		for j, position := range schema.vector(schemaFields, 4) {
			if odd, ok := oddIntegerOf(schema.follow(position)); ok {
				d.fields[j] = odd
			}
			d.patch(schema.follow(position), at)
		}
	}
	return d, nil
}

// patch disguises a field and its children, in metadata that starts at an offset of the file.
func (d disguise) patch(field flatTable, offset int64) {
	if odd, ok := oddIntegerOf(field); ok {
		d.patches[offset+int64(field.field(fieldKind))] = kindFixedBytes
		// The size takes the place of the type's first number, which is below 256.
		d.patches[offset+int64(field.follow(field.field(fieldType)).field(0))] = byte(odd.bytes)
	}
	for _, child := range field.vector(fieldChildren, 4) {
		d.patch(field.follow(child), offset)
	}
}

// patched serves a file with some of its bytes replaced.
type patched struct {
	data    io.ReaderAt
	patches map[int64]byte
}

func (p patched) ReadAt(into []byte, offset int64) (int, error) {
	n, err := p.data.ReadAt(into, offset)
	for at, value := range p.patches {
		if offset <= at && at < offset+int64(n) {
			into[at-offset] = value
		}
	}
	return n, err
}

// foreignToParquet reads the Arrow schema that a Parquet file carries, and names the columns of types that Parquet
// lacks. A duration, for one, is stored as plain ticks of a unit that can differ from file to file.
func foreignToParquet(encoded string) map[string]bool {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < 12 {
		return nil
	}
	root := flatTable{data: data[4:]}
	if (flatTable{data: data}).uint32At(0) == 0xffffffff {
		root.data = data[8:]
	}
	message := root.follow(0)
	schema, names := message.follow(message.field(messageHeader)), map[string]bool{}
	for _, position := range schema.vector(schemaFields, 4) {
		field := schema.follow(position)
		kind := field.byteField(fieldKind)
		if _, odd := oddIntegerOf(field); kind == kindDuration || kind == kindInt && odd {
			names[field.stringField(fieldName)] = true
		}
	}
	return names
}
