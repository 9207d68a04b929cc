package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// The values of the key `missing`.
const (
	refuseGaps   = "refuse"
	dropGaps     = "drop"     // leaves out the rows that lack a role's value
	completeRows = "complete" // and those that lack a covariate's
	AdjustGaps   = "adjust"   // keeps the rows that lack an outcome, and lets those like them stand in
)

// describeGaps says which covariates have gaps and what becomes of those, and counts the units that have one.
func (s Study) describeGaps() (sentence string, units int) {
	const mostNamed = 5
	gappy := slices.DeleteFunc(slices.Clone(s.X), func(c *table.Column) bool { return c.Missing() == 0 })
	if len(gappy) == 0 {
		return "", 0
	}
	lacking := num.Where(s.Len(), func(i int) bool {
		return slices.ContainsFunc(gappy, func(c *table.Column) bool { return math.IsNaN(c.Values()[i]) })
	})
	names := columnNames(gappy)
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], num.Count(len(names)-mostNamed+1)+" more")
	}
	kept := num.Counted(len(lacking), cmp.Or(s.Noun, "row"))
	if s.Census != nil {
		kept = "about " + num.Percent(float64(len(lacking))/float64(s.Len())) + " of the rows"
	}
	return fmt.Sprintf("We kept %s with gaps in the covariates (%s): a regression or a distance fills a gap with "+
		"the column's mean and marks it with an indicator, and a tree or a category takes it as a value of its own.",
		kept, num.Listed(names)), len(lacking)
}

func (s *Study) noteGaps() {
	switch sentence, units := s.describeGaps(); {
	case units == 0:
	case 2*units > s.Len(): // Too few would be left to advise it.
		s.Note("%s", sentence)
	default:
		s.Note("%s To leave them out, set `missing: %s`.", sentence, completeRows)
	}
}

// Observed lists the units in which c has a value.
func Observed(c *table.Column) []int32 {
	values := c.Values()
	return num.Where(len(values), func(i int) bool { return !math.IsNaN(values[i]) })
}

// missingAtRandom is the assumption of a study that keeps the rows that lack an outcome.
func (s Study) missingAtRandom() string {
	alike := "the others in their arm"
	if s.Adjusts() {
		alike += " with the same covariates"
	}
	return "The rows that lack the outcome fared, on average, like " + alike + ". The data cannot confirm this."
}
