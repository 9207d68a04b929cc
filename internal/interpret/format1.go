package interpret

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// ConfidenceSet returns the set that leads in place of a headline's interval, or nil if the interval stands.
func ConfidenceSet(r *result.Result, e result.Estimate) *Set {
	for _, stage := range r.Instrument {
		if stage.Weak && stage.Outcome == e.Outcome {
			return andersonRubin(stage, r.Question.Treatment)
		}
	}
	return nil
}

// RobustSet returns the set that a headline has beside its interval, whether or not it leads, or nil if it has none.
func RobustSet(r *result.Result, e result.Estimate) *Set {
	for _, stage := range r.Instrument {
		if stage.Outcome == e.Outcome {
			return andersonRubin(stage, r.Question.Treatment)
		}
	}
	return nil
}

// andersonRubin returns the set that holds however weak the instrument is.
func andersonRubin(stage result.Instrument, treatment string) *Set {
	const reason = "The instrument moves %s too little to give one number for its effect on %s."
	return &Set{
		Pieces:    withInfiniteEnds(stage.AndersonRubin),
		Name:      "Anderson-Rubin set",
		Label:     "weak instrument",
		AllowsFor: "a weak instrument",
		Reason:    fmt.Sprintf(reason, treatment, stage.Outcome),
		Evidence:  "a first-stage F of " + num.Format(float64(stage.FirstStageF)),
		Doubt:     "the instruments",
	}
}

// withInfiniteEnds restores the ends that JSON holds as null.
func withInfiniteEnds(stored []result.Range) []result.Range {
	pieces := slices.Clone(stored)
	for k, piece := range pieces {
		if math.IsNaN(float64(piece.Low)) {
			pieces[k].Low = result.Number(math.Inf(-1))
		}
		if math.IsNaN(float64(piece.High)) {
			pieces[k].High = result.Number(math.Inf(1))
		}
	}
	return pieces
}

// IsDetail reports whether e, which is not overall, is a cell of a series that its design draws itself,
// and not the effect in a group that the user asked for.
func IsDetail(r *result.Result, e result.Estimate) bool {
	if e.Detail {
		return true
	}
	for key := range e.By {
		if key != "cohort" && key != "time" && key != "event_time" {
			return false
		}
	}
	// Without event times, a key such as cohort is just a column's name.
	return slices.ContainsFunc(r.Estimates, func(other result.Estimate) bool {
		_, found := other.By["event_time"]
		return found
	})
}

// InArm says which rows a count is of, to follow their number. A panel counts its rows by when their units adopt.
func InArm(treatment string, c result.Count) string {
	switch {
	case strings.HasPrefix(c.Arm, "cohort "):
		return "in " + c.Arm
	case c.Arm == "never treated":
		return c.Arm
	}
	return "with " + treatment + " = " + c.Arm
}

// asExperiment gives an experiment's estimates the intervals that they are
// to be judged by, and no E-value, since nothing confounds them.
func asExperiment(r *result.Result) *result.Result {
	if r.Question == nil || r.Question.Design != "experiment" {
		return r
	}
	shown := *r
	shown.Estimates = slices.Clone(AtAnyLook(r.Estimates))
	if r.Sequential == nil && slices.ContainsFunc(r.Estimates, isSequential) { // A variant keeps only its estimates.
		shown.Sequential = &result.Sequential{}
	}
	for k := range shown.Estimates {
		shown.Estimates[k].EValue = nil
	}
	if r.Scorecard != nil {
		underScorecard(shown.Estimates, r.Scorecard)
	}
	return &shown
}

// Gloss says in plain words what e's estimator does, to follow its name. It is empty if there is nothing to say.
func Gloss(e result.Estimate) string { return cmp.Or(e.Gloss, glosses[e.Estimator]) }

var glosses = map[string]string{
	"aiptw":      "corrects a model of the outcome with weights, so that one poor model does little harm",
	"tmle":       "is like aiptw but stays within the outcome's range",
	"outcome":    "trusts the fitted predictions, with no correction",
	"iptw":       "trusts the weights alone and is noisy",
	"hajek":      "trusts the weights alone and rescales them",
	"matching":   "compares each row with its nearest in the other arm",
	"partial":    "is a slope, after taking out what the covariates predict",
	"late":       "is the effect on those whom the instrument moves",
	"2sls":       "is the classical linear estimate",
	"difference": "adjusts for no covariates, and shows what adjusting changed",
}
