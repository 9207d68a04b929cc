package source

import (
	"github.com/causal/causal/internal/base/fault"
)

// A formula says whether a cell has one, and whether it lacks a result.
type formula struct{ present, unsaved bool }

// A savedResult is what a sheet holds for a formula in one of its columns.
type savedResult struct {
	column int
	text   string
}

// placeholders finds the columns of a stale workbook in which every formula holds 0, as XlsxWriter saves a result
// that it was not given. It has the row of each column's first formula, or 0 once one has another result.
type placeholders map[int]int

func (p placeholders) see(row sheetRow, left int) {
	for _, result := range row.formulas {
		_, seen := p[result.column-left]
		if result.text != "0" {
			p[result.column-left] = 0
		} else if !seen {
			p[result.column-left] = row.line
		}
	}
}

func (p placeholders) refuse(fr *frame) {
	for j, v := range fr.fields {
		if v != nil && v.problem == nil && p[j] > 0 {
			v.problem = unsavedFormula(fr, v, p[j])
		}
	}
}

func unsavedFormula(fr *frame, v *vector, line int) error {
	return fault.New("column %q has a formula whose value was never saved", v.name).
		At(atRow, fr.file.name, line).Try("open the workbook in a spreadsheet program, recalculate it, and save it")
}
