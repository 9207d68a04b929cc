package plot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/vector"

	"github.com/causal/causal/internal/base/num"
)

const (
	dotsPerInch = 300
	// mostDots bounds an image's memory. A figure of very many rows gets fewer dots to the inch.
	mostDots = 40e6
)

// PNG writes the drawing for print, on white.
func (d Drawing) PNG(t *Typeface) ([]byte, error) {
	size := d.size()
	zoom := min(dotsPerInch/96.0, math.Sqrt(mostDots/(size.x*size.y)))
	page := image.NewRGBA(image.Rect(0, 0, int(math.Ceil(size.x*zoom)), int(math.Ceil(max(1, size.y)*zoom))))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	d.paint(&rasterPainter{page: page, within: page.Rect, zoom: zoom, face: t})
	var out bytes.Buffer
	if err := png.Encode(&out, page); err != nil {
		return nil, err
	}
	return withResolution(out.Bytes(), 96*zoom), nil
}

// withResolution adds a pHYs chunk after the header, from which Word and LaTeX take the image's size.
func withResolution(file []byte, dotsPerInch float64) []byte {
	const headerEnd, metres = 33, 1
	perMetre := binary.BigEndian.AppendUint32(nil, uint32(math.Round(dotsPerInch/0.0254)))
	chunk := slices.Concat([]byte("pHYs"), perMetre, perMetre, []byte{metres})
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk))
	return slices.Concat(file[:headerEnd], []byte{0, 0, 0, 9}, chunk, file[headerEnd:])
}

type rasterPainter struct {
	page   *image.RGBA
	within image.Rectangle
	zoom   float64
	face   *Typeface
	raster vector.Rasterizer
}

// dots returns the part of the page that a box touches, as far as drawing is confined to it.
func (p *rasterPainter) dots(b box) image.Rectangle {
	dot := func(v float64) int { return int(num.Clamp(v*p.zoom, -1, mostDots)) }
	return image.Rect(dot(b.left), dot(b.top), dot(b.right)+1, dot(b.bottom)+1).Intersect(p.within)
}

// cover paints what polygons enclose. Where two wind opposite ways they leave a hole, as in a letter.
func (p *rasterPainter) cover(polygons [][]point, with paint) {
	b := box{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	for _, q := range slices.Concat(polygons...) {
		b = box{min(b.left, q.x), min(b.top, q.y), max(b.right, q.x), max(b.bottom, q.y)}
	}
	area := p.dots(b)
	if !(b.left <= b.right) || area.Empty() {
		return
	}
	p.raster.Reset(area.Dx(), area.Dy())
	for _, polygon := range polygons {
		for k, q := range polygon {
			const far = 1e4 // The rasterizer walks every row that an edge crosses, seen or not.
			x := float32(num.Clamp(q.x*p.zoom-float64(area.Min.X), -far, far+float64(area.Dx())))
			y := float32(num.Clamp(q.y*p.zoom-float64(area.Min.Y), -far, far+float64(area.Dy())))
			if k == 0 {
				p.raster.MoveTo(x, y)
			} else {
				p.raster.LineTo(x, y)
			}
		}
		p.raster.ClosePath()
	}
	r, g, blue := with.rgb()
	colour := color.NRGBA{uint8(r), uint8(g), uint8(blue), uint8(math.Round(255 * with.opacity))}
	p.raster.Draw(p.page, area, image.NewUniform(colour), image.Point{})
}

func (p *rasterPainter) shape(s shape) {
	if s.fill.colour != "" {
		p.cover([][]point{s.points}, s.fill)
	}
	if s.stroke.colour == "" {
		return
	}
	if s.closed {
		s.points = append(s.points, s.points[0], s.points[1])
	}
	var polygons [][]point
	for _, line := range dashed(s.points, s.dash) {
		polygons = append(polygons, widened(line, s.width/2)...)
	}
	p.cover(polygons, s.stroke)
}

// dashed cuts a line into its dashes. The pattern has the lengths of a dash and of a gap in turn.
func dashed(line []point, pattern []float64) (dashes [][]point) {
	const longest = 1e5 // More than any page, as where a line runs far off its axis.
	if pattern == nil {
		return [][]point{line}
	}
	part, left, dash := 0, pattern[0], []point{line[0]}
	for k, to := range line[1:] {
		from := line[k]
		for length := from.distance(to); length > left && length < longest; length = from.distance(to) {
			from = from.toward(to, left/length)
			if part%2 == 0 {
				dashes = append(dashes, append(dash, from))
			}
			part++
			left, dash = pattern[part%len(pattern)], []point{from}
		}
		left, dash = max(0, left-from.distance(to)), append(dash, to)
	}
	if part%2 == 0 {
		dashes = append(dashes, dash)
	}
	return dashes
}

// widened returns a rectangle along each piece of a line, and a disc at each bend. All wind the same way.
func widened(line []point, reach float64) (polygons [][]point) {
	const sides = 12
	for k, to := range line[1:] {
		from := line[k]
		if length := from.distance(to); length > 0 {
			side := point{reach * (to.y - from.y) / length, -reach * (to.x - from.x) / length}
			back := point{-side.x, -side.y}
			polygons = append(polygons, []point{from.plus(side), to.plus(side), to.plus(back), from.plus(back)})
		}
		if k > 0 {
			polygons = append(polygons, num.Map(sides, func(j int) point {
				sin, cos := math.Sincos(2 * math.Pi * float64(j) / sides)
				return from.plus(point{reach * cos, reach * sin})
			}))
		}
	}
	return polygons
}

func (p *rasterPainter) text(c caption, haloed bool) {
	glyphs, b := p.face.set(c)
	if haloed {
		p.shape(halo(b))
	}
	for _, g := range glyphs {
		p.cover(p.face.contours(g, c.at.y), paint{c.colour, 1})
	}
}

func (p *rasterPainter) clip(b box, draw func()) {
	outer := p.within
	p.within = p.dots(b)
	draw()
	p.within = outer
}
