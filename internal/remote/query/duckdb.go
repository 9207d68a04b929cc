package query

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
)

// runDuckDB has the duckdb program write the rows as Parquet.
//
// The program never reads the user's text as its input, where a line could be a dot command. The text is encoded,
// and is the argument of DuckDB's query function, which takes only a single SELECT.
func runDuckDB(ctx context.Context, r request, st statement, file string) error {
	d, err := newDuck(ctx, r, filepath.Dir(file))
	if err != nil {
		return err
	}
	if err := d.checkOnlyReads(ctx, st); err != nil {
		return err
	}
	from := "FROM query(" + encoded(st.sql) + ")"
	columns, err := askDuck[struct{ Name, Type string }](ctx, d,
		"SELECT column_name AS name, column_type AS type FROM (DESCRIBE "+from+")")
	if err != nil {
		return err
	}
	// Parquet has no integers of 128 bits, and DuckDB would round them to doubles.
	exact := map[string]string{"HUGEINT": "DECIMAL(38, 0)", "UHUGEINT": "VARCHAR"}
	list := num.Map(len(columns), func(j int) string {
		if as := exact[columns[j].Type]; as != "" {
			return fmt.Sprintf("CAST(#%d AS %s) AS %s", j+1, as, quoteName(columns[j].Name))
		}
		return fmt.Sprintf("#%d", j+1)
	})
	_, err = d.execute(ctx, fmt.Sprintf("COPY (SELECT %s %s) TO %s (FORMAT parquet)",
		strings.Join(list, ", "), from, quoteText(file)))
	return err
}

// A duck runs the duckdb program with its settings locked.
type duck struct {
	program  string
	args     []string
	folder   string
	settings string
}

func newDuck(ctx context.Context, r request, scratch string) (duck, error) {
	program, err := exec.LookPath("duckdb")
	if err != nil {
		return duck{}, errors.New("this query needs the duckdb program, which is not on the PATH\n" +
			"hint: get it from https://duckdb.org/install, or with `conda install -c conda-forge duckdb-cli`")
	}
	if info, err := os.Stat(cmp.Or(r.folder, ".")); err != nil || !info.IsDir() {
		return duck{}, fault.New("there is no folder %q", r.folder).In("query_folder")
	}
	d := duck{program: program, folder: r.folder, args: []string{"-init", os.DevNull, "-batch", "-bail", "-json"}}
	if r.data != "" {
		database, err := filepath.Abs(r.data)
		if err != nil {
			return d, err
		}
		d.args = append(d.args, "-readonly", database)
	}
	for _, setting := range []string{
		"errors_as_json = true",
		"autoinstall_known_extensions = false",
		"autoload_known_extensions = false",
		"temp_directory = " + quoteText(filepath.Join(scratch, "spill")),
		"threads = " + strconv.Itoa(num.Threads(ctx)),
		"TimeZone = " + quoteText(cmp.Or(r.zone, "UTC")),
		"lock_configuration = true",
	} {
		d.settings += "SET " + setting + ";\n"
	}
	return d, nil
}

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// encoded returns an expression for text that holds none of its characters.
func encoded(text string) string {
	return "decode(from_base64('" + base64.StdEncoding.EncodeToString([]byte(text)) + "'))"
}

// execute returns what a statement prints.
func (d duck) execute(ctx context.Context, sql string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, d.program, d.args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = d.folder, strings.NewReader(d.settings+sql+";\n"), time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, explainDuckDB(exit)
	}
	return out, err
}

// askDuck decodes the rows of a statement.
func askDuck[Row any](ctx context.Context, d duck, sql string) (rows []Row, err error) {
	out, err := d.execute(ctx, sql)
	if err != nil {
		return nil, err
	}
	// Any warning comes before them.
	start := max(0, bytes.Index(out, []byte(`[{"`)))
	if err := json.NewDecoder(bytes.NewReader(out[start:])).Decode(&rows); err != nil || len(rows) == 0 {
		return nil, fmt.Errorf("the duckdb program gave an answer that is not understood: %.200q", out)
	}
	return rows, nil
}

// These functions change settings or files even from a SELECT, or run SQL that could call those.
var (
	functionName = regexp.MustCompile(`"function_name":"([^"]*)"`)
	acts         = regexp.MustCompile(`^(?i:(enable|disable)_(logging|profiling|peg_parser)|(force_)?checkpoint|` +
		`truncate_duckdb_logs|write_log|query|json_execute_serialized_sql|start_ui(_server)?)$`)
)

// checkOnlyReads has DuckDB parse the query, which runs none of it.
func (d duck) checkOnlyReads(ctx context.Context, st statement) error {
	rows, err := askDuck[struct{ Tree string }](ctx, d,
		"SELECT CAST(json_serialize_sql("+encoded(st.sql)+") AS VARCHAR) || '' AS tree")
	if err != nil {
		return err
	}
	var tree struct {
		Error    bool
		Type     string `json:"error_type"`
		Message  string `json:"error_message"`
		Position string
	}
	if err := json.Unmarshal([]byte(rows[0].Tree), &tree); err != nil {
		return fmt.Errorf("the duckdb program's parse of the query is not understood: %w", err)
	}
	position, _ := strconv.Atoi(tree.Position)
	switch {
	case tree.Error && tree.Type == "parser":
		return refused("DuckDB", tree.Message).Try("%s", st.near(position))
	case tree.Error && slices.ContainsFunc(st.tokens, func(t token) bool { return t.is("pivot") }):
		return notOnlyReading("DuckDB finds that this one does more, as a PIVOT does unless IN lists its values")
	case tree.Error:
		return notOnlyReading("DuckDB finds that this one is no SELECT")
	}
	for _, call := range functionName.FindAllStringSubmatch(rows[0].Tree, -1) {
		if acts.MatchString(call[1]) {
			return notOnlyReading(fmt.Sprintf("the function %s can do more", call[1]))
		}
	}
	return nil
}

// outside matches the failures that are no fault of the query's or the data's.
var outside = regexp.MustCompile(`^(Out of Memory|INTERNAL|FATAL|INTERRUPT|HTTP|Connection):|` +
	`Could not set lock|used by another process|No space left|Permission denied|Could not write|Input/output error`)

func explainDuckDB(exit *exec.ExitError) error {
	var failure struct {
		Type    string `json:"exception_type"`
		Message string `json:"exception_message"`
	}
	words := string(bytes.TrimSpace(exit.Stderr))
	if start := strings.Index(words, `{"exception_type"`); start >= 0 &&
		json.NewDecoder(strings.NewReader(words[start:])).Decode(&failure) == nil {
		words = failure.Type + ": " + failure.Message
	}
	switch {
	case words == "" || !exit.Exited():
		return fmt.Errorf("the duckdb program failed: %w", exit)
	case outside.MatchString(words):
		return fmt.Errorf("DuckDB failed: %s", words)
	case strings.Contains(words, "INSTALL "):
		first, _, _ := strings.Cut(words, "\n")
		return refused("DuckDB", first).Try("a query loads no extension, so it reads only local Parquet, CSV and JSON")
	case strings.Contains(words, "No files found"):
		return refused("DuckDB", words).Try("paths start from the study file's folder or, with none, the working one")
	}
	return refused("DuckDB", strings.TrimSpace(words))
}
