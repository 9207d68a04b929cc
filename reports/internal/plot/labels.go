package plot

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/reports/internal/text"
)

// A labeller names the dots of a plane. A label never touches another label or
// a dot, and never leaves the frame. Among the places that allows, it takes the
// one that is nearest its dot and crosses the fewest lines.
type labeller struct {
	frame   box
	dots    []dot
	placed  []box
	curves  []point // samples along what is better left uncovered
	leaders [][2]point
}

type dot struct {
	at    point
	label string
}

const (
	dotRadius  = 6.5
	leaderFrom = 12  // a label farther than this from its dot gets a line to it
	mostLabels = 100 // more than any frame can hold legibly
)

func (l *labeller) add(at point, label string) {
	l.dots = append(l.dots, dot{at, text.Clean(label)})
}

func (l *labeller) avoidLine(line []point) {
	last := point{math.Inf(1), 0}
	for i := 1; i < len(line); i++ {
		for _, p := range samples(line[i-1], line[i]) {
			if p.distance(last) >= 4 && l.frame.holds(around(p, 0, 0)) {
				l.curves, last = append(l.curves, p), p
			}
		}
	}
}

func samples(from, to point) []point {
	all := make([]point, int(from.distance(to)/5)+1)
	for i := range all {
		all[i] = from.toward(to, (float64(i)+0.5)/float64(len(all)))
	}
	return all
}

// draw places the labels from the top down, which keeps the leaders of a
// crowd in order, and returns how many found no room.
func (l *labeller) draw(c *canvas) (unplaced int) {
	slices.SortStableFunc(l.dots, func(a, b dot) int { return cmp.Compare(a.at.y, b.at.y) })
	room := min(170, (l.frame.right-l.frame.left)*0.42)
	var write []func()
	for _, d := range l.dots {
		lines := font.Wrap(d.label, room, 2)
		if len(lines) == 0 {
			continue
		}
		if len(l.placed)+unplaced >= mostLabels {
			unplaced++
			continue
		}
		b, found := l.place(d.at, font.Width(lines...)+4, lineHeight*float64(len(lines))+1)
		if !found {
			unplaced++
			continue
		}
		l.placed = append(l.placed, b)
		if end := b.nearest(d.at); end.distance(d.at) > leaderFrom || l.ambiguous(b, d.at) {
			start := d.at.toward(end, 5/end.distance(d.at))
			l.leaders = append(l.leaders, [2]point{start, end})
			c.line(start, end, rule, 0.8)
		}
		write = append(write, func() { c.label(point{b.left + 2, (b.top + b.bottom) / 2}, "start", d.label, lines) })
	}
	c.add(`<g stroke="#fff" stroke-width="2.5" stroke-opacity=".7" stroke-linejoin="round" paint-order="stroke">`)
	for _, label := range write {
		label()
	}
	c.add(`</g>`)
	return unplaced
}

// ambiguous reports whether a label at b could be read as another dot's.
func (l *labeller) ambiguous(b box, own point) bool {
	reach := b.nearest(own).distance(own) + 4
	return slices.ContainsFunc(l.dots, func(d dot) bool { return d.at != own && b.nearest(d.at).distance(d.at) < reach })
}

// place tries ever wider rings around a dot, until no farther place could be cheaper.
func (l *labeller) place(at point, width, height float64) (best box, found bool) {
	least := math.Inf(1)
	for radius := dotRadius + 1; radius < min(least, l.frame.right); radius += 6 {
		steps := 8 * math.Ceil(radius/16)
		for step := range int(steps) {
			sin, cos := math.Sincos(-2 * math.Pi * float64(step) / steps)
			side := func(v float64) float64 { return min(max(3*v, -1), 1) }
			b := around(point{at.x + radius*cos + side(cos)*width/2, at.y + radius*sin + side(sin)*height/2}, width, height)
			if !l.free(b) {
				continue
			}
			// Beside the dot, to its right, is where a reader looks first.
			if cost := radius + 2*math.Abs(sin) + (1 - cos) + l.clutter(b, at); cost < least {
				best, least, found = b, cost, true
			}
		}
	}
	return best, found
}

func (l *labeller) free(b box) bool {
	return l.frame.holds(b) && !slices.ContainsFunc(l.placed, b.overlaps) &&
		!slices.ContainsFunc(l.dots, func(d dot) bool { return b.nearest(d.at).distance(d.at) < dotRadius })
}

// clutter prices, in pixels of distance, what a label at b and its leader would cross.
func (l *labeller) clutter(b box, at point) float64 {
	cost := 0.0
	if slices.ContainsFunc(l.curves, func(p point) bool { return b.overlaps(around(p, 3, 3)) }) {
		cost += 45
	}
	if l.ambiguous(b, at) {
		cost += 8
	}
	for _, leader := range l.leaders {
		if crosses(leader[0], leader[1], b) {
			cost += 150
		}
	}
	for _, other := range l.placed {
		if crosses(at, b.nearest(at), other) {
			cost += 150
		}
	}
	return cost
}

// crosses reports whether the segment from p to q passes through b.
func crosses(p, q point, b box) bool {
	enter, leave := 0.0, 1.0
	for _, axis := range [][4]float64{{p.x, q.x, b.left, b.right}, {p.y, q.y, b.top, b.bottom}} {
		run := cmp.Or(axis[1]-axis[0], 1e-9)
		one, other := (axis[2]-axis[0])/run, (axis[3]-axis[0])/run
		enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
	}
	return enter < leave
}
