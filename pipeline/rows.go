package pipeline

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// rowsOf returns what the first split gave each unit. Rows and folds count from 1.
func rowsOf(found study.Analysis) (*table.Table, error) {
	s := found.Study
	var columns []*table.Column
	for _, name := range []string{s.Spec.ID, s.Design.UseWith(s.Spec, study.NamesUnit).Column} {
		if c := s.Table.Column(name); name != "" && c != nil && !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	own := slices.Concat([]*table.Column{
		table.Numbers("row", num.Map(s.Len(), func(i int) float64 { return float64(s.Position(i) + 1) })),
		table.Numbers("fold", num.Map(s.Len(), func(i int) float64 { return float64(s.Folds.Of[i] + 1) })),
	}, found.Columns, found.Weights(), found.Scores())
	for _, c := range own {
		// The user's columns keep their names, and ours give way.
		for slices.ContainsFunc(columns, func(other *table.Column) bool { return other.Name() == c.Name() }) {
			c = table.Numbers(c.Name()+"_", c.Values())
		}
		columns = append(columns, c)
	}
	return table.New(columns...)
}
