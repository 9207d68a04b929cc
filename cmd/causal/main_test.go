package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/causal/causal/internal/dev/slow"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"causal": main})
}

// TestScripts runs the command as a user would, from each script in testdata/script.
func TestScripts(t *testing.T) {
	shared := os.Getenv("CAUSAL_SHARED")
	scripts, err := filepath.Glob(filepath.Join("testdata", "script", "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	if !slow.Wanted() {
		quick := []string{"bad_study.txtar", "checks.txtar", "demo.txtar", "first_study.txtar"}
		scripts = slices.DeleteFunc(scripts, func(s string) bool { return !slices.Contains(quick, filepath.Base(s)) })
	}
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SHARED", shared)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("CAUSAL_CACHE", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			env.Defer(func() { checkFolders(t, env.WorkDir) })
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "shared" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return shared != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "windows1252": windows1252},
	})
}

// exits runs a program and requires its exit code: exits 2 causal run bad.yaml.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}
