// Package query runs a study's SQL on PostgreSQL, SQLite or DuckDB.
//
// The rows are streamed to a temporary Arrow or Parquet file, which is then read as any other. So a query runs
// once however often its rows are read, and its columns are judged by the same rules as a file's.
package query

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/waiting"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/pipeline/spec"
)

// A request is all that decides a query's rows.
type request struct {
	data, sql string
	folder    string // where its paths start
	zone      string
}

// An engine is one kind of database.
type engine struct {
	dialect dialect
	// run writes the rows to a file in an empty folder.
	run func(ctx context.Context, r request, st statement, file string) error
}

// A Runner runs queries, and keeps their rows until it is closed. The zero Runner is ready.
type Runner struct {
	mu      sync.Mutex
	answers map[request]load.Answer
	spools  []*spool
}

// Answer is a [load.Querier].
func (q *Runner) Answer(ctx context.Context, s spec.Spec) (load.Answer, error) {
	if err := checkKeys(s.Read); err != nil {
		return load.Answer{}, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	r := request{data: s.Data, sql: s.Query, folder: s.QueryFolder, zone: s.Read.Zone}
	if answer, known := q.answers[r]; known {
		return answer, nil
	}
	e, err := engineOf(r.data)
	if err != nil {
		return load.Answer{}, err
	}
	st, err := parse(r.sql, e.dialect)
	if err != nil {
		return load.Answer{}, err
	}
	defer waiting.SayAfter(ctx, time.Minute, "the query has been running for a minute")()
	rows, err := fill(func(file string) error { return e.run(ctx, r, st, file) })
	if err != nil {
		return load.Answer{}, cmp.Or(ctx.Err(), err)
	}
	q.spools = append(q.spools, rows)
	answer := load.Answer{Files: rows, Notes: orderNotes(ctx, st, rows)}
	if q.answers == nil {
		q.answers = map[request]load.Answer{}
	}
	q.answers[r] = answer
	return answer, nil
}

// Close discards the rows.
func (q *Runner) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, rows := range q.spools {
		rows.discard()
	}
	q.answers, q.spools = nil, nil
}

// checkKeys refuses the settings that a query cannot use.
func checkKeys(r spec.Read) error {
	if r.Format != "" || r.Separator != "" || r.Encoding != "" || r.Sheet != "" || r.HeaderRow != 0 {
		return fault.New("a format, separator, encoding, sheet or header row does not apply to a query").In("read").
			Try("leave it out; DuckDB takes such settings in the query, as in read_csv('orders.csv', delim = ';')")
	}
	if _, err := time.LoadLocation(r.Zone); err != nil || r.Zone == "Local" {
		return fault.New("there is no time zone %q", r.Zone).In("read.zone").Try("write it as in Europe/Berlin")
	}
	return nil
}

var (
	postgres = engine{dialect{dollars: true}, runPostgres}
	duckDB   = engine{dialect{dollars: true}, runDuckDB}
	sqLite   = engine{dialect{brackets: true}, runSQLite}
)

// engineOf tells a database by its URL, or by the first bytes of its file.
func engineOf(data string) (engine, error) {
	scheme, _, isURL := strings.Cut(data, "://")
	switch {
	case data == "":
		return duckDB, nil
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		return postgres, nil
	case isURL || data == "-":
		return engine{}, fault.New("a query cannot be run on this source").In("data").
			Try("give a postgres:// URL, or the path of a SQLite or DuckDB file on this machine")
	}
	var head []byte
	info, err := os.Stat(data)
	if err == nil && info.Mode().IsRegular() {
		head, err = headOf(data)
	}
	switch {
	case fault.Absent(err):
		return engine{}, fault.New("there is no database %q", data).In("data").Try("%s", overFiles)
	case err != nil:
		return engine{}, err
	case bytes.HasPrefix(head, []byte("SQLite format 3\x00")):
		return sqLite, nil
	case len(head) >= 12 && string(head[8:12]) == "DUCK":
		return duckDB, nil
	}
	return engine{}, fault.New("%q is not a SQLite or DuckDB database", data).In("data").Try("%s", overFiles)
}

const overFiles = "to query files, leave `data` out and name them in the query, as in FROM 'orders.parquet'"

func headOf(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 16))
}

// refused is the error for a query that an engine found wrong, in the engine's words.
func refused(by, words string) *fault.Error {
	return fault.New("%s refused the query: %s", by, words).In("query")
}

// notOnlyReading is the error for a query that does, or may do, more than read.
func notOnlyReading(why string) error {
	return fault.New("a query must be one statement that only reads, but %s", why).In("query").
		Try("write one SELECT, with any earlier steps in a WITH clause")
}

func hasParameter() error {
	return fault.New("the query has a parameter, such as ? or $1").In("query").Try("write its value in its place")
}
