package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/secret"
)

// runPostgres runs the query in a read-only transaction, which is never committed.
func runPostgres(ctx context.Context, r request, st statement, file string) error {
	conn, err := connect(ctx, r.data)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	return explainPostgres(copyPostgres(ctx, conn, r, st, file), st)
}

func connect(ctx context.Context, location string) (*pgconn.PgConn, error) {
	if _, certain := secret.Strip(location); !certain {
		return nil, fault.New("the URL cannot be read for certain").In("data").
			Try("write @ / ? & in a name or password as %%40 %%2F %%3F %%26, or put the password in PGPASSWORD")
	}
	config, err := pgconn.ParseConfig(location)
	if err != nil {
		why := err.Error()
		why = why[strings.LastIndex(why, "`: ")+1:] // What precedes this is the URL.
		return nil, fault.New("the URL cannot be read%s", why).In("data").
			Try("write it as in postgres://USER@HOST:5432/DATABASE, with any password in PGPASSWORD")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 30*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "causal")
	config.RuntimeParams["client_encoding"] = "UTF8"
	// An interrupt asks the server to stop the query. Only to hang up would leave it running.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Second}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	answer, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return conn, nil
	case answered && strings.HasPrefix(answer.Code, "28"):
		return nil, fmt.Errorf("PostgreSQL refused the connection: %s\nhint: the password comes from the URL, "+
			"PGPASSWORD or ~/.pgpass; no study that causal writes holds it", answer.Message)
	case answered && !mayPass(answer):
		return nil, fault.New("PostgreSQL refused the connection: %s", answer.Message).In("data")
	}
	return nil, fmt.Errorf("cannot reach PostgreSQL: %s", err.Error())
}

func copyPostgres(ctx context.Context, conn *pgconn.PgConn, r request, st statement, file string) error {
	begin := "BEGIN READ ONLY"
	if r.zone != "" {
		begin += "; SET LOCAL TimeZone = " + quoteText(r.zone)
	}
	if err := conn.Exec(ctx, begin).Close(); err != nil {
		return err
	}
	described, err := conn.Prepare(ctx, "", st.sql, nil)
	if err != nil {
		return err
	}
	if len(described.ParamOIDs) > 0 {
		return hasParameter()
	}
	if err := checkPostgres(ctx, conn, st); err != nil {
		return err
	}
	columns, err := postgresColumns(ctx, conn, described.Fields)
	if err != nil {
		return err
	}
	fields := num.Map(len(columns), func(j int) arrow.Field { return columns[j].field })
	formats := num.Map(len(columns), func(j int) int16 { return columns[j].format })
	ctx, stop := context.WithCancel(ctx)
	rows := conn.ExecParams(ctx, st.sql, nil, nil, nil, formats)
	defer rows.Close()
	defer stop() // If the disk fills, the rest of the rows are not waited for.
	return writeRows(file, fields, func(into []array.Builder) (bytes int, more bool, err error) {
		if !rows.NextRow() {
			_, err := rows.Close()
			return 0, false, err
		}
		for j, value := range rows.Values() {
			if value == nil {
				into[j].AppendNull()
			} else {
				columns[j].add(into[j], value)
			}
			bytes += len(value)
		}
		return bytes, true, nil
	})
}

// harmless matches the volatile functions that change nothing.
var harmless = regexp.MustCompile(`^(random.*|setseed|.*uuid.*|normal_rand|array_(sample|shuffle)|bernoulli|system.*|` +
	`clock_timestamp|timeofday|pg_sleep.*|pg_.*_size|pg_is_in_recovery|pg_last_.*)$`)

// checkPostgres refuses what a read-only transaction allows, and yet does more than read.
func checkPostgres(ctx context.Context, conn *pgconn.PgConn, st statement) error {
	// Only a SELECT that changes no table can be a cursor. That leaves out COPY, DO, CALL and the like.
	_, err := conn.Prepare(ctx, "", "DECLARE causal_rows CURSOR FOR "+st.sql, nil)
	if answer, answered := errors.AsType[*pgconn.PgError](err); answered && !mayPass(answer) {
		return notOnlyReading("PostgreSQL finds that this one is no plain SELECT")
	} else if err != nil {
		return err
	}
	// A function with side effects is declared volatile. Those in C, such as lo_export and dblink, can act
	// outside the transaction.
	volatile := conn.ExecParams(ctx, `SELECT p.proname FROM pg_catalog.pg_proc p
		JOIN pg_catalog.pg_language l ON l.oid = p.prolang
		WHERE p.provolatile = 'v' AND l.lanname IN ('internal', 'c')`, nil, nil, nil, nil).Read()
	calls := st.calls()
	for _, row := range volatile.Rows {
		if name := string(row[0]); slices.Contains(calls, name) && !harmless.MatchString(name) {
			return notOnlyReading(fmt.Sprintf("the function %s can do more", name))
		}
	}
	return volatile.Err
}

// mayPass reports whether an error is of a class that another try may not meet: the connection, a rollback,
// resources, a lock, an operator or a timeout, the system, a foreign server, or the server's own fault.
func mayPass(e *pgconn.PgError) bool {
	classes := []string{"08", "40", "53", "55P03", "57", "58", "72", "HV", "XX"}
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(e.Code, class) })
}

func explainPostgres(err error, st statement) error {
	answer, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil, errors.Is(err, fault.ErrInput):
		return err
	case !answered, mayPass(answer):
		return fmt.Errorf("the query failed on PostgreSQL: %w", err)
	}
	advice := []string{answer.Detail, answer.Hint}
	if answer.Position > 0 {
		advice = append(advice, st.near(int(answer.Position)-1))
	}
	return refused("PostgreSQL", answer.Message).Try("%s", strings.TrimSpace(strings.Join(advice, " ")))
}
