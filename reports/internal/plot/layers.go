package plot

import (
	"cmp"
	"slices"

	"github.com/causal/causal/pipeline/result"
)

// A vertex is a node, or a bend where an edge passes through a layer.
type vertex struct {
	result.Node
	bend       bool
	layer      int
	order      float64 // its place across the layer
	neighbours []*vertex

	lines         []string
	at            point
	width, height float64
}

// A route is an edge and the vertices that it visits, from its tail to its head.
type route struct {
	result.Edge
	via []*vertex
}

// layered is a graph laid out in the manner of Sugiyama, Tagawa and Toda
// (1981): arrows point to later layers, long ones bend at each layer between,
// and each layer is ordered by its neighbours' places to spare crossings.
type layered struct {
	layers [][]*vertex
	routes []route
}

func layOut(f result.Figure) layered {
	var g layered
	var vertices []*vertex
	byName := map[string]*vertex{}
	find := func(n result.Node) *vertex {
		if byName[n.Name] == nil {
			byName[n.Name] = &vertex{Node: n}
			vertices = append(vertices, byName[n.Name])
		}
		return byName[n.Name]
	}
	for _, n := range f.Nodes {
		find(n)
	}
	for _, e := range f.Edges {
		g.routes = append(g.routes, route{e, []*vertex{find(result.Node{Name: e.From}), find(result.Node{Name: e.To})}})
	}
	assignLayers(vertices, g.routes)
	for i := range g.routes {
		vertices = append(vertices, g.routes[i].addBends()...)
	}
	for _, v := range vertices {
		for len(g.layers) <= v.layer {
			g.layers = append(g.layers, nil)
		}
		g.layers[v.layer] = append(g.layers[v.layer], v)
	}
	g.orderLayers()
	return g
}

// assignLayers puts each vertex after its parents, and then as near its
// children as it can be. An edge that would close a cycle has no say.
func assignLayers(vertices []*vertex, routes []route) {
	children := map[*vertex][]*vertex{}
	for _, r := range routes {
		if !r.Mutual {
			children[r.via[0]] = append(children[r.via[0]], r.via[1])
		}
	}
	var finished []*vertex
	seen, done := map[*vertex]bool{}, map[*vertex]bool{}
	var visit func(*vertex)
	visit = func(v *vertex) {
		if seen[v] {
			return
		}
		seen[v] = true
		for _, child := range children[v] {
			visit(child)
		}
		children[v] = slices.DeleteFunc(children[v], func(child *vertex) bool { return !done[child] })
		done[v], finished = true, append(finished, v)
	}
	for _, v := range vertices {
		visit(v)
	}
	for _, v := range slices.Backward(finished) {
		for _, child := range children[v] {
			child.layer = max(child.layer, v.layer+1)
		}
	}
	for _, v := range finished {
		if len(children[v]) > 0 {
			v.layer = slices.MinFunc(children[v], func(a, b *vertex) int { return a.layer - b.layer }).layer - 1
		}
	}
}

func (r *route) addBends() (bends []*vertex) {
	tail, head := r.via[0], r.via[1]
	step := cmp.Compare(head.layer, tail.layer)
	for layer := tail.layer + step; layer != head.layer; layer += step {
		bends = append(bends, &vertex{bend: true, layer: layer})
	}
	r.via = slices.Insert(r.via, 1, bends...)
	for i, v := range r.via[1:] {
		v.neighbours = append(v.neighbours, r.via[i])
		r.via[i].neighbours = append(r.via[i].neighbours, v)
	}
	return bends
}

// orderLayers sweeps forth and back, sorting each layer by the mean place of its neighbours in the one just sorted.
func (g layered) orderLayers() {
	number := func(layer []*vertex) {
		for i, v := range layer {
			v.order = (float64(i) + 0.5) / float64(len(layer))
		}
	}
	for _, layer := range g.layers {
		number(layer)
	}
	for sweep := range 9 {
		for i := range g.layers {
			at, before := i, i-1
			if sweep%2 == 1 {
				at, before = len(g.layers)-1-i, len(g.layers)-i
			}
			for _, v := range g.layers[at] {
				sum, count := v.order*1e-3, 1e-3
				for _, n := range v.neighbours {
					if n.layer == before {
						sum, count = sum+n.order, count+1
					}
				}
				v.order = sum / count
			}
			slices.SortStableFunc(g.layers[at], func(a, b *vertex) int { return cmp.Compare(a.order, b.order) })
			number(g.layers[at])
		}
	}
}
