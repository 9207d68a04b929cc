package decide

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// Names returns the columns' names.
func Names(columns []*table.Column) []string {
	return num.Map(len(columns), func(j int) string { return columns[j].Name() })
}

// firstText returns the first row of c that is not a number, or 0.
func firstText(c *table.Column) int {
	for i := range c.Len() {
		if _, err := strconv.ParseFloat(c.Text(i), 64); err != nil && c.Text(i) != "" {
			return i
		}
	}
	return 0
}

// stack returns the rows of top and then those of bottom, under top's name. It is text if either is.
func stack(top, bottom *table.Column) *table.Column {
	switch {
	case top.Kind() == table.Category || bottom.Kind() == table.Category:
		return table.Texts(top.Name(), append(rowNames(top), rowNames(bottom)...))
	case top.Kind() == table.Date:
		return table.Dates(top.Name(), slices.Concat(top.Values(), bottom.Values()))
	}
	values := slices.Concat(top.Values(), bottom.Values())
	hasTwins := top.Spelled() && len(level.Of(top).Twins()) > 0
	if hasTwins || slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) >= 1<<53 }) {
		return table.Integers(top.Name(), append(num.Map(top.Len(), top.Text), num.Map(bottom.Len(), bottom.Text)...))
	}
	return table.Numbers(top.Name(), values).Labeled(top.Labels())
}

func rowNames(c *table.Column) []string {
	return num.Map(c.Len(), func(i int) string { return level.Name(c, i) })
}

// Like returns the log's column for one of another table's, which has the given kind.
func (l Log) Like(name string, kind table.Kind) (*table.Column, error) {
	c, err := l.Lookup("the rule", name)
	if err != nil || kind == table.Category || c.Missing() == c.Len() {
		return c, err
	}
	if c.Kind() == table.Category || (c.Kind() == table.Date) != (kind == table.Date) {
		i := firstText(c)
		return nil, l.Fault(i, "column %q holds %.60q, but was of type %s in the data that the rule was learned from",
			name, c.Text(i), kind)
	}
	return c, l.moderate(c)
}

// A Target is a new table whose rows are each given an action.
type Target struct {
	Log
	ID string // a column to copy to the output, or empty
}

// Below returns each of columns with the target's rows below its own, and notes levels that only the target has.
func (t *Target) Below(columns []*table.Column, r *Report) ([]*table.Column, error) {
	stacked := make([]*table.Column, len(columns))
	var problems []error
	for j, c := range columns {
		more, err := t.Like(c.Name(), c.Kind())
		if err != nil {
			problems = append(problems, err)
			continue
		}
		stacked[j] = stack(c, more)
		unseen := slices.DeleteFunc(slices.Clone(stacked[j].Levels()), func(level string) bool {
			_, seen := slices.BinarySearch(c.Levels(), level)
			return seen
		})
		if len(unseen) > 0 {
			r.Note("In %s, %q has levels that the log lacks, about which nothing was learned: %s.",
				t.Name, c.Name(), fault.List(unseen))
		}
	}
	return stacked, errors.Join(problems...)
}

// Sheet returns assignments.csv: each row's number and ID, the columns that were read, and those added.
func (t *Target) Sheet(read []string, added ...*table.Column) (Sheet, error) {
	sheet := Sheet{Name: "assignments.csv"}
	if t.ID != "" {
		if _, err := t.Lookup("--id", t.ID); err != nil {
			return sheet, err
		}
		others := slices.DeleteFunc(slices.Clone(read), func(name string) bool { return name == t.ID })
		read = append([]string{t.ID}, others...)
	}
	rows := num.Map(t.Len(), func(i int) float64 { return float64(t.Row(i)) })
	sheet.Columns = []*table.Column{table.Numbers("row", rows)}
	for _, name := range read {
		sheet.Columns = append(sheet.Columns, t.Column(name))
	}
	sheet.Columns = append(sheet.Columns, added...)
	return sheet, nil
}
