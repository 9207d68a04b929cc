package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// sampleRows is how many rows are looked at to find the header and the separator.
const sampleRows = 200

// filled counts the cells that hold something.
func (r record) filled() int {
	n := 0
	for _, text := range r.cells {
		if cell.Trim(text) != "" {
			n++
		}
	}
	return n
}

// values counts the cells that are numbers or dates.
func (r record) values() int {
	n := 0
	for _, text := range r.cells {
		if isValue(text) {
			n++
		}
	}
	return n
}

// hasGaps reports whether a cell spells a missing value, as no column's name would.
func (r record) hasGaps() bool {
	return slices.ContainsFunc(r.cells, func(text string) bool { return text != "" && cell.MissingNumber(text) })
}

func isValue(text string) bool {
	if text = cell.Trim(text); !strings.ContainsAny(text, "0123456789") {
		return false
	}
	_, point := cell.ParseNumber(text, '.')
	_, comma := cell.ParseNumber(text, ',')
	_, dayFirst := cell.ParseDate(text, "dmy")
	_, monthFirst := cell.ParseDate(text, "mdy")
	return point || comma || dayFirst || monthFirst
}

// usualWidth returns the commonest count among the rows that are not empty, and how many rows have it.
func usualWidth(rows []record, count func(record) int) (width, times int) {
	seen := map[int]int{}
	for _, r := range rows {
		if r.filled() == 0 {
			continue
		}
		n := count(r)
		seen[n]++
		if seen[n] > times || seen[n] == times && n > width {
			width, times = n, seen[n]
		}
	}
	return width, times
}

// findHeader returns the index of the row that names the columns. Rows above
// it are a title: they are comments, fill too few cells, or stand apart.
func (r *reading) findHeader(f *file, rows []record) (int, error) {
	if line := r.Read.HeaderRow; line > 0 {
		if i := slices.IndexFunc(rows, func(row record) bool { return row.line == line && row.filled() > 0 }); i >= 0 {
			return i, nil
		}
		return 0, fault.New("row %d of %s is empty, so it cannot be the header", line, f.name).In("read.header_row")
	}
	width, _ := usualWidth(rows, record.filled)
	if width == 0 {
		return 0, fault.New("the file holds no table").At("%s", f.name)
	}
	wide := func(row record) bool {
		return row.filled() > width/2 || width == 2 && len(row.cells) == 2 && row.cells[0] == "" && row.filled() == 1
	}
	header := slices.IndexFunc(rows, wide)
	for next := header + 1; next < len(rows)-1; next++ {
		if !wide(rows[next]) {
			continue
		}
		above, below := rows[header], rows[next]
		apart := below.line > above.line+1 && (next > header+1 || rows[next-1].line < below.line-1)
		lesser := above.filled() < below.filled() || strings.HasPrefix(above.cells[0], "#") || above.values() > 0
		couldBeNames := below.values() == 0 && !below.hasGaps()
		following := rows[next+1 : min(next+3, len(rows))]
		valuesFollow := slices.ContainsFunc(following, func(row record) bool { return row.values() > 0 })
		if !couldBeNames || !apart && !lesser || !valuesFollow {
			break
		}
		header = next
	}
	row := rows[header]
	onlyValues, mostlyValues := row.values() == row.filled(), row.values() > row.filled()/2
	if onlyValues && !counts(row) || mostlyValues && hasRepeats(row) {
		const noNames = "the first row of the table holds values, such as %.40q, where the columns' names should be"
		return 0, fault.New(noNames, row.cells[0]).At(atLine, f.name, row.line).
			Try("add a row of names; or if these are the names, add `read: {header_row: %d}`", row.line)
	}
	if above := slices.IndexFunc(rows[:header], func(row record) bool { return row.filled() > 0 }); above >= 0 {
		r.note("The header is row %d; the text above it was skipped (`read.header_row` names another).", row.line)
	}
	return header, nil
}

// counts reports whether a row is 0, 1, 2 and so on, as pandas names columns that have no names.
func counts(row record) bool {
	cells := slices.DeleteFunc(slices.Clone(row.cells), func(text string) bool { return text == "" })
	return len(cells) > 2 && slices.Equal(cells, num.Map(len(cells), num.Count))
}

func hasRepeats(row record) bool {
	cells := slices.DeleteFunc(slices.Sorted(slices.Values(row.cells)), func(text string) bool { return text == "" })
	return len(slices.Compact(cells)) < row.filled()
}

// findSubheader returns how many of the rows below the header describe the
// columns, as a row of units or a survey's questions do: they hold no value at
// all, and words where the next rows have several columns of values.
func (r *reading) findSubheader(rows []record) int {
	const most = 2
	n := slices.IndexFunc(rows, func(row record) bool { return row.values() > 0 })
	if n <= 0 || n > most {
		return 0
	}
	for i, row := range rows[:n] {
		words, dashes := 0, 0
		for j, text := range row.cells[:min(len(row.cells), len(rows[n].cells))] {
			if isValue(rows[n].cells[j]) && !cell.MissingNumber(text) && !slices.Contains(r.NAValues, text) {
				words++
			} else if slices.Contains([]string{"-", "--", "---", "–", "—"}, cell.Trim(text)) {
				dashes++
			}
		}
		several := rows[n].values() >= 2 && words+dashes >= 2 && (words > 0 || dashes == row.filled())
		// Where few columns have a unit, the other cells are empty.
		nothingElse := words+dashes == row.filled() && row.filled() < rows[n].filled()
		if row.filled() > 0 && !several && !nothingElse || row.filled() == 0 && rows[n].values() < 2 {
			return i
		}
		if row.filled() > 0 {
			r.note("Row %d holds no values, so it was skipped as a row of units or descriptions.", row.line)
		}
	}
	return n
}

var totalLabel = regexp.MustCompile(`(?i)^(grand )?(totals?|sum|summe|gesamt)\s*:?$`)

// findFooter returns how many of a table's last rows are not data: notes that
// stand alone in the first cell, and a row of totals.
func (r *reading) findFooter(rows []record, width int) int {
	end := len(rows)
	for ; end > 0; end-- {
		row := rows[end-1]
		if row.filled() > 0 && !isRemark(rows[:end], width) {
			break
		}
	}
	if end > 1 && width > 1 {
		last := rows[end-1]
		at := slices.IndexFunc(last.cells, func(text string) bool { return text != "" && !isValue(text) })
		isTotal := at >= 0 && totalLabel.MatchString(cell.Trim(last.cells[at])) && last.values() == last.filled()-1
		hasLabel := func(row record) bool { return slices.Contains(row.cells, last.cells[at]) }
		if isTotal && !slices.ContainsFunc(rows[:end-1], hasLabel) {
			end--
		}
	}
	for _, row := range rows[end:] {
		if i := slices.IndexFunc(row.cells, func(text string) bool { return text != "" }); i >= 0 {
			r.note("The row below the table that starts with %.60q was skipped.", row.cells[i])
		}
	}
	return len(rows) - end
}

// isRemark reports whether the last of the rows is a line of prose below a table.
// A name whose other cells are all empty is not one, unless an empty row sets it apart.
func isRemark(rows []record, width int) bool {
	row := rows[len(rows)-1]
	text := strings.TrimSpace(strings.Join(row.cells, " "))
	if width < 2 || isValue(row.cells[0]) || row.cells[0] == "" || row.filled() > max(1, (width-1)/2) {
		return false
	}
	isProse := len(row.cells) == 1 && strings.Contains(text, " ") && strings.ContainsAny(text, ":(")
	if strings.HasPrefix(text, "#") || isProse {
		return true
	}
	for i := len(rows) - 2; i >= 0; i-- {
		if rows[i].filled() == 0 || rows[i].line+1 < rows[i+1].line {
			return strings.Contains(text, " ")
		}
		if rows[i].filled() > max(1, (width-1)/2) {
			return row.filled() == 1 && isValue(rows[i].cells[0]) && strings.Contains(text, " ")
		}
	}
	return false
}
