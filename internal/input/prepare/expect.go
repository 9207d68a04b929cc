package prepare

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// An Arrival says how the rows that pass the filter meet what the study expects. It is zero if that is nothing.
type Arrival struct {
	Met, Unmet []string // each a clause
	Misses     int      // one for the count of rows, and one for each partition
}

// maxPartitions bounds the combinations that a study may expect.
const maxPartitions = 100_000

// Expected holds the kept rows of t, which are all if keep is nil, to the study's expectations.
// The table must hold the columns of [Needs].
func Expected(t *table.Table, keep []int32, e spec.Expect) (a Arrival, err error) {
	if err := checkExpect(e); err != nil {
		return a, err
	}
	rows := t.Len()
	if keep != nil {
		rows = len(keep)
	}
	if e.Rows != (spec.Bounds{}) {
		clause := fmt.Sprintf("the data has %s, where the study expects %s", num.Counted(rows, "row"), wanted(e.Rows))
		if inBounds(rows, e.Rows) {
			a.Met = append(a.Met, clause)
		} else {
			a.Unmet, a.Misses = append(a.Unmet, clause), 1
		}
	}
	if len(e.Partitions) == 0 {
		return a, nil
	}
	names, counts, err := countPartitions(t, keep, e.Partitions)
	if err != nil {
		return a, err
	}
	var empty, odd []string
	for k, count := range counts {
		if count == 0 {
			empty = append(empty, names[k])
		} else if !inBounds(count, e.PartitionRows) {
			odd = append(odd, fmt.Sprintf("%s has %s", names[k], num.Counted(count, "row")))
		}
	}
	all := num.Counted(len(names), "expected partition")
	if empty != nil {
		a.Unmet = append(a.Unmet, fmt.Sprintf("there is no row in %s of the %s: %s",
			num.Count(len(empty)), all, num.Some(empty)))
	}
	if odd != nil {
		a.Unmet = append(a.Unmet, fmt.Sprintf("a partition should have %s rows, but %s",
			wanted(e.PartitionRows), num.Some(odd)))
	}
	if empty == nil && odd == nil {
		a.Met = append(a.Met, fmt.Sprintf("each of the %s has from %s to %s rows",
			all, num.Count(slices.Min(counts)), num.Count(slices.Max(counts))))
	}
	a.Misses += len(empty) + len(odd)
	return a, nil
}

func checkExpect(e spec.Expect) error {
	var problems []error
	for k, b := range []spec.Bounds{e.Rows, e.PartitionRows} {
		key := []string{"expect.rows", "expect.partition_rows"}[k]
		if b.Max > 0 && b.Max < b.Min {
			problems = append(problems, fault.New("%s: max is %d, which is below min", key, b.Max).In(key))
		}
	}
	if e.PartitionRows != (spec.Bounds{}) && len(e.Partitions) == 0 {
		problems = append(problems, fault.New("expect.partition_rows needs expect.partitions").
			In("expect.partition_rows").Try("list them, as in `expect: {partitions: {day: 2024-03-01..2024-03-14}}`"))
	}
	return errors.Join(problems...)
}

func inBounds(count int, b spec.Bounds) bool { return count >= b.Min && (b.Max == 0 || count <= b.Max) }

func wanted(b spec.Bounds) string {
	switch {
	case b.Max == 0:
		return "at least " + num.Count(b.Min)
	case b.Min == 0:
		return "at most " + num.Count(b.Max)
	case b.Min == b.Max:
		return num.Count(b.Min)
	}
	return "from " + num.Count(b.Min) + " to " + num.Count(b.Max)
}

// countPartitions names every combination of the expected values, and counts its rows.
func countPartitions(t *table.Table, keep []int32, expected []spec.Partition) (names []string, counts []int, _ error) {
	names = []string{""}
	var place []int // each row's combination so far, or -1
	for _, p := range expected {
		c := t.Column(p.Column).Take(keep)
		values, valueOf, err := matchValues(c, p.Values, maxPartitions/len(names))
		if err != nil {
			return nil, nil, within("expect.partitions."+p.Column, err)
		}
		if place == nil {
			place = make([]int, c.Len())
		}
		for i := range place {
			if k := valueOf(i); k < 0 || place[i] < 0 {
				place[i] = -1
			} else {
				place[i] = place[i]*len(values) + k
			}
		}
		names = num.Map(len(names)*len(values), func(k int) string {
			return strings.TrimPrefix(names[k/len(values)]+"/"+p.Column+"="+values[k%len(values)], "/")
		})
	}
	counts = make([]int, len(names))
	for _, k := range place {
		if k >= 0 {
			counts[k]++
		}
	}
	return names, counts, nil
}

// matchValues spells out the expected values, and says which of them a row has, or -1. A time counts as its day.
func matchValues(c *table.Column, stated []string, most int) (values []string, valueOf func(row int) int, err error) {
	const mostLevels = 20_000
	if c.Kind() == table.Date {
		c = table.Dates(c.Name(), num.Map(c.Len(), func(i int) float64 { return math.Floor(c.Values()[i]) }))
	}
	if c.Kind() == table.Unsupported {
		return nil, nil, fault.New("the column is of a type that cannot be read")
	}
	levels := level.Of(c)
	if len(levels.First) > mostLevels {
		return nil, nil, fault.New("the column has over %s values, which is the limit", num.Count(mostLevels))
	}
	spelled, err := spellOut(stated, levels.Names(), min(most, mostLevels))
	if err != nil {
		return nil, nil, err
	}
	position := slices.Repeat([]int{-1}, len(levels.First))
	for _, value := range spelled {
		k, err := levels.Find(value)
		if err != nil {
			return nil, nil, err
		}
		if k >= 0 && position[k] >= 0 || k < 0 && slices.Contains(values, value) {
			continue // It is stated twice.
		}
		if k >= 0 {
			position[k] = len(values)
		}
		values = append(values, value)
	}
	return values, func(row int) int {
		if k := levels.Of[row]; k >= 0 {
			return position[k]
		}
		return -1
	}, nil
}
