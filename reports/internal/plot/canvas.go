package plot

import (
	"fmt"
	"math"
	"strings"

	"github.com/causal/causal/reports/internal/text"
)

const (
	fontSize   = 12
	lineHeight = 15

	ink   = "#1c2430"
	muted = "#566070"
	rule  = "#98a1ae"
	grid  = "#e7eaef"
)

var font = text.Pixels(fontSize)

// A style tells a series from the others by shape and dash as well as by
// colour, so that it survives a grey printer.
type style struct {
	colour, dash string
	shape        int
}

// The colours are Okabe and Ito's, less the pale yellow.
var (
	colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333", "#56b4e9"}
	dashes  = []string{"none", "7 3", "2 3", "9 3 2 3", "12 4"}
	// Each shape is a path around the current point.
	shapes = []string{
		"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", // circle
		"m0-5l5 5-5 5-5-5z",                 // diamond
		"m-3.5-3.5h7v7h-7z",                 // square
		"m0-5l4.6 8.4h-9.2z",                // triangle, point up
		"m0 5l4.6-8.4h-9.2z",                // triangle, point down
	}
	guideStyle = style{colour: muted, dash: "4 4"}
	faintStyle = style{colour: "#9aa0a866", dash: "none"}
)

func styleAt(i int) style { return style{colours[i%len(colours)], dashes[i%len(dashes)], i} }

type point struct{ x, y float64 }

func (p point) distance(q point) float64 { return math.Hypot(p.x-q.x, p.y-q.y) }

// toward returns the point a share of the way from p to q.
func (p point) toward(q point, share float64) point {
	return point{p.x + share*(q.x-p.x), p.y + share*(q.y-p.y)}
}

type box struct{ left, top, right, bottom float64 }

func around(p point, width, height float64) box {
	return box{p.x - width/2, p.y - height/2, p.x + width/2, p.y + height/2}
}

func (b box) overlaps(o box) bool {
	return b.left < o.right && o.left < b.right && b.top < o.bottom && o.top < b.bottom
}

func (b box) holds(o box) bool {
	return b.left <= o.left && o.right <= b.right && b.top <= o.top && o.bottom <= b.bottom
}

// nearest returns the point of b that is closest to p.
func (b box) nearest(p point) point {
	return point{min(max(p.x, b.left), b.right), min(max(p.y, b.top), b.bottom)}
}

// A canvas is filled from the top: height is how far down the drawing has come.
type canvas struct {
	width, height float64
	body          strings.Builder
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(&c.body, format+"\n", args...) }

func (c *canvas) line(from, to point, colour string, width float64) {
	c.add(`<path d="%s" stroke="%s" stroke-width="%g"/>`, path([]point{from, to}), colour, width)
}

func (c *canvas) stroke(points []point, s style, width float64) {
	c.add(`<path d="%s" fill="none" stroke="%s" stroke-width="%g" stroke-dasharray="%s" stroke-linejoin="round"/>`,
		path(points), s.colour, width, s.dash)
}

func (c *canvas) fill(points []point, colour string, opacity float64) {
	if len(points) > 2 {
		c.add(`<path d="%sz" fill="%s" fill-opacity="%g"/>`, path(points), colour, opacity)
	}
}

func (c *canvas) rect(b box, colour string, opacity float64) {
	c.fill([]point{{b.left, b.top}, {b.right, b.top}, {b.right, b.bottom}, {b.left, b.bottom}}, colour, opacity)
}

// marker draws a series' symbol. Every other series is hollow.
func (c *canvas) marker(p point, s style) {
	fill := s.colour
	if s.shape%2 == 1 {
		fill = "#fff"
	}
	shape := shapes[s.shape%len(shapes)]
	c.add(`<path d="M%.1f %.1f%s" fill="%s" stroke="%s" stroke-width="1.5"/>`, p.x, p.y, shape, fill, s.colour)
}

// text writes lines whose middle is at p's height. The anchor is start, middle or end.
func (c *canvas) text(p point, anchor, colour string, lines ...string) {
	for i, line := range lines {
		y := p.y + 4 + lineHeight*(float64(i)-float64(len(lines)-1)/2)
		c.add(`<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`, p.x, y, anchor, colour, escape(line))
	}
}

// label is text that keeps its whole wording as a tooltip where it was shortened.
func (c *canvas) label(p point, anchor, whole string, lines []string) {
	if strings.Join(lines, " ") != whole {
		c.add(`<g><title>%s</title>`, escape(whole))
		defer c.add(`</g>`)
	}
	c.text(p, anchor, ink, lines...)
}

// paragraph wraps s to the canvas, centred on x as far as its width allows, and moves down past it.
func (c *canvas) paragraph(s string, x float64) {
	lines := font.Wrap(text.Clean(s), c.width-4, 3)
	half, height := font.Width(lines...)/2, lineHeight*float64(len(lines))
	c.text(point{min(max(x, half+1), c.width-half-1), c.height + height/2}, "middle", ink, lines...)
	c.height += height + 2
}

// clipped confines what draw draws to b.
func (c *canvas) clipped(b box, draw func()) {
	c.add(`<svg x="%.1[1]f" y="%.1[2]f" width="%.1[3]f" height="%.1[4]f"`+
		` viewBox="%.1[1]f %.1[2]f %.1[3]f %.1[4]f" overflow="hidden">`,
		b.left, b.top, b.right-b.left, b.bottom-b.top)
	draw()
	c.add(`</svg>`)
}

func path(points []point) string {
	var d strings.Builder
	command := 'M'
	for _, p := range points {
		fmt.Fprintf(&d, "%c%.1f %.1f", command, p.x, p.y)
		command = 'L'
	}
	return d.String()
}
