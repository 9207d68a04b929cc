package plot

import (
	"slices"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// A row is the points that share a label.
type row struct {
	label string
	marks []rowMark
}

type rowMark struct {
	result.Point
	style style
	bar   bool
}

// RowCount returns how many rows a figure has, which is none outside the rows layout.
func RowCount(f result.Figure) int {
	if f.Layout != result.Rows {
		return 0
	}
	return len(rowsOf(f))
}

// rowsOf keeps a row even when none of its points can be drawn, so that it doesn't vanish unnoticed.
func rowsOf(f result.Figure) []row {
	var rows []row
	index := map[string]int{}
	for _, s := range f.Series {
		for _, p := range s.Points {
			if _, seen := index[p.Label]; !seen {
				index[p.Label] = len(rows)
				rows = append(rows, row{label: p.Label})
			}
		}
	}
	for _, s := range styled(f) {
		for _, p := range s.Points {
			r := &rows[index[p.Label]]
			r.marks = append(r.marks, rowMark{p, s.style, s.Mark == result.Bars})
		}
	}
	return rows
}

// lanes is how many lines the row's marks need: bare dots share one.
func (r row) lanes() int {
	if slices.ContainsFunc(r.marks, func(m rowMark) bool { return m.bar || m.Low != nil }) {
		return len(r.marks)
	}
	return 1
}

func drawRows(c *canvas, f result.Figure, most int) {
	all := styled(f)
	for i := range all {
		if all[i].Mark != result.Bars {
			all[i].Mark = result.Dots
		}
	}
	c.legend(c.seriesKeys(all))
	rows := rowsOf(f)
	x := rowScale(f.X, rows)
	if most > 0 {
		rows = rows[:min(most, len(rows))]
	}
	widest := 0.0
	for _, r := range rows {
		widest = max(widest, font.Width(text.Clean(r.label)))
	}
	// On a phone, long labels go above their rows and leave the width to the data.
	room := min(widest+1, c.width*0.36)
	x.from, x.to = room+14, c.width-14
	above := c.width < Wide && widest > room*1.6
	if above {
		room, x.from = c.width-14, 10
	}
	if len(rows) > 20 {
		c.tickLabels(x, c.height+8)
		c.height += 18
	}
	body := &canvas{width: c.width, height: c.height}
	for i, r := range rows {
		lines := font.Wrap(text.Clean(r.label), room, 2)
		top, words := body.height, lineHeight*float64(len(lines))
		marks := 11*float64(r.lanes()) + 11
		if len(rows) <= 12 {
			marks += 8
		}
		var middle float64
		if above {
			body.height += words + marks
			body.rect(box{4, top + 3, 8 + font.Width(lines...), top + 3 + words}, stripe(i), 1)
			body.label(point{6, top + 3 + words/2}, "start", r.label, lines)
			middle = top + words + marks/2
		} else {
			body.height += max(words+6, marks)
			middle = (top + body.height) / 2
			body.label(point{room + 4, middle}, "end", r.label, lines)
		}
		c.rect(box{0, top, c.width, body.height}, stripe(i), 1)
		body.drawRow(r, x, middle)
	}
	c.xAxis(x, box{x.from, c.height, x.to, body.height})
	c.add(body.items...)
}

func stripe(i int) string { return []string{"#f6f8fa", "#fff"}[i%2] }

func rowScale(a result.Axis, rows []row) *scale {
	var values []result.Number
	for _, r := range rows {
		for _, m := range r.marks {
			values = append(append(values, m.X), present(m.Low, m.High, m.BandLow, m.BandHigh)...)
			if m.bar {
				values = append(values, 0)
			}
		}
	}
	return newScale(a, values)
}

func (c *canvas) drawRow(r row, x *scale, middle float64) {
	lanes := r.lanes()
	if len(r.marks) == 0 {
		c.text(point{x.from + 4, middle}, "start", muted, "no value")
	}
	if lanes == 1 && len(r.marks) == 2 {
		c.line(point{x.within(r.marks[0].X), middle}, point{x.within(r.marks[1].X), middle}, "#c5cbd4", 1.5)
	}
	for i, m := range r.marks {
		y := middle + 11*(float64(i%lanes)-float64(lanes-1)/2)
		at := func(v result.Number) point { return point{x.within(v), y} }
		if m.bar {
			base, end := x.within(0), x.within(m.X)
			c.bar(box{min(base, end), y - 4.5, max(base, end), y + 4.5}, m.style)
		}
		c.interval(m.Point, m.style, at)
		if !m.bar && x.holds(m.X) {
			c.marker(at(m.X), m.style)
		}
		for _, v := range present(&m.X, m.Low, m.High) {
			if !x.holds(v) { // it runs off the axis
				c.arrowhead(point{(x.from + x.to) / 2, y}, at(v), m.style.colour)
			}
		}
	}
}

// arrowhead draws a head whose tip is at tip, pointing away from from.
func (c *canvas) arrowhead(from, tip point, colour string) {
	length := max(from.distance(tip), 1e-9)
	base := tip.toward(from, 8/length)
	dx, dy := 3.5*(tip.y-from.y)/length, -3.5*(tip.x-from.x)/length
	c.fill([]point{tip, {base.x + dx, base.y + dy}, {base.x - dx, base.y - dy}}, colour, 1)
}
