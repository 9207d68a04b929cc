package plot

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/causal/causal/reports/internal/text"
)

// A labeller names the dots of a plane. A label never touches another label or
// a dot, and never leaves the frame. Among the places that allows, it takes the
// one that is nearest its dot and crosses the fewest lines.
type labeller struct {
	frame     box
	dots      []dot
	obstacles []box
	curves    []point // samples along what is better left uncovered
}

type dot struct {
	at    point
	label string
	names []string // in a label that several dots share
}

const (
	dotRadius  = 6.5
	leaderFrom = 12 // a label farther than this from its dot gets a line to it
	mostLabels = 40 // more than a frame can hold legibly
)

func (l *labeller) add(at point, label string) {
	l.dots = append(l.dots, dot{at: at, label: text.Clean(label)})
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

// A placement is a dot's label, in its box.
type placement struct {
	dot
	box
	lines []string
	cost  float64
}

func (p placement) leaderEnd() point { return p.nearest(p.at) }

// draw returns how many labels found no room.
func (l *labeller) draw(c *canvas) (unplaced int) {
	placed := l.arrange()
	for _, p := range placed {
		if end := p.leaderEnd(); end.distance(p.at) > leaderFrom || l.ambiguous(p) {
			c.line(p.at.toward(end, 5/end.distance(p.at)), end, rule, 0.8)
		}
	}
	c.grouped(group{halo: true}, func() {
		for _, p := range placed {
			c.label(point{p.left + 2, (p.top + p.bottom) / 2}, "start", p.label, p.lines)
		}
	})
	return len(l.labelled()) - len(placed)
}

// labelled returns the dots to name. Those that lie on one spot share a label,
// since no leader could tell them apart.
func (l *labeller) labelled() []dot {
	var spots []dot
	for _, d := range l.dots {
		if strings.TrimSpace(d.label) == "" {
			continue
		}
		i := slices.IndexFunc(spots, func(spot dot) bool { return spot.at.distance(d.at) < dotRadius })
		if i < 0 {
			i, spots = len(spots), append(spots, dot{at: d.at})
		}
		spots[i].names = append(spots[i].names, d.label)
		spots[i].label = strings.Join(spots[i].names, ", ")
	}
	return spots
}

// wrap fits a spot's names in a few lines, and counts those that it must leave out.
func (d dot) wrap(room float64) []string {
	if len(d.names) == 1 {
		return font.Wrap(d.label, room, 2)
	}
	for shown := len(d.names); ; shown-- {
		words := strings.Join(d.names[:shown], ", ")
		if shown < len(d.names) {
			words += fmt.Sprintf(" and\u00a0%d\u00a0more", len(d.names)-shown)
		}
		if len(font.Wrap(words, room, 0)) <= 3 || shown == 1 {
			return font.Wrap(words, room, 3)
		}
	}
}

// arrange places labels one at a time. Early ones can wall in later ones, so
// it tries several orders and keeps the tidiest outcome.
func (l *labeller) arrange() (best []placement) {
	dots := l.labelled()
	dots = dots[:min(len(dots), mostLabels)]
	random, least := rand.New(rand.NewPCG(1, 1)), math.Inf(1)
	for range 1 + 240/max(len(dots), 10) {
		var placed []placement
		total := 0.0
		for _, d := range dots {
			p := l.place(d, placed)
			if total += min(p.cost, 1e6); total >= least {
				break
			}
			if !math.IsInf(p.cost, 1) {
				placed = append(placed, p)
			}
		}
		if total < least {
			best, least = placed, total
		}
		if least < 16*float64(len(dots)) { // every label is beside its dot
			break
		}
		random.Shuffle(len(dots), func(i, j int) { dots[i], dots[j] = dots[j], dots[i] })
	}
	return best
}

// ambiguous reports whether a label could be read as another dot's.
func (l *labeller) ambiguous(p placement) bool {
	reach := p.leaderEnd().distance(p.at) + 4
	return slices.ContainsFunc(l.dots, func(d dot) bool {
		another := d.at.distance(p.at) >= dotRadius
		return another && p.nearest(d.at).distance(d.at) < reach
	})
}

// place tries ever wider rings around a dot, until no farther place could be
// cheaper. The cost is infinite if there is none.
func (l *labeller) place(d dot, others []placement) placement {
	best := placement{dot: d, lines: d.wrap(min(170, (l.frame.right-l.frame.left)*0.42)), cost: math.Inf(1)}
	width, height := font.Width(best.lines...)+4, lineHeight*float64(len(best.lines))+1
	side := func(v float64) float64 { return min(max(6*v, -1), 1) }
	for radius := dotRadius + 1; radius < min(best.cost, l.frame.right); radius += 5 + radius/10 {
		steps := 8 * min(math.Ceil(radius/16), 8)
		for step := range int(steps) {
			sin, cos := math.Sincos(-2 * math.Pi * float64(step) / steps)
			p := best
			centre := point{d.at.x + radius*cos + side(cos)*width/2, d.at.y + radius*sin + sin*height/2}
			p.box = around(centre, width, height)
			if !l.free(p.box, others) {
				continue
			}
			// Beside the dot, to its right, is where a reader looks first.
			if p.cost = radius + 2*math.Abs(sin) + (1 - cos) + l.clutter(p, others); p.cost < best.cost {
				best = p
			}
		}
	}
	return best
}

func (l *labeller) free(b box, others []placement) bool {
	return l.frame.holds(b) && !slices.ContainsFunc(l.obstacles, b.overlaps) &&
		!slices.ContainsFunc(others, func(p placement) bool { return p.overlaps(b) }) &&
		!slices.ContainsFunc(l.dots, func(d dot) bool { return b.overlaps(around(d.at, 9, 9)) })
}

// clutter prices, in pixels of distance, what a label and its leader would cross.
func (l *labeller) clutter(p placement, others []placement) float64 {
	cost, end := 0.0, p.leaderEnd()
	if slices.ContainsFunc(l.curves, func(q point) bool { return p.overlaps(around(q, 3, 3)) }) {
		cost += 60
	}
	if l.ambiguous(p) {
		cost += 8
	}
	// A label across a curve from its dot would seem to be on the wrong side.
	crossesCurve := func(q point) bool { return q.distance(p.at) > dotRadius && crosses(p.at, end, around(q, 5, 5)) }
	if slices.ContainsFunc(l.curves, crossesCurve) {
		cost += 50
	}
	crossesDot := func(d dot) bool { return d.at.distance(p.at) >= dotRadius && crosses(p.at, end, around(d.at, 8, 8)) }
	if slices.ContainsFunc(l.dots, crossesDot) {
		cost += 40
	}
	for _, other := range others {
		if crosses(other.at, other.leaderEnd(), p.box) || crosses(p.at, end, other.box) {
			cost += 200
		}
		if opposite(p.at, end, other.at, other.leaderEnd()) && opposite(other.at, other.leaderEnd(), p.at, end) {
			cost += 25
		}
	}
	return cost
}

// opposite reports whether c and d lie on different sides of the line through a and b.
func opposite(a, b, c, d point) bool {
	side := func(p point) float64 { return (b.x-a.x)*(p.y-a.y) - (b.y-a.y)*(p.x-a.x) }
	return side(c)*side(d) < 0
}

// crosses reports whether the segment from p to q passes through b.
func crosses(p, q point, b box) bool {
	if !b.overlaps(box{min(p.x, q.x), min(p.y, q.y), max(p.x, q.x), max(p.y, q.y)}) {
		return false
	}
	enter, leave := 0.0, 1.0
	for _, axis := range [][4]float64{{p.x, q.x, b.left, b.right}, {p.y, q.y, b.top, b.bottom}} {
		run := cmp.Or(axis[1]-axis[0], 1e-9)
		one, other := (axis[2]-axis[0])/run, (axis[3]-axis[0])/run
		enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
	}
	return enter < leave
}
