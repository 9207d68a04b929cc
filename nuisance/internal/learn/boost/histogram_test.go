package boost

import (
	"reflect"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/bin"
)

func TestRareBinsShareAByteAndKeepTheirSums(t *testing.T) {
	const n = 1 << 17
	random := num.Seed(1).Rand()
	p := &problem{Options: Options{}.filled()}
	for _, tail := range []int{4, 3, 5} { // The last has one row too many.
		c := &bin.Column{Count: 20, Codes: num.Map(n, func(int) uint8 { return uint8(random.IntN(16)) })}
		for k := range tail {
			c.Codes[7*k] = uint8(16 + k%4)
		}
		p.features = append(p.features, bin.Feature{Column: c})
	}
	h := newHistograms(p, everyRow(n), nil)
	if len(h.bundles) != 2 {
		t.Errorf("a row takes %d bytes, want 2", len(h.bundles))
	}
	packed := num.Map(n, func(int) int64 { return random.Int64N(1 << 40) })
	rows := everyRow(n)[:0]
	for row := int32(0); row < n; row += 2 {
		rows = append(rows, row)
	}
	got := h.build(t.Context(), rows, packed)
	for f, feature := range p.features {
		want := make([]int64, feature.Count)
		for _, row := range rows {
			for b := int(feature.Codes[row]); b < len(want); b++ {
				want[b] += packed[row]
			}
		}
		if got := got[h.layout.start[f]:][:len(want)]; !slices.Equal(got, want) {
			t.Errorf("feature %d: got %v, want %v", f, got, want)
		}
	}
}

func TestGradientsKeptInTheMatrixChangeNoBit(t *testing.T) {
	usual := cachedBytes
	defer func() { cachedBytes = usual }()
	compare := func(o Options, d learn.Data, q learn.Query) {
		t.Helper()
		cachedBytes = usual
		apart := mustFit(t, o, d, q, Offset{})
		cachedBytes = 0
		kept, err := o.Fit(num.WithThreads(t.Context(), 3), d, q, Offset{}, 1)
		if err != nil || !reflect.DeepEqual(apart, kept) {
			t.Errorf("the fits differ under %+v, with error %v", o, err)
		}
	}
	for c := range 40 {
		o, d, q := awkward(num.Seed(c).Rand())
		o.Leaves += 16
		compare(o, d, q)
	}
	for _, binary := range []bool{false, true} {
		d, q := study(160_000, binary) // enough rows to share out, and to shift the root
		compare(Options{Rounds: 3}, d, q)
	}
}
