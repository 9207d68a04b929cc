package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A matrix sets one arm's metrics, in rows, against some levels of one segment column.
type matrix struct {
	Title  string
	Levels []string
	Rows   []matrixRow
	Folded bool // it is not its column's first, and has nothing worse
}

type matrixRow struct {
	Name  string
	Cells []line
}

// mostLevels is how many of a column's levels fit across a page.
const mostLevels = 5

const segmentGuide = "Look at enough segments and one will stand out by chance. These intervals are widened " +
	"for every metric, segment and arm here. A marked segment may not differ from an unmarked one beside it."

func (s study) matrices() (all []matrix) {
	level := func(m result.Metric) string { return m.By[m.Segment].String() }
	part := func(m result.Metric) string { return m.Segment + "\x00" + m.Arm.String() }
	for _, same := range groupBy(s.Scorecard.Segments, part) {
		title := "By " + same[0].Segment
		if len(s.Scorecard.Arms) > 1 {
			title += ", for " + same[0].Arm.String()
		}
		levels := groupBy(same, level)
		pieces := (len(levels) + mostLevels - 1) / mostLevels
		first := len(all)
		for columns := range slices.Chunk(levels, (len(levels)+pieces-1)/pieces) {
			x := matrix{Title: title, Levels: num.Map(len(columns), func(j int) string { return level(columns[j][0]) })}
			cells := slices.Concat(columns...)
			for _, row := range groupBy(cells, func(m result.Metric) string { return m.Name }) {
				lines := num.Map(len(row), func(j int) line { return newLine(row[j], 1) })
				x.Rows = append(x.Rows, matrixRow{row[0].Name, lines})
			}
			x.Folded = len(all) > first && !slices.ContainsFunc(cells, isWorse)
			all = append(all, x)
		}
	}
	return all
}

func isWorse(m result.Metric) bool { return m.Mark == result.Worse }

func segmentTally(segments []result.Metric) string {
	if len(segments) == 0 {
		return ""
	}
	var columns, counts []string
	for _, same := range groupBy(segments, func(m result.Metric) string { return m.Segment }) {
		columns = append(columns, same[0].Segment)
	}
	for _, mark := range []string{result.Better, result.Worse, result.Higher, result.Lower, result.Unsettled} {
		if n := len(filter(segments, func(m result.Metric) bool { return m.Mark == mark })); n > 0 {
			counts = append(counts, num.Count(n)+" "+mark)
		}
	}
	return fmt.Sprintf("Within %s, allowing for all %s: %s.",
		num.Listed(columns), num.Counted(len(segments), "comparison"), num.Listed(counts))
}

// SegmentGuide says how to read the matrices.
func (c *card) SegmentGuide() string { return segmentGuide }

func (m *markdown) segments(c *card) {
	if c.Segments == nil {
		return
	}
	m.block("## Segments")
	m.block("%s", segmentGuide)
	for _, x := range c.Segments {
		t := &result.Table{Columns: append([]string{x.Title}, x.Levels...)}
		for _, row := range x.Rows {
			cells := []result.Value{result.Text(row.Name)}
			for _, l := range row.Cells {
				mark := strings.TrimSuffix(l.Mark.Text, result.Unsettled)
				cells = append(cells, result.Text(strings.TrimSpace(l.Lift+parenthesis(l.Span)+" "+mark)))
			}
			t.Rows = append(t.Rows, cells)
		}
		m.table(t)
	}
}
