package source

import (
	"bytes"
	"errors"
	"io"

	"github.com/causal/causal/internal/base/fault"
)

var errOpenQuote = errors.New("a quotation mark opens a cell and never closes it")

// A scanner splits text into cells. Any of LF, CRLF and CR ends a line. A
// quotation mark is special only at the start of a cell, so 5'10" needs no care.
type scanner struct {
	dialect
	data    []byte
	at      int
	line    int // the line ends passed
	strays  int // the cells that only start with a quotation
	stops   [256]bool
	scratch []byte
}

func newScanner(data []byte, d dialect) *scanner {
	s := &scanner{data: data, dialect: d}
	s.stops[d.separator], s.stops['\n'], s.stops['\r'] = true, true, true
	return s
}

// cell returns the next cell, without spaces or quotes around it, and stops at
// what ends it. The bytes are valid until the next call.
func (s *scanner) cell() ([]byte, error) {
	data, i := s.data, s.at
	for i < len(data) && data[i] == ' ' {
		i++
	}
	start := i
	if i < len(data) && data[i] == '"' {
		end := s.closingQuote(i)
		if end == len(data) {
			return nil, errOpenQuote
		}
		if end > 0 {
			return s.unquote(start, end), nil
		}
		s.strays++
	}
	for i < len(data) && !s.stops[data[i]] {
		i++
	}
	s.at = i
	for i > start && data[i-1] == ' ' {
		i--
	}
	return data[start:i], nil
}

// closingQuote returns the position of the quote that closes the one at open,
// or len(data) if none does. It returns -1 if the cell only starts with a
// quotation, as `"Big" Joe` does.
func (s *scanner) closingQuote(open int) int {
	data := s.data
	for i := open + 1; ; i++ {
		next := bytes.IndexByte(data[i:], '"')
		if next < 0 {
			return len(data)
		}
		i += next
		switch {
		case data[i-1] == '\\' && s.escaped(i):
		case i+1 < len(data) && data[i+1] == '"':
			i++
		case s.endsCell(i + 1):
			return i
		default:
			return -1
		}
	}
}

// endsCell reports whether only spaces lie between a position and the end of a cell.
func (s *scanner) endsCell(at int) bool {
	for at < len(s.data) && s.data[at] == ' ' && !s.stops[' '] {
		at++
	}
	return at == len(s.data) || s.stops[s.data[at]]
}

// escaped reports whether the backslash before a quote makes it part of the text.
func (s *scanner) escaped(quote int) bool {
	switch s.quoting {
	case backslashed:
		return (quote-len(bytes.TrimRight(s.data[:quote], `\`)))%2 == 1
	case looselyBackslashed:
		return !s.endsCell(quote + 1)
	default:
		return false
	}
}

func (s *scanner) unquote(open, end int) []byte {
	text := s.data[open+1 : end]
	for s.at = end + 1; s.at < len(s.data) && !s.stops[s.data[s.at]]; {
		s.at++
	}
	s.line += bytes.Count(text, []byte("\n"))
	plain := bytes.IndexByte(text, '"') < 0 && bytes.IndexByte(text, '\r') < 0
	if plain && (s.quoting != backslashed || bytes.IndexByte(text, '\\') < 0) {
		return bytes.Trim(text, " ")
	}
	s.scratch = s.scratch[:0]
	for i := 0; i < len(text); i++ {
		pair := string(text[i:min(i+2, len(text))])
		escape := pair == `\"` && s.quoting != doubled || pair == `\\` && s.quoting == backslashed
		if escape || pair == `""` || pair == "\r\n" {
			i++
		}
		s.scratch = append(s.scratch, text[i])
	}
	return s.scratch
}

// next steps over what ended a cell, and reports whether the row goes on.
func (s *scanner) next() bool {
	if s.at < len(s.data) && s.data[s.at] == s.separator && s.separator != ' ' {
		s.at++
		return true
	}
	return s.nextAfterSpaces()
}

func (s *scanner) nextAfterSpaces() bool {
	for s.at < len(s.data) && s.data[s.at] == ' ' {
		s.at++
	}
	if s.at == len(s.data) {
		return false
	}
	end := s.data[s.at]
	if end != '\n' && end != '\r' {
		return true
	}
	s.at++
	if end == '\r' && s.at < len(s.data) && s.data[s.at] == '\n' {
		s.at++
	}
	s.line++
	return false
}

// A record is one row of cells, with where it starts.
type record struct {
	cells        []string
	offset, line int
}

// records returns up to most rows, and stops early at one that cannot be read.
func (s *scanner) records(most int) []record {
	var all []record
	for s.at < len(s.data) && len(all) < most {
		r := record{offset: s.at, line: s.line + 1}
		for more := true; more; more = s.next() {
			text, err := s.cell()
			if err != nil {
				return all
			}
			if len(r.cells) <= maxColumns {
				r.cells = append(r.cells, string(text))
			}
		}
		all = append(all, r)
	}
	return all
}

// lastRowEnd returns the end of the last row that ends within data[:limit], or 0.
// It looks only at quotes, so it is much faster than scanning cells.
func lastRowEnd(data []byte, limit int, d dialect) int {
	scan := newScanner(data, d)
	stops := &scan.stops
	end := 0
	for from := 0; from < limit; {
		open := limit
		if i := bytes.IndexByte(data[from:limit], '"'); i >= 0 {
			open = from + i
		}
		for i := open - 1; i >= from; i-- {
			if data[i] == '\n' || data[i] == '\r' && data[i+1] != '\n' {
				end = i + 1
				break
			}
		}
		before := open - 1
		for before >= 0 && data[before] == ' ' && !stops[' '] {
			before--
		}
		from = open + 1
		if open < limit && (before < 0 || stops[data[before]]) {
			from = max(from, scan.closingQuote(open)+1)
		}
	}
	return end
}

// A chunker cuts a stream into runs of whole rows.
type chunker struct {
	file   *file
	text   io.Reader
	size   int
	rowEnd func(data []byte, limit int) int
	carry  []byte
	done   bool
}

const (
	chunkSize = 1 << 20
	tailSize  = 4 << 10 // the last chunk has at least this much, so that it holds all of any footer
)

// next reads the next chunk into buffer's memory. After the last, done is set.
func (c *chunker) next(buffer []byte) ([]byte, error) {
	data := bytes.NewBuffer(append(buffer[:0], c.carry...))
	for want := c.size + tailSize; ; want *= 2 {
		data.Grow(max(0, want-data.Len()) + bytes.MinRead)
		if _, err := io.CopyN(data, c.text, int64(max(1, want-data.Len()))); errors.Is(err, io.EOF) {
			c.done = true
			return data.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
		if end := c.rowEnd(data.Bytes(), data.Len()-tailSize); end > 0 {
			c.carry = append(c.carry[:0], data.Bytes()[end:]...)
			return data.Bytes()[:end], nil
		}
		if data.Len() > maxLine+tailSize {
			return nil, fault.New("a row is longer than %d MiB, which is the limit", maxLine>>20).At("%s", c.file.name).
				Try("look for a quotation mark that is never closed, and check that this is a table")
		}
	}
}
