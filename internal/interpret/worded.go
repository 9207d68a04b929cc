package interpret

import (
	"cmp"
	"slices"

	"github.com/causal/causal/pipeline/result"
)

// Worded returns the result as it is shown.
func Worded(r *result.Result) *result.Result { return bySubject(asExperiment(r)) }

// bySubject gives an estimate that has a subject of its own, as do quantiles
// and the two effects on a time to an event, that for its outcome. Each is then a headline of its own.
func bySubject(r *result.Result) *result.Result {
	hasSubject := func(e result.Estimate) bool { return e.EffectOn != "" }
	if r.Question == nil || !slices.ContainsFunc(r.Estimates, hasSubject) {
		return r
	}
	worded, question := *r, *r.Question
	worded.Question, worded.Estimates = &question, slices.Clone(r.Estimates)
	question.Outcomes = nil
	for k, e := range r.Estimates {
		o := result.Outcome{Name: cmp.Or(e.EffectOn, e.Outcome), Rate: e.Estimand == RiskDifference}
		for _, stated := range r.Question.Outcomes {
			if stated.Name == e.Outcome {
				o.Rate, o.Log = o.Rate || stated.Rate && e.EffectOn == "", stated.Log
			}
		}
		shown := &worded.Estimates[k]
		shown.Outcome, shown.Aside = o.Name, e.Aside && e.EffectOn == ""
		if IsQuantile(e) {
			shown.By, shown.MeanControl, shown.MeanTreated = Keys(e), e.QuantileControl, e.QuantileTreated
		}
		if !slices.Contains(question.Outcomes, o) {
			question.Outcomes = append(question.Outcomes, o)
		}
	}
	return &worded
}
