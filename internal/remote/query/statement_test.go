package query

import (
	"strings"
	"testing"
)

func TestOnlyASemicolonOutsideQuotesAndCommentsEndsAStatement(t *testing.T) {
	for sql, one := range map[string]bool{
		"SELECT 1; -- done\n;":                       true,
		`SELECT 'a;''b', "c;""d" /* ; /* ; */ ; */`:  true,
		`SELECT $$;$$, $x$ $$; $x$, E'\';' -- ; end`: true,
		`SELECT '\'; DROP TABLE t`:                   false,
		"SELECT 1 -- '\n; SELECT 2":                  false,
		"; SELECT 1":                                 false,
		"-- nothing":                                 false,
		"users.sql":                                  false,
	} {
		if _, err := parse(sql, postgres.dialect); (err == nil) != one {
			t.Errorf("%s: err = %v", sql, err)
		}
	}
}

func TestTheOutermostOrderNamesItsColumns(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT * FROM t ORDER BY t."ID" DESC NULLS LAST, 2 LIMIT 5`: "id day",
		"SELECT * FROM t ORDER BY day, f(id, y), id":                 "day",
		"SELECT * FROM t ORDER BY ALL":                               "id day y",
		"SELECT rank() OVER (ORDER BY id), y FROM t -- ORDER BY id":  "",
		"SELECT * FROM (SELECT * FROM t ORDER BY id) AS u":           "",
	} {
		st, err := parse(sql, duckDB.dialect)
		if got := columnsOf(st.orderBy(), []string{"id", "day", "y"}); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v, want %s", sql, got, err, want)
		}
	}
}
