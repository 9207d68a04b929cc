package chromium

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A watcher that sees nothing would pass every page.
func TestEveryKindOfProblemIsSeen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bad.html")
	page := `<!doctype html><script>console.error("oops")</script><img src="missing.png">
		<p style="width:900px"><a href="#nowhere">x</a>
		<svg role="img" width="100" height="40"><text y="20">one</text>
		<text y="22">a label that is far too long</text></svg>`
	if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(Start(t).Problems(path, 390), "\n")
	for _, want := range []string{
		"oops", "request: file:", "sideways scroll", "dead link", "label cut off", "labels collide",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q among\n%s", want, got)
		}
	}
}
