package decide

import (
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Sheet is a table that is written beside the report, as a CSV file.
type Sheet struct {
	Name    string
	Columns []*table.Column
}

// Tables returns the sheet as it is and, where that differs, with an apostrophe
// before any text that a spreadsheet would run as a formula. A column whose
// name is taken gets an underscore after it.
func (s Sheet) Tables() (exact, guarded *table.Table, err error) {
	if exact, _, err = s.rewrite(func(text string) string { return text }); err != nil {
		return nil, nil, err
	}
	guarded, changed, err := s.rewrite(func(text string) string {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return text // A level such as -1 stays a number.
		}
		return cell.EscapeFormula(text)
	})
	if !changed {
		guarded = nil
	}
	return exact, guarded, err
}

func (s Sheet) rewrite(edit func(string) string) (t *table.Table, changed bool, err error) {
	var columns []*table.Column
	for _, c := range s.Columns {
		name := edit(c.Name())
		isEdited := func(level string) bool { return edit(level) != level }
		edited := name != c.Name() || slices.ContainsFunc(c.Levels(), isEdited)
		for slices.Contains(Names(columns), name) {
			name += "_"
		}
		changed = changed || edited
		if edited || name != c.Name() {
			c = table.Texts(name, num.Map(c.Len(), func(i int) string { return edit(c.Text(i)) }))
		}
		columns = append(columns, c)
	}
	t, err = table.New(columns...)
	return t, changed, err
}
