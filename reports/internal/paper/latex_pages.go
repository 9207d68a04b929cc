package paper

import (
	"cmp"
	"strings"

	"github.com/causal/causal/reports/internal/text"
)

// latexLines is how many lines one float holds. A longer table goes on in another, and so needs no longtable.
const latexLines = 40

// A block is rows that stay in one float.
type block struct {
	rows  []Row
	lines float64
}

// linesOf counts the lines that text takes in so many ems. LaTeX's letters are a little wider than those measured.
func linesOf(s string, width float64) float64 {
	return float64(len(text.Pixels(1.15).Wrap(s, width, 0)))
}

// pages shares the rows evenly between as few floats as hold them.
func (t Table) pages(widths []float64, wraps []bool) [][]Row {
	room := max(latexLines/2, latexLines-linesOf(t.Title, latexRoom))
	blocks := t.blocks(widths, wraps, room)
	fewest := len(pack(blocks, room))
	for fewest > 1 && room > 1 && len(pack(blocks, room-1)) == fewest {
		room--
	}
	pages, panel := pack(blocks, room), ""
	for _, rows := range pages {
		for i, row := range rows {
			if i == 0 && row.Panel == "" && panel != "" {
				rows[i].Panel = panel + ", continued"
			}
			panel = cmp.Or(row.Panel, panel)
		}
	}
	return pages
}

// blocks keeps a panel together if a float can hold it, and otherwise a heading with the rows under it.
func (t Table) blocks(widths []float64, wraps []bool, room float64) []block {
	const footnote = 8.0 / 9 // the size of the notes' letters and lines, against the table's
	all := make([]block, len(t.Rows))
	for i, row := range t.Rows {
		lines := 1.0
		for j, cell := range row.Cells {
			if wraps[j] {
				lines = max(lines, linesOf(cell, widths[j]))
			}
		}
		if row.Panel != "" {
			lines += 0.5 + linesOf(row.Panel, latexRoom)
		}
		if i == len(t.Rows)-1 {
			lines += footnote * linesOf(strings.Join(t.Notes, " "), latexRoom/footnote)
		}
		all[i] = block{[]Row{row}, lines + linesOf(row.Heading, latexRoom)}
	}
	all = joined(all, room, func(row Row) bool { return row.Heading != "" || !row.Indented })
	return joined(all, room, func(row Row) bool { return row.Panel != "" })
}

// joined makes one block of those from each start to the next, unless it would take over so many lines.
func joined(parts []block, room float64, starts func(Row) bool) (all []block) {
	for len(parts) > 0 {
		whole, size := block{}, 0
		for ; size < len(parts) && (size == 0 || !starts(parts[size].rows[0])); size++ {
			whole = block{append(whole.rows, parts[size].rows...), whole.lines + parts[size].lines}
		}
		if whole.lines <= room {
			all = append(all, whole)
		} else {
			all = append(all, parts[:size]...)
		}
		parts = parts[size:]
	}
	return all
}

// pack fills floats of so many lines, one after another.
func pack(blocks []block, room float64) (pages [][]Row) {
	var lines float64
	for k, b := range blocks {
		if lines += b.lines; k == 0 || lines > room {
			pages, lines = append(pages, nil), b.lines
		}
		pages[len(pages)-1] = append(pages[len(pages)-1], b.rows...)
	}
	return pages
}
