package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
)

// A csvPart is a file of separated text.
type csvPart struct {
	shape layout
	file  *file
	dialect
	settled bool     // its start proves that quotes are doubled
	header  []string // as written, so that a repeat of it can be told
	offset  int      // where the rows start, in the decoded text
	line    int      // the line there
}

var separatorNames = map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "pipe": '|', "space": ' '}

func separatorNamed(name string) (byte, error) {
	if len(name) == 1 && !strings.ContainsAny(name, "\"\r\n0123456789.-") {
		return name[0], nil
	}
	if separator, ok := separatorNames[name]; ok || name == "" {
		return separator, nil
	}
	return 0, fault.New("%q cannot separate cells", name).In("read.separator").
		Try("give one character, or comma, semicolon, tab, pipe or space")
}

func openCSV(f *file, r *reading) (part, error) {
	text, s, err := r.text(f)
	if err != nil {
		return nil, err
	}
	defer s.close()
	sample, err := sampleText(f, text, sampleRows+r.Read.HeaderRow)
	if err != nil {
		return nil, err
	}
	p := &csvPart{file: f}
	p.dialect, p.settled = dialect{separator: r.findSeparator(sample)}.fitted(sample, 0)
	scan := newScanner(sample, p.dialect)
	rows := scan.records(sampleRows + r.Read.HeaderRow)
	if len(rows) > 0 && hintsSeparator(sample) {
		rows = rows[1:]
	}
	if len(rows) == 0 && scan.at < len(sample) {
		return nil, fault.New("%v", errOpenQuote).At(atLine, f.name, scan.line+1)
	}
	at, err := r.findHeader(f, rows)
	if err != nil {
		return nil, err
	}
	below := at + 1 + r.findSubheader(rows[at+1:])
	scan.at, scan.line = rows[below-1].offset, rows[below-1].line
	scan.records(1)
	p.offset, p.line, p.header = scan.at, scan.line, rows[at].cells
	p.shape.names = r.namesOf(rows[at], rows[below:])
	p.shape.marks = r.findMarks(rows[below:], p.separator)
	p.shape.marks.orders = ordersIn(rows[below:])
	p.shape.rows = guessRows(sample, s)
	return p, checkColumns(len(p.shape.names), f.name)
}

// sampleText returns the start of a text: whole lines, and enough of them to find the header in.
func sampleText(f *file, text io.Reader, lines int) ([]byte, error) {
	var sample bytes.Buffer
	for want := int64(chunkSize); ; want = int64(sample.Len()) {
		n, err := sample.ReadFrom(io.LimitReader(text, want))
		data := sample.Bytes()
		switch end := bytes.LastIndexAny(data, "\r\n") + 1; {
		case err != nil:
			return nil, err
		case bytes.IndexByte(data[:min(len(data), 4096)], 0) >= 0:
			return nil, fault.New("this is not text, nor a format that causal reads").At("%s", f.name).
				Try("save the table as CSV, Parquet, Arrow, JSON Lines, Excel or Stata")
		case n < want:
			return data, nil
		case end > 0 && (len(data) >= maxLine || countLines(data) > lines/10):
			return data[:end], nil
		case len(data) >= maxLine:
			return nil, fault.New("the first line is longer than %d MiB, which is the limit", maxLine>>20).
				At("%s", f.name)
		}
	}
}

func countLines(data []byte) int {
	return max(bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r")))
}

// guessRows scales the lines of a sample up to the whole stream.
func guessRows(sample []byte, s *stream) int {
	return int(float64(countLines(sample)+1) * s.total() / float64(max(1, s.delivered)))
}

// hintsSeparator reports whether the text starts with Excel's "sep=;" line.
func hintsSeparator(sample []byte) bool {
	return len(sample) > 5 && strings.EqualFold(string(sample[:4]), "sep=") && (sample[5] == '\r' || sample[5] == '\n')
}

// findSeparator chooses the character that splits the most rows into the same number of cells.
func (r *reading) findSeparator(sample []byte) byte {
	if named, _ := separatorNamed(r.Read.Separator); named != 0 {
		return named
	}
	if hintsSeparator(sample) {
		if hinted, err := separatorNamed(string(sample[4:5])); err == nil {
			return hinted
		}
	}
	best, most := byte(','), 0
	for _, separator := range []byte("\t;|, ") { // A tie goes to the character that is rarer within cells.
		if bytes.IndexByte(sample, separator) < 0 || separator == ' ' && most > 0 {
			continue
		}
		d, _ := dialect{separator: separator}.fitted(sample, 0)
		rows := newScanner(sample, d).records(sampleRows + r.Read.HeaderRow)
		rows = slices.DeleteFunc(rows, func(row record) bool { return row.line < r.Read.HeaderRow })
		width, times := usualWidth(rows, func(row record) int { return len(row.cells) })
		severalValues := func(row record) bool { return row.values() > 1 }
		if width < 2 || separator == ' ' && !slices.ContainsFunc(rows, severalValues) {
			continue
		}
		// Decimal commas split rows evenly too, but leave no header of that width.
		isHeader := func(row record) bool { return len(row.cells) == width && row.filled() > 0 && row.values() == 0 }
		if slices.ContainsFunc(rows, isHeader) {
			times++
		} else if separator == ',' && width == 2 && most == 0 && oneNameOverTwoValues(rows) {
			return ';'
		}
		if times > most {
			best, most = separator, times
		}
	}
	for name, separator := range separatorNames {
		if separator == best && best != ',' && name != `\t` {
			r.note("Cells are separated by %ss.", name)
		}
	}
	return best
}

// oneNameOverTwoValues reports whether rows look like one column whose decimal commas were taken for separators.
func oneNameOverTwoValues(rows []record) bool {
	first, last := rows[0], rows[len(rows)-1]
	return len(first.cells) == 1 && first.filled() == 1 && last.values() == 2
}

// namesOf returns the columns' names, which can be fewer or more than the header's cells.
func (r *reading) namesOf(header record, rows []record) []string {
	names := slices.Clone(header.cells)
	for last := len(names) - 1; last > 0 && names[last] == ""; last-- {
		if slices.ContainsFunc(rows, func(row record) bool { return last < len(row.cells) && row.cells[last] != "" }) {
			break
		}
		names = names[:last] // Every line ends in a separator.
	}
	if hasRowLabels(rows, len(names)) {
		names = slices.Insert(names, 0, "")
		r.note("Each row has one more cell than the header, so the first is read as a row label.")
	}
	return names
}

// hasRowLabels recognizes R's write.table, whose rows start with a label of
// their own that the header does not name. Only the labels 1, 2, 3 and
// increasing numbers like them are trusted, since a wrong guess would shift every column.
func hasRowLabels(rows []record, width int) bool {
	previous, used := 0, false
	for _, row := range rows {
		if len(row.cells) != width+1 {
			return false
		}
		label, err := strconv.Atoi(row.cells[0])
		if err != nil || label <= previous {
			return false
		}
		previous, used = label, used || row.cells[width] != ""
	}
	return used && len(rows) > 2
}

// findMarks judges the decimal mark from a sample. Where the sample does not
// tell and the separator suggests commas, the columns are left to speak for themselves.
func (r *reading) findMarks(rows []record, separator byte) marking {
	mark := markNamed[r.Read.Decimal]
	if mark == 0 {
		var votes decimalVotes
		for _, row := range rows {
			for _, text := range row.cells {
				votes.add(text)
			}
			if votes.point+votes.comma > 1000 {
				break
			}
		}
		if mark = votes.mark(); mark == ',' {
			r.note("The decimal mark is a comma.")
		}
	}
	switch {
	case mark == separator:
		return marking{certain: mark}
	case mark != 0:
		return marking{plain: mark, certain: mark}
	case separator == ',':
		return marking{plain: '.', certain: '.'}
	case separator == ';':
		return marking{}
	}
	return marking{plain: '.'}
}

func (p *csvPart) layout() *layout { return &p.shape }

func (p *csvPart) decode(ctx context.Context, fr *frame) error {
	return p.requoting(fr, func() error {
		chunks, done, err := p.chunker(fr.reading)
		if err != nil {
			return err
		}
		defer done()
		return decodeChunks(ctx, fr, chunks, p.line, func(b *block) { p.parse(fr, b) })
	})
}

// requoting runs decode, and runs it again if the quotation marks prove to be escaped in another way.
func (p *csvPart) requoting(fr *frame, decode func() error) error {
	before := *fr
	err := decode()
	if better, ok := errors.AsType[requote](err); ok {
		p.quoting = quoting(better)
		fr.rows, fr.anchors = before.rows, before.anchors
		fr.blankRows, fr.headerRows = before.blankRows, before.headerRows
		return p.requoting(fr, decode)
	}
	if p.quoting != doubled {
		fr.note("A backslash escapes a quotation mark within a cell.")
	}
	return err
}

// chunker returns the file's rows as chunks, and what to call once they are read.
func (p *csvPart) chunker(r *reading) (_ *chunker, done func(), err error) {
	text, s, err := r.text(p.file)
	if err != nil {
		return nil, nil, err
	}
	if _, err := io.CopyN(io.Discard, text, int64(p.offset)); err != nil {
		s.close()
		return nil, nil, err
	}
	rowEnd := func(data []byte, limit int) int { return lastRowEnd(data, limit, p.dialect) }
	return &chunker{file: p.file, text: text, size: chunkSize, rowEnd: rowEnd}, s.close, nil
}
