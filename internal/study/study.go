package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A Study is a spec bound to its data, with one entry in each column for every
// unit. It is immutable: the methods that alter one return a copy.
type Study struct {
	Spec   spec.Spec // with its defaults filled in
	Design *Design
	// Own is what only the design knows of the study, or nil.
	Own Part

	// Frame holds every column read, by unit. Where a unit spans several rows,
	// Long holds the rows that the units were gathered from.
	Frame
	Long *Frame
	// Noun is the word for a unit, if that is not "row".
	Noun string
	// Unfiltered is the table before any row was dropped, while the design is being bound.
	Unfiltered       *table.Table
	GapRows          []int32 // the rows of Unfiltered that were dropped for a gap
	unfilteredSource []int32

	X         []*table.Column
	Treatment Treatment
	Outcomes  []Outcome
	Weights   *table.Column  // scaled to a mean of 1; nil for equal weights
	Clusters  []int32        // numbered from 0; nil for none
	sampling  infer.Sampling // all but its clusters

	// Fixed holds the levels of each of the spec's fixed effects.
	Fixed []absorb.Factor
	// LeastSquares says that the only estimator is least squares, which sees to the covariates' levels itself.
	LeastSquares bool

	// Absorbed names the covariates whose levels get effects of their own, being too thin or many for the learners.
	Absorbed []string

	// Roles are those of the design for which this study fits a model.
	Roles []Role
	// Strata are spread evenly over the folds. Nil is one stratum.
	Strata []int32
	// StrataNames, if not nil, names each stratum, and requires each in every training set.
	StrataNames []string
	Folds       nuisance.Folds

	// Census, if not nil, says that the units are a sample of a table that is streamed.
	Census *Census
	// Stream, if not nil, runs the design over the whole of that table.
	Stream func(context.Context, Fitter, Study) (Analysis, error)
	// Tally, if not nil, takes or gives the sums of the estimators.
	Tally *tally.Book

	// Rerun marks an altered study, of which only the numbers are wanted.
	Rerun bool
	// KeepModels asks for the outcome's models to outlive their fits.
	KeepModels bool

	// FilterReads lists the columns that the study's filter depends on.
	FilterReads []string

	Dropped []result.Dropped
	Notes   []string
	// Steps tell the methods paragraph what was done to the data, other than dropping rows.
	Steps Sentences
}

// A Part is a design's own share of a [Study].
type Part interface {
	// Take returns the part for the given units and, if the study has Long rows, theirs.
	Take(units []int32) (part Part, rows []int32)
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
	s.Treatment.Column = take(s.Treatment.Column)
	s.Weights = scaled(s.Weights.Take(units))
	s.Outcomes = num.Map(len(s.Outcomes), func(k int) Outcome {
		o := s.Outcomes[k]
		o.Y, o.Denominator = take(o.Y), take(o.Denominator)
		return o
	})
	var rows []int32
	if s.Own != nil {
		s.Own, rows = s.Own.Take(units)
	}
	if s.Long != nil {
		s.Long = new(s.Long.take(rows))
	}
	s.sampling = s.sampling.Take(units)
	s.Fixed = num.Map(len(s.Fixed), func(k int) absorb.Factor { return s.Fixed[k].Take(units) })
	s.Clusters, s.Strata = num.Take(s.Clusters, units), num.Take(s.Strata, units)
	s.Folds.Of, s.Folds.Clusters = num.Take(s.Folds.Of, units), s.Clusters
	return s
}

// Without returns the study without the named covariates, on the same folds.
func (s Study) Without(names ...string) Study {
	s.X = slices.DeleteFunc(slices.Clone(s.X), func(c *table.Column) bool { return slices.Contains(names, c.Name()) })
	s.Spec.Covariates = columnNames(s.X)
	s.Spec = s.Design.narrowed(s.Spec)
	return s
}

// PlaceboOutcome puts a placebo column in the place of a study's outcomes.
func (d *Design) PlaceboOutcome(s spec.Spec, column string) spec.Spec {
	s.Outcome = []spec.Outcome{{Name: column}}
	return d.narrowed(s)
}

func (d *Design) narrowed(s spec.Spec) spec.Spec {
	if d.Narrow == nil {
		return s
	}
	return d.Narrow(s)
}

// Reduced returns the study as a rerun of its primary estimator alone, with no groups and no bootstrap.
func (s Study) Reduced() Study {
	s.Rerun = true
	s.Spec.By, s.Spec.Bootstrap, s.Spec.Estimators = nil, 0, s.Spec.Estimators[:1]
	return s
}

// Primary returns the study's first estimator.
func (s Study) Primary() Estimator {
	e, _ := s.Design.Estimator(s.Spec.Estimators[0])
	return e
}

// OutcomeColumns lists, once each, the columns behind the outcomes.
func (s Study) OutcomeColumns() (columns []*table.Column) {
	for _, o := range s.Outcomes {
		for _, c := range []*table.Column{o.Y, o.Denominator} {
			if c != nil && !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// Note adds a sentence to the results' notes.
func (s *Study) Note(format string, args ...any) {
	s.Notes = append(slices.Clip(s.Notes), fmt.Sprintf(format, args...))
}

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
