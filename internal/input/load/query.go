package load

import (
	"context"
	"io/fs"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/spec"
)

// QueryResult is what messages call the rows of a query.
const QueryResult = "the query's result"

// An Answer is the rows that a study's query gave.
type Answer struct {
	Files fs.FS // holds them as the one file QueryResult
	Notes []string
}

// A Querier answers a study's query. Asked again, it gives the same rows.
type Querier func(context.Context, spec.Spec) (Answer, error)

type querierKey struct{}

// WithQuerier returns a context on which studies with a query can be read.
// Only the command has one, so that a program which uses the library builds no database's driver.
func WithQuerier(ctx context.Context, q Querier) context.Context {
	return context.WithValue(ctx, querierKey{}, q)
}

// Name returns what messages call a study's data.
func Name(s spec.Spec) string {
	switch {
	case s.Query != "":
		return QueryResult
	case s.Data == "-":
		return "standard input"
	}
	return s.Data
}

// A place is where a study's rows are read from.
type place struct {
	location string
	Answer
}

// locate finds a study's rows, running its query if it has one.
func locate(ctx context.Context, s spec.Spec, o Options) (place, error) {
	ask, canAsk := ctx.Value(querierKey{}).(Querier)
	switch {
	case s.Query != "" && !canAsk:
		return place{}, fault.New("the Go library runs no query").In("query").
			Try("use the command, or run the query yourself and pass its rows as the table")
	case s.Query != "":
		answer, err := ask(ctx, s)
		return place{QueryResult, answer}, err
	case s.Data == "":
		return place{}, fault.New("`data` is missing").In("data").
			Try("add `data:` with the table's path, or give --data")
	case strings.HasPrefix(s.Data, "postgres://"), strings.HasPrefix(s.Data, "postgresql://"):
		return place{}, fault.New("`data` names a database, and `query` is missing").In("data").
			Try("say which rows to read, with `query` in a study or --query 'SELECT * FROM orders'")
	case strings.Contains(s.Data, "://") && o.FS == nil:
		return place{}, fault.New("cannot read this URL").In("data").
			Try("download the data first; the command reads s3:// and postgres:// URLs, and the Go library none")
	}
	return place{s.Data, Answer{Files: o.FS}}, nil
}
