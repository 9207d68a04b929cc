package pipeline

import (
	"cmp"
	"slices"

	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// assemble gathers all of a result but what the checks find.
func (b bound) assemble(found study.Findings) *result.Result {
	s, r := found.Study, found.Result // It holds the design's own fields.
	r.Format, r.Study = result.Format, portable(b.study.Spec)
	r.Question = study.Question(b.study, found.Analysis)
	r.Title = cmp.Or(s.Spec.Title, study.Title(r.Question))
	r.Data, r.Estimates, r.Nuisance = b.describe(s), listed(found.Estimates, r.Estimates), listed(found.Fits)
	r.Checks, r.Placebos, r.Sensitivity = []result.Check{}, []result.Placebo{}, []result.Sensitivity{}
	r.Notes, r.Sections = listed(b.notes, s.Notes, found.Notes), listed(found.Sections)
	return &r
}

// portable writes a study without its data's location: the same data gives the same result wherever it lies.
func portable(s spec.Spec) string {
	s.Data, s.QueryFolder = "", ""
	return string(studyfile.Marshal(s))
}

// describe completes the description of the data with what the study made of it.
func (b bound) describe(s study.Study) result.Data {
	data := b.data
	data.RowsUsed, data.Arms = s.Count(), s.CountArms(nil)
	data.Covariates, data.Dropped = listed(s.Spec.Covariates), listed(s.Dropped)
	if s.Design.CountArms != nil {
		data.Arms = s.Design.CountArms(s)
	}
	if s.Long != nil {
		data.Units = s.Len()
	}
	switch {
	case s.Clusters == nil:
	case s.Tally != nil:
		data.Clusters = s.Tally.Sums().Independent(0)
	case s.Census == nil:
		data.Clusters = absorb.Numbered(s.Clusters).Seen()
	}
	return data
}

// listed joins lists into one that JSON holds as [] when it is empty.
func listed[T any](lists ...[]T) []T { return append([]T{}, slices.Concat(lists...)...) }
