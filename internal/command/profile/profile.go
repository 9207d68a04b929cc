// Package profile describes a table's columns, as a study would see them.
package profile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/io/table"
)

// mostLevels is how many of a category's levels are listed.
const mostLevels = 20

// A Column is one column's summary. Statistics are of the finite values present.
type Column struct {
	Name     string     `json:"name"`
	Type     table.Kind `json:"type"`
	Missing  int        `json:"missing"`
	Infinite int        `json:"infinite,omitempty"`

	Mean *float64 `json:"mean,omitempty"`
	SD   *float64 `json:"sd,omitempty"`
	Min  *float64 `json:"min,omitempty"`
	Max  *float64 `json:"max,omitempty"`

	Earliest string `json:"earliest,omitempty"`
	Latest   string `json:"latest,omitempty"`

	Distinct int     `json:"distinct,omitempty"`
	Levels   []Level `json:"levels,omitempty"` // the commonest first
}

// A Level is one value of a category.
type Level struct {
	Level string `json:"level"`
	Rows  int    `json:"rows"`
}

// Of summarizes every column of t.
func Of(ctx context.Context, t *table.Table) ([]Column, error) {
	columns := t.Columns()
	summaries := make([]Column, len(columns))
	return summaries, num.For(ctx, len(columns), func(_ context.Context, j int) error {
		summaries[j] = describe(columns[j])
		return nil
	})
}

func describe(c *table.Column) Column {
	d := Column{Name: c.Name(), Type: c.Kind(), Missing: c.Missing()}
	if c.Kind() == table.Category {
		d.Distinct, d.Levels = len(c.Levels()), commonest(c)
		return d
	}
	values := c.Values()
	if slices.ContainsFunc(values, notFinite) {
		values = slices.DeleteFunc(slices.Clone(values), notFinite)
		d.Infinite = c.Len() - c.Missing() - len(values)
	}
	switch {
	case len(values) == 0:
	case c.Kind() == table.Date:
		d.Earliest, d.Latest = cell.DateText(slices.Min(values)), cell.DateText(slices.Max(values))
	default:
		mean := num.Mean(values, nil)
		squares := num.MeanOf(len(values), nil, func(i int) float64 { return (values[i] - mean) * (values[i] - mean) })
		d.Mean, d.SD = ifFinite(mean), ifFinite(math.Sqrt(squares*float64(len(values))/float64(len(values)-1)))
		d.Min, d.Max = ifFinite(slices.Min(values)), ifFinite(slices.Max(values))
	}
	return d
}

func notFinite(x float64) bool { return !num.Finite(x) }

func ifFinite(x float64) *float64 {
	if notFinite(x) {
		return nil
	}
	return &x
}

func commonest(c *table.Column) []Level {
	counts := feature.Counts(c, nil)
	levels := num.Map(len(counts), func(l int) Level { return Level{Level: c.Levels()[l], Rows: counts[l]} })
	slices.SortFunc(levels, func(a, b Level) int { return cmp.Or(b.Rows-a.Rows, cmp.Compare(a.Level, b.Level)) })
	return slices.Clone(levels[:min(len(levels), mostLevels)])
}

// Values says in a few words what the column holds.
func (c Column) Values() string {
	text := "no values"
	switch {
	case c.Type == table.Unsupported:
		text = "cannot be used"
	case c.Distinct > 0:
		text = c.listLevels()
	case c.Earliest != "":
		text = c.Earliest + " to " + c.Latest
	case c.Min == nil:
	case *c.Min == *c.Max:
		text = "always " + short(*c.Min)
	case c.Type == table.Binary:
		text = num.Percent(*c.Mean) + " are 1"
	case c.Mean == nil:
		text = short(*c.Min) + " to " + short(*c.Max)
	default:
		text = fmt.Sprintf("%s to %s, mean %s", short(*c.Min), short(*c.Max), num.Format(*c.Mean))
	}
	if c.Infinite > 0 {
		text += fmt.Sprintf("; %s infinite", num.Count(c.Infinite))
	}
	return text
}

// short writes a number exactly where that takes few digits, so that years and codes look as they do in the file.
func short(x float64) string {
	if text := cell.NumberText(x); len(text) <= 10 {
		return text
	}
	return num.Format(x)
}

func (c Column) listLevels() string {
	const width = 50
	var listed []string
	used := 0
	for _, l := range c.Levels {
		text := fmt.Sprintf("%.30s (%s)", l.Level, num.Count(l.Rows))
		if used += len(text); used > width && len(listed) > 0 {
			break
		}
		listed = append(listed, text)
	}
	if len(listed) < c.Distinct {
		listed = append(listed, "...")
	}
	return num.Counted(c.Distinct, "level") + ": " + strings.Join(listed, ", ")
}
