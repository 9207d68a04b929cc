package interpret

import (
	"cmp"

	"github.com/causal/causal/pipeline/result"
)

// AsVariant keeps as much of a result as is needed to read its estimates.
func AsVariant(name string, r *result.Result) result.Variant {
	v := result.Variant{
		Name: name, Question: r.Question, Data: r.Data, Estimates: r.Estimates, Instrument: r.Instrument,
		Checks: r.Checks, Notes: r.Notes,
	}
	v.Data.Columns = nil
	return v
}

// OfVariant returns a variant as a result of its own.
func OfVariant(v result.Variant) *result.Result {
	return &result.Result{
		Question: cmp.Or(v.Question, &result.Question{}), Data: v.Data, Estimates: v.Estimates,
		Instrument: v.Instrument, Checks: v.Checks, Notes: v.Notes,
	}
}
