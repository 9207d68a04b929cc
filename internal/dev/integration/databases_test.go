//go:build unix

package integration

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	_ "modernc.org/sqlite"

	"github.com/causal/causal/internal/dev/slow"
)

// The password of the throwaway PostgreSQL server's superuser.
const password = "dummy-s3cret"

// startPostgres runs a server on loopback until the test ends. It returns its URL, and a folder that it may write to.
func startPostgres(t *testing.T) (url, folder string) {
	t.Helper()
	initdb, pgctl := slow.Tool(t, "initdb"), slow.Tool(t, "pg_ctl")
	folder, err := os.MkdirTemp("", "causal-postgres-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	must(t, os.WriteFile(filepath.Join(folder, "password"), []byte(password), 0o644))
	var as syscall.SysProcAttr
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		must(t, os.Chown(folder, uid, gid))
		as.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	run := func(program string, args ...string) {
		cmd := exec.Command(program, append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr = folder, &as
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v (under root, the user nobody must be able to run it)\n%s", err, out)
		}
	}
	port := freePort()
	run(initdb, "-U", "ann", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	run(pgctl, "start", "-w", "-l", "log", "-o",
		"-h 127.0.0.1 -k '' -c fsync=off -c timezone=Asia/Tokyo -c datestyle=German -c extra_float_digits=-5 -p "+port)
	t.Cleanup(func() { run(pgctl, "stop", "-m", "immediate") })
	return "postgres://ann:" + password + "@127.0.0.1:" + port + "/postgres", folder
}

// onPostgres runs statements, and returns the first value of the last.
func onPostgres(t *testing.T, url, statements string) string {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(context.Background())
	results, err := conn.Exec(t.Context(), statements).ReadAll()
	must(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func onSQLite(t *testing.T, file, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", file)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	must(t, err)
}

// shop returns SQL that makes users and their orders on any engine, and the same joined by hand as JSON lines.
// Its IDs differ only beyond a float's digits, and its times are on two days by Berlin's clocks but one by UTC.
func shop() (statements, joined string) {
	random := rand.New(rand.NewPCG(3, 4))
	var users, orders []string
	for i := range 300 {
		id, arm, before := 1<<60+i, i%2, fmt.Sprintf("%.2f", 20*random.Float64())
		if i%11 == 0 {
			before = "null"
		}
		country, seen := []string{"FR", "DE", "US"}[i%3], fmt.Sprintf("2024-03-01 %d:30:00+00:00", 19+i%5)
		users = append(users, fmt.Sprintf("(%d, %d, %s, '%s', '%s')", id, arm, before, country, seen))
		cents := 0
		for range random.IntN(3 + arm) {
			amount := random.IntN(5000)
			cents += amount
			orders = append(orders, fmt.Sprintf("(%d, %.2f)", id, float64(amount)/100))
		}
		joined += fmt.Sprintf(`{"id":%d,"arm":%d,"earlier":%s,"country":%q,"seen":%q,"spend":%.2f}`+"\n",
			id, arm, before, country, seen, float64(cents)/100)
	}
	random.Shuffle(len(users), func(i, j int) { users[i], users[j] = users[j], users[i] })
	return `CREATE TABLE users (id BIGINT, arm INTEGER, earlier DECIMAL(6, 2), country TEXT, seen TIMESTAMPTZ);
		CREATE TABLE orders (id BIGINT, amount DECIMAL(8, 2));
		INSERT INTO users VALUES ` + strings.Join(users, ", ") + `;
		INSERT INTO orders VALUES ` + strings.Join(orders, ", ") + ";", joined
}
