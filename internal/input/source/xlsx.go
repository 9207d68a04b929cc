package source

import (
	"context"
	"encoding/xml"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// An xlsxPart is one sheet of an Excel workbook.
type xlsxPart struct {
	shape      layout
	book       *workbook
	sheet      sheet
	headerLine int
	left       int // the table's first column on the sheet

	placeholders placeholders
}

// A sheetRow is a row's cells as text, and which of them the sheet stores as numbers.
type sheetRow struct {
	record
	stored   []storage
	formulas []savedResult // only in a stale workbook
}

type storage byte

const (
	storedText storage = iota
	storedNumber
	storedFormula // and no value: the workbook was never calculated
)

var errEnough = errors.New("no more rows are wanted")

func openXLSX(f *file, r *reading) (part, error) {
	book, err := openWorkbook(f)
	if err != nil {
		return nil, err
	}
	p := &xlsxPart{book: book}
	sample, err := p.chooseSheet(r)
	if err != nil {
		return nil, err
	}
	rows := recordsOf(sample)
	at, err := r.findHeader(f, rows)
	if err != nil {
		return nil, err
	}
	var votes decimalVotes
	width := 0
	p.headerLine, p.left = rows[at+r.findSubheader(rows[at+1:])].line, math.MaxInt
	for _, row := range sample[at:] {
		for j, text := range row.cells {
			if text != "" {
				p.left, width = min(p.left, j), max(width, j+1)
			}
			if row.stored[j] == storedText {
				votes.add(text)
			}
		}
	}
	p.shape.names = append(rows[at].cells, make([]string, width)...)[p.left:width]
	p.shape.rows, p.shape.marks.certain = len(sample)-at-1, votes.mark()
	p.shape.marks.orders = ordersIn(rows[at:])
	return p, nil
}

func recordsOf(rows []sheetRow) []record {
	return num.Map(len(rows), func(i int) record { return rows[i].record })
}

// chooseSheet picks the sheet named, or else the largest that holds a table, and returns its first rows.
func (p *xlsxPart) chooseSheet(r *reading) (sample []sheetRow, err error) {
	var names []string
	headers := map[string]string{}
	largest := uint64(0)
	for _, s := range p.book.sheets {
		names = append(names, s.name)
		if r.Read.Sheet != "" && !strings.EqualFold(s.name, r.Read.Sheet) || r.Read.Sheet == "" && s.hidden {
			continue
		}
		var rows []sheetRow
		if err := p.book.rows(s, func(row sheetRow) error {
			if rows = append(rows, row); len(rows) >= sampleRows+r.Read.HeaderRow {
				return errEnough
			}
			return nil
		}); err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
		at, err := (&reading{Options: r.Options}).findHeader(p.book.file, recordsOf(rows))
		size := uint64(1)
		if err == nil && at < len(rows)-1 && rows[at].filled() > 1 {
			header := strings.Join(rows[at].cells, "\x00")
			if twin, ok := headers[header]; ok {
				return nil, fault.New("the sheets %q and %q have the same columns", twin, s.name).
					At("%s", p.book.file.name).Try("choose one with `read: {sheet: %q}`", twin)
			}
			headers[header], size = s.name, p.book.entry(s.path).UncompressedSize64
		}
		if size > largest && (len(rows) > 0 || r.Read.Sheet != "") {
			p.sheet, sample, largest = s, rows, size
		}
	}
	if largest == 0 && r.Read.Sheet != "" {
		return nil, fault.New("%s has no sheet %q", p.book.file.name, r.Read.Sheet).In("read.sheet").
			Try("%s", fault.Suggest(r.Read.Sheet, names))
	}
	if len(names) > 1 && r.Read.Sheet == "" && largest > 0 {
		r.note("Of the sheets %s, %q holds the largest table and was read (`read.sheet` names another).",
			fault.List(names), p.sheet.name)
	}
	return sample, nil
}

// rows visits each row of a sheet that is not empty.
func (w *workbook) rows(s sheet, visit func(sheetRow) error) error {
	var row sheetRow
	next := 0 // the column of a cell that does not say where it is
	flush := func() error {
		if len(row.cells) == 0 {
			return nil
		}
		return visit(row)
	}
	err := w.walk(s.path, func(e xml.StartElement, d *xml.Decoder) error {
		switch e.Name.Local {
		case "row":
			err := flush()
			line, unnumbered := strconv.Atoi(attribute(e, "r"))
			if unnumbered != nil {
				line = row.line + 1
			}
			row, next = sheetRow{record: record{line: line}}, 0
			return err
		case "c":
			column := columnOf(attribute(e, "r"), next)
			text, f, err := cellText(d, "c", attribute(e, "t") == "str")
			if err != nil {
				return err
			}
			if f.present && w.stale {
				row.formulas = append(row.formulas, savedResult{column, text})
			}
			text, stored, err := w.cell(e, text, f)
			next = column + 1
			if column < len(row.cells) || column >= 1<<14 {
				return errors.New("a cell is out of place")
			}
			if text != "" {
				row.cells = append(append(row.cells, make([]string, column-len(row.cells))...), text)
				row.stored = append(append(row.stored, make([]storage, column-len(row.stored))...), stored)
			}
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// columnOf returns the column of a reference such as AB12, counted from 0.
func columnOf(reference string, otherwise int) int {
	column := 0
	for i := 0; i < min(len(reference), 4) && reference[i] >= 'A'; i++ {
		column = 26*column + int(reference[i]&0x1f)
	}
	if column == 0 {
		return otherwise
	}
	return column - 1
}

func (w *workbook) cell(e xml.StartElement, text string, f formula) (string, storage, error) {
	switch kind := attribute(e, "t"); {
	case f.unsaved:
		return "=", storedFormula, nil
	case text == "":
		return "", storedText, nil
	case kind == "s":
		i, err := strconv.Atoi(text)
		if err != nil || i < 0 || i >= len(w.strings) {
			return "", 0, errors.New("a cell refers to text that the workbook lacks")
		}
		return cell.Trim(w.strings[i]), storedText, nil
	case kind == "b":
		return strconv.FormatBool(text == "1" || text == "true"), storedText, nil
	case kind != "" && kind != "n":
		return cell.Trim(text), storedText, nil
	}
	if style, _ := strconv.Atoi(attribute(e, "s")); style >= 0 && style < len(w.isDate) && w.isDate[style] {
		if serial, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(serial) < 3e6 {
			if w.epoch == epoch1900 && 0 < serial && serial < 60 {
				serial++ // Excel counts a 29 February 1900.
			}
			moment := cell.Moment(serial - w.epoch).Format("2006-01-02 15:04:05.999")
			return strings.TrimSuffix(moment, " 00:00:00"), storedText, nil
		}
	}
	return text, storedNumber, nil
}

func (p *xlsxPart) layout() *layout { return &p.shape }

func (p *xlsxPart) decode(ctx context.Context, fr *frame) error {
	const footerRows = 30
	merges, err := p.book.merges(p.sheet)
	if err != nil {
		return err
	}
	merged := &spreader{ahead: merges, left: p.left, over: make([]merge, len(p.shape.names))}
	p.placeholders = placeholders{}
	var held []sheetRow // the latest rows, until it is known whether they are the last
	err = p.book.rows(p.sheet, func(row sheetRow) error {
		if row.line <= p.headerLine {
			return nil
		}
		left := min(p.left, len(row.cells))
		row.cells, row.stored = row.cells[left:], row.stored[left:]
		if row.filled() > 0 {
			held = append(held, row)
		}
		if len(held) <= footerRows {
			return ctx.Err()
		}
		row, held = held[0], held[1:]
		return p.add(fr, merged.spread(row))
	})
	if err != nil {
		return err
	}
	for _, row := range held[:len(held)-fr.findFooter(recordsOf(held), len(p.shape.names))] {
		if err := p.add(fr, merged.spread(row)); err != nil {
			return err
		}
	}
	if merged.used {
		fr.note("The value of a merged cell holds for every cell that it covers.")
	}
	p.placeholders.refuse(fr)
	return nil
}

func (p *xlsxPart) add(fr *frame, row sheetRow) error {
	if slices.Equal(row.cells, p.shape.names) {
		fr.headerRows++
		return nil
	}
	at, err := fr.extend(1)
	if err != nil {
		return err
	}
	fr.mark(at, row.line, atRow)
	p.placeholders.see(row, p.left)
	for j, v := range fr.fields {
		switch {
		case v == nil:
		case j >= len(row.cells):
			v.values[at] = gap
		case row.stored[j] == storedNumber:
			v.values[at] = storedValue(v, row.cells[j])
		case row.stored[j] == storedFormula && v.problem == nil:
			v.problem = unsavedFormula(fr, v, row.line)
		default:
			v.values[at] = v.word([]byte(row.cells[j]))
		}
	}
	return nil
}

func storedValue(v *vector, text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.Abs(value) >= exactIntegers && isDigits(text) {
		return v.word([]byte(text))
	}
	return measured(value)
}
