//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/pipeline/result"
)

const shopStudy = `
read: {zone: Europe/Berlin}
derive: {day: day(seen)}
treatment: arm
outcome: spend
covariates: [earlier, country, day]
id: id
learners: linear
placebo: false
sensitivity: false
`

const shopQuery = `query: |
  SELECT u.id, arm, earlier, country, seen, round(coalesce(sum(amount), 0), 2) AS spend -- no orders; no spend
  FROM %s AS u LEFT JOIN %s AS o ON o.id = u.id
  GROUP BY u.id, arm, earlier, country, seen
  ORDER BY u.id;
`

func saveStudy(t *testing.T, s study, keys string) {
	t.Helper()
	must(t, os.WriteFile(s.path("study.yaml"), []byte(keys+shopStudy), 0o666))
}

// expectJoinedEstimate requires of a query the estimates of the joined file, also when its saved study runs again.
func expectJoinedEstimate(t *testing.T, s study, keys string) {
	t.Helper()
	_, joined := shop()
	must(t, os.WriteFile(s.path("joined.jsonl"), []byte(joined), 0o666))
	saveStudy(t, s, "data: joined.jsonl")
	s.run(t, "file").exits(t, 0)
	saveStudy(t, s, keys)
	s.run(t, "query").exits(t, 0)
	causal(t, "run", s.path("query/study.yaml"), "--out", s.path("again")).exits(t, 0)
	s.expectSameResults(t, "query", "again")

	var file, query struct {
		Estimates json.RawMessage
		Data      result.Data
	}
	results := readFile(t, s.path("query/results.json"))
	must(t, json.Unmarshal(readFile(t, s.path("file/results.json")), &file))
	must(t, json.Unmarshal(results, &query))
	if !slices.Equal(file.Data.Columns, query.Data.Columns) {
		t.Errorf("the query gave the columns %.8v\nand the file %.8v", query.Data.Columns, file.Data.Columns)
	}
	if len(file.Estimates) < 100 || string(file.Estimates) != string(query.Estimates) {
		t.Errorf("the query gave %.400s\nand the file %.400s", query.Estimates, file.Estimates)
	}
	if strings.Contains(string(results), "Order them") {
		t.Error("the run says to order rows that are in order")
	}
}

func inspect(t *testing.T, data, query string, flags ...string) *process {
	t.Helper()
	return causal(t, append([]string{"inspect", data, "--query", query}, flags...)...)
}

func (p *process) prints(t *testing.T, texts ...string) {
	t.Helper()
	printed := strings.Join(strings.Fields(p.exits(t, 0).stdout.String()), " ")
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			t.Errorf("%v did not print %q:\n%s", p.cmd.Args[1:], text, &p.stdout)
		}
	}
}

// expectOnlyReading tries the wrong queries that all engines share, and an engine's own, in which FILE is a new file.
func expectOnlyReading(t *testing.T, data, folder string, own ...string) {
	t.Helper()
	file := filepath.Join(folder, "written")
	for _, query := range append(own, "DELETE FROM orders RETURNING id", "SELECT 1; DROP TABLE users") {
		inspect(t, data, strings.ReplaceAll(query, "FILE", file)).exits(t, 2)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a query wrote a file")
	}
	inspect(t, data, `SELECT "amuont" FROM orders`).exits(t, 2, "refused the query", "amuont")
	inspect(t, data, "SELECT * FROM users").prints(t, "300 rows", "has no ORDER BY")
	inspect(t, data, "SELECT * FROM orders ORDER BY id").prints(t, "may leave ties")
}

// expectInterruptible stops an endless query once it has begun, and requires that it leaves no file behind.
func expectInterruptible(t *testing.T, data, query string, begun func(temporary string) bool) {
	t.Helper()
	temporary := t.TempDir()
	p := start(t, "env", "TMPDIR="+temporary, binary(t), "inspect", data, "--query", query)
	eventually(func() bool { return p.ended() || begun(temporary) })
	must(t, p.cmd.Process.Signal(syscall.SIGINT))
	p.exits(t, 130)
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the query left %v", left)
	}
}

func hasRows(temporary string) bool {
	found, _ := filepath.Glob(filepath.Join(temporary, "*", "rows"))
	return found != nil
}

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i = 1"

func TestAQueryOnSQLite(t *testing.T) {
	t.Parallel()
	slow.Test(t)
	s := study(t.TempDir())
	statements, _ := shop()
	data := s.path("shop #1.db")
	onSQLite(t, data, statements)
	before := readFile(t, data)
	expectJoinedEstimate(t, s, "data: 'shop #1.db'\n"+fmt.Sprintf(shopQuery, "users", "orders"))
	expectOnlyReading(t, data, string(s), "VACUUM INTO 'FILE'", "ATTACH 'FILE' AS other", "SELECT ?")
	inspect(t, data, "VALUES ('1.5', 'NA', 1), ('', 'DE', 2.5), ('2', NULL, '3')").
		prints(t, "column1 number 1 1.5 to 2", "column2 category 1 2 levels", "column3 number 0 1 to 3")
	expectInterruptible(t, data, endless, hasRows)
	if string(readFile(t, data)) != string(before) {
		t.Error("the database has changed")
	}
}

func TestAQueryOnDuckDB(t *testing.T) {
	t.Parallel()
	duckdb, s := slow.Tool(t, "duckdb"), study(t.TempDir())
	statements, _ := shop()
	data := s.path("shop.duckdb")
	start(t, duckdb, data, "-c", statements+fmt.Sprintf("COPY users TO '%s'; COPY orders TO '%s'",
		s.path("users.parquet"), s.path("orders.csv"))).exits(t, 0)
	before := readFile(t, data)
	expectJoinedEstimate(t, s, fmt.Sprintf(shopQuery, "'users.parquet'", "'orders.csv'"))
	expectJoinedEstimate(t, s, "data: shop.duckdb\n"+fmt.Sprintf(shopQuery, "'users.parquet'", "orders"))
	expectOnlyReading(t, data, string(s), "COPY users TO 'FILE'", "ATTACH 'FILE' (READ_WRITE)", "LOAD json",
		".output FILE", "SELECT 1\n.output FILE\n", "FROM enable_logging(storage = 'file', storage_path = 'FILE')")
	inspect(t, data, "SELECT DISTINCT id::HUGEINT * 4 AS id FROM users ORDER BY id", "--categorical", "id").
		prints(t, "300 rows")
	expectInterruptible(t, data, endless, hasRows)
	start(t, "env", "PATH=", binary(t), "inspect", "--query", "SELECT 1").exits(t, 1, "duckdb.org/install")
	if string(readFile(t, data)) != string(before) {
		t.Error("the database has changed")
	}
}

func TestAQueryOnPostgreSQL(t *testing.T) {
	url, folder := startPostgres(t)
	t.Setenv("PGPASSWORD", password) // for the saved study
	s := study(t.TempDir())
	statements, _ := shop()
	onPostgres(t, url, statements+"CREATE TYPE mood AS ENUM ('calm'); SELECT lo_from_bytea(7, 'x')")
	expectJoinedEstimate(t, s, "data: "+url+"?password="+password+"\n"+fmt.Sprintf(shopQuery, "users", "orders"))
	expectOnlyReading(t, url, folder, "COPY users TO 'FILE'", "SELECT lo_export(7, 'FILE')", "SELECT 1 INTO copied",
		"WITH gone AS (DELETE FROM users RETURNING id) SELECT * FROM gone", "SELECT 1 / (id % 2) FROM users")
	inspect(t, url, `SELECT true AS b, 0.3::real AS r, 1 / 8.0 AS n, 'NaN'::numeric AS nan, 'calm'::mood AS m,
		date '1999-12-31' AS d, 'infinity'::date AS never, timestamp '2024-03-01 10:00' AS at, ARRAY[1] AS list`).
		prints(t, "b binary 0", "r number 0 always 0.3", "n number 0 always 0.125", "nan number 1", "m category 0",
			"d date 0 1999-12-31", "never number 1", "at date 0 2024-03-01 10:00:00", "list unsupported")

	running := func() string {
		return onPostgres(t, url, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
	}
	expectInterruptible(t, url, "SELECT pg_sleep(3600)", func(string) bool { return running() == "1" })
	if !eventually(func() bool { return running() == "0" }) {
		t.Error("the query goes on after the interrupt")
	}

	closed := "postgres://ann:" + password + "@127.0.0.1:" + freePort() + "/shop"
	for _, p := range []*process{
		inspect(t, closed, "SELECT 1", "--log-format", "json").exits(t, 1, "cannot reach PostgreSQL"),
		inspect(t, strings.Replace(url, password, password+"2", 1), "SELECT 1").exits(t, 1, "authentication failed"),
		inspect(t, url+"?statement_timeout=200", "SELECT pg_sleep(3600)").exits(t, 1, "timeout"),
		inspect(t, url+"x", "SELECT 1").exits(t, 2, "does not exist"),
		inspect(t, url+"?sslmode=maybe", "SELECT 1").exits(t, 2, "sslmode"),
		causal(t, "run", url).exits(t, 2),
		causal(t, "plan", s.path("study.yaml")).exits(t, 0),
		causal(t, "init", url, "--query", "SELECT * FROM users", "--out", "-").exits(t, 0),
		causal(t, "decide", "policy", s.path("study.yaml"), "--out", s.path("rule")).exits(t, 0),
	} {
		if said := p.stdout.String() + p.stderr.String(); strings.Contains(said, password) {
			t.Errorf("%s shows the password:\n%s", p.cmd.Args[1], said)
		}
	}
	must(t, filepath.WalkDir(string(s), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != s.path("study.yaml") &&
			strings.Contains(string(readFile(t, path)), password) {
			t.Errorf("%s holds the password", path)
		}
		return err
	}))
}
