package paper

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"strings"
	"time"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/reports/internal/text"
)

// Word measures a page in twentieths of a point. This one's text fits on both A4 and US Letter.
const (
	pageWidth, pageHeight, pageMargin = 11906, 16838, 1440
	cellMargin                        = 80
	wordEm                            = 180 // of the table's 9 points
)

// Word writes a .docx document of the title, the table and its notes (ECMA-376, part 1, chapter 17).
func (t Table) Word() ([]byte, error) {
	const (
		schemas = "http://schemas.openxmlformats.org/"
		types   = `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/><Override PartName="/word/document.xml" ` +
			`ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`
		relations = `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="rId1" ` +
			`Type="` + schemas + `officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>` +
			`</Relationships>`
	)
	document := `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main"><w:body>` + t.wordBody() +
		`</w:body></w:document>`
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range [][2]string{
		{"[Content_Types].xml", types}, {"_rels/.rels", relations}, {"word/document.xml", document},
	} {
		header := &zip.FileHeader{Name: part[0], Method: zip.Deflate}
		header.Modified = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC) // The same table gives the same bytes.
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = io.WriteString(w, xml.Header+part[1])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

// wordWidths fill the page's line. The page is turned if they could not fit it upright.
func (t Table) wordWidths() (widths []int, landscape bool) {
	margins := 2 * cellMargin * len(t.Columns)
	room := float64(pageWidth - 2*pageMargin - margins)
	ems, _ := t.fit(room / wordEm)
	if landscape = num.Sum(ems) > 1.08*room/wordEm; landscape { // Times is narrower than what was measured.
		room += pageHeight - pageWidth
		ems, _ = t.fit(room / wordEm)
	}
	return num.Map(len(ems), func(j int) int { return int(room*ems[j]/num.Sum(ems)) + 2*cellMargin }), landscape
}

func (t Table) wordBody() string {
	widths, landscape := t.wordWidths()
	w := wordTable{widths: widths}
	w.WriteString(wordParagraph(t.Title, `<w:keepNext/><w:spacing w:after="120"/>`, `<w:b/><w:sz w:val="22"/>`))
	fmt.Fprintf(&w, `<w:tbl><w:tblPr><w:tblW w:w="%d" w:type="dxa"/><w:tblBorders>%s%s</w:tblBorders>`+
		`<w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="%d" w:type="dxa"/><w:right w:w="%[4]d" w:type="dxa"/>`+
		`</w:tblCellMar></w:tblPr><w:tblGrid>`,
		w.width(0, len(widths)), wordRule("top", 8), wordRule("bottom", 8), cellMargin)
	for _, width := range widths {
		fmt.Fprintf(&w, `<w:gridCol w:w="%d"/>`, width)
	}
	w.WriteString(`</w:tblGrid>`)
	if spans := t.spans(); spans != nil {
		w.row(true, num.Map(len(spans), func(k int) wordCell {
			return wordCell{text: spans[k].name, size: spans[k].size, align: "center", ruled: spans[k].name != ""}
		}))
	}
	cells := func(text func(j int) string, ruled bool) []wordCell {
		return num.Map(len(t.Columns), func(j int) wordCell {
			align := map[bool]string{false: "left", true: "right"}[t.Columns[j].Numeric]
			return wordCell{text: text(j), size: 1, align: align, ruled: ruled}
		})
	}
	w.row(true, cells(func(j int) string { return t.Columns[j].Name }, true))
	for _, row := range t.Rows {
		if row.Panel != "" {
			w.row(false, []wordCell{{text: row.Panel, size: len(widths), align: "left", italic: true}})
		}
		if row.Heading != "" {
			w.row(false, []wordCell{{text: row.Heading, size: len(widths), align: "left"}})
		}
		own := cells(func(j int) string { return row.Cells[j] }, false)
		own[0].indented = row.Indented
		w.row(false, own)
	}
	w.WriteString(`</w:tbl>`)
	w.WriteString(wordParagraph(strings.Join(t.Notes, " "), `<w:spacing w:before="120"/>`, `<w:sz w:val="16"/>`))
	page := fmt.Sprintf(`w:w="%d" w:h="%d"`, pageWidth, pageHeight)
	if landscape {
		page = fmt.Sprintf(`w:w="%d" w:h="%d" w:orient="landscape"`, pageHeight, pageWidth)
	}
	fmt.Fprintf(&w, `<w:sectPr><w:pgSz %s/><w:pgMar w:top="%d" w:right="%[2]d" w:bottom="%[2]d" w:left="%[2]d"`+
		` w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>`, page, pageMargin)
	return w.String()
}

type wordTable struct {
	strings.Builder
	widths []int
}

type wordCell struct {
	text, align   string
	size          int // in columns
	ruled, italic bool
	indented      bool
}

func (w *wordTable) width(first, size int) (sum int) {
	for _, width := range w.widths[first : first+size] {
		sum += width
	}
	return sum
}

// row writes cells. A heading's row is repeated on each page.
func (w *wordTable) row(heading bool, cells []wordCell) {
	repeated, placed := "", ""
	if heading {
		repeated, placed = `<w:tblHeader/>`, `<w:vAlign w:val="bottom"/>`
	}
	w.WriteString(`<w:tr><w:trPr><w:cantSplit/>` + repeated + `</w:trPr>`)
	column := 0
	for _, c := range cells {
		fmt.Fprintf(w, `<w:tc><w:tcPr><w:tcW w:w="%d" w:type="dxa"/>`, w.width(column, c.size))
		column += c.size
		if c.size > 1 {
			fmt.Fprintf(w, `<w:gridSpan w:val="%d"/>`, c.size)
		}
		if c.ruled {
			w.WriteString(`<w:tcBorders>` + wordRule("bottom", 4) + `</w:tcBorders>`)
		}
		layout, letters := `<w:spacing w:before="30" w:after="30"/>`, `<w:sz w:val="18"/>`
		if c.indented {
			layout += fmt.Sprintf(`<w:ind w:left="%d"/>`, wordEm)
		}
		layout += `<w:jc w:val="` + c.align + `"/>`
		if c.italic {
			layout, letters = `<w:keepNext/><w:spacing w:before="120" w:after="30"/>`, `<w:i/>`+letters
		}
		w.WriteString(placed + `</w:tcPr>` + wordParagraph(c.text, layout, letters) + `</w:tc>`)
	}
	w.WriteString(`</w:tr>`)
}

// wordRule draws one side of a table or a cell, in eighths of a point.
func wordRule(side string, weight int) string {
	return fmt.Sprintf(`<w:%s w:val="single" w:sz="%d" w:space="0" w:color="000000"/>`, side, weight)
}

func wordParagraph(s, layout, letters string) string {
	letters = `<w:rPr><w:rFonts w:ascii="Times New Roman" w:hAnsi="Times New Roman"/>` + letters + `</w:rPr>`
	return `<w:p><w:pPr>` + layout + letters + `</w:pPr><w:r>` + letters +
		`<w:t xml:space="preserve">` + html.EscapeString(text.Clean(s)) + `</w:t></w:r></w:p>`
}
