package plot

import (
	"math"
	"strings"

	"github.com/causal/causal/internal/base/num"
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
	colour string
	faded  float64   // how far a line lets what is behind it show
	dash   []float64 // the lengths of a dash and of a gap, in turn
	shape  int
}

// The colours are Okabe and Ito's, less the pale yellow.
var (
	colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333", "#56b4e9"}
	dashes  = [][]float64{nil, {7, 3}, {2, 3}, {9, 3, 2, 3}, {12, 4}}
	// Each symbol lies around the origin.
	symbols = []shape{
		{points: []point{{-4, -4}, {4, 4}}, corner: 4},       // circle
		{points: []point{{0, -5}, {5, 0}, {0, 5}, {-5, 0}}},  // diamond
		{points: around(point{}, 7, 7).corners()},            // square
		{points: []point{{0, -5}, {4.6, 3.4}, {-4.6, 3.4}}},  // triangle, point up
		{points: []point{{0, 5}, {4.6, -3.4}, {-4.6, -3.4}}}, // triangle, point down
	}
	guideStyle = style{colour: muted, dash: []float64{4, 4}}
	faintStyle = style{colour: "#9aa0a8", faded: 0.6}
)

func styleAt(i int) style {
	return style{colour: colours[i%len(colours)], dash: dashes[i%len(dashes)], shape: i}
}

type point struct{ x, y float64 }

func (p point) distance(q point) float64 { return math.Hypot(p.x-q.x, p.y-q.y) }

func (p point) plus(q point) point { return point{p.x + q.x, p.y + q.y} }

// toward returns the point a share of the way from p to q.
func (p point) toward(q point, share float64) point {
	return point{p.x + share*(q.x-p.x), p.y + share*(q.y-p.y)}
}

type box struct{ left, top, right, bottom float64 }

func around(p point, width, height float64) box {
	return box{p.x - width/2, p.y - height/2, p.x + width/2, p.y + height/2}
}

func (b box) corners() []point {
	return []point{{b.left, b.top}, {b.right, b.top}, {b.right, b.bottom}, {b.left, b.bottom}}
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
	items         []item
}

func (c *canvas) add(items ...item) { c.items = append(c.items, items...) }

// grouped puts what draw draws in g.
func (c *canvas) grouped(g group, draw func()) {
	outer := c.items
	c.items = nil
	draw()
	g.items, c.items = c.items, outer
	c.add(g)
}

func (c *canvas) line(from, to point, colour string, width float64) {
	c.stroke([]point{from, to}, style{colour: colour}, width)
}

func (c *canvas) stroke(points []point, s style, width float64) {
	c.add(shape{points: points, stroke: paint{s.colour, 1 - s.faded}, width: width, dash: s.dash})
}

func (c *canvas) fill(points []point, colour string, opacity float64) {
	if len(points) > 2 {
		c.add(shape{points: points, closed: true, fill: paint{colour, opacity}})
	}
}

func (c *canvas) rect(b box, colour string, opacity float64) { c.fill(b.corners(), colour, opacity) }

// marker draws a series' symbol. Every other series is hollow.
func (c *canvas) marker(p point, s style) {
	m := symbols[s.shape%len(symbols)]
	m.points = num.Map(len(m.points), func(k int) point { return p.plus(m.points[k]) })
	m.closed, m.fill, m.stroke, m.width = true, paint{s.colour, 1}, paint{s.colour, 1}, 1.5
	if s.shape%2 == 1 {
		m.fill.colour = "#fff"
	}
	c.add(m)
}

// text writes lines whose middle is at p's height. The anchor is start, middle or end.
func (c *canvas) text(p point, anchor, colour string, lines ...string) {
	for i, line := range lines {
		y := p.y + 4 + lineHeight*(float64(i)-float64(len(lines)-1)/2)
		c.add(caption{at: point{p.x, y}, anchor: anchor, colour: colour, text: text.Clean(line)})
	}
}

// label is text that keeps its whole wording as a tooltip where it was shortened.
func (c *canvas) label(p point, anchor, whole string, lines []string) {
	if strings.Join(lines, " ") == whole {
		c.text(p, anchor, ink, lines...)
	} else {
		c.grouped(group{tooltip: whole}, func() { c.text(p, anchor, ink, lines...) })
	}
}

// paragraph wraps s to the canvas, centred on x as far as its width allows, and moves down past it.
func (c *canvas) paragraph(s string, x float64) {
	lines := font.Wrap(text.Clean(s), c.width-4, 3)
	half, height := font.Width(lines...)/2, lineHeight*float64(len(lines))
	c.text(point{min(max(x, half+1), c.width-half-1), c.height + height/2}, "middle", ink, lines...)
	c.height += height + 2
}
