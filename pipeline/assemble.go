package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// identify describes the columns read. Its hash depends on their names and
// values, and not on their order or the file's format.
func identify(ctx context.Context, t *table.Table) (result.Data, error) {
	columns := t.Columns()
	slices.SortFunc(columns, func(a, b *table.Column) int { return cmp.Compare(a.Name(), b.Name()) })
	data := result.Data{RowsRead: t.Len(), Columns: make([]result.Column, len(columns))}
	err := num.For(ctx, len(columns), func(_ context.Context, j int) error {
		c := columns[j]
		hash := c.Hash()
		data.Columns[j] = result.Column{Name: c.Name(), Type: string(c.Kind()), Missing: c.Missing(), Hash: hex.EncodeToString(hash[:])}
		return nil
	})
	whole := sha256.New()
	for _, c := range data.Columns {
		fmt.Fprintf(whole, "%q %s\n", c.Name, c.Hash)
	}
	data.Hash = hex.EncodeToString(whole.Sum(nil))
	return data, err
}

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
