package plot

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/text"
)

// A network is a layered graph on a canvas, running to the right or downward.
type network struct {
	*canvas
	layered
	down  bool
	roles map[string]style
}

// arcRoom is the margin for edges that leave a layer and come back to it.
const arcRoom = 30

func drawNetwork(c *canvas, f result.Figure) {
	n := &network{canvas: c, layered: layOut(f), roles: map[string]style{"": {colour: rule}}}
	c.legend(n.keys(f.Nodes))
	n.measure()
	// Causes read best from left to right; failing that, take the narrower way.
	size := n.arrange(false)
	if size.x > c.width && n.arrange(true).x < size.x {
		n.down = true
	}
	size = n.arrange(n.down)
	c.width = max(c.width, size.x)
	c.grouped(group{shift: point{(c.width - size.x) / 2, c.height}}, func() { n.draw(size) })
	c.height += size.y
}

// draw draws the edges, the nodes over them, and then the edges' labels where there is room.
func (n *network) draw(size point) {
	labels := labeller{frame: box{0, 0, size.x, size.y}}
	var middles []point
	for _, r := range n.routes {
		curve := n.drawRoute(r)
		middles = append(middles, curve[len(curve)/2])
		labels.avoidLine(curve)
	}
	for _, v := range slices.Concat(n.layers...) {
		if !v.bend {
			n.drawNode(around(v.at, v.width, v.height), n.roles[v.Role], v.Hidden)
			n.label(v.at, "middle", v.Name, v.lines)
			labels.obstacles = append(labels.obstacles, around(v.at, v.width, v.height))
		}
	}
	for i, r := range n.routes {
		if r.Label != "" {
			labels.add(middles[i], r.Label)
		}
	}
	labels.draw(n.canvas)
}

func (n *network) keys(nodes []result.Node) []key {
	var keys []key
	for _, node := range nodes {
		if _, known := n.roles[node.Role]; !known {
			look := styleAt(len(keys))
			n.roles[node.Role] = look
			keys = append(keys, key{node.Role, func(p point) { n.drawNode(around(p, 20, 13), look, node.Hidden) }})
		}
	}
	if slices.ContainsFunc(nodes, func(node result.Node) bool { return node.Hidden && node.Role == "" }) {
		keys = append(keys, key{"not observed", func(p point) { n.drawNode(around(p, 20, 13), n.roles[""], true) }})
	}
	return keys
}

// drawNode tells roles apart by corners and weight as well as by colour.
func (n *network) drawNode(b box, s style, hidden bool) {
	var dash []float64
	if hidden {
		dash = hiddenDash
	}
	height := b.bottom - b.top
	corner := []float64{height / 6, min(height/2, 14), 0.1}[s.shape%3]
	border := []float64{1.3, 2.4}[s.shape/3%2]
	n.add(shape{
		points: []point{{b.left, b.top}, {b.right, b.bottom}}, closed: true, corner: corner,
		fill: paint{s.colour, 0.13}, stroke: paint{s.colour, 1}, width: border, dash: dash,
	})
}

var hiddenDash = []float64{4, 3}

func (n *network) measure() {
	for _, v := range slices.Concat(n.layers...) {
		if !v.bend {
			v.lines = font.Wrap(text.Clean(v.Name), min(130, n.width/3.6), 3)
			v.width, v.height = max(font.Width(v.lines...)+18, 34), lineHeight*float64(len(v.lines))+14
		}
	}
}

// arrange places every vertex, and returns the drawing's size.
func (n *network) arrange(down bool) point {
	// Within, x runs along the arrows and y across them.
	turn := func(p point) point {
		if down {
			return point{p.y, p.x}
		}
		return p
	}
	depths, breadths := make([]float64, len(n.layers)), make([]float64, len(n.layers))
	depth, breadth := 0.0, 0.0
	for i, layer := range n.layers {
		for _, v := range layer {
			size := turn(point{v.width, v.height})
			depths[i], breadths[i] = max(depths[i], size.x), breadths[i]+size.y+spacing(v)
		}
		depth, breadth = depth+depths[i], max(breadth, breadths[i])
	}
	gaps := float64(max(len(n.layers)-1, 1))
	gap, margin := 50.0, 4.0
	if slices.ContainsFunc(n.routes, route.isArc) {
		margin = arcRoom
	}
	if down {
		breadth = max(breadth, min(n.width, breadth*1.8))
	} else {
		gap = min(max((n.width-depth-margin-4)/gaps, 44), 130)
		breadth = max(breadth, min(breadth*1.6, 300))
	}
	along := margin
	for i, layer := range n.layers {
		across, spare := 0.0, (breadth-breadths[i])/float64(len(layer))
		for _, v := range layer {
			slot := turn(point{v.width, v.height}).y + spacing(v) + spare
			v.at = point{along + depths[i]/2, across + slot/2}
			across += slot
		}
		along += depths[i] + gap
	}
	n.tighten(breadth, func(v *vertex) float64 { return (turn(point{v.width, v.height}).y + spacing(v)) / 2 })
	for _, v := range slices.Concat(n.layers...) {
		v.at = turn(v.at)
	}
	return turn(point{depth + gap*gaps + margin + 4, breadth})
}

// tighten pulls each bend toward its neighbours, as far as the vertices beside
// it allow, so that long edges run as straight as they can.
func (n *network) tighten(breadth float64, reach func(*vertex) float64) {
	for range 30 {
		for _, layer := range n.layers {
			for i, v := range layer {
				if !v.bend {
					continue
				}
				low, high := reach(v), breadth-reach(v)
				if i > 0 {
					low += layer[i-1].at.y + reach(layer[i-1])
				}
				if i+1 < len(layer) {
					high = layer[i+1].at.y - reach(layer[i+1]) - reach(v)
				}
				v.at.y = min(max((v.neighbours[0].at.y+v.neighbours[1].at.y)/2, low), high)
			}
		}
	}
}

func spacing(v *vertex) float64 {
	if v.bend {
		return 11
	}
	return 18
}

func (r route) isArc() bool { return r.via[0].layer == r.via[len(r.via)-1].layer }

// drawRoute draws an edge from rim to rim, and returns its course.
func (n *network) drawRoute(r route) []point {
	tail, head := r.via[0], r.via[len(r.via)-1]
	curve := spline(n.waypoints(r))
	inside := func(p point) bool {
		return around(tail.at, tail.width+3, tail.height+3).holds(around(p, 0, 0)) ||
			around(head.at, head.width+3, head.height+3).holds(around(p, 0, 0))
	}
	if curve = slices.DeleteFunc(curve, inside); len(curve) < 2 {
		return []point{tail.at}
	}
	look := style{colour: muted}
	last := len(curve) - 1
	if r.Mutual || tail.Hidden {
		look.dash = hiddenDash
	}
	if r.Mutual {
		n.arrowhead(curve[min(4, last)], curve[0], muted)
	}
	n.arrowhead(curve[max(last-4, 0)], curve[last], muted)
	n.stroke(simplify(curve), look, 1.2)
	return curve
}

func (n *network) waypoints(r route) []point {
	var points []point
	for _, v := range r.via {
		points = append(points, v.at)
	}
	tail, head := r.via[0], r.via[len(r.via)-1]
	back, side := point{-1, 0}, point{0, 1}
	reach := max(tail.width, head.width)/2 + arcRoom - 6
	if n.down {
		back, side, reach = point{0, -1}, point{1, 0}, max(tail.height, head.height)/2+arcRoom-6
	}
	offset := func(p point, behind, beside float64) point {
		return point{p.x + behind*back.x + beside*side.x, p.y + behind*back.y + beside*side.y}
	}
	switch {
	case tail == head:
		return []point{tail.at, offset(tail.at, reach-4, -11), offset(tail.at, reach-4, 11), tail.at}
	case r.isArc():
		bulge := func(along float64) point { return offset(tail.at.toward(head.at, along), reach-4, 0) }
		return []point{tail.at, bulge(0.25), bulge(0.75), head.at}
	case len(points) == 2 && (r.Mutual || tail.layer > head.layer): // clear of an arrow between the same two
		return []point{tail.at, offset(tail.at.toward(head.at, 0.5), 0, -18), head.at}
	}
	return points
}

// spline samples a Catmull-Rom curve through points, every pixel or two.
func spline(points []point) []point {
	at := func(i int) point { return points[min(max(i, 0), len(points)-1)] }
	var curve []point
	for i := range len(points) - 1 {
		a, b, c, d := at(i-1), at(i), at(i+1), at(i+2)
		steps := math.Ceil(b.distance(c)/1.5) + 1
		for step := range int(steps) {
			t := float64(step) / steps
			blend := func(a, b, c, d float64) float64 {
				return b + t*(c-a+t*(2*a-5*b+4*c-d+t*(3*(b-c)+d-a)))/2
			}
			curve = append(curve, point{blend(a.x, b.x, c.x, d.x), blend(a.y, b.y, c.y, d.y)})
		}
	}
	return curve
}

// simplify keeps the points without which the curve would move visibly (Douglas and Peucker).
func simplify(curve []point) []point {
	first, last := curve[0], curve[len(curve)-1]
	worst, farthest := 0, 0.0
	for i, p := range curve {
		off := math.Abs((last.x-first.x)*(p.y-first.y)-(last.y-first.y)*(p.x-first.x)) / cmp.Or(first.distance(last), 1)
		if off > farthest {
			worst, farthest = i, off
		}
	}
	if farthest < 0.15 {
		return []point{first, last}
	}
	return append(simplify(curve[:worst+1]), simplify(curve[worst:])[1:]...)
}
