package pipeline

import (
	"slices"

	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline/result"
)

// assemble gathers all of a result but what the checks find.
func (b bound) assemble(found design.Findings) *result.Result {
	s, portable := found.Study, b.study.Spec
	portable.Data = "" // The same data gives the same result wherever it lies.
	r := &result.Result{
		Format: result.Format, Title: s.Spec.Title, Question: design.Question(b.design, b.study, found.Analysis),
		Data: b.describe(s), Estimates: found.Estimates, Nuisance: listed(found.Fits), Instrument: found.Instrument, TrendBreaks: found.TrendBreaks,
		Experiment: found.Experiment, Answer: found.Answer,
		Checks: []result.Check{}, Placebos: []result.Placebo{}, Sensitivity: []result.Sensitivity{},
		Notes: listed(b.notes, s.Notes, found.Notes), Sections: listed(found.Sections), Study: string(studyfile.Marshal(portable)),
	}
	if r.Title == "" {
		r.Title = design.Title(r.Question)
	}
	return r
}

// describe completes the description of the data with what the study made of it.
func (b bound) describe(s design.Study) result.Data {
	data := b.data
	data.RowsUsed, data.Arms = s.Rows().Len(), s.CountArms(nil)
	data.Covariates, data.Dropped = listed(s.Spec.Covariates), listed(s.Dropped)
	if s.Panel != nil {
		data.Arms = s.Panel.Counts()
	}
	if s.Long != nil {
		data.Units = s.Len()
	}
	data.Clusters = len(slices.Compact(slices.Sorted(slices.Values(s.Clusters))))
	return data
}

// listed joins lists into one that JSON holds as [] when it is empty.
func listed[T any](lists ...[]T) []T { return append([]T{}, slices.Concat(lists...)...) }
