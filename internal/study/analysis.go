package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// An Analysis is what a design found on one split. The checks that designs
// share ask what evidence is present in it, never which design ran.
type Analysis struct {
	Study   Study    // as analysed, after trimming; every rerun starts from it
	Effects []Effect // the headline first

	Assignments []Assignment // for overlap, balance and calibration
	Outcomes    []OutcomeFit // for the Austen plot, bounds and effects by row
	Doses       []DoseFit    // the same for a continuous treatment
	Instruments []Expected   // the continuous ones, for balance
	Misses      []Miss       // of the other models, for balance within groups
	// Evidence is a value of the design's own type, for its Finish and its checks.
	Evidence any
	// Thin, if not empty, says that some comparison rests on very few units or clusters, and ThinAdvice what to do.
	Thin, ThinAdvice string
	// Borrows says that the headline's interval is made for few treated clusters, beside many controls.
	Borrows bool
	// Rival, if not nil, is a sounder method's answer to the primary estimator's question.
	Rival *Rival
	// Among, if not empty, says that the primary estimator left rows out. It completes "among the rows that ...".
	Among string
	// Reweights says that the assignments' weights are those of the estimates.
	Reweights bool

	Fits    []result.Nuisance
	Refit   spec.Learners   // stand-ins for the study's learners in many small refits
	Columns []*table.Column // predictions, for rows.parquet

	Notes    []string
	Sections []result.Section
	// Steps tell the methods paragraph what else was done. A step says its sentence only if it bears on the headline.
	Steps Sentences

	doubted  bool   // tells it that the headline's interval allows for the fits' bias
	widening string // tells it that wild values widened the headline's interval
}

// A Rival says how far another method's estimate is from the primary one, in standard errors.
type Rival struct {
	Gap                      float64
	Message, Advice, Section string
	// Doubt, if not empty, is a reason to warn however small the gap is.
	Doubt string
}

// Run runs the study's design on its present split.
func (s Study) Run(ctx context.Context, f Fitter) (Analysis, error) {
	if s.Stream != nil {
		return s.Stream(ctx, f, s)
	}
	return s.Design.Run(ctx, f, s)
}

// An Effect is one estimator's answer for one outcome and group.
type Effect struct {
	Outcome, Estimand, Estimator string
	By                           result.By
	// Family names the effects that share a simultaneous band. Only the primary estimator's do.
	Family string
	// Unrelated says that its influence does not show how it is correlated with the rest of its family.
	Unrelated bool
	// Unseen is the part of its Interval's variance that its influence lacks, all of which is Control's.
	Unseen float64
	// Doubt is the likely size of the bias that the fits leave in it: see [Assignment.Doubt].
	Doubt float64
	N     int
	// These are as in [result.Estimate].
	Detail, Aside                  bool
	EffectName, EffectOf, Compares string

	// Estimate, and the arms' means where the design identifies them. Once added
	// to an Analysis, only the primary estimator's Estimate keeps its influence.
	estimators.Estimate
	Treated, Control *estimators.Estimate
	// Risk says that those means are chances of an event, though the outcome is no 0/1 column.
	Risk bool
	// Observed says that the treated's mean is known, so that all of the effect's error is the other mean's.
	Observed bool

	// Interval is inferred from Estimate, unless the estimator brings its own.
	Interval estimators.Interval
	// Sides, if not nil, say what Estimate rests on. Where that is little, Method takes the usual interval's place.
	Sides  *infer.Sides
	Method *infer.Thin

	// Weights, if no Assignment tells them, holds each unit's weight in the estimate over the mean on its side.
	Weights []float64

	usual    estimators.Interval // Interval, before Method
	baseline infer.Baseline
	skewness float64 // of Estimate, in a sequential study
}

// Slope is the estimand of a dose.
const Slope = "slope"

// Unknown is the estimate where there is none.
var Unknown = estimators.New(math.NaN(), nil, nil)

// ErrNotFinite is the reason that an estimate of NaN or infinity is refused.
var ErrNotFinite = errors.New("it is not a finite number")

// CannotEstimate is the refusal of an outcome on which an estimator failed.
func CannotEstimate(outcome string, why error) *fault.Error {
	return fault.New("the effect on %q cannot be estimated: %v", outcome, why).In("outcome").
		Try("look at the data with `causal inspect`")
}

// FromMeans fills in e from an estimator of a column's mean in each arm. For a
// ratio, each arm's mean is the ratio of its two means.
func (e *Effect) FromMeans(o Outcome, estimate func(*table.Column) (estimators.Effect, error)) error {
	effect, err := estimate(o.Y)
	if err != nil {
		return err
	}
	if !num.Finite(effect.Value) {
		return ErrNotFinite
	}
	if o.Denominator != nil {
		per, err := estimate(o.Denominator)
		if err != nil {
			return err
		}
		effect.Treated, effect.Control = effect.Treated.Over(per.Treated), effect.Control.Over(per.Control)
		effect.Estimate = effect.Treated.Minus(effect.Control)
		if !num.Finite(effect.Value) {
			return errors.New("its denominator averages zero in an arm")
		}
	}
	e.Estimate, e.Treated, e.Control = effect.Estimate, &effect.Treated, &effect.Control
	return nil
}

// Add infers e's intervals and keeps it.
func (a *Analysis) Add(e Effect) {
	if e.Interval == (estimators.Interval{}) {
		e.Interval = a.Study.Infer(e.Estimate)
	}
	e.usual = e.Interval
	e.baseline = infer.Baseline{Mean: math.NaN()}
	if e.Observed {
		v := e.Interval.Variance
		e.baseline = infer.Baseline{Mean: e.Control.Value, Variance: v, Covariance: -v}
	} else if e.Treated != nil {
		e.baseline = a.Study.Sampling().Baseline(e.Estimate, *e.Control)
		e.baseline.Variance += e.Unseen
		e.baseline.Covariance -= e.Unseen
	}
	if e.Sides != nil && a.Study.Spec.Sequential != nil {
		e.skewness = a.Study.Sampling().Skewness(*e.Sides, e.Estimate)
	}
	if e.Sides != nil && e.Sides.Tally != nil {
		a.thinOfSums(&e)
	} else if e.Sides != nil {
		e.Method, e.Sides = a.Study.Sampling().Thin(*e.Sides, e.Estimate, e.usual), nil
	}
	e.Interval = e.Method.Interval(e.usual, a.Study.Spec.Level)
	if !a.IsPrimary(e) {
		e.Estimate, e.Family = estimators.Estimate{Value: e.Value, Basis: e.Basis}, ""
	}
	if e.Treated != nil {
		e.Treated = &estimators.Estimate{Value: e.Treated.Value}
		e.Control = &estimators.Estimate{Value: e.Control.Value}
	}
	a.Effects = append(a.Effects, e)
}

// IsPrimary reports whether e comes from the study's first estimator.
func (a Analysis) IsPrimary(e Effect) bool { return e.Estimator == a.Study.Spec.Estimators[0] }

// Quick returns the study as analysed, reduced to its primary estimator, with
// the learners that can stand in for its own in many small refits.
func (a Analysis) Quick() Study {
	s := a.Study.Reduced()
	for _, role := range allRoles {
		if l := *role.Of(&a.Refit); l.Kind != "" {
			*role.Of(&s.Spec.Learners) = l
		}
	}
	return s
}

// Note adds a sentence to the results' notes, unless they have it.
func (a *Analysis) Note(format string, args ...any) {
	a.AddNotes([]string{fmt.Sprintf(format, args...)})
}

// AddNotes is [Analysis.Note] for sentences that are already written.
func (a *Analysis) AddNotes(notes []string) {
	for _, note := range notes {
		if !slices.Contains(a.Notes, note) {
			a.Notes = append(a.Notes, note)
		}
	}
}

// Keep adds a column to rows.parquet.
func (a *Analysis) Keep(name string, values []float64) {
	if !a.Study.Rerun {
		a.Columns = append(a.Columns, table.Numbers(name, values))
	}
}

// Suffixed adds to the name of a column or figure what tells it from its like, if there are several.
func Suffixed(name, suffix string, several bool) string {
	if several {
		return name + "_" + suffix
	}
	return name
}

// PerOutcome is [Suffixed] for something that each outcome has.
func (s Study) PerOutcome(name, outcome string) string {
	return Suffixed(name, outcome, len(s.Outcomes) > 1)
}
