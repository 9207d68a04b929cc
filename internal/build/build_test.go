package build

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheIDIsTheOneThatTheGoToolReads(t *testing.T) {
	self, _ := os.Executable()
	want, err := exec.Command("go", "tool", "buildid", self).Output()
	if err != nil {
		t.Skip(err)
	}
	if got := string(executableID()); got != strings.TrimSpace(string(want)) {
		t.Errorf("build ID %q, want %q", got, want)
	}
}

func TestWithoutABuildIDTheLastByteCounts(t *testing.T) {
	padding := strings.Repeat("x", 100_000)
	a, _ := readID(strings.NewReader(padding + "a"))
	b, _ := readID(strings.NewReader(padding + "b"))
	if string(a) == string(b) {
		t.Error("two programs have one identity")
	}
}
