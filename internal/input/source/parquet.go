package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pformat "github.com/parquet-go/parquet-go/format"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// A parquetPart is a Parquet file.
type parquetPart struct {
	shape   layout
	file    *file
	parquet *parquet.File
	schema  []pformat.SchemaElement // of each top-level column
	foreign map[string]bool         // the columns whose Parquet type hides what they are
}

func openParquet(f *file, _ *reading) (part, error) {
	if head, _ := f.head(4); string(head) == "PARE" {
		return nil, fault.New("this Parquet file is encrypted").At("%s", f.name).Try("write a copy without encryption")
	}
	opened, err := parquet.OpenFile(f, f.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	p := &parquetPart{file: f, parquet: opened}
	if schema, ok := opened.Lookup("ARROW:schema"); ok {
		p.foreign = foreignToParquet(schema)
	}
	meta := opened.Metadata()
	for i := 1; i < len(meta.Schema); i = afterSubtree(meta.Schema, i) {
		p.schema = append(p.schema, meta.Schema[i])
		p.shape.names = append(p.shape.names, meta.Schema[i].Name)
	}
	for _, group := range meta.RowGroups {
		if group.NumRows < 0 || group.NumRows > 1<<40 {
			return nil, fmt.Errorf("a row group claims %d rows", group.NumRows)
		}
		p.shape.rows += int(group.NumRows)
	}
	if int64(p.shape.rows) != meta.NumRows && meta.NumRows != 0 { // Some writers leave the total out.
		return nil, fmt.Errorf("it claims %d rows, but its row groups hold %d", meta.NumRows, p.shape.rows)
	}
	return p, nil
}

// afterSubtree returns the index that follows element i and its descendants.
func afterSubtree(schema []pformat.SchemaElement, i int) int {
	for pending := 1; pending > 0 && i < len(schema); i++ {
		pending += int(schema[i].NumChildren.V) - 1
	}
	return i
}

func (p *parquetPart) layout() *layout { return &p.shape }

// A parquetChunk is one column of one row group: the unit of work.
type parquetChunk struct {
	chunk   *parquet.FileColumnChunk
	meta    *pformat.ColumnMetaData
	schema  *pformat.SchemaElement
	vector  *vector
	convert converter
	rows    int
	into    []float64 // for all its rows, or for a slice's
}

func (p *parquetPart) decode(ctx context.Context, fr *frame) error {
	chunks, err := p.chunks(fr, 0, len(p.parquet.RowGroups()), p.shape.rows)
	if err != nil {
		return err
	}
	return num.For(ctx, len(chunks), func(ctx context.Context, i int) error {
		return p.file.guard(func() error { return p.decodeChunk(ctx, chunks[i]) })
	})
}

// chunks extends the frame by n rows, and lists the work of filling them from some row groups.
func (p *parquetPart) chunks(fr *frame, from, to, n int) (chunks []parquetChunk, err error) {
	first, err := fr.extend(n)
	if err != nil {
		return nil, err
	}
	for j, v := range fr.fields {
		if v == nil {
			continue
		}
		if _, isNull := p.schema[j].LogicalType.Value.(*pformat.NullType); isNull {
			for row := first; row < fr.rows; row++ {
				v.values[row] = gap
			}
			continue
		}
		column := p.parquet.Root().Columns()[j]
		holds, convert := opaque, converter(nil)
		if column.Leaf() && !column.Repeated() && !p.foreign[p.schema[j].Name] {
			holds, convert = parquetType(&p.schema[j], v)
			p.declareZone(v, j)
		}
		at, before := first, len(chunks)
		for g, group := range p.parquet.RowGroups()[from:to] {
			if rows := int(group.NumRows()); rows > 0 && holds != opaque {
				chunk, _ := group.ColumnChunks()[column.Index()].(*parquet.FileColumnChunk)
				meta := &p.parquet.Metadata().RowGroups[from+g].Columns[column.Index()].MetaData
				into := v.values[at:min(at+rows, fr.rows)]
				chunks = append(chunks, parquetChunk{chunk, meta, &p.schema[j], v, convert, rows, into})
				at += rows
			}
		}
		// Writers give a column of nothing but nulls any type, so it says nothing against the other files.
		hasValues := func(c parquetChunk) bool { return c.chunk.NullCount() < int64(c.rows) }
		if holds == opaque || len(fr.parts) == 1 || slices.ContainsFunc(chunks[before:], hasValues) {
			v.declare(holds, p.file)
		}
	}
	return chunks, nil
}

var chunkBuffers = sync.Pool{New: func() any { return new([]byte) }}

// extent returns where a chunk lies in the file, if it can be read.
func (p *parquetPart) extent(c parquetChunk) (start, size int64, err error) {
	if c.meta.Codec == pformat.Lz4 || c.meta.Codec == pformat.LZO {
		const deprecatedCodec = "column %q is compressed with the deprecated %v codec, which causal does not read"
		return 0, 0, fault.New(deprecatedCodec, c.meta.PathInSchema[0], c.meta.Codec).
			At("%s", p.file.name).Try("write the file again with snappy, zstd or LZ4_RAW")
	}
	start, size = c.meta.DataPageOffset, c.meta.TotalCompressedSize
	if c.meta.DictionaryPageOffset != 0 {
		start = c.meta.DictionaryPageOffset
	}
	if start < 0 || size < 0 || size > p.file.size-start {
		return 0, 0, errors.New("a column lies outside the file")
	}
	return start, size, nil
}

func (p *parquetPart) decodeChunk(ctx context.Context, c parquetChunk) error {
	start, size, err := p.extent(c)
	if err != nil {
		return err
	}
	buffer := chunkBuffers.Get().(*[]byte)
	defer chunkBuffers.Put(buffer)
	data := slices.Grow((*buffer)[:0], int(size))[:size]
	*buffer = data
	if n, err := p.file.ReadAt(data, start); n < len(data) {
		return err
	}
	if err := p.checkPages(data, c); err != nil {
		return err
	}
	pages := c.chunk.PagesFrom(shifted{bytes.NewReader(data), start})
	defer pages.Close()
	var dictionary []float64
	for into := c.into; len(into) > 0; {
		page, err := pages.ReadPage()
		if err != nil {
			return err
		}
		if d := page.Dictionary(); d != nil && dictionary == nil {
			dictionary = make([]float64, d.Len())
			c.convert(dictionary, d.Page().Data())
		}
		rows := int(page.NumValues())
		decodePage(page, into[:rows], dictionary, c.convert)
		parquet.Release(page)
		into = into[rows:]
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// checkPages walks a chunk's page headers before the library allocates what they ask for.
func (p *parquetPart) checkPages(data []byte, c parquetChunk) error {
	for rows := 0; rows < c.rows; {
		header, size, err := p.checkPage(data, int64(len(data)), c.rows-rows, c)
		if err != nil {
			return err
		}
		rows, data = rows+valuesIn(header), data[size:]
	}
	return nil
}

func valuesIn(header pformat.PageHeader) int {
	return int(header.DataPageHeader.V.NumValues) + int(header.DataPageHeaderV2.V.NumValues)
}

// checkPage returns the header and the length of the page that data starts with, given the bytes and rows left.
func (p *parquetPart) checkPage(
	data []byte, left int64, rows int, c parquetChunk,
) (header pformat.PageHeader, length int64, err error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	if err := thrift.NewDecoder(r).Decode(&header); err != nil {
		return header, 0, fmt.Errorf("a page header cannot be read: %w", err)
	}
	stored, size, values := int64(header.CompressedPageSize), int64(header.UncompressedPageSize), valuesIn(header)
	length = int64(r.BytesRead()) + stored
	if stored < 0 || length > left || size > max(c.meta.TotalUncompressedSize, 1<<20) ||
		values < 0 || values > rows || int64(header.DictionaryPageHeader.V.NumValues) > 8*size {
		return header, 0, errors.New("a page does not fit its column")
	}
	return header, length, p.file.checkExpansion(size, stored)
}

// decodePage fills into with a page's values, and with gaps for its nulls.
func decodePage(page parquet.Page, into, dictionary []float64, convert converter) {
	present := len(into) - int(page.NumNulls())
	data := page.Data()
	if page.Dictionary() != nil {
		for i, index := range data.Int32()[:present] {
			into[i] = dictionary[index]
		}
	} else if present > 0 {
		convert(into[:present], data)
	}
	levels := page.DefinitionLevels()
	for row := len(into) - 1; row >= present; row-- { // Once they meet, the rest are in place.
		if levels[row] == 0 {
			into[row] = gap
		} else {
			present--
			into[row] = into[present]
		}
	}
}

// shifted serves bytes in memory at their position in the file.
type shifted struct {
	data  io.ReaderAt
	start int64
}

func (s shifted) ReadAt(p []byte, offset int64) (int, error) { return s.data.ReadAt(p, offset-s.start) }
