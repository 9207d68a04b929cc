// Package studytest runs whole studies in the designs' tests.
package studytest

import (
	"slices"
	"testing"

	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// A Study is the text of a study file, which each run may alter by assignments as `--set` takes them.
type Study string

// Try runs the study on a table.
func (s Study) Try(t *testing.T, data *table.Table, keys ...string) (*pipeline.Output, error) {
	t.Helper()
	file, err := studyfile.Parse("study", []byte(s))
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range keys {
		if err := file.Set(key); err != nil {
			t.Fatal(err)
		}
	}
	return pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data})
}

// Run is [Study.Try] for a study that must be accepted.
func (s Study) Run(t *testing.T, data *table.Table, keys ...string) *result.Result {
	t.Helper()
	out, err := s.Try(t, data, keys...)
	if err != nil {
		t.Fatal(keys, err)
	}
	return out.Result
}

// Status returns the verdict of the named check.
func Status(r *result.Result, check string) result.Status {
	return r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == check })].Status
}
