package source

import (
	"context"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/causal/causal/internal/base/num"
)

// A parquetSlice is some rows of one row group.
type parquetSlice struct {
	*parquetPart
	shape       layout
	group, from int
	before      int             // the file's rows before its first
	cursors     map[int]*cursor // by column, shared by the group's slices
}

func (p *parquetPart) slices(_ *reading, f *file, of piece, blockRows int, yield func(slice) error) error {
	own, before := *p, 0
	own.file = f
	for g, group := range p.parquet.RowGroups()[:of.to] {
		rows, cursors := int(group.NumRows()), map[int]*cursor{}
		// Equal slices leave no small one at the end.
		count := max(1, (rows+blockRows/2)/blockRows)
		for k := 0; k < count && g >= of.from && rows > 0; k++ {
			s := &parquetSlice{parquetPart: &own, shape: p.shape, group: g, from: k * rows / count, cursors: cursors}
			s.shape.rows, s.before = (k+1)*rows/count-s.from, before+s.from
			share := 1.0
			if count == 1 {
				share = 2 * float64(rows) / float64(blockRows)
			}
			if err := yield(slice{s, share}); err != nil {
				return err
			}
		}
		before += rows
	}
	return nil
}

func (s *parquetSlice) layout() *layout { return &s.shape }

func (s *parquetSlice) decode(ctx context.Context, fr *frame) error {
	fr.mark(fr.rows, s.before+1, atRow)
	chunks, err := s.chunks(fr, s.group, s.group+1, s.shape.rows)
	if err != nil {
		return err
	}
	for _, c := range chunks {
		if old := s.cursors[c.chunk.Column()]; old == nil || old.row > s.from {
			s.cursors[c.chunk.Column()] = &cursor{}
		}
	}
	return num.For(ctx, len(chunks), func(_ context.Context, i int) error {
		return s.file.guard(func() error { return s.cursors[chunks[i].chunk.Column()].read(s, chunks[i]) })
	})
}

// A cursor moves through a column chunk a page at a time, however long the chunk is.
// It decodes each page whole, since the library's slices of a page of booleans start on a byte.
type cursor struct {
	window window
	pages  *parquet.FilePages
	next   int64 // where the first page that has not been checked starts

	page       vector // its cells, with words of its own
	row        int    // the first of those
	convert    converter
	dictionary []float64
}

// read fills the chunk's cells with the slice's rows.
func (u *cursor) read(s *parquetSlice, c parquetChunk) error {
	if u.pages == nil {
		start, size, err := s.extent(c)
		if err != nil {
			return err
		}
		u.window, u.next = window{from: s.file, end: start + size}, start
		u.pages = c.chunk.PagesFrom(&u.window)
		_, u.convert = parquetType(c.schema, &u.page)
	}
	for at, into := s.from, c.into; len(into) > 0; {
		if at >= u.row+len(u.page.values) {
			if err := u.turn(s.parquetPart, c); err != nil {
				return err
			}
			continue
		}
		rows := copy(into, u.page.values[at-u.row:])
		if len(u.page.words) > 0 {
			u.reword(into[:rows], c.vector)
		}
		at, into = at+rows, into[rows:]
	}
	return nil
}

// reword gives the page's words their places in a block's vector.
func (u *cursor) reword(cells []float64, v *vector) {
	v.mu.Lock()
	defer v.mu.Unlock()
	words := make([]float64, len(u.page.words))
	for row, value := range cells {
		if i, isWord := wordOf(value); isWord {
			if words[i] == 0 {
				words[i] = v.word([]byte(u.page.words[i]))
			}
			cells[row] = words[i]
		}
	}
}

// turn moves to the next page of values, once its header has been checked.
func (u *cursor) turn(p *parquetPart, c parquetChunk) error {
	u.row += len(u.page.values)
	for isData := false; !isData; {
		data, err := u.window.at(u.next, mostHeader)
		if err != nil {
			return err
		}
		header, size, err := p.checkPage(data, u.window.end-u.next, c.rows-u.row, c)
		if err != nil {
			return err
		}
		u.next, isData = u.next+size, header.DataPageHeader.Valid || header.DataPageHeaderV2.Valid
	}
	page, err := u.pages.ReadPage()
	if err != nil {
		return err
	}
	defer parquet.Release(page)
	if d := page.Dictionary(); d == nil {
		u.page.lexicon, u.dictionary = lexicon{}, nil
	} else if u.dictionary == nil {
		u.dictionary = make([]float64, d.Len())
		u.convert(u.dictionary, d.Page().Data())
	}
	u.page.values = slices.Grow(u.page.values[:0], int(page.NumValues()))[:page.NumValues()]
	decodePage(page, u.page.values, u.dictionary, u.convert)
	return nil
}

const mostHeader = 64 << 10

// A window reads a stretch of a file in large pieces, which suits S3.
type window struct {
	from       io.ReaderAt
	start, end int64
	data       []byte
}

// at returns the bytes from offset on: at least n of them, unless the stretch ends first.
func (w *window) at(offset int64, n int) ([]byte, error) {
	const size = 1 << 20
	if offset >= w.end {
		return nil, io.EOF
	}
	if offset < w.start || min(offset+int64(n), w.end) > w.start+int64(len(w.data)) {
		length := int(min(int64(max(n, size)), w.end-offset))
		w.start, w.data = offset, slices.Grow(w.data[:0], length)[:length]
		if read, err := w.from.ReadAt(w.data, offset); read < length {
			return nil, err
		}
	}
	return w.data[offset-w.start:], nil
}

func (w *window) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		var data []byte
		data, err = w.at(offset+int64(n), 1)
		n += copy(p[n:], data)
	}
	return n, err
}
