package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// With _dqs off, a mistyped "column" is an error, where SQLite would take it for a string.
const sqliteOptions = "mode=ro&_defensive=1&_dqs=0&_pragma=busy_timeout(30000)&_pragma=query_only(1)"

// runSQLite opens the file read-only, and lets SQLite's authorizer pass nothing but reading.
func runSQLite(ctx context.Context, r request, st statement, file string) error {
	path, err := filepath.Abs(r.data)
	if err != nil {
		return err
	}
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}).String())
	if err != nil {
		return err
	}
	// The driver can be interrupted only until the first row, so the search for a later one is not waited for.
	done := make(chan error, 1)
	go func() {
		err := copySQLite(ctx, db, st, file)
		db.Close()
		done <- err
	}()
	select {
	case err := <-done:
		return explainSQLite(err, r.data)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// sqliteConn is what the driver's connections offer beyond database/sql.
type sqliteConn interface {
	sqlite.AuthorizerRegisterer
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

func onlyReads(action sqlite.AuthorizerActionCode, _, _, _, _ string) sqlite.AuthorizerReturnCode {
	switch action {
	case sqlite.AuthSelect, sqlite.AuthRead, sqlite.AuthFunction, sqlite.AuthRecursive:
		return sqlite.AuthorizerOK
	default:
		return sqlite.AuthorizerDeny
	}
}

func copySQLite(ctx context.Context, db *sql.DB, st statement, file string) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var columns []sqlite.ColumnInfo
	err = conn.Raw(func(driver any) error {
		if err := driver.(sqliteConn).RegisterAuthorizer(onlyReads); err != nil {
			return err
		}
		columns, err = driver.(sqliteConn).ColumnInfo(st.sql)
		return err
	})
	if err != nil {
		return err
	}
	if len(columns) == 0 {
		return notOnlyReading("this one returns no columns")
	}
	// A plus sign changes no value, but keeps the driver from parsing a DATETIME and losing whether it has a zone.
	names := num.Map(len(columns), func(j int) string { return "c" + strconv.Itoa(j) })
	rows, err := conn.QueryContext(ctx, fmt.Sprintf("WITH causal_rows(%s) AS (%s\n) SELECT +%s FROM causal_rows",
		strings.Join(names, ", "), st.sql, strings.Join(names, ", +")))
	if err != nil {
		return err
	}
	defer rows.Close()
	fields := num.Map(len(columns), func(j int) arrow.Field { return spelled(columns[j].Name, "any") })
	cells := make([]sqliteCell, len(columns))
	targets := num.Map(len(cells), func(j int) any { return &cells[j] })
	return writeRows(file, fields, func(into []array.Builder) (bytes int, more bool, err error) {
		if !rows.Next() {
			return 0, false, rows.Err()
		}
		err = rows.Scan(targets...)
		for j, c := range cells {
			into[j].(*array.StringBuilder).BinaryBuilder.Append(c.text)
			bytes += len(c.text)
		}
		return bytes, true, err
	})
}

// A sqliteCell is a value of any type as text, which is empty for NULL.
type sqliteCell struct{ text []byte }

func (c *sqliteCell) Scan(value any) error {
	c.text = c.text[:0]
	switch value := value.(type) {
	case int64:
		c.text = strconv.AppendInt(c.text, value, 10)
	case float64:
		c.text = strconv.AppendFloat(c.text, value, 'f', -1, 64)
	case string:
		c.text = append(c.text, value...)
	case []byte:
		c.text = fmt.Appendf(c.text, "x'%x'", value)
	case time.Time:
		c.text = value.AppendFormat(c.text, time.RFC3339Nano)
	}
	return nil
}

func explainSQLite(err error, data string) error {
	failure, isSQLite := errors.AsType[*sqlite.Error](err)
	if !isSQLite && err != nil && strings.HasPrefix(err.Error(), "missing ") { // The driver's word for an argument.
		return hasParameter()
	} else if !isSQLite {
		return err
	}
	words := strings.TrimSuffix(failure.Error(), fmt.Sprintf(" (%d)", failure.Code()))
	switch failure.Code() & 0xff {
	case codes.SQLITE_AUTH:
		return notOnlyReading("SQLite finds that this one does more")
	case codes.SQLITE_ERROR, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG, codes.SQLITE_RANGE:
		return refused("SQLite", strings.TrimPrefix(words, "SQL logic error: "))
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return fault.New("the database is damaged (%s)", words).At("%s", data).Try("copy or export it again")
	}
	return fmt.Errorf("reading %s: %w", data, err)
}
