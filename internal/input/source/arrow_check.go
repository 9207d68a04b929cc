package source

import (
	"encoding/binary"
	"errors"
)

// Arrow's library sizes slices by the counts in a file's metadata, and a count
// that is too large ends the process in a way that cannot be recovered. So the
// metadata is walked here first. It is FlatBuffers; a read out of bounds panics,
// which the caller's guard reports as damage.

var errArrowMetadata = errors.New("its Arrow metadata is not valid")

// The positions of fields in Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageKind, messageHeader, messageBodyLength, messageMetadata = 1, 2, 3, 4
	schemaFields, schemaMetadata                                   = 1, 2
	fieldKind, fieldType, fieldChildren, fieldMetadata             = 2, 3, 5, 6
	footerSchema, footerDictionaries, footerBatches                = 1, 2, 3
	batchLength, batchNodes, batchBuffers, batchViewCounts         = 0, 1, 2, 4
	dictionaryData, unionIDs                                       = 1, 1

	kindSchema, kindDictionary, kindBatch, kindUnion = 1, 2, 3, 14
)

// A flatTable is a FlatBuffers table at a position in a buffer.
type flatTable struct {
	data []byte
	at   int
}

func (t flatTable) uint32At(at int) int     { return int(binary.LittleEndian.Uint32(t.data[at:])) }
func (t flatTable) int64At(at int) int64    { return int64(binary.LittleEndian.Uint64(t.data[at:])) }
func (t flatTable) follow(at int) flatTable { return flatTable{t.data, at + t.uint32At(at)} }

// field returns where a field is, or 0 if it is absent.
func (t flatTable) field(index int) int {
	vtable := t.at - int(int32(t.uint32At(t.at)))
	if slot := 4 + 2*index; slot < int(binary.LittleEndian.Uint16(t.data[vtable:])) {
		if offset := int(binary.LittleEndian.Uint16(t.data[vtable+slot:])); offset != 0 {
			return t.at + offset
		}
	}
	return 0
}

func (t flatTable) byteField(index int) byte {
	if at := t.field(index); at != 0 {
		return t.data[at]
	}
	return 0
}

func (t flatTable) int64Field(index int) int64 {
	if at := t.field(index); at != 0 {
		return t.int64At(at)
	}
	return 0
}

// vector returns where each element of a vector is, having checked that they all fit.
func (t flatTable) vector(index, size int) []int {
	if t.field(index) == 0 {
		return nil
	}
	start := t.follow(t.field(index)).at
	n := t.uint32At(start)
	if start+4+n*size > len(t.data) {
		panic(errArrowMetadata)
	}
	positions := make([]int, n)
	for i := range positions {
		positions[i] = start + 4 + i*size
	}
	return positions
}

// checkFields walks a list of fields. The budget stops fields that share children from multiplying.
func (t flatTable) checkFields(index, depth int, budget *int) {
	for _, at := range t.vector(index, 4) {
		field := t.follow(at)
		if *budget -= 1 + len(field.vector(fieldMetadata, 4)); *budget < 0 || depth > 64 {
			panic(errArrowMetadata)
		}
		if field.byteField(fieldKind) == kindUnion {
			field.follow(field.field(fieldType)).vector(unionIDs, 4)
		}
		field.checkFields(fieldChildren, depth+1, budget)
	}
}

func (t flatTable) checkSchema() {
	budget := len(t.data) / 4
	t.vector(schemaMetadata, 4)
	t.checkFields(schemaFields, 0, &budget)
}

// checkBatch checks a record batch against the length of its body, and returns its rows.
func (t flatTable) checkBatch(body int64) int {
	buffers := t.vector(batchBuffers, 16)
	for _, at := range buffers {
		if offset, size := t.int64At(at), t.int64At(at+8); offset < 0 || size < 0 || size > body-offset {
			panic(errArrowMetadata)
		}
	}
	for _, at := range t.vector(batchViewCounts, 8) {
		if uint64(t.int64At(at)) > uint64(len(buffers)) {
			panic(errArrowMetadata)
		}
	}
	rows, nodes := t.int64Field(batchLength), t.vector(batchNodes, 16)
	for _, at := range nodes {
		if uint64(t.int64At(at)) > uint64(max(minExpanded/8, 8*maxExpansion*body)) {
			panic(errArrowMetadata)
		}
	}
	if rows < 0 || len(nodes) > 0 && t.int64At(nodes[0]) != rows {
		panic(errArrowMetadata)
	}
	return int(min(rows, maxRows+1))
}

func readFlat(f *file, at, size int64) (flatTable, error) {
	if at < 0 || size < 4 || size > f.size-at {
		return flatTable{}, errArrowMetadata
	}
	data := make([]byte, size)
	if n, err := f.ReadAt(data, at); n < len(data) {
		return flatTable{}, err
	}
	return flatTable{data: data}, nil
}

// checkMessage checks the message at a position, and returns its rows and its end, which is 0 after the last.
func checkMessage(f *file, at int64) (rows int, end int64, err error) {
	prefix, err := readFlat(f, at, 4)
	if err == nil && prefix.uint32At(0) == 0xffffffff {
		at += 4
		prefix, err = readFlat(f, at, 4)
	}
	if err != nil || prefix.uint32At(0) == 0 {
		return 0, 0, err
	}
	root, err := readFlat(f, at+4, int64(prefix.uint32At(0)))
	if err != nil {
		return 0, 0, err
	}
	message := root.follow(0)
	header, body := message.follow(message.field(messageHeader)), message.int64Field(messageBodyLength)
	if end = at + 4 + int64(len(root.data)); body < 0 || body > f.size-end {
		return 0, 0, errArrowMetadata
	}
	message.vector(messageMetadata, 4)
	switch message.byteField(messageKind) {
	case kindSchema:
		header.checkSchema()
	case kindDictionary:
		header.follow(header.field(dictionaryData)).checkBatch(body)
	case kindBatch:
		rows = header.checkBatch(body)
	}
	return rows, end + body, nil
}

// checkArrow checks all of a file's or a stream's metadata, and returns its rows.
func checkArrow(f *file, isFile bool) (rows int, err error) {
	if isFile {
		return checkArrowFooter(f)
	}
	for at, n := int64(0), 0; at < f.size; rows += n {
		if n, at, err = checkMessage(f, at); at == 0 {
			return rows, err
		}
	}
	return 0, errors.New("the Arrow stream has no end marker")
}

func checkArrowFooter(f *file) (rows int, err error) {
	tail, err := readFlat(f, f.size-10, 10)
	if err != nil || string(tail.data[4:]) != arrowMagic {
		return 0, errors.New("the Arrow file has no footer")
	}
	size := int64(tail.uint32At(0))
	root, err := readFlat(f, f.size-10-size, size)
	if err != nil {
		return 0, err
	}
	footer := root.follow(0)
	footer.follow(footer.field(footerSchema)).checkSchema()
	for _, at := range append(footer.vector(footerDictionaries, 24), footer.vector(footerBatches, 24)...) {
		offset := footer.int64At(at)
		n, end, err := checkMessage(f, offset)
		if err != nil {
			return 0, err
		}
		metadata, body := int64(footer.uint32At(at+8)), footer.int64At(at+16)
		if body < 0 || end != offset+metadata+body {
			return 0, errArrowMetadata
		}
		rows += n
	}
	return rows, nil
}
