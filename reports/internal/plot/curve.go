package plot

import (
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

const (
	// Curve is the layout of a specification curve. Its dots stand at X = 1, 2, ..., over a grid of choices.
	Curve result.Layout = "curve"
	// Choice is the mark of that grid's series: a point's label is its row, and its X its column.
	Choice result.Mark = "choice"
)

func drawCurve(c *canvas, f result.Figure) {
	var choices []result.Point
	var dots []series
	var values []result.Number
	columns := 1.0
	for k, s := range styled(f) {
		if s.Mark == Choice {
			choices = append(choices, s.Points...)
			continue
		}
		// A series keeps its look whichever others are empty.
		s.style = curveStyles[k%len(curveStyles)]
		dots = append(dots, s)
		for _, p := range s.Points {
			values, columns = append(append(values, p.Y), present(p.Low, p.High)...), max(columns, float64(p.X))
		}
	}
	c.legend(c.seriesKeys(dots))
	c.paragraph("↑ "+f.Y.Label, 0)
	y := newScale(f.Y, values)
	y.from, y.to = c.height+220, c.height+10
	ticks := y.ticks(func(string) float64 { return 34 })
	rows := rowsOf(result.Figure{Layout: result.Rows, Series: []result.Series{{Points: choices}}})
	room := 0.0
	for _, r := range rows {
		room = max(room, min(font.Width(text.Clean(r.label))+1, c.width*0.4))
	}
	for _, t := range ticks {
		room = max(room, font.Width(t.Label))
	}
	left, right := room+12, c.width-4
	x := func(column result.Number) float64 { return left + (right-left)*(float64(column)-0.5)/columns }
	across := func(v result.Number) []point { return []point{{left, y.at(v)}, {right, y.at(v)}} }
	for _, t := range ticks {
		c.stroke(across(t.At), style{colour: grid}, 1)
		c.text(point{left - 8, y.at(t.At)}, "end", muted, t.Label)
	}
	for _, v := range f.Y.Guides {
		if y.holds(v) {
			c.stroke(across(v), guideStyle, 1)
		}
	}
	c.height = y.from + 8
	c.line(point{left, c.height}, point{right, c.height}, rule, 1)
	c.height++
	grid := &canvas{width: c.width}
	size := min(7, max(2, (right-left)/columns-1))
	for i, r := range rows {
		lines := font.Wrap(text.Clean(r.label), room, 2)
		top := c.height
		c.height += lineHeight*float64(max(1, len(lines))) + 5
		c.rect(box{0, top, c.width, c.height}, stripe(i), 1)
		grid.label(point{room + 4, (top + c.height) / 2}, "end", r.label, lines)
		for _, m := range r.marks {
			grid.rect(around(point{x(m.X), (top + c.height) / 2}, size, 7), ink, 1)
		}
	}
	for _, s := range dots {
		for _, p := range s.Points {
			at := func(v result.Number) point { return point{x(p.X), y.within(v)} }
			c.stroke([]point{{x(p.X), y.to}, {x(p.X), c.height}}, style{colour: "#dde1e7", dash: []float64{2, 3}}, 1)
			grid.interval(p, s.style, at)
			grid.marker(at(p.Y), s.style)
		}
	}
	c.add(grid.items...)
}

// curveStyles are those of the main specification, a variant and one that failed a check.
var curveStyles = []style{{colour: ink, shape: 2}, {colour: colours[0]}, {colour: colours[1], shape: 1}}
