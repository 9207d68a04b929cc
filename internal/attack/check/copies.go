package check

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// copiedRows finds rows that repeat others in every column read, where chance cannot explain it.
// It returns some of them, and about how many there are.
func copiedRows(s study.Study) (examples []study.Pair, count int) {
	assigned := s.Table.Column(s.Design.UseWith(s.Spec, study.Assigns).Column)
	outcome := s.Outcomes[0].Y
	if assigned == nil || outcome == nil {
		return nil, 0
	}
	// A row's hash is a sum over its cells, so that one column can be taken out again.
	hashes := make([]uint64, s.Len())
	for _, c := range s.Table.Columns() {
		salt := saltOf(c)
		for i, v := range c.Values() {
			hashes[i] += hashCell(v, salt)
		}
	}
	examples, count = repeatedStretches(hashes, outcome.Values())
	if s.Clusters != nil { // Rows of one cluster may well be alike, and the variance allows for it.
		return examples, count
	}
	pairs, scattered := unlikelyTwins(hashes, assigned)
	if scattered > count {
		_, again := unlikelyTwins(hashes, s.Table.Column(study.ColumnsOf(s.Spec.Outcome[0])[0]))
		if again > 0 {
			return pairs, scattered
		}
	}
	return examples, count
}

func mix(h uint64) uint64 {
	high, low := bits.Mul64(h, h^0x9e3779b97f4a7c15)
	return high ^ low
}

func saltOf(c *table.Column) uint64 { return uint64(num.Seed(0).For(c.Name())) }

func hashCell(v float64, salt uint64) uint64 { return mix(math.Float64bits(v) + salt) }

// repeatedStretches finds long stretches of rows that come again in the same order, however coarse each row is.
// It reads only the rows at which the outcome changes, so that sorted data and rare events do not seem to repeat.
func repeatedStretches(hashes []uint64, y []float64) (examples []study.Pair, count int) {
	const window, fewestKinds = 32, 8
	var recent [window]uint64
	var rolling uint64
	seen := map[uint64]int{}  // the last row of every window-th window
	var marks [1 << 13]uint64 // a bit for each key of seen, which spares most searches of it
	changes, last, covered := 0, 0, 0
	for i := 1; i < len(y); i++ {
		if cmp.Compare(y[i], y[i-1]) == 0 { // Two gaps are alike too.
			continue
		}
		token := mix(hashes[i] + uint64(i-last))
		rolling = rolling<<2 + token // A token is shifted out after 32 steps.
		recent[changes%window], changes, last = token, changes+1, i
		earlier, found := 0, false
		mark, bit := &marks[rolling>>51], uint64(1)<<(rolling>>45&63)
		if *mark&bit != 0 {
			earlier, found = seen[rolling]
		}
		if !found && changes%window == 0 {
			seen[rolling], *mark = i, *mark|bit
		}
		if !found || i < covered {
			continue
		}
		kinds := slices.Clone(recent[:])
		slices.Sort(kinds)
		if len(slices.Compact(kinds)) < fewestKinds {
			continue
		}
		lag, from, to := i-earlier, i, i
		for from > max(lag, covered) && hashes[from-1] == hashes[from-1-lag] {
			from--
		}
		for to < len(y) && hashes[to] == hashes[to-lag] {
			to++
		}
		if to-from >= window {
			examples = append(examples, study.Pair{Earlier: int32(from - lag), Later: int32(from)})
			count, covered = count+to-from, to
		}
	}
	return examples, count
}

// unlikelyTwins finds copies in any order. Among rows that are alike in all but c, and of a rare kind,
// chance makes some agree in c and some differ. Copies always agree.
func unlikelyTwins(hashes []uint64, c *table.Column) (examples []study.Pair, count int) {
	const enough, rare, beyondChance = 100_000, 6, 4
	type kind struct {
		first, size int32
		varied      bool
	}
	values, salt, kinds := c.Values(), saltOf(c), map[uint64]kind{}
	every := uint64(1 + len(hashes)/enough) // Sampling by hash keeps all the rows of a kind, or none.
	for i, h := range hashes {
		if h -= hashCell(values[i], salt); h%every != 0 {
			continue
		}
		k, seen := kinds[h]
		switch {
		case !seen:
			k.first = int32(i)
		case hashes[k.first] != hashes[i]:
			k.varied = true
		case k.size == 1 && len(examples) < 2:
			examples = append(examples, study.Pair{Earlier: k.first, Later: int32(i)})
		}
		k.size++
		kinds[h] = k
	}
	agree, differ := 0.0, 0.0
	for _, k := range kinds {
		switch {
		case k.size < 2 || k.size > rare:
		case k.varied:
			differ++
		default:
			agree, count = agree+1, count+int(k.size-1)*int(every)
		}
	}
	usual := roughMedian(values)
	share := num.MeanOf(len(values), nil, func(i int) float64 { return num.Indicator(values[i] == usual) })
	alike := max(0.5, share) // no less than the chance that two rows agree in c
	if agree*(1-alike) <= beyondChance*(differ+2)*alike {
		return nil, 0
	}
	return examples, min(count, len(hashes)-1)
}
