// Package slow keeps long simulations, and the tests of outside programs, out of a plain "go test ./...".
package slow

import (
	"flag"
	"os"
	"os/exec"
	"testing"
)

func required() bool { return os.Getenv("CAUSAL_REQUIRE_TOOLS") == "1" }

// Wanted reports whether slow tests are to run: in .ci/run, with CAUSAL_LONG set, or where -run chooses the tests.
func Wanted() bool {
	return required() || os.Getenv("CAUSAL_LONG") != "" || flag.Lookup("test.run").Value.String() != ""
}

// Test skips a test unless slow ones are [Wanted].
func Test(t *testing.T) {
	t.Helper()
	if !Wanted() {
		t.Skip("slow: name it with -run, or use .ci/run")
	}
}

// Tool marks a test as slow, and returns the path of a program that it needs.
// Without the program the test is skipped, but in .ci/run it fails.
func Tool(t *testing.T, name string) string {
	t.Helper()
	Test(t)
	path, err := exec.LookPath(name)
	if err != nil && required() {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}
