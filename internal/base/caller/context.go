package caller

import (
	"context"
)

type (
	programKey    struct{}
	covariatesKey struct{}
)

// With returns a context in which p fits the learners that it supplies.
func With(ctx context.Context, p *Program) context.Context {
	return context.WithValue(ctx, programKey{}, p)
}

// From returns the context's Program, or nil.
func From(ctx context.Context) *Program {
	p, _ := ctx.Value(programKey{}).(*Program)
	return p
}

// WithCovariates records the columns that the program's estimators were written for.
// They are of a type from a higher layer.
func WithCovariates[Column any](ctx context.Context, columns []Column) context.Context {
	return context.WithValue(ctx, covariatesKey{}, columns)
}

// Covariates returns what [WithCovariates] recorded, and whether it did.
func Covariates[Column any](ctx context.Context) (columns []Column, known bool) {
	columns, known = ctx.Value(covariatesKey{}).([]Column)
	return columns, known
}
