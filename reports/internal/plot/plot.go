// Package plot lays a figure out once, as a [Drawing], and writes that as SVG, PDF or PNG.
package plot

import (
	"math"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// The widths, in pixels, that figures are laid out for. A phone gets a drawing
// of its own, since a wide one shrunk to fit would have unreadable text.
const (
	Wide   = 720
	Narrow = 350
	// Printed is, with its margins, a line of 6.5 inches, on which the text is of 9 points.
	Printed = 616
)

// Options say how to draw a figure.
type Options struct {
	Width float64
	// Standalone adds the title and a white margin, for a file of its own.
	Standalone bool
	// Margin is the white around a figure that is not Standalone.
	Margin float64
	// MostRows, if positive, keeps only the first rows of the rows layout.
	MostRows int
}

// SVG draws a figure, and writes it as SVG.
func SVG(f result.Figure, o Options) string { return Draw(f, o).SVG() }

// Draw lays a figure out. Points that have no place on an axis, such as NaN, are left out.
func Draw(f result.Figure, o Options) Drawing {
	c := &canvas{width: o.Width}
	if o.Standalone {
		o.Margin = 16
		for _, line := range text.Pixels(17).Wrap(text.Clean(f.Title), c.width, 3) {
			c.add(caption{at: point{0, c.height + 14}, text: line, heading: true})
			c.height += 20
		}
		c.height += 8
	}
	switch f.Layout {
	case result.Rows:
		drawRows(c, f, o.MostRows)
	case result.Network:
		drawNetwork(c, f)
	case Curve:
		drawCurve(c, f)
	default:
		drawPlane(c, f)
	}
	frame := box{0 - o.Margin, 0 - o.Margin, math.Ceil(c.width) + o.Margin, math.Ceil(c.height) + o.Margin}
	return Drawing{title: f.Title, frame: frame, items: c.items}
}
