package recipe

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Profile is how an input was spread over the study's rows.
type Profile struct {
	Range []float64 `json:"range,omitempty"` // of a number
	// A number's bins end at its Cuts. A category has one for each of its Common levels, by their places.
	Cuts   []float64 `json:"cuts,omitempty"`
	Common []int     `json:"common,omitempty"`
	// Rows counts those bins, then one for all other values, and last the gaps.
	Rows []int `json:"rows"`
}

// profileBins is the most bins of a profile, beside that of the gaps.
const profileBins = 10

// Profiled returns the recipe with the profiles, and the levels, of the inputs in the rows that a model learned from.
func (r Recipe) Profiled(inputs []*table.Column) Recipe {
	r.Inputs = slices.Clone(r.Inputs)
	for j, c := range inputs {
		input := &r.Inputs[j]
		input.Levels, input.Profile = c.Levels(), Profile{}
		p := &input.Profile
		if c.Kind() == table.Category {
			common := feature.Commonest(feature.Counts(c, nil), 1)
			p.Common = num.Map(min(len(common), 2*profileBins), func(k int) int { return int(common[k]) })
		} else if sorted := slices.DeleteFunc(slices.Clone(c.Values()), math.IsNaN); len(sorted) > 0 {
			slices.Sort(sorted)
			p.Range = []float64{sorted[0], sorted[len(sorted)-1]}
			// With the least value as a cut, a rare 0 among 1s has a bin, and with the next one a rare 1 does.
			p.Cuts = slices.Compact(num.Map(profileBins, func(k int) float64 {
				return sorted[len(sorted)*k/profileBins]
			}))
			if len(p.Cuts) > 2 && sorted[len(sorted)/100] > sorted[0] {
				p.Cuts = p.Cuts[1:]
			}
		}
		own := counts{Input: *input, bins: make([]int, len(p.Cuts)+len(p.Common)+2)}
		own.add(c, make([]float64, c.Len()))
		p.Rows = own.bins
	}
	return r
}

func (p Profile) check(c Column) error {
	misplaced := func(l int) bool { return l < 0 || l >= len(c.Levels) }
	if len(p.Rows) != len(p.Cuts)+len(p.Common)+2 || len(p.Range) != 0 && len(p.Range) != 2 ||
		slices.ContainsFunc(p.Common, misplaced) || slices.Min(p.Rows) < 0 {
		return fmt.Errorf("the profile of %.60q is not whole", c.Name)
	}
	return nil
}

// A Tally compares a new table's inputs with the study's.
type Tally struct {
	Rows, Unfamiliar int

	inputs []counts
}

// counts are one input's.
type counts struct {
	Input
	bins                 []int
	unseen, below, above int
	examples             []string
}

func newTally(inputs []Input) *Tally {
	return &Tally{inputs: num.Map(len(inputs), func(j int) counts {
		return counts{Input: inputs[j], bins: make([]int, len(inputs[j].Profile.Rows))}
	})}
}

// add counts some rows, and marks those that are unfamiliar.
func (t *Tally) add(inputs []*table.Column) (unfamiliar []float64) {
	unfamiliar = make([]float64, inputs[0].Len())
	for j, c := range inputs {
		t.inputs[j].add(c, unfamiliar)
	}
	t.Rows, t.Unfamiliar = t.Rows+len(unfamiliar), t.Unfamiliar+int(num.Sum(unfamiliar))
	return unfamiliar
}

func (n *counts) add(c *table.Column, unfamiliar []float64) {
	const mostExamples = 5
	p, gaps := n.Profile, len(n.bins)-1
	binOf, known := make([]int, len(c.Levels())), make([]bool, len(c.Levels()))
	for l, name := range c.Levels() {
		var place int
		if place, known[l] = slices.BinarySearch(n.Levels, name); known[l] && slices.Contains(p.Common, place) {
			binOf[l] = slices.Index(p.Common, place)
		} else {
			binOf[l] = gaps - 1
		}
		if !known[l] && len(n.examples) < mostExamples && !slices.Contains(n.examples, name) {
			n.examples = append(n.examples, name)
		}
	}
	for i, v := range c.Values() {
		bin, strange := gaps, false
		switch {
		case math.IsNaN(v):
			strange = !p.hasGaps()
		case c.Kind() == table.Category:
			if bin, strange = binOf[int(v)], !known[int(v)]; strange {
				n.unseen++
			}
		default:
			bin, _ = slices.BinarySearch(p.Cuts, v)
			if strange = len(p.Range) == 0 || v > p.Range[1]; strange {
				n.above++
			} else if strange = v < p.Range[0]; strange {
				n.below++
			}
		}
		n.bins[bin]++
		if strange {
			unfamiliar[i] = 1
		}
	}
}

func (p Profile) hasGaps() bool { return len(p.Rows) > 0 && p.Rows[len(p.Rows)-1] > 0 }

// A Comparison is one input in the new table beside the study's.
type Comparison struct {
	Column string `json:"column"`
	// These count rows: with a level that the study lacked, beyond its range, and with a gap where it had none.
	Unseen     int      `json:"rows_unseen"`
	Examples   []string `json:"unseen_levels,omitempty"` // the first few
	Below      int      `json:"rows_below"`
	Above      int      `json:"rows_above"`
	NewMissing int      `json:"rows_newly_missing"`
	// Stability is the population stability index, less what sampling alone would give.
	Stability result.Number `json:"psi"`
	Drifted   bool          `json:"drifted"`
}

// An input has drifted if its index is over DriftLimit, and chance would rarely give as much in any of the inputs.
const (
	DriftLimit  = 0.1
	driftChance = 0.001
	// FewestRows is the fewest in which drift is looked for.
	FewestRows = 30
)

// Compare returns each input's comparison.
func (t *Tally) Compare() []Comparison {
	return num.Map(len(t.inputs), func(j int) Comparison {
		n := t.inputs[j]
		c := Comparison{Column: n.Name, Unseen: n.unseen, Examples: n.examples, Below: n.below, Above: n.above}
		if !n.Profile.hasGaps() {
			c.NewMissing = n.bins[len(n.bins)-1]
		}
		c.Stability = result.Number(math.NaN())
		if t.Rows >= FewestRows {
			index, chance := stability(n.Profile.Rows, n.bins)
			c.Stability = result.Number(index)
			c.Drifted = index > DriftLimit && chance < driftChance/float64(len(t.inputs))
		}
		return c
	})
}

// stability returns the index between two sets of counts, and the p-value of their likelihood ratio.
func stability(old, recent []int) (index, chance float64) {
	var n, m, used float64
	for b := range old {
		n, m, used = n+float64(old[b]), m+float64(recent[b]), used+num.Indicator(old[b]+recent[b] > 0)
	}
	if used < 2 || n == 0 {
		return 0, 1
	}
	deviance := 0.0
	for b := range old {
		x, y := float64(old[b]), float64(recent[b])
		if x+y == 0 {
			continue
		}
		// Each side gains a row that is spread as both together are, so that no share is zero.
		both := (x + y) / (n + m)
		p, q := (x+both)/(n+1), (y+both)/(m+1)
		index += (p - q) * math.Log(p/q)
		deviance += 2 * (x*math.Log(max(x, 1)/(n*both)) + y*math.Log(max(y, 1)/(m*both)))
	}
	return max(0, index-(used-1)*(1/n+1/m)), distuv.ChiSquared{K: used - 1}.Survival(max(deviance, 0))
}
