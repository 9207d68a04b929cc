package source

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
)

// A workbook is what the sheets of an .xlsx file share. Sheets are streamed
// from its XML, because only a cell's style tells a date from a number, and the
// libraries that give styles hold the whole sheet in memory.
type workbook struct {
	file    *file
	entries map[string]*zip.File
	sheets  []sheet
	strings []string
	isDate  []bool // by style
	epoch   float64
	stale   bool // its writer did not calculate the formulas
}

type sheet struct {
	name, path string
	hidden     bool
}

// Excel's day 0 is this many days before 1970, in its two date systems.
const epoch1900, epoch1904 = 25569, 24107

func openWorkbook(f *file) (*workbook, error) {
	archive, err := zip.NewReader(f, f.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Nothing is extracted.
		return nil, err
	}
	w := &workbook{file: f, entries: map[string]*zip.File{}, epoch: epoch1900}
	for _, entry := range archive.File {
		w.entries[strings.ToLower(strings.ReplaceAll(entry.Name, `\`, "/"))] = entry
	}
	if w.entries["xl/workbook.xml"] == nil {
		return nil, fault.New("this is a zip archive, but not an .xlsx workbook").At("%s", f.name).
			Try("unpack it, or save the sheet as .xlsx or CSV")
	}
	targets := map[string]string{} // by a relationship's ID, and by its type
	err = w.walk("xl/_rels/workbook.xml.rels", func(e xml.StartElement, _ *xml.Decoder) error {
		target := attribute(e, "Target")
		if !path.IsAbs(target) {
			target = path.Join("xl", target)
		}
		targets[attribute(e, "Id")], targets["/"+path.Base(attribute(e, "Type"))] = target, target
		return nil
	})
	return w, errors.Join(err,
		w.readSheets(targets), w.readStyles(targets["/styles"]), w.readStrings(targets["/sharedStrings"]))
}

func (w *workbook) entry(name string) *zip.File {
	return w.entries[strings.ToLower(strings.TrimPrefix(name, "/"))]
}

// open returns one of the archive's files.
func (w *workbook) open(name string) (io.ReadCloser, error) {
	entry := w.entry(name)
	if entry == nil {
		return nil, errors.New(name + " is not in the workbook")
	}
	expanded := int64(min(entry.UncompressedSize64, 1<<62))
	compressed := int64(min(entry.CompressedSize64, uint64(w.file.size)))
	if err := w.file.checkExpansion(expanded, 1+compressed/4); err != nil {
		return nil, err
	}
	return entry.Open()
}

// walk visits each opening tag of one of the archive's XML files. With no name it does nothing.
func (w *workbook) walk(name string, visit func(xml.StartElement, *xml.Decoder) error) error {
	if name == "" {
		return nil
	}
	data, err := w.open(name)
	if err != nil {
		return err
	}
	defer data.Close()
	decoder := xml.NewDecoder(bufio.NewReaderSize(data, 1<<16))
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if start, ok := token.(xml.StartElement); ok {
			err = visit(start, decoder)
		}
		if err != nil {
			return err
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (w *workbook) readSheets(targets map[string]string) error {
	return w.walk("xl/workbook.xml", func(e xml.StartElement, _ *xml.Decoder) error {
		if is1904, _ := strconv.ParseBool(attribute(e, "date1904")); is1904 {
			w.epoch = epoch1904
		}
		if e.Name.Local == "calcPr" {
			onLoad, _ := strconv.ParseBool(attribute(e, "fullCalcOnLoad"))
			onSave, unsaid := strconv.ParseBool(attribute(e, "calcOnSave"))
			w.stale = onLoad || unsaid == nil && !onSave
		}
		if e.Name.Local == "sheet" {
			hidden := strings.HasSuffix(strings.ToLower(attribute(e, "state")), "hidden")
			w.sheets = append(w.sheets, sheet{attribute(e, "name"), targets[attribute(e, "id")], hidden})
		}
		return nil
	})
}

// literals matches the parts of a number format that are not codes: quoted text, escapes, colors and locales.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)

func (w *workbook) readStyles(name string) error {
	custom, inCells := map[int]bool{}, false
	return w.walk(name, func(e xml.StartElement, _ *xml.Decoder) error {
		id, _ := strconv.Atoi(attribute(e, "numFmtId"))
		switch e.Name.Local {
		case "numFmt":
			codes := strings.ToLower(literals.ReplaceAllString(attribute(e, "formatCode"), ""))
			custom[id] = strings.ContainsAny(codes, "dy") || strings.Contains(codes, "mmm")
		case "cellXfs", "cellStyleXfs":
			inCells = e.Name.Local == "cellXfs"
		case "xf":
			isDate, isCustom := custom[id]
			if !isCustom { // The built-in formats with a day in them; the later ones are East Asian.
				isDate = 14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58
			}
			if inCells {
				w.isDate = append(w.isDate, isDate)
			}
		}
		return nil
	})
}

func (w *workbook) readStrings(name string) error {
	return w.walk(name, func(e xml.StartElement, d *xml.Decoder) error {
		if e.Name.Local != "si" {
			return nil
		}
		text, _, err := cellText(d, "si", true)
		w.strings = append(w.strings, text)
		return err
	})
}

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// cellText gathers the value or the runs of text up to the closing tag, and
// reports any formula. Only a formula that gives text can have an empty result.
func cellText(d *xml.Decoder, closing string, givesText bool) (text string, f formula, err error) {
	var all []byte
	var inside, phonetic, computed, valued bool
	for len(all) <= maxCell {
		token, err := d.RawToken()
		switch t := token.(type) {
		case xml.StartElement:
			inside = t.Name.Local == "t" || t.Name.Local == "v"
			valued = valued || inside && givesText
			phonetic, computed = phonetic || t.Name.Local == "rPh", computed || t.Name.Local == "f"
		case xml.CharData:
			if inside && !phonetic {
				all = append(all, t...)
			}
		case xml.EndElement:
			inside = false
			phonetic = phonetic && t.Name.Local != "rPh"
			if t.Name.Local == closing {
				return unescapeCharacters(string(all)), formula{computed, computed && len(all) == 0 && !valued}, nil
			}
		case nil:
			return "", f, err
		}
	}
	return "", f, errors.New("a cell is longer than a workbook allows")
}

func unescapeCharacters(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
