package boost

import (
	"sort"

	"github.com/causal/causal/nuisance/internal/learn/bin"
)

// A layout says where each feature is in a histogram. A histogram is one array
// of running sums, so every entry of an ordered feature is the left side of a
// split, and one loop searches them all.
type layout struct {
	features   []int     // those in use
	start      []int     // by feature: where its running sums begin
	segments   []segment // the ordered features, then the categories
	categories []segment // the end of segments
	ordered    int       // where the categories begin
	size       int
	grand      int // the position of a sum over all rows
}

// A segment is the running sums of one feature. An ordered feature with gaps
// has a second segment that leaves them out, to try them on the other side.
type segment struct {
	feature    int
	start, end int
	skipsGaps  bool
}

// arrange lays out the chosen features.
func (y *layout) arrange(features []bin.Feature, chosen []int) {
	if y.start == nil {
		y.start = make([]int, len(features))
	}
	y.features, y.segments, y.size = chosen, y.segments[:0], 0
	add := func(f int, skipsGaps bool) {
		y.segments = append(y.segments, segment{f, y.size, y.size + features[f].Count, skipsGaps})
		y.size += features[f].Count
	}
	for _, f := range chosen {
		if !features[f].Unordered {
			y.start[f] = y.size
			add(f, false)
			if features[f].Gaps && features[f].Count > 2 {
				add(f, true)
			}
		}
	}
	const lanes = 8 // Entries that pad a part to whole vectors hold zero.
	y.size = (y.size + lanes - 1) / lanes * lanes
	y.ordered = y.size
	firstCategory := len(y.segments)
	for _, f := range chosen {
		if features[f].Unordered {
			y.start[f] = y.size
			add(f, false)
		}
	}
	y.categories = y.segments[firstCategory:]
	// The last entry is the sum over all rows, for a fit with no features.
	y.size = (y.size + lanes) / lanes * lanes
	y.grand = y.size - 1
	if len(y.segments) > 0 {
		y.grand = y.segments[0].end - 1
	}
}

func (y *layout) total(histogram []int64) int64 { return histogram[y.grand] }

func (y *layout) segmentAt(position int) segment {
	return y.segments[sort.Search(len(y.segments), func(s int) bool { return y.segments[s].end > position })]
}

// complete fills in what follows from each feature's first segment.
func (y *layout) complete(histogram []int64) {
	end := 0
	for _, s := range y.segments[:len(y.segments)-len(y.categories)] {
		end = s.end
		if s.skipsGaps {
			with := histogram[y.start[s.feature]:s.start]
			for b, v := range with {
				histogram[s.start+b] = v - with[0]
			}
		}
	}
	clear(histogram[end:y.ordered])
}
