package plot

import (
	"math"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
)

// A Drawing is a figure laid out as shapes and text, from which each format is written.
type Drawing struct {
	title string
	frame box // the page, margins included
	items []item
}

// An item is a shape, a caption or a group.
type item interface {
	writeSVG(out *strings.Builder)
	paint(p painter, shift point, halo bool)
}

// A paint is a colour, as #rgb or #rrggbb, or none if that is empty.
type paint struct {
	colour  string
	opacity float64
}

// A shape is a line through its points or, if it is closed, a polygon.
type shape struct {
	points []point
	closed bool
	// corner, if positive, makes it the rectangle between its two points, with corners of that radius.
	corner float64

	fill, stroke paint
	width        float64
	dash         []float64
}

// A caption is one line of text, whose baseline passes through its point. The anchor is start, middle or end.
type caption struct {
	at             point
	anchor, colour string
	text           string
	heading        bool
}

// A group is items that are treated alike.
type group struct {
	items   []item
	shift   point
	clip    *box
	tooltip string
	halo    bool // its text stands clear of the lines behind it
}

// A painter is a format other than SVG. Its shapes have no corners to round.
type painter interface {
	shape(s shape)
	text(c caption, halo bool)
	clip(b box, draw func())
}

func (s shape) paint(p painter, shift point, _ bool) {
	points := s.outline()
	s.points, s.corner = num.Map(len(points), func(k int) point { return points[k].plus(shift) }), 0
	if len(points) > 1 {
		p.shape(s)
	}
}

// outline follows a rounded rectangle closely enough that no facet shows in print.
func (s shape) outline() (points []point) {
	if s.corner <= 0 {
		return s.points
	}
	const steps = 8
	r, from, to := s.corner, s.points[0], s.points[1]
	centres := []point{{to.x - r, to.y - r}, {from.x + r, to.y - r}, {from.x + r, from.y + r}, {to.x - r, from.y + r}}
	for quarter, centre := range centres {
		for step := range steps + 1 {
			sin, cos := math.Sincos(math.Pi / 2 * (float64(quarter) + float64(step)/steps))
			points = append(points, point{centre.x + r*cos, centre.y + r*sin})
		}
	}
	return points
}

func (c caption) paint(p painter, shift point, halo bool) {
	c.at = c.at.plus(shift)
	p.text(c, halo)
}

func (g group) paint(p painter, shift point, halo bool) {
	draw := func() {
		for _, it := range g.items {
			it.paint(p, shift.plus(g.shift), halo || g.halo)
		}
	}
	if b := g.clip; b != nil {
		p.clip(box{b.left + shift.x, b.top + shift.y, b.right + shift.x, b.bottom + shift.y}, draw)
	} else {
		draw()
	}
}

// paint draws everything, from the page's top left corner.
func (d Drawing) paint(p painter) {
	group{items: d.items}.paint(p, point{-d.frame.left, -d.frame.top}, false)
}

func (d Drawing) size() point {
	return point{d.frame.right - d.frame.left, d.frame.bottom - d.frame.top}
}

func (p paint) rgb() (r, g, b int) {
	digits := strings.TrimPrefix(p.colour, "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	value, _ := strconv.ParseUint(digits, 16, 24) // The colours are this package's constants.
	return int(value >> 16), int(value >> 8 & 0xff), int(value & 0xff)
}
