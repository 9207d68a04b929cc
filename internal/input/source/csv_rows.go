package source

import (
	"bytes"
	"slices"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

const ifMisjudged = "if the header or separator was misjudged, set `read.header_row` or `read.separator`"

// parse splits one chunk into cells.
func (p *csvPart) parse(fr *frame, b *block) {
	if !p.settled {
		if better, _ := p.fitted(b.data, len(b.columns)); better != p.dialect {
			b.restart = requote(better.quoting)
			return
		}
	}
	if b.last {
		b.data = p.withoutFooter(fr.reading, b.data)
	}
	scan := newScanner(b.data, p.dialect)
	mark := fr.marks.plain
	if mark == 0 || mark == p.separator {
		mark = '0' // No digit can follow the digits, so only whole numbers are parsed.
	}
	width := len(b.columns)
	for scan.at < len(scan.data) {
		start, line := scan.at, scan.line
		cells, filled, problem := p.parseRow(scan, b, mark)
		switch {
		case problem != nil:
		case !filled || p.repeatsHeader(scan.data[start:scan.at]):
			b.dropRow(filled)
			continue
		case scan.line > line+1 && p.swallowsRows(scan.data[start:scan.at], width):
			const runsOver = "a quoted cell starts here and runs over %d lines, each of which looks like a whole row"
			problem = fault.New(runsOver, scan.line-line).
				Try("remove the stray quotation marks; " +
					"if it truly is one cell, save the table with another separator")
		case cells < width:
			problem = fault.New("this row has %s, but the header has %d", num.Counted(cells, "cell"), width).
				Try("if the file is cut short, copy it again; %s", ifMisjudged)
		}
		if problem != nil {
			b.fail(line, problem)
			return
		}
		b.keepRow(line)
	}
	b.lines = scan.line
}

// parseRow appends one row's cells to the block, and reports whether any held something.
func (p *csvPart) parseRow(scan *scanner, b *block, mark byte) (cells int, filled bool, problem *fault.Error) {
	for more := true; more; more = scan.next() {
		var column *blockColumn
		if cells < len(b.columns) {
			column = b.columns[cells]
		}
		cells++
		if column != nil && !column.verbatim { // Most cells are plain numbers, which need only this one look.
			rest := scan.data[scan.at:]
			if value, n, places := cell.Plain(rest, mark); n > 0 && (n == len(rest) || scan.stops[rest[n]]) {
				column.written.see(value, places, rest[n-1])
				column.values, filled = append(column.values, value), true
				scan.at += n
				continue
			}
		}
		text, err := scan.cell()
		filled = filled || len(text) > 0
		switch {
		case err != nil:
			return cells, filled, fault.New("%v", err).
				Try("close it, or remove it; if the file is cut short, copy it again")
		case column != nil && len(text) > maxCell:
			return cells, filled, cellTooLong()
		case column != nil:
			column.add(text, mark)
		case cells > len(b.columns) && len(text) > 0:
			const extraCell = "this row has more cells than the header's %d: %.40q has no column"
			return cells, filled, fault.New(extraCell, len(b.columns), text).
				Try("put quotation marks around any cell that holds %q; %s", string(rune(p.separator)), ifMisjudged)
		}
	}
	return cells, filled, nil
}

// swallowsRows reports whether a row that spans lines is likelier to be whole
// rows between two stray quotation marks. Among a few separators, chance could give the same pattern.
func (p *csvPart) swallowsRows(row []byte, width int) bool {
	const fewestSeparators = 10
	separator := []byte{p.separator}
	for line := range bytes.Lines(bytes.TrimRight(row, "\r\n")) {
		if bytes.Count(line, separator) != width-1 {
			return false
		}
	}
	return p.separator != ' ' && bytes.Count(row, separator) >= fewestSeparators
}

func cellTooLong() *fault.Error {
	return fault.New("a cell is longer than %d MiB, which is the limit", maxCell>>20).
		Try("leave its column out of the study")
}

// repeatsHeader reports whether a row is the header again, as where files were joined with cat.
func (p *csvPart) repeatsHeader(row []byte) bool {
	if first := p.header[0]; len(p.header) < 2 || first != "" && row[0] != first[0] && row[0] != '"' && row[0] != 0xef {
		return false
	}
	last := p.header[len(p.header)-1]
	if !bytes.HasSuffix(bytes.TrimRight(row, "\" \r\n"), []byte(last)) {
		return false
	}
	rows := newScanner(bytes.TrimPrefix(row, []byte("\ufeff")), p.dialect).records(1)
	return len(rows) == 1 && slices.Equal(rows[0].cells, p.header)
}

// withoutFooter cuts any notes and totals from the end of the last chunk.
func (p *csvPart) withoutFooter(r *reading, data []byte) []byte {
	data = bytes.TrimSuffix(data, []byte("\x1a")) // DOS marked the end of a file so.
	scan := newScanner(data, p.dialect)
	if len(data) > 2*tailSize {
		scan.at = lastRowEnd(data, len(data)-tailSize, p.dialect)
	}
	rows := scan.records(len(data))
	if n := r.findFooter(rows, len(p.shape.names)); n > 0 && scan.at == len(data) {
		return data[:rows[len(rows)-n].offset]
	}
	return data
}
