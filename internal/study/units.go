package study

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// Members gathers a study's units by a column, such as its `id`, that may give several of them one value.
type Members struct {
	Column *table.Column
	// First holds the first unit of each member. A unit with no value is a member of its own.
	First []int32
	// Repeats pairs each unit that is not its member's first with that first.
	Repeats []Pair
	// Mixed pairs, for each member that is in two arms, its first unit in another arm with its first.
	Mixed []Pair
}

// A Pair is two units of a study, by their places in it.
type Pair struct{ Earlier, Later int32 }

// Members gathers the units by a column. With clusters, a value names a member only within its cluster.
func (s Study) Members(c *table.Column) Members {
	m := Members{Column: c}
	codes, groups := c.Groups()
	firstOf, mixed := slices.Repeat([]int32{-1}, len(groups)), map[int32]bool{}
	for i, code := range codes {
		unit := int32(i)
		if code < 0 || firstOf[code] < 0 || s.Clusters != nil && s.Clusters[i] != s.Clusters[firstOf[code]] {
			m.First = append(m.First, unit)
			if code >= 0 {
				firstOf[code] = unit
			}
			continue
		}
		pair := Pair{firstOf[code], unit}
		m.Repeats = append(m.Repeats, pair)
		arm := s.Treatment.Column.Values()
		if s.Treatment.Arms != nil && arm != nil && arm[pair.Earlier] != arm[i] && !mixed[pair.Earlier] {
			m.Mixed, mixed[pair.Earlier] = append(m.Mixed, pair), true
		}
	}
	return m
}

// Randomised returns the things that an experiment assigned, and whether those are other than its rows.
// They are its clusters, if nearly all keep to one arm, and otherwise its IDs.
func (s Study) Randomised() (Members, bool) {
	if s.Clusters != nil {
		if m := s.Members(s.ClusterColumn()); s.assignedWhole(m) {
			return m, true
		}
	}
	if s.Spec.ID == "" {
		return Members{}, false
	}
	m := s.Members(s.Table.Column(s.Spec.ID))
	return m, len(m.Repeats) > 0
}

// assignedWhole tells members that were assigned whole, of which some strayed, from those whose rows were assigned
// one by one. Most must keep to one arm, each arm must have some, and chance must not explain how many do.
func (s Study) assignedWhole(m Members) bool {
	if len(m.Mixed) == 0 || 2*len(m.Mixed) >= len(m.First) {
		return len(m.Mixed) == 0
	}
	arm := s.Treatment.Column.Values()
	shares, whole := make([]float64, len(s.Treatment.Arms)), make([]int, len(s.Treatment.Arms))
	for _, a := range arm {
		shares[int(a)] += 1 / float64(len(arm))
	}
	repeats := make([]float64, len(arm))
	for _, p := range m.Repeats {
		repeats[p.Earlier]++
	}
	var expected, variance float64
	for _, i := range m.First {
		whole[int(arm[i])]++
		pure := num.Sum(num.Map(len(shares), func(a int) float64 { return math.Pow(shares[a], repeats[i]+1) }))
		expected, variance = expected+1-pure, variance+max(0, pure*(1-pure))
	}
	for _, p := range m.Mixed {
		whole[int(arm[p.Earlier])]--
	}
	surprise := math.Abs(float64(len(m.Mixed)) - expected)
	return slices.Min(whole) > 0 && surprise > max(4*math.Sqrt(variance), expected/4, 2)
}
