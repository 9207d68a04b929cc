package design

import (
	"cmp"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A Study is a spec bound to its data, with one entry in each column for every
// unit. It is immutable: the methods that alter one return a copy.
type Study struct {
	Spec spec.Spec // with its defaults filled in

	// Frame holds every column read, by unit. Long, in a panel, holds the rows
	// that those units were gathered from.
	Frame
	Long  *Frame
	Panel *Panel // nil unless the data is long
	// unfiltered is the table before any row was dropped, while the design is being bound.
	unfiltered *table.Table

	X         []*table.Column
	Treatment Treatment
	Outcomes  []Outcome
	Weights   *table.Column // scaled to a mean of 1; nil for equal weights
	Clusters  []int32       // numbered from 0; nil for none

	// Instruments are coded like a treatment: two arms, or a number.
	Instruments []Treatment
	reducedForm bool // asks for the instrument's own effect on the outcome

	// Shares are the arms' known probabilities, used in place of a fitted propensity.
	Shares []float64
	// Allocation is the plan that the arms were drawn by, or nil if the study gives none.
	Allocation *Allocation

	// Strata are spread evenly over the folds. Nil is one stratum.
	Strata []int32
	// StrataNames, if not nil, names each stratum, and requires each in every training set.
	StrataNames []string
	Folds       nuisance.Folds

	// Rerun marks an altered study, of which only the numbers are wanted.
	Rerun bool

	Dropped []result.Dropped
	Notes   []string
}

// A Frame is rows with their positions, from 0, in the input.
type Frame struct {
	Table  *table.Table
	Source []int32 // nil while no row has been dropped
}

// An Outcome is a column, or the ratio of two columns' means.
type Outcome struct {
	Name        string
	Y           *table.Column
	Denominator *table.Column // nil unless it is a ratio
	After       *table.Column // where Y is a change over time, the level that it changed to
}

// Len returns the number of rows.
func (f Frame) Len() int { return f.Table.Len() }

// Position returns the position of row i in the input, from 0.
func (f Frame) Position(i int) int {
	if f.Source == nil {
		return i
	}
	return int(f.Source[i])
}

func (f Frame) take(rows []int32) Frame {
	if rows == nil || len(rows) == f.Len() {
		return f
	}
	if f.Source == nil {
		return Frame{f.Table.Take(rows), rows}
	}
	return Frame{f.Table.Take(rows), num.Take(f.Source, rows)}
}

// Rows returns the input's rows that the study uses.
func (s Study) Rows() Frame { return *cmp.Or(s.Long, &s.Frame) }

// Seed returns the root of the study's random numbers.
func (s Study) Seed() num.Seed { return num.Seed(*s.Spec.Crossfit.Seed) }

// Take returns the study of the given units, which keep their folds.
func (s Study) Take(units []int32) Study {
	whole := s.Table
	s.Frame = s.take(units)
	take := func(c *table.Column) *table.Column {
		if c != nil && whole.Column(c.Name()) == c {
			return s.Table.Column(c.Name())
		}
		return c.Take(units)
	}
	s.X = num.Map(len(s.X), func(j int) *table.Column { return take(s.X[j]) })
	s.Treatment.Column, s.Weights = take(s.Treatment.Column), scaled(s.Weights.Take(units))
	s.Outcomes = num.Map(len(s.Outcomes), func(k int) Outcome {
		return Outcome{s.Outcomes[k].Name, take(s.Outcomes[k].Y), take(s.Outcomes[k].Denominator), take(s.Outcomes[k].After)}
	})
	if s.Panel != nil {
		var rows []int32
		if s.Panel, rows = s.Panel.take(units); s.Long != nil {
			s.Long = new(s.Long.take(rows))
		}
	}
	s.Instruments = slices.Clone(s.Instruments)
	for j, z := range s.Instruments {
		s.Instruments[j].Column = take(z.Column)
	}
	s.Clusters, s.Strata = num.Take(s.Clusters, units), num.Take(s.Strata, units)
	s.Folds.Of, s.Folds.Clusters = num.Take(s.Folds.Of, units), s.Clusters
	return s
}

// Without returns the study without the named covariates, on the same folds.
func (s Study) Without(names ...string) Study {
	s.X = slices.DeleteFunc(slices.Clone(s.X), func(c *table.Column) bool { return slices.Contains(names, c.Name()) })
	s.Spec.Covariates = columnNames(s.X)
	s.Spec.Matching.Exact = slices.DeleteFunc(slices.Clone(s.Spec.Matching.Exact), func(p string) bool { return len(Match(p, s.Spec.Covariates)) == 0 })
	return s
}

// Reduced returns the study as a rerun of its primary estimator alone, with no groups and no bootstrap.
func (s Study) Reduced() Study {
	s.Rerun, s.Spec.By, s.Spec.Bootstrap, s.Spec.Estimators = true, nil, 0, s.Spec.Estimators[:1]
	return s
}

// Supplied reports whether the predictions for any of the roles were made elsewhere, and so cannot be refitted.
func (s Study) Supplied(roles ...Role) bool {
	return slices.ContainsFunc(roles, func(r Role) bool { return len(r.of(&s.Spec.Learners).Columns) > 0 })
}

func (s *Study) note(text string) { s.Notes = append(slices.Clip(s.Notes), text) }

func scaled(weights *table.Column) *table.Column {
	if weights == nil {
		return nil
	}
	w, most := weights.Values(), slices.Max(weights.Values())
	mean := num.MeanOf(len(w), nil, func(i int) float64 { return w[i] / most }) // No sum can overflow.
	return table.Numbers(weights.Name(), num.Map(len(w), func(i int) float64 { return w[i] / most / mean }))
}

func columnNames(columns []*table.Column) []string {
	return num.Map(len(columns), func(j int) string { return columns[j].Name() })
}
