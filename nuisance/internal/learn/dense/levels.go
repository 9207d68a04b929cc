package dense

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/nuisance/internal/learn"
)

// MaxLevels is the most levels that a category keeps apart. The rest share one feature.
const MaxLevels = 256

// The slots of levels that have no feature.
const (
	reference = -1 // the commonest level
	unseen    = -2 // a level without a training row, which is encoded as the average row
)

// learnLevels gives levels their features, and returns a note if it had to pool some.
func (p *part) learnLevels(d learn.Data, levels int) string {
	p.slots = slices.Repeat([]int32{unseen}, levels+1)
	mass := make([]float64, levels+1)
	for _, i := range d.Train {
		mass[p.level(p.values[i])] += num.Weight(d.W, i)
	}
	seen := feature.Commonest(mass, math.SmallestNonzeroFloat64)
	note := ""
	if len(seen) > MaxLevels+1 {
		note = fmt.Sprintf("has %s levels; all but the %d commonest were pooled", num.Count(levels), MaxLevels)
		p.slots = slices.Repeat([]int32{MaxLevels - 1}, levels+1)
	}
	// Entry 0 is the reference and entry f+1 is feature f.
	kept := make([]float64, min(len(seen), MaxLevels+1))
	for rank, l := range seen {
		rank = min(rank, MaxLevels)
		p.slots[l] = int32(reference + rank)
		kept[rank] += mass[l]
	}
	total := num.Sum(kept)
	for _, m := range kept[1:] {
		p.features = append(p.features, indicator(m, total-m))
	}
	return note
}

func (p *part) level(code float64) int {
	if math.IsNaN(code) {
		return len(p.slots) - 1
	}
	return int(code)
}

func (p *part) fillLevels(out, values []float64, rows []int32) {
	n := len(rows)
	for k, f := range p.features {
		run, off := out[k*n:(k+1)*n], -f.centre*f.scale
		for j := range run {
			run[j] = off
		}
	}
	for j, i := range rows {
		switch slot := int(p.slots[p.level(values[i])]); slot {
		case reference:
		case unseen:
			for k := range p.features {
				out[k*n+j] = 0
			}
		default:
			out[slot*n+j] += p.features[slot].scale
		}
	}
}
