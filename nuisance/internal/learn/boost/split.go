package boost

import (
	"cmp"
	"slices"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/nuisance/internal/learn/bin"
)

// A cut is a way to split a leaf. One that gains nothing is no cut at all.
type cut struct {
	gain    float64 // beyond the least that is asked
	sum     int64   // packed, of one side
	segment segment
	at      int        // in an ordered segment: the position of that sum
	levels  kernel.Set // in a category: that side's bins
}

// search returns the best cut of a leaf.
func (g *grower) search(l *leaf) cut {
	best := g.searchOrdered(l)
	for _, s := range g.layout.categories {
		if c := g.searchLevels(l, s); c.gain > best.gain {
			best = c
		}
	}
	return best
}

// gain returns how far the loss falls, beyond the least that is asked, when part is split from a leaf.
func (g *grower) gain(l *leaf, part int64) float64 {
	gLeft, hLeft := g.unpack(part)
	gRight, hRight := g.unpack(l.sum - part)
	l2 := g.options.L2
	a, b, total := hLeft+l2, hRight+l2, gLeft+gRight
	apart := gLeft/a - gRight/b
	gain := apart*apart*a*b/(a+b) - total*total*l2/((a+b)*(a+b-l2))
	const roundingShare = 1e-7 // A gain this far below chance comes from rounding.
	return gain - g.options.MinGain - (g.options.MinSignal+roundingShare)*g.noise
}

// searchOrdered tries every threshold of every ordered feature in one sweep.
func (g *grower) searchOrdered(l *leaf) cut {
	penalty := float32(min(g.options.L2/g.hUnit, 1<<40))
	at := kernel.BestCut(l.histogram[:g.layout.ordered], kernel.Node{
		Gradient: float32(int32(l.sum >> 32)),
		Hessian:  float32(l.sum&g.mask()) + 2*penalty,
		Penalty:  penalty,
		Floor:    float32(l.floor) + penalty,
		Mask:     uint32(g.mask()),
	})
	if at < 0 {
		return cut{}
	}
	sum := l.histogram[at]
	if sum&g.mask() == 0 || (l.sum-sum)&g.mask() == 0 { // A large penalty can swallow the floor.
		return cut{}
	}
	return cut{gain: g.gain(l, sum), sum: sum, segment: g.layout.segmentAt(at), at: at}
}

// A level is one bin of a category within a leaf.
type level struct {
	bin  uint8
	sum  int64
	mean float64
}

// searchLevels orders a category's levels by their shrunken mean, and tries
// taking the first few from either end (Fisher, 1958).
func (g *grower) searchLevels(l *leaf, s segment) cut {
	const priorRows = 10
	gradient, hessian := g.unpack(l.sum)
	levels := g.levels[:0]
	previous := int64(0)
	for b, running := range l.histogram[s.start:s.end] {
		if gb, hb := g.unpack(running - previous); hb > 0 {
			mean := (gb - hb*gradient/hessian) / (hb + priorRows*hessian/float64(l.rows))
			levels = append(levels, level{uint8(b), running - previous, mean})
		}
		previous = running
	}
	g.levels = levels
	slices.SortFunc(levels, func(a, b level) int { return cmp.Or(cmp.Compare(a.mean, b.mean), int(a.bin)-int(b.bin)) })

	best, taken, sum := cut{segment: s}, 0, int64(0)
	for k := 1; k < len(levels); k++ {
		sum += levels[k-1].sum
		if float64(min(sum&g.mask(), (l.sum-sum)&g.mask())) < l.floor {
			continue
		}
		if gain := g.gain(l, sum) - bin.Choices(len(levels), k)*g.noise; gain > best.gain {
			best.gain, best.sum, taken = gain, sum, k
		}
	}
	for _, level := range levels[:taken] {
		best.levels.Add(level.bin)
	}
	if g.heavier(l, best.sum) { // Name the lighter side, so that a level not seen here goes with the heavier.
		best.sum, best.levels = 0, kernel.Set{}
		for _, level := range levels[taken:] {
			best.sum += level.sum
			best.levels.Add(level.bin)
		}
	}
	return best
}

// heavier reports whether part is more than half of a leaf.
func (g *grower) heavier(l *leaf, part int64) bool { return part&g.mask() > (l.sum-part)&g.mask() }

// lighterSide returns the split that moves the lighter side of a leaf's best cut, and that side's sum.
func (g *grower) lighterSide(index int) (split, int64) {
	l := &g.leaves[index]
	c := l.best
	feature := g.features[c.segment.feature]
	s := split{leaf: index, feature: c.segment.feature, bins: c.levels}
	if feature.Unordered {
		return s, c.sum
	}
	// Bins that are empty in this leaf are shared between the sides.
	last := c.at
	for last+1 < c.segment.end && l.histogram[last+1] == c.sum {
		last++
	}
	heavier, first := g.heavier(l, c.sum), uint8(0)
	// With no gap here to learn from, gaps go with the heavier side.
	if unseen := feature.Gaps && l.histogram[c.segment.start] == 0; c.segment.skipsGaps || unseen && !heavier {
		first = 1
	}
	s.bins = kernel.Range(first, uint8((c.at+last)/2-c.segment.start))
	if heavier {
		s.bins.Invert()
		return s, l.sum - c.sum
	}
	return s, c.sum
}
