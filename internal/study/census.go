package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A Census counts the whole of a table, of which a study holds only a sample.
type Census struct {
	Rows    int // that are used
	Arms    []result.Count
	Dropped []result.Dropped
	// Levels holds the treatment's levels, and then those of each `by` column, in order.
	Levels [][]Level
}

// A Level is one value of a column, with its rows.
type Level struct {
	Value   result.Value
	Order   float64 // the number or date that it stands for, or 0
	Missing bool
	Rows    int
	Weight  float64
}

// Streaming is what a design needs to be run block by block. Its Run must then take
// every sum through [Study.Page], and let no block's own rows decide its course.
type Streaming struct {
	// Estimators are those that sums suffice for.
	Estimators []string
	// Coded, optional, lists what the design codes into arms beside the treatment.
	Coded func(Study) []Treatment
	// Bind, optional, completes the study of a block, given those columns with the sample's coding.
	Bind func(s Study, coded []Treatment) Study
}

// Count returns the number of rows used, whether or not they are all held.
func (s Study) Count() int {
	if s.Census != nil {
		return s.Census.Rows
	}
	return s.Rows().Len()
}

// CountedArms returns the treatment's arms in the whole table, the control first, or nil if all rows are held.
func (s Study) CountedArms() []Level {
	if s.Census == nil {
		return nil
	}
	levels := s.Census.Levels[0]
	return num.Map(len(s.Treatment.Arms), func(arm int) Level {
		name := s.Treatment.Arms[arm].String()
		return levels[slices.IndexFunc(levels, func(l Level) bool { return l.Value.String() == name })]
	})
}

// Page returns where a group's sums for one comparison are kept, or nil if the study adds up its own rows.
func (s Study) Page(g Group, scope ...string) *tally.Page { return s.Tally.Page(g.place, scope...) }

// countedGroups is [Study.Groups] for sums. Their Units are of no use.
func (s Study) countedGroups() []Group {
	all := []Group{{Size: s.Count()}}
	if s.Tally.Writing() {
		return all // A row's terms are the same in any group.
	}
	for k, name := range s.Spec.By {
		for _, l := range s.Census.Levels[k+1] {
			all = append(all, Group{Column: name, By: result.By{name: l.Value}, Size: l.Rows, place: len(all)})
		}
	}
	return all
}

// smallerArm counts, as far as a few, the independent units in the smaller arm of a group whose rows are summed.
func (s Study) smallerArm(g Group, arms []float64, scope []string) int {
	p, smaller := s.Page(g, scope...).Unweighted(), math.MaxInt
	for arm := range 2 {
		rows := p.Total(fmt.Sprint("rows ", arm), func(i int) float64 { return num.Indicator(arms[i] == float64(arm)) })
		smaller = min(smaller, int(rows))
	}
	if s.Tally.Writing() {
		return math.MaxInt
	}
	return min(smaller, s.Tally.Sums().Independent(g.place))
}

// thinOfSums gives e the interval that its sums allow.
func (a *Analysis) thinOfSums(e *Effect) {
	method, enough := e.Sides.Summed(e.Estimate, e.usual)
	e.Method, e.Sides = method, nil
	if enough || !num.Finite(e.Value) {
		return
	}
	e.Method, e.usual = nil, infer.Withheld(e.usual)
	if a.IsPrimary(*e) {
		a.Note("The effect on %s rests on too few rows or events in an arm for an interval to come from sums. "+
			"Study its rows alone with `where`, or set `crossfit: {train_rows: all}`.",
			Subject(result.Estimate{Outcome: e.Outcome, By: e.By}))
	}
}

// Sift checks a block's values, and returns the study of the rows that the spec keeps, which may be none.
func Sift(d *Design, in Input, sp spec.Spec) (Study, error) {
	s := Study{Spec: sp, Design: d, Roles: d.Roles, Frame: in.Frame}
	covariates, err := d.checkColumns(in, sp)
	if err != nil {
		return s, err
	}
	in.inPart = true
	return s, s.dropRows(in, covariates)
}

// Roled returns the columns that the study names, other than as covariates.
func (s Study) Roled() (columns []*table.Column) {
	for _, u := range s.Design.uses(s.Spec) {
		if c := s.Table.Column(u.Column); !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// AsBlock gives the study of a block its outcomes and such covariates as it has. Weights are divided by scale.
func (s Study) AsBlock(scale float64) Study {
	for _, name := range s.Spec.Covariates {
		if c := s.Column(name); c != nil {
			s.X = append(s.X, c)
		}
	}
	if s.Spec.Weights != "" {
		w := s.Table.Column(s.Spec.Weights).Values()
		s.Weights = table.Numbers(s.Spec.Weights, num.Map(len(w), func(i int) float64 { return w[i] / scale }))
	}
	_ = s.assignOutcomes() // An outcome may well be constant in a block.
	return s
}

// SampleWords names the rows that a streamed study holds.
func (s Study) SampleWords() string {
	return fmt.Sprintf("a random sample of %s of the %s", num.Count(s.Len()), num.Counted(s.Count(), "row"))
}

// SampleBlock ends a section whose tables and figures come from those rows.
func (s Study) SampleBlock() result.Block {
	return result.Block{Text: "These figures come from " + s.SampleWords() + "."}
}
