package runfolder

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileHeldOpenStopsAWriteBeforeItChangesAnything(t *testing.T) {
	out := t.TempDir()
	must(t, Write(t.Context(), out, files(run("a"))))
	held, err := os.Open(filepath.Join(out, "report.md"))
	must(t, err)
	if Check(t.Context(), out) == nil || Write(t.Context(), out, files(run("b"))) == nil {
		t.Error("a file that is open was taken to be replaceable")
	}
	must(t, held.Close())
	expect(t, out, run("a"))
	must(t, Write(t.Context(), out, files(run("b"))))
	expect(t, out, run("b"))
}
