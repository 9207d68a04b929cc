package graph

import (
	"math/bits"
	"slices"
	"strings"
)

// An Instrument moves the treatment, and reaches the outcome in no other way,
// once the nodes in Given are held fixed.
type Instrument struct {
	Name  string   `json:"instrument"`
	Given []string `json:"given"`
}

// exhaustive is the most nodes whose subsets are all tried.
const exhaustive = 12

// Instruments returns each instrument with one minimal set to condition on.
//
// A set of ancestors works only if the separator nearest the outcome does (van
// der Zander, Textor and Liśkiewicz, 2015). Finding any other set, which must
// open a collider, is NP-complete, and is tried only in a small graph; complete
// says whether it was.
func (e *Effect) Instruments() (instruments []Instrument, complete bool) {
	g, instruments := e.g, []Instrument{}
	cut := g.cut(g.set(e.x), g.every)
	allowed := g.observed.minus(g.descendants(g.set(e.x))).without(e.y)
	complete = allowed.size()-1 <= exhaustive
	for z := range allowed.all() {
		given, ok := cut.separator(z, e.y, allowed)
		if !ok {
			continue
		}
		if ok = !g.separated(z, e.x, given); !ok && complete {
			given, ok = smallestSubset(allowed.without(z), func(s set) bool {
				return !g.separated(z, e.x, s) && cut.separated(z, e.y, s)
			})
		}
		if ok {
			instruments = append(instruments, Instrument{g.names[z], g.named(given)})
		}
	}
	slices.SortFunc(instruments, func(a, b Instrument) int { return strings.Compare(a.Name, b.Name) })
	return instruments, complete
}

func smallestSubset(of set, accept func(set) bool) (set, bool) {
	members := slices.Collect(of.all())
	for size := range len(members) + 1 {
		for mask := range uint(1) << len(members) {
			if bits.OnesCount(mask) != size {
				continue
			}
			subset := make(set, len(of))
			for i := range (set{uint64(mask)}).all() {
				subset.add(members[i])
			}
			if accept(subset) {
				return subset, true
			}
		}
	}
	return nil, false
}
