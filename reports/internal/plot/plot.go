// Package plot draws a figure as SVG. A drawing has no script, style sheet, ID
// or link, so it means the same as a file and among others in a page.
package plot

import (
	"fmt"
	"html"
	"math"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// The widths, in pixels, that figures are laid out for. A phone gets a drawing
// of its own, since a wide one shrunk to fit would have unreadable text.
const (
	Wide   = 720
	Narrow = 350
)

// Options say how to draw a figure.
type Options struct {
	Width float64
	// Standalone adds the title and a white margin, for a file of its own.
	Standalone bool
	// MostRows, if positive, keeps only the first rows of the rows layout.
	MostRows int
}

// SVG draws a figure. Points that have no place on an axis, such as NaN, are left out.
func SVG(f result.Figure, o Options) string {
	c := &canvas{width: o.Width}
	margin := 0.0
	if o.Standalone {
		margin = 16
		for _, line := range text.Pixels(17).Wrap(text.Clean(f.Title), c.width, 3) {
			c.add(`<text y="%.1f" font-size="15" font-weight="bold">%s</text>`, c.height+14, escape(line))
			c.height += 20
		}
		c.height += 8
	}
	switch f.Layout {
	case result.Rows:
		drawRows(c, f, o.MostRows)
	case result.Network:
		drawNetwork(c, f)
	default:
		drawPlane(c, f)
	}
	width, height := math.Ceil(c.width+2*margin), math.Ceil(c.height+2*margin)
	const document = `<svg xmlns="http://www.w3.org/2000/svg"` +
		` width="%[1]g" height="%[2]g" viewBox="%[3]g %[3]g %[1]g %[2]g" role="img" aria-label="%[4]s"` +
		` font-family="Helvetica,Arial,'Liberation Sans',sans-serif" font-size="%[5]d" fill="%[6]s">` + "\n" +
		`<rect x="%[3]g" y="%[3]g" width="%[1]g" height="%[2]g" fill="#fff"/>` + "\n%[7]s</svg>\n"
	return fmt.Sprintf(document, width, height, 0-margin, escape(f.Title), fontSize, ink, c.body.String())
}

func escape(s string) string { return html.EscapeString(text.Clean(s)) }
