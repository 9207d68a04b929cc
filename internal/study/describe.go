package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Description is a design's part of the words in a report.
type Description struct {
	Population  string   // completes "the average effect for ..."
	Assumptions []string // plain sentences
	Method      string   // the first sentences of the methods paragraph
	Variance    string   // if not empty, completes "The intervals come from ..."
}

// NoInterference is an assumption of nearly every design.
const NoInterference = "One row's treatment does not change another row's outcome."

// Size counts the rows and the covariates that the primary estimate rests on, for a methods paragraph.
func (s Study) Size() string {
	size := s.Len()
	if s.Census != nil {
		size = s.Count()
	}
	return num.Counted(size, "row") + s.WithCovariates()
}

// WithCovariates ends a count of rows or units with that of the covariates, if the primary estimate uses them.
func (s Study) WithCovariates() string {
	if !s.Adjusts() {
		return ""
	}
	return " with " + num.Counted(len(s.X), "covariate")
}

// Describe is the design's description, with what is assumed of any rows that were kept without their outcome.
func (a Analysis) Describe() Description {
	d := a.Study.Design.Describe(a.Study)
	if slices.ContainsFunc(a.Outcomes, func(o OutcomeFit) bool { return o.Seen != nil }) {
		d.Assumptions = append(d.Assumptions, a.Study.missingAtRandom())
	}
	return d
}

// Question puts an analysis of the bound study s in words.
func Question(s Study, a Analysis) *result.Question {
	words, t := a.Describe(), a.Study.Treatment
	q := &result.Question{
		Design: s.Design.Name, Treatment: s.Spec.Treatment, Level: result.Number(s.Spec.Level),
		Population: words.Population, Assumptions: words.Assumptions, Methods: methods(words, a),
	}
	if t.Column != nil {
		q.Treatment = t.Column.Name()
	}
	if t.Arms != nil {
		q.Control = t.Arms[0].String()
	}
	if len(t.Arms) == 2 {
		q.Treated = t.Arms[1].String()
	}
	if a.Study.Len() < s.Len() {
		q.Population += ", among the rows left after trimming"
	}
	if a.Among != "" {
		q.Population += ", among the rows that " + a.Among
	}
	for _, o := range s.Spec.Outcome {
		rate := o.Numerator == "" && !IsTimed(o) && s.Rows().Table.Column(o.Name).Kind() == table.Binary
		q.Outcomes = append(q.Outcomes, result.Outcome{Name: o.Name, Rate: rate, Log: s.scaleOf(o.Name).log > 0})
	}
	return q
}

// Title is the heading of a study that gives none.
func Title(q *result.Question) string {
	outcomes := q.Outcomes[0].Name
	if len(q.Outcomes) > 1 {
		outcomes = num.Counted(len(q.Outcomes), "outcome")
	}
	return fmt.Sprintf("The effect of %s on %s", cmp.Or(q.Treatment, "treatment"), outcomes)
}

// Numbers returns cells of a table.
func Numbers(x ...float64) []result.Value {
	return num.Map(len(x), func(k int) result.Value { return result.Num(x[k]) })
}

// Row returns a table's row: a label, and then numbers.
func Row(label string, x ...float64) []result.Value {
	return append([]result.Value{result.Text(label)}, Numbers(x...)...)
}

// Whiskered returns a figure's point, with an interval around it.
func Whiskered(x, y, low, high float64) result.Point {
	return result.Point{
		X: result.Number(x), Y: result.Number(y), Low: new(result.Number(low)), High: new(result.Number(high)),
	}
}
