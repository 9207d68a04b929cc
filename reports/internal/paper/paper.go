// Package paper writes a table for a manuscript: as LaTeX, as a Word document and as CSV.
// All of a table's text is text, whatever it would mean in those.
package paper

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/reports/internal/text"
)

// A Table is ready to print.
type Table struct {
	Name    string // lower-case letters and digits, for a file and for references to it
	Title   string
	Columns []Column
	Rows    []Row
	Notes   []string
}

// A Column has a name, and may stand with its neighbours under that of a group.
type Column struct {
	Group, Name string
	// Numeric cells hold no user's text, and are aligned to the right.
	Numeric bool
}

// A Row has a cell for each column. One with a Panel starts a part of the table, under that heading.
type Row struct {
	Panel string
	// Heading, if not empty, stands on a line of its own above the row, and over those after it that are Indented.
	Heading  string
	Indented bool
	Cells    []string
}

// A span is the neighbouring columns of one group.
type span struct {
	name        string
	first, size int
}

// spans returns the groups, or nil if no column has one.
func (t Table) spans() (all []span) {
	if !slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Group != "" }) {
		return nil
	}
	for j, c := range t.Columns {
		if j == 0 || c.Group == "" || c.Group != t.Columns[j-1].Group {
			all = append(all, span{name: c.Group, first: j})
		}
		all[len(all)-1].size++
	}
	return all
}

// widths returns each column's width in ems: what it would take on one line, and the least that it can be wrapped to.
func (t Table) widths() (full, least []float64) {
	const longestWord = 9
	em := text.Pixels(1)
	for j, c := range t.Columns {
		wide, narrow := em.Width(c.Name), min(em.Width(strings.Fields(c.Name)...), longestWord)
		for _, row := range t.Rows {
			cell := text.Clean(row.Cells[j])
			wide = max(wide, em.Width(cell))
			if c.Numeric {
				narrow = max(narrow, em.Width(cell))
			} else {
				narrow = max(narrow, min(max(em.Width(strings.Fields(cell)...), em.Width(cell)/3), longestWord))
			}
		}
		full, least = append(full, wide), append(least, narrow)
	}
	return full, least
}

// fit shares out so many ems between the columns, and says which must wrap. Their sum is more if they cannot fit.
func (t Table) fit(room float64) (widths []float64, wraps []bool) {
	full, least := t.widths()
	share := num.Clamp((room-num.Sum(least))/max(num.Sum(full)-num.Sum(least), 1e-9), 0, 1)
	for j := range full {
		widths = append(widths, least[j]+share*(full[j]-least[j]))
		wraps = append(wraps, share < 1 && full[j] > least[j])
	}
	return widths, wraps
}

// CSV writes the columns' names and the rows. Text that a spreadsheet would run as a formula gets an apostrophe,
// and a file with text beyond ASCII the mark without which Excel would garble it.
func (t Table) CSV() ([]byte, error) {
	guard := func(s string) string { return cell.EscapeFormula(text.Clean(s)) }
	records := make([][]string, 1+len(t.Rows))
	for j, c := range t.Columns {
		records[0] = append(records[0], guard(strings.TrimPrefix(c.Group+": "+c.Name, ": ")))
		for i, row := range t.Rows {
			value := row.Cells[j]
			if !c.Numeric {
				value = guard(value)
			}
			records[i+1] = append(records[i+1], value)
		}
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(records)
	if utf8.RuneCount(out.Bytes()) < out.Len() {
		return append([]byte("\ufeff"), out.Bytes()...), err
	}
	return out.Bytes(), err
}
