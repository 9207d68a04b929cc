package design

import (
	"fmt"
	"slices"
	"strings"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Description is a design's part of the words in a report.
type Description struct {
	Population  string   // completes "the average effect for ..."
	Assumptions []string // plain sentences
	Method      string   // the first sentences of the methods paragraph
}

const noInterference = "One row's treatment does not change another row's outcome."

var populations = map[estimators.Estimand]struct{ plain, formal string }{
	estimators.ATE: {"everyone in the data", "average treatment effect"},
	estimators.ATT: {"those who were treated", "average treatment effect on the treated"},
	estimators.ATC: {"those who were not treated", "average treatment effect on the controls"},
	estimators.ATO: {"those who could well have been in either arm", "overlap-weighted average treatment effect"},
}

func describeAdjustment(s Study) Description {
	d := Description{Assumptions: []string{
		"Everything that affects both the treatment and the outcome is among the covariates. The data cannot confirm this.",
		"The covariates were not themselves changed by the treatment.",
		"Every kind of row had some chance of each treatment.",
		noInterference,
	}}
	if len(s.X) == 0 && !s.Supplied(OutcomeRole, TreatmentRole) {
		d.Assumptions = []string{"Nothing affects both the treatment and the outcome, since no covariate was adjusted for. The data cannot confirm this.", noInterference}
	}
	estimator, comparesMeans := armEstimatorNamed(s.Spec.Estimators[0])
	population := populations[estimators.Estimand(s.Spec.Estimand)]
	if !comparesMeans {
		estimator.words = "regressing the outcome's residuals on the treatment's (Robinson, 1988)"
		population.plain, population.formal = "everyone in the data, with more weight where the treatment varies more", "slope"
	}
	d.Population = population.plain
	d.Method = fmt.Sprintf("We estimated the %s of %s by %s, from %s with %s.",
		population.formal, s.Spec.Treatment, estimator.words, num.Counted(s.Len(), "row"), num.Counted(len(s.X), "covariate"))
	return d
}

// Question puts an analysis of the bound study s in words.
func Question(d Design, s Study, a Analysis) *result.Question {
	words, t := d.Describe(a.Study), a.Study.Treatment
	q := &result.Question{
		Design: d.Name, Treatment: s.Spec.Treatment, Level: result.Number(s.Spec.Level),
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
	if a.unmatched {
		q.Population += ", among the rows that found a match"
	}
	for _, o := range s.Spec.Outcome {
		q.Outcomes = append(q.Outcomes, result.Outcome{Name: o.Name, Rate: o.Numerator == "" && s.Rows().Table.Column(o.Name).Kind() == table.Binary})
	}
	return q
}

// procedure describes the fits, the propensities and the variance.
func procedure(s Study, a Analysis) string {
	sp := s.Spec
	var sentences, models []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	for _, fit := range a.Fits {
		if model := fit.Role + ": " + fit.Learner; !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	switch fitted := slices.ContainsFunc(a.Fits, func(f result.Nuisance) bool { return !s.Supplied(Role(f.Role)) }); {
	case len(models) == 0:
	case !fitted:
		say("The nuisance predictions were supplied with the data.")
	case s.Folds.Count == 1:
		say("The nuisance models (%s) were fitted and evaluated in sample.", strings.Join(models, "; "))
	default:
		say("The nuisance models (%s) were cross-fitted in %d folds (Chernozhukov et al., 2018).", strings.Join(models, "; "), s.Folds.Count)
	}
	if sp.Crossfit.Repeats > 1 {
		say("The split was drawn %d times, and the median estimate is reported, with a variance that counts their spread.", sp.Crossfit.Repeats)
	}
	if len(a.Assignments) > 0 {
		if trim := sp.Propensity.Trim; trim > 0 {
			say("Rows with a propensity outside [%s, %s] were dropped.", num.Format(trim), num.Format(1-trim))
		}
		if clip := *sp.Propensity.Clip; clip > 0 {
			say("Propensities were clipped to [%s, %s].", num.Format(clip), num.Format(1-clip))
		}
		if *sp.Propensity.Normalize {
			say("Each arm's weights were normalised.")
		}
		if *sp.Propensity.VarianceFloor {
			say("A doubly robust estimate's variance was not allowed below that implied by the propensities and the residual variance.")
		}
	}
	if sp.Weights != "" {
		say("Rows were weighted by %s.", sp.Weights)
	}
	variance := varianceWords[a.Effects[0].Basis]
	if sp.Bootstrap > 0 {
		variance = fmt.Sprintf("%d bootstrap resamples with refits", sp.Bootstrap)
	}
	if sp.Cluster != "" {
		variance += ", clustered by " + sp.Cluster
	}
	say("The %s intervals come from %s.", num.Percent(sp.Level), variance)
	return strings.Join(sentences, " ")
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
	if q.Treatment == "" {
		return "The effect of treatment on " + outcomes
	}
	return fmt.Sprintf("The effect of %s on %s", q.Treatment, outcomes)
}

func numbers(x ...float64) []result.Value {
	return num.Map(len(x), func(k int) result.Value { return result.Num(x[k]) })
}
