package design

import (
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// An Analysis is what a design found on one split. Checks ask what evidence is
// present in it, never which design ran.
type Analysis struct {
	Study   Study    // as analysed, after trimming; every rerun starts from it
	Effects []Effect // the headline first

	Assignments []Assignment // for overlap, balance and calibration
	Outcomes    []OutcomeFit // for the Austen plot, bounds and effects by row
	Doses       []DoseFit    // the same for a continuous treatment
	FirstStage  *FirstStage  // for the strength of an instrument
	Trends      []Trend      // for trends before treatment
	// Thin, if not empty, says that some comparison rests on a single unit or cluster, or very few.
	Thin string

	Fits    []result.Nuisance
	Refit   spec.Learners   // stand-ins for the study's learners in many small refits
	Columns []*table.Column // predictions, for rows.parquet

	reweights bool // the assignments' weights are those of the estimates

	Notes    []string
	Sections []result.Section

	unmatched bool // the primary estimator matches, and left rows out
}

// An OutcomeFit is an outcome with its predictions under the two arms of an assignment.
type OutcomeFit struct {
	Name       string
	Assignment Assignment
	Y, Q0, Q1  []float64
}

// Scores returns unit i's doubly robust score for each arm. Its mean given the
// covariates is the outcome in that arm, if either model is right.
func (o OutcomeFit) Scores(i int) (control, treated float64) {
	control, treated = o.Q0[i], o.Q1[i]
	switch g, g0 := o.Assignment.Propensities(i); o.Assignment.A[i] {
	case 0:
		control += (o.Y[i] - control) / g0
	case 1:
		treated += (o.Y[i] - treated) / g
	}
	return control, treated
}

// A DoseFit is an outcome and a continuous treatment, each with its prediction from the covariates alone.
type DoseFit struct {
	Name                       string
	Y                          *table.Column
	ExpectedY, A, ExpectedDose []float64
}

// An Effect is one estimator's answer for one outcome and group.
type Effect struct {
	Outcome, Estimand, Estimator string
	By                           result.By
	// Family names the effects that share a simultaneous band. Only the primary estimator's do.
	Family string
	N      int

	// Estimate, and the arms' means where the design identifies them. Once added
	// to an Analysis, only the primary estimator's Estimate keeps its influence.
	estimators.Estimate
	Treated, Control *estimators.Estimate

	// Interval is inferred from Estimate, unless the estimator brings its own.
	Interval estimators.Interval
	Relative *estimators.Interval // of the arms' ratio minus one
}

// unknown is the estimate where there is none.
var unknown = estimators.New(math.NaN(), nil, nil)

var errNotFinite = errors.New("it is not a finite number")

func cannotEstimate(outcome string, why error) *fault.Error {
	return fault.New("the effect on %q cannot be estimated: %v", outcome, why).In("outcome").Try("look at the data with `causal inspect`")
}

// fromMeans fills in e from an estimator of a column's mean in each arm. For a
// ratio, each arm's mean is the ratio of its two means.
func (e *Effect) fromMeans(o Outcome, estimate func(*table.Column) (estimators.Effect, error)) error {
	effect, err := estimate(o.Y)
	if err == nil && !num.Finite(effect.Value) {
		err = errNotFinite
	}
	if err == nil && o.Denominator != nil {
		var per estimators.Effect
		per, err = estimate(o.Denominator)
		effect.Treated, effect.Control = effect.Treated.Over(per.Treated), effect.Control.Over(per.Control)
		if effect.Estimate = effect.Treated.Minus(effect.Control); err == nil && !num.Finite(effect.Value) {
			err = errors.New("its denominator averages zero in an arm")
		}
	}
	e.Estimate, e.Treated, e.Control = effect.Estimate, &effect.Treated, &effect.Control
	return err
}

// add infers e's intervals and keeps it.
func (a *Analysis) add(e Effect) {
	s := a.Study
	if e.Interval == (estimators.Interval{}) {
		e.Interval = estimators.Infer(e.Estimate, s.Clusters, s.Spec.Level)
		if e.Treated != nil && e.Control.Value != 0 {
			ratio := e.Treated.Over(*e.Control)
			ratio.Value--
			e.Relative = new(estimators.Infer(ratio, s.Clusters, s.Spec.Level))
		}
	}
	if !a.isPrimary(e) {
		e.Estimate, e.Family = estimators.Estimate{Value: e.Value, Basis: e.Basis}, ""
	}
	if e.Treated != nil {
		e.Treated, e.Control = &estimators.Estimate{Value: e.Treated.Value}, &estimators.Estimate{Value: e.Control.Value}
	}
	a.Effects = append(a.Effects, e)
}

// isPrimary reports whether e comes from the study's first estimator.
func (a Analysis) isPrimary(e Effect) bool { return e.Estimator == a.Study.Spec.Estimators[0] }

// Quick returns the study as analysed, reduced to its primary estimator, with
// the learners that can stand in for its own in many small refits.
func (a Analysis) Quick() Study {
	s := a.Study.Reduced()
	for _, role := range learnerRoles {
		if l := *role.of(&a.Refit); l.Kind != "" {
			*role.of(&s.Spec.Learners) = l
		}
	}
	return s
}

func (a *Analysis) note(text string) {
	if !slices.Contains(a.Notes, text) {
		a.Notes = append(a.Notes, text)
	}
}

// keep adds a column to rows.parquet.
func (a *Analysis) keep(name string, values []float64) {
	if !a.Study.Rerun {
		a.Columns = append(a.Columns, table.Numbers(name, values))
	}
}
