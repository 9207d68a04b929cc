package plot

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

const (
	bandWidth   = 8
	bandOpacity = 0.22
)

// A plane is a figure with two numeric axes.
type plane struct {
	*canvas
	series []series
	x, y   *scale
	frame  box
	labels labeller
}

func drawPlane(c *canvas, f result.Figure) {
	p := &plane{canvas: c, series: styled(f)}
	c.legend(c.seriesKeys(p.series))
	p.setScales(f)
	p.drawAxes()
	p.labels.frame = p.frame
	c.grouped(group{clip: &box{p.frame.left, p.frame.top - 1, p.frame.right, p.frame.bottom + 1}}, func() {
		for i, s := range p.series {
			switch s.Mark {
			case result.Bars:
				p.drawBars(i)
			case result.Line, result.Above, result.Guide, result.Faint:
				p.drawLine(s)
			}
		}
	})
	outside := 0
	for i, s := range p.series {
		if isDots(s) {
			outside += p.drawDots(i)
		}
	}
	if unlabelled := p.labels.draw(c); unlabelled > 0 {
		c.paragraph("No room to label "+num.Counted(unlabelled, "point")+".", 0)
	}
	if outside > 0 {
		c.paragraph("Beyond the axes: "+num.Counted(outside, "point")+".", 0)
	}
}

func isDots(s series) bool {
	return !slices.Contains([]result.Mark{result.Bars, result.Line, result.Above, result.Guide, result.Faint}, s.Mark)
}

func (p *plane) setScales(f result.Figure) {
	var xs, ys []result.Number
	half := p.barStep() / 2
	for _, s := range p.series {
		for _, pt := range s.Points {
			xs = append(xs, pt.X)
			ys = append(append(ys, pt.Y), present(pt.Low, pt.High, pt.BandLow, pt.BandHigh)...)
			if s.Mark == result.Bars {
				xs, ys = append(xs, pt.X-half, pt.X+half), append(ys, 0)
			}
		}
	}
	if half > 0 && f.Y.Min == nil && !f.Y.Log && len(ys) > 0 && slices.Min(ys) == 0 {
		f.Y.Min = new(result.Number) // bars stand on the axis
	}
	p.x, p.y = newScale(f.X, xs), newScale(f.Y, ys)
}

// drawAxes settles the frame. The vertical axis's title lies flat above it, where it is easier to read.
func (p *plane) drawAxes() {
	if title := axisLabel(p.y.axis); title != "" {
		p.paragraph("↑ "+title, 0)
	}
	top := p.height + 10
	p.y.from, p.y.to = top+max(250, p.width*0.44), top
	ticks := p.y.ticks(func(string) float64 { return 34 })
	left := 0.0
	for _, t := range ticks {
		left = max(left, font.Width(t.Label))
	}
	p.frame = box{left + 10, top, p.width - 16, p.y.from}
	p.x.from, p.x.to = p.frame.left, p.frame.right
	across := func(v result.Number) []point { return []point{{p.frame.left, p.y.at(v)}, {p.frame.right, p.y.at(v)}} }
	for _, t := range ticks {
		p.stroke(across(t.At), style{colour: grid}, 1)
		p.text(point{p.frame.left - 8, p.y.at(t.At)}, "end", muted, t.Label)
	}
	p.xAxis(p.x, p.frame)
	for _, v := range p.y.axis.Guides {
		if p.y.holds(v) {
			p.stroke(across(v), guideStyle, 1)
		}
	}
}

func (p *plane) at(x, y result.Number) point { return point{p.x.at(x), p.y.at(y)} }

func (p *plane) drawLine(s series) {
	var line, ribbon, band []point
	for _, pt := range s.Points {
		line = append(line, p.at(pt.X, pt.Y))
		ribbon = p.widen(ribbon, pt.X, present(pt.Low, pt.High))
		band = p.widen(band, pt.X, present(pt.BandLow, pt.BandHigh))
	}
	if len(line) == 0 {
		return
	}
	if s.Mark == result.Above {
		p.fill(p.regionAbove(line), s.style.colour, 0.1)
		p.nameRegion(s, line)
	}
	p.fill(band, s.style.colour, 0.12)
	p.fill(ribbon, s.style.colour, 0.2)
	if s.Mark == result.Guide || s.Mark == result.Faint {
		p.stroke(line, s.style, 1)
		return
	}
	p.stroke(line, s.style, 2)
	if len(line) == 1 {
		p.marker(line[0], s.style)
	}
	p.labels.avoidLine(line)
}

// widen adds an interval to an outline that runs out along the lows and back along the highs.
func (p *plane) widen(outline []point, x result.Number, ends []result.Number) []point {
	if len(ends) < 2 {
		return outline
	}
	return slices.Insert(outline, len(outline)/2, p.at(x, ends[0]), p.at(x, ends[1]))
}

// nameRegion writes the series' first label in the shaded region's top right corner, if it has room.
func (p *plane) nameRegion(s series, line []point) {
	lines := font.Wrap(text.Clean(s.Points[0].Label), min(170, p.width*0.33), 3)
	right := min(p.frame.right, line[len(line)-1].x) - 8
	b := box{right - font.Width(lines...), p.frame.top + 8, right, p.frame.top + 8 + lineHeight*float64(len(lines))}
	if len(lines) == 0 || line[0].x > b.left {
		return
	}
	for i := 1; i < len(line); i++ {
		if crosses(line[i-1], line[i], box{b.left, math.Inf(-1), b.right, b.bottom + 4}) {
			return
		}
	}
	covered := func(pt result.Point) bool { return b.overlaps(around(p.at(pt.X, pt.Y), 20, 20)) }
	for _, other := range p.series {
		if isDots(other) && slices.ContainsFunc(other.Points, covered) {
			return
		}
	}
	p.text(point{right, (b.top + b.bottom) / 2}, "end", s.style.colour, lines...)
	p.labels.obstacles = append(p.labels.obstacles, b)
}

func (p *plane) regionAbove(line []point) []point {
	top := slices.MinFunc(line, func(a, b point) int { return cmp.Compare(a.y, b.y) }).y
	top = min(top, p.frame.top)
	return append(slices.Clone(line), point{line[len(line)-1].x, top}, point{line[0].x, top})
}

// rivals counts the series of one mark that clash with this one, and gives its place among them.
func (p *plane) rivals(index int, clash func(a, b result.Point) bool) (place, count float64) {
	mine := p.series[index]
	clashesWithMine := func(a result.Point) bool {
		return slices.ContainsFunc(mine.Points, func(b result.Point) bool { return clash(a, b) })
	}
	for i, other := range p.series {
		if i == index || other.Mark == mine.Mark && slices.ContainsFunc(other.Points, clashesWithMine) {
			count++
			if i < index {
				place++
			}
		}
	}
	return place, count
}

// drawDots returns how many points fell outside the axes.
func (p *plane) drawDots(index int) (outside int) {
	s := p.series[index]
	place, count := p.rivals(index, func(a, b result.Point) bool {
		return a.X == b.X && a.Low != nil && b.Low != nil && a.Label == ""
	})
	shift := (place - (count-1)/2) * min(8, 24/count)
	for _, pt := range s.Points {
		if !p.x.holds(pt.X) || !p.y.holds(pt.Y) {
			outside++
			continue
		}
		at := func(v result.Number) point { return point{p.x.at(pt.X) + shift, p.y.within(v)} }
		p.interval(pt, s.style, at)
		p.marker(at(pt.Y), s.style)
		p.labels.add(at(pt.Y), pt.Label)
		if ends := present(pt.Low, pt.High); len(ends) == 2 {
			p.labels.avoidLine([]point{at(ends[0]), at(ends[1])})
		}
	}
	return outside
}

// interval draws a point's whiskers over its band.
func (c *canvas) interval(p result.Point, s style, at func(result.Number) point) {
	if ends := present(p.BandLow, p.BandHigh); len(ends) == 2 {
		c.add(shape{points: []point{at(ends[0]), at(ends[1])}, stroke: paint{s.colour, bandOpacity}, width: bandWidth})
	}
	if ends := present(p.Low, p.High); len(ends) == 2 {
		c.line(at(ends[0]), at(ends[1]), s.colour, 1.8)
	}
}
