package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// A Description is a design's part of the words in a report.
type Description struct {
	Population  string   // completes "the average effect for ..."
	Assumptions []string // plain sentences
	Method      string   // the first sentences of the methods paragraph
}

// NoInterference is an assumption of nearly every design.
const NoInterference = "One row's treatment does not change another row's outcome."

// Size counts the rows and the covariates, for a methods paragraph.
func (s Study) Size() string {
	return num.Counted(s.Len(), "row") + " with " + num.Counted(len(s.X), "covariate")
}

// Question puts an analysis of the bound study s in words.
func Question(s Study, a Analysis) *result.Question {
	words, t := s.Design.Describe(a.Study), a.Study.Treatment
	q := &result.Question{
		Design: s.Design.Name, Treatment: s.Spec.Treatment, Level: result.Number(s.Spec.Level),
		Population: words.Population, Assumptions: words.Assumptions, Methods: words.Method + " " + procedure(s, a),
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
		rate := o.Numerator == "" && s.Rows().Table.Column(o.Name).Kind() == table.Binary
		q.Outcomes = append(q.Outcomes, result.Outcome{Name: o.Name, Rate: rate})
	}
	return q
}

// Sentences are a paragraph being written.
type Sentences []string

// Say adds a sentence.
func (p *Sentences) Say(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p Sentences) String() string { return strings.Join(p, " ") }

// procedure describes the fits, the propensities and the variance.
func procedure(s Study, a Analysis) string {
	sp := s.Spec
	var p Sentences
	p.sayFits(s, a.Fits)
	if sp.Crossfit.Repeats > 1 {
		p.Say("The split was drawn %d times, and the median estimate is reported, "+
			"with a variance that counts their spread.", sp.Crossfit.Repeats)
	}
	if len(a.Assignments) > 0 {
		p.sayPropensities(sp.Propensity)
	}
	if sp.Weights != "" {
		p.Say("Rows were weighted by %s.", sp.Weights)
	}
	variance := varianceWords[a.Effects[0].Basis]
	if sp.Bootstrap > 0 {
		variance = fmt.Sprintf("%d bootstrap resamples with refits", sp.Bootstrap)
	}
	if sp.Cluster != "" {
		variance += ", clustered by " + sp.Cluster
	}
	p.Say("The %s intervals come from %s.", num.Percent(sp.Level), variance)
	return p.String()
}

func (p *Sentences) sayFits(s Study, fits []result.Nuisance) {
	var models []string
	fitted := false
	for _, fit := range fits {
		if model := fit.Role + ": " + fit.Learner; !slices.Contains(models, model) {
			models = append(models, model)
		}
		fitted = fitted || !s.Supplied(Role(fit.Role))
	}
	switch listed := strings.Join(models, "; "); {
	case len(models) == 0:
	case !fitted:
		p.Say("The nuisance predictions were supplied with the data.")
	case s.Folds.Count == 1:
		p.Say("The nuisance models (%s) were fitted and evaluated in sample.", listed)
	default:
		p.Say("The nuisance models (%s) were cross-fitted in %d folds (Chernozhukov et al., 2018).",
			listed, s.Folds.Count)
	}
}

func (p *Sentences) sayPropensities(o spec.Propensity) {
	if o.Trim > 0 {
		p.Say("Rows with a propensity outside [%s, %s] were dropped.", num.Format(o.Trim), num.Format(1-o.Trim))
	}
	if clip := *o.Clip; clip > 0 {
		p.Say("Propensities were clipped to [%s, %s].", num.Format(clip), num.Format(1-clip))
	}
	if *o.Normalize {
		p.Say("Each arm's weights were normalised.")
	}
	if *o.VarianceFloor {
		p.Say("A doubly robust estimate's variance was not allowed below " +
			"that implied by the propensities and the residual variance.")
	}
}

var varianceWords = map[estimators.Basis]string{
	estimators.Influence:    "the influence function",
	estimators.Sandwich:     "the stacked sandwich variance, which counts the fitted coefficients",
	estimators.Matching:     "the variance of Abadie and Imbens (2006)",
	estimators.Conservative: "a variance that treats the propensities as known",
	estimators.Approximate:  "an approximate variance that leaves out some of the fits' error",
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
