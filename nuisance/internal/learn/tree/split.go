package tree

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/causal/causal/nuisance/internal/learn/bin"
)

// sums describes some examples.
type sums struct {
	weight, target float64 // target is weighted
	rows           int
}

func (s *sums) add(e example) { *s = s.plus(sums{e.weight, e.weight * e.target, 1}) }

func (s sums) plus(o sums) sums {
	return sums{s.weight + o.weight, s.target + o.target, s.rows + o.rows}
}

type binSet [4]uint64

func (s *binSet) add(b uint8)     { s[b>>6] |= 1 << (b & 63) }
func (s *binSet) has(b uint8) int { return int(s[b>>6] >> (b & 63) & 1) }

// A cut parts the rows in some bins of a feature from the rest. One that gains nothing is no cut at all.
type cut struct {
	gain    float64 // the fall in squared error, beyond the least that is asked
	feature int
	bins    binSet
}

// search returns the best cut among the features that it draws. One that is constant in the node is not a try.
func (g *Grower) search(n *node) cut {
	mean, noise := n.total.target/n.total.weight, 0.0
	constant := true
	for _, e := range n.examples {
		d := e.weight * (e.target - mean)
		noise, constant = noise+d*d/n.total.weight, constant && e.target == n.examples[0].target
	}
	if constant {
		return cut{}
	}
	best := cut{gain: g.shape.MinSignal * noise}
	others := g.order
	if g.arm >= 0 {
		others = others[:g.arm]
		g.try(n, g.arm, noise, &best)
	}
	for k, tries := 0, 0; k < len(others) && (g.shape.Tries == 0 || tries < g.shape.Tries); k++ {
		if g.shape.Tries > 0 {
			drawn := k + g.random.IntN(len(others)-k)
			others[k], others[drawn] = others[drawn], others[k]
		}
		if g.try(n, others[k], noise, &best) {
			tries++
		}
	}
	best.gain -= g.shape.MinSignal * noise
	return best
}

// try improves best with the cuts of one feature, and reports whether the feature varies in the node.
func (g *Grower) try(n *node, feature int, noise float64, best *cut) bool {
	f := g.features[feature]
	levels := g.tally(n, f)
	switch {
	case len(levels) < 2:
	case f.Unordered:
		mean := n.total.target / n.total.weight
		shrunken := func(b uint8) float64 {
			s := g.bins[b]
			return (s.target - mean*s.weight) / (s.weight + n.total.weight/float64(n.total.rows))
		}
		slices.SortStableFunc(levels, func(a, b uint8) int { return cmp.Compare(shrunken(a), shrunken(b)) })
		g.sweep(n, feature, levels, noise, best)
	default:
		g.sweep(n, feature, levels, 0, best)
		if f.Gaps && levels[0] == 0 { // Try the gaps on the other side.
			g.sweep(n, feature, append(levels[1:], 0), 0, best)
		}
	}
	for _, b := range levels {
		g.bins[b] = sums{}
	}
	return len(levels) > 1
}

// tally sums the node's examples into g.bins, and returns the bins that have any, in order.
func (g *Grower) tally(n *node, f bin.Feature) []uint8 {
	bins, codes, levels := &g.bins, f.Codes, g.levels[:0]
	if g.data.W == nil { // The weights are then the counts, which saves a store in three.
		for _, e := range n.examples {
			s := &bins[codes[e.row]]
			s.target += e.target
			s.weight++
		}
	} else {
		for _, e := range n.examples {
			s := &bins[codes[e.row]]
			s.target += e.weight * e.target
			s.weight += e.weight
			s.rows++
		}
	}
	for w, word := range g.occupied(n, f) {
		for ; word != 0; word &= word - 1 {
			b := uint8(w*64 + bits.TrailingZeros64(word))
			levels = append(levels, b)
			if g.data.W == nil {
				bins[b].rows = int(bins[b].weight)
			}
		}
	}
	g.levels = levels
	return levels
}

// occupied finds the bins just tallied, from the examples or from the bins, whichever are fewer.
func (g *Grower) occupied(n *node, f bin.Feature) (set binSet) {
	if len(n.examples) < f.Count {
		for _, e := range n.examples {
			set.add(f.Codes[e.row])
		}
		return set
	}
	for b := range f.Count {
		if s := &g.bins[b]; s.weight > 0 || s.rows > 0 {
			set.add(uint8(b))
		}
	}
	return set
}

// sweep tries the first few of the levels as one side. Each cut pays [bin.Choices] times the price.
func (g *Grower) sweep(n *node, feature int, levels []uint8, price float64, best *cut) {
	var left, chosen sums
	total, least, taken := n.total, g.shape.MinLeaf, 0
	mean := total.target / total.weight
	for k, b := range levels {
		if left = left.plus(g.bins[b]); left.rows < least {
			continue
		}
		// The other side's weight is a difference, which rounding must not swamp.
		right := total.weight - left.weight
		if total.rows-left.rows < least || right < 1e-12*total.weight {
			break
		}
		excess := left.target - mean*left.weight
		above, below := excess*excess*total.weight, left.weight*right
		if above <= best.gain*below { // Most cuts lose, and need no division.
			continue
		}
		gain := above / below
		if price > 0 {
			gain -= price * bin.Choices(len(levels), k+1)
		}
		if gain > best.gain {
			best.gain, chosen, taken = gain, left, k+1
		}
	}
	if taken > 0 {
		best.feature = feature
		best.bins = side(g.features[feature], levels[:taken], levels[taken:], chosen.weight < total.weight/2)
	}
}

// side returns the bins of the lighter side, so that levels and gaps that the
// node has not seen go with the heavier. Unseen numbers go with the nearer.
func side(f bin.Feature, left, right []uint8, leftIsLighter bool) (set binSet) {
	lighter, from, to := right, (int(left[len(left)-1])+int(right[0]))/2+1, f.Count
	if leftIsLighter {
		lighter, from, to = left, 0, from
	}
	for _, b := range lighter {
		set.add(b)
	}
	if f.Unordered {
		return set
	}
	if f.Gaps {
		from = max(from, 1)
		switch { // Gaps alone on one side leave all numbers to the other.
		case left[len(left)-1] != 0 && right[0] != 0:
		case lighter[0] == 0:
			return set
		default:
			from, to = 1, f.Count
		}
	}
	for b := from; b < to; b++ {
		set.add(uint8(b))
	}
	return set
}
