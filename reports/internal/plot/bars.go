package plot

import (
	"cmp"
	"slices"

	"github.com/causal/causal/pipeline/result"
)

// barStep is the least distance between bars, or zero if there are none.
func (p *plane) barStep() result.Number {
	var xs []result.Number
	for _, s := range p.series {
		for _, pt := range s.Points {
			if s.Mark == result.Bars {
				xs = append(xs, pt.X)
			}
		}
	}
	slices.Sort(xs)
	xs = slices.Compact(xs)
	step := result.Number(len(xs))
	for i := 1; i < len(xs); i++ {
		if gap := xs[i] - xs[i-1]; i == 1 || gap < step {
			step = gap
		}
	}
	return step
}

// drawBars sets a series' bars beside those of any other that would hide them.
func (p *plane) drawBars(index int) {
	s, half := p.series[index], p.barStep()/2
	place, count := p.rivals(index, func(a, b result.Point) bool { return a.X == b.X && a.Y*b.Y > 0 })
	if count > 1 && len(s.Points) > 12 {
		p.drawSteps(s, half)
		return
	}
	for _, pt := range s.Points {
		left, right := p.x.at(pt.X-half), p.x.at(pt.X+half)
		gap := (right - left) * 0.08
		width := (right - left - 2*gap) / count
		left += gap + place*width
		base, end := p.y.within(0), p.y.at(pt.Y)
		if base != end {
			p.bar(box{left, min(base, end), left + width, max(base, end)}, s.style)
		}
		p.interval(pt, s.style, func(v result.Number) point { return point{left + width/2, p.y.within(v)} })
	}
}

// drawSteps draws a histogram as one outline, through which others show.
func (p *plane) drawSteps(s series, half result.Number) {
	base := p.y.within(0)
	var outline []point
	leftToRight := func(a, b result.Point) int { return cmp.Compare(a.X, b.X) }
	for _, pt := range slices.SortedFunc(slices.Values(s.Points), leftToRight) {
		left, right, top := p.x.at(pt.X-half), p.x.at(pt.X+half), p.y.at(pt.Y)
		if last := len(outline) - 1; last >= 0 && left-outline[last].x < 0.5 {
			outline = outline[:last] // the bars touch, so there is no need to come down between them
		} else {
			outline = append(outline, point{left, base})
		}
		outline = append(outline, point{left, top}, point{right, top}, point{right, base})
	}
	p.fill(outline, s.style.colour, barOpacity(s.style))
	p.stroke(outline, barEdge(s.style), 1.5)
}

func barOpacity(s style) float64 { return []float64{0.4, 0.18}[s.shape%2] }

func barEdge(s style) style {
	s.dash = [][]float64{nil, {4, 2}}[s.shape%2]
	return s
}

func (c *canvas) bar(b box, s style) {
	c.rect(b, s.colour, barOpacity(s))
	c.stroke(append(b.corners(), point{b.left, b.top}), barEdge(s), 1)
}
