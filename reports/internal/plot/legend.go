package plot

import (
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// A series is a figure's series with its style, less the points that have no place.
type series struct {
	result.Series
	style style
}

// styled gives series of one name one style. Dots and lines each start from
// the plainest shape and dash, whatever came before them.
func styled(f result.Figure) []series {
	var all []series
	byName := map[string]style{}
	byMark := map[result.Mark]int{}
	count := 0
	for _, s := range f.Series {
		look, known := byName[s.Name]
		switch {
		case s.Mark == result.Guide:
			look = guideStyle
		case s.Mark == result.Faint:
			look = faintStyle
		case !known || s.Name == "":
			look = styleAt(byMark[s.Mark])
			look.colour = styleAt(count).colour
			byName[s.Name] = look
			byMark[s.Mark]++
			count++
		}
		var kept []result.Point
		for _, p := range s.Points {
			if onAxis(f.X, p.X) && (f.Layout == result.Rows || onAxis(f.Y, p.Y)) {
				kept = append(kept, p)
			}
		}
		s.Points = kept
		all = append(all, series{s, look})
	}
	return all
}

// A key is one entry of a legend; swatch draws its symbol around a point.
type key struct {
	name   string
	swatch func(point)
}

func (c *canvas) seriesKeys(all []series) []key {
	var keys []key
	seen := map[string]bool{"": true}
	banded := false
	for _, s := range all {
		if !seen[s.Name] && len(s.Points) > 0 {
			seen[s.Name] = true
			keys = append(keys, key{s.Name, func(p point) { c.swatch(p, s) }})
		}
		for _, p := range s.Points {
			banded = banded || p.BandLow != nil && p.BandHigh != nil
		}
	}
	if banded {
		swatch := func(p point) { c.rect(around(p, 20, bandWidth), muted, bandOpacity) }
		keys = append(keys, key{"Simultaneous band", swatch})
	}
	return keys
}

func (c *canvas) swatch(p point, s series) {
	across := []point{{p.x - 10, p.y}, {p.x + 10, p.y}}
	switch s.Mark {
	case result.Bars:
		c.bar(around(p, 16, 10), s.style)
	case result.Above:
		c.rect(around(p, 20, 12), s.style.colour, 0.14)
		c.stroke([]point{{p.x - 10, p.y + 6}, {p.x + 10, p.y + 6}}, s.style, 2)
	case result.Line:
		c.stroke(across, s.style, 2)
	case result.Guide, result.Faint:
		c.stroke(across, s.style, 1)
	default:
		c.marker(p, s.style)
	}
}

// legend flows the keys across the canvas, and moves down past them.
func (c *canvas) legend(keys []key) {
	const swatch, gap = 26, 18
	x, tallest := 0.0, 0.0
	for _, k := range keys {
		lines := font.Wrap(text.Clean(k.name), c.width-swatch-2, 2)
		width := swatch + font.Width(lines...)
		if x > 0 && x+width > c.width {
			x, c.height, tallest = 0, c.height+tallest, 0
		}
		height := lineHeight*float64(len(lines)) + 4
		k.swatch(point{x + 11, c.height + 9})
		c.label(point{x + swatch, c.height + height/2}, "start", k.name, lines)
		x, tallest = x+width+gap, max(tallest, height)
	}
	if len(keys) > 0 {
		c.height += tallest + 6
	}
}
