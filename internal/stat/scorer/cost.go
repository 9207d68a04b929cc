package scorer

import (
	"math"
)

// Bytes returns about how much memory f holds. A nil formula holds none.
func (f *Formula) Bytes() int64 {
	return int64(f.total(func(f *Formula) float64 {
		size := 300 + 8*len(f.Slopes) + 80*len(f.Terms)
		for _, c := range f.Columns {
			for _, s := range c.Steps {
				size += 40 + 8*len(s.Args)
			}
		}
		for _, t := range f.Trees {
			size += 48 * len(t.Values)
		}
		if f.Network != nil {
			size += 4 * len(f.Network.Weights)
		}
		return float64(size)
	}))
}

// Work returns about how many nanoseconds it takes to score a row. It counts
// the parts of f and reads no clock, so it is the same on every machine.
func (f *Formula) Work() float64 {
	return f.total(func(f *Formula) float64 {
		work := 2 + 8*float64(len(f.Then)) + 0.3*float64(len(f.Terms))
		for _, c := range f.Columns {
			if len(f.Trees) == 0 { // Trees share their bins.
				work += float64(1 + len(c.Steps))
			}
		}
		for _, t := range f.Trees {
			splits := float64(len(t.Splits))
			work += 0.7 + 0.05*min(splits, 255) + 10*math.Log2(max(splits/128, 1))
		}
		if f.Network != nil {
			work += 0.1 * float64(len(f.Network.Weights))
		}
		return work
	})
}

// total sums what own says of f and of each formula within it.
func (f *Formula) total(own func(*Formula) float64) float64 {
	if f == nil {
		return 0
	}
	sum := own(f) + f.Nudge.total(own)
	for _, member := range f.Members {
		sum += member.Formula.total(own)
	}
	return sum
}
