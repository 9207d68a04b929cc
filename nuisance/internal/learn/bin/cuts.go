package bin

import (
	"math"
	"math/bits"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// sampleSize values place the cuts of a long column: about 64 for each bin.
const sampleSize = 1 << 14

// A run is a distinct value and the number of rows that have it.
type run struct {
	value float64
	rows  float64
}

// chooseCuts returns the increasing upper ends of all bins but the last. Few
// distinct values get a bin each, however rare; more share bins of equal size.
func chooseCuts(values []float64, bins int) []float64 {
	var cuts []float64
	if distinct, ok := fewValues(values, bins); ok {
		for i := 1; i < len(distinct); i++ {
			cuts = append(cuts, between(distinct[i-1], distinct[i]))
		}
		return cuts
	}
	runs := sampleRuns(values)
	total := 0.0
	for _, r := range runs {
		total += r.rows
	}
	// A value that would fill a bin gets its own, and the others share what is left.
	full := total / float64(bins)
	sharedRows, sharedBins := total, bins
	for _, r := range runs {
		if r.rows >= full {
			sharedRows, sharedBins = sharedRows-r.rows, sharedBins-1
		}
	}
	held := 0.0
	for i := 0; i+1 < len(runs) && len(cuts) < bins-1; i++ {
		if runs[i].rows < full {
			held += runs[i].rows
		}
		besideFull := runs[i].rows >= full || runs[i+1].rows >= full
		if besideFull || held+runs[i+1].rows/2 > sharedRows/float64(max(sharedBins, 1)) {
			cuts = append(cuts, between(runs[i].value, runs[i+1].value))
			if held > 0 {
				sharedRows, sharedBins, held = sharedRows-held, sharedBins-1, 0
			}
		}
	}
	return cuts
}

// fewValues returns the sorted distinct values, unless there are more than limit.
func fewValues(values []float64, limit int) (distinct []float64, ok bool) {
	const slotBits = 11
	var seen [1 << slotBits]uint64 // an open hash table; no number has rank 0
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		r := rank(v)
		slot := (r ^ r>>32) * 0x9e3779b97f4a7c15 >> (64 - slotBits)
		for seen[slot] != r && seen[slot] != 0 {
			slot = (slot + 1) % (1 << slotBits)
		}
		if seen[slot] == 0 {
			if seen[slot], distinct = r, append(distinct, v); len(distinct) > limit {
				return nil, false
			}
		}
	}
	slices.Sort(distinct)
	return distinct, true
}

// sampleRuns estimates how often each value occurs. Where one value fills most
// of the column, as zero often does, the others are sampled apart from it.
func sampleRuns(values []float64) []run {
	runs := runsOf(values)
	if len(values) <= sampleSize {
		return runs
	}
	common := math.NaN()
	for _, r := range runs {
		if r.rows > sampleSize/2 {
			common = r.value
		}
	}
	sampled := 0.0
	for _, r := range runs {
		if r.value != common {
			sampled += r.rows
		}
	}
	if sampled >= sampleSize/2 {
		return runs
	}
	others := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v == common || math.IsNaN(v) })
	runs = runsOf(others)
	if math.IsNaN(common) {
		return runs
	}
	at := 0
	for at < len(runs) && runs[at].value < common {
		at++
	}
	return slices.Insert(runs, at, run{common, sampleSize})
}

// runsOf counts a sample that takes one row from each of sampleSize equal
// stretches, at an uneven place so as not to keep step with a panel's period.
func runsOf(values []float64) []run {
	n := int64(len(values))
	size := min(n, sampleSize)
	sample := make([]float64, 0, size)
	for k := range size {
		from, to := k*n/size, (k+1)*n/size
		if v := values[from+int64(uint64(num.Seed(0).At(int(k)))%uint64(to-from))]; !math.IsNaN(v) {
			sample = append(sample, v)
		}
	}
	sortNumbers(sample)
	runs := make([]run, 0, len(sample))
	for i, v := range sample {
		if i == 0 || v != sample[i-1] {
			runs = append(runs, run{value: v})
		}
		runs[len(runs)-1].rows++
	}
	return runs
}

// between returns a number in [low, high), halfway where there is room.
func between(low, high float64) float64 {
	if middle := low/2 + high/2; low <= middle && middle < high {
		return middle
	}
	return low
}

// rank maps numbers to integers in the same order, with both zeros alike.
func rank(v float64) uint64 {
	b := math.Float64bits(v + 0)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// assign writes the bin of each number. Its binary search has no branch, and
// takes four values abreast so that no step waits for the one before.
func (c *Column) assign(codes []uint8, values []float64) {
	cuts, first := c.cuts, c.first()
	top := uint8(uint(1) << bits.Len(uint(c.Count-1-int(first))) / 2)
	advance := func(at, step uint8, r uint64) uint8 {
		_, above := bits.Sub64(cuts[at+step-1], r, 0)
		return at + step&uint8(-above)
	}
	i := 0
	for ; i+4 <= len(values); i += 4 {
		v := (*[4]float64)(values[i:])
		r0, r1, r2, r3 := rank(v[0]), rank(v[1]), rank(v[2]), rank(v[3])
		var b0, b1, b2, b3 uint8
		for step := top; step > 0; step /= 2 {
			b0, b1, b2, b3 = advance(b0, step, r0), advance(b1, step, r1), advance(b2, step, r2), advance(b3, step, r3)
		}
		*(*[4]uint8)(codes[i:]) = [4]uint8{first + b0, first + b1, first + b2, first + b3}
	}
	for ; i < len(values); i++ {
		codes[i] = c.Bin(values[i])
	}
	if c.Gaps {
		for i, v := range values {
			if math.IsNaN(v) {
				codes[i] = 0
			}
		}
	}
}

// sortNumbers sorts by one byte of the rank after another, which for a sample is several times quicker than comparing.
func sortNumbers(values []float64) {
	from, to := values, make([]float64, len(values))
	for shift := uint(0); shift < 64; shift += 8 { // an even number of passes, so the last ends in values
		var next [257]int
		for _, v := range from {
			next[int(uint8(rank(v)>>shift))+1]++
		}
		for b := range 256 {
			next[b+1] += next[b]
		}
		for _, v := range from {
			b := uint8(rank(v) >> shift)
			to[next[b]] = v
			next[b]++
		}
		from, to = to, from
	}
}
