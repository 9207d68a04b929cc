package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/causal/causal/internal/chromium"
)

func TestEveryDemoIsQuietOfflineAndFitsAPhone(t *testing.T) {
	browser, dir := chromium.Start(t), t.TempDir()
	check := func(name string, args ...string) string {
		var log strings.Builder
		out := filepath.Join(dir, name)
		if code := execute(t.Context(), &console{out: io.Discard, err: &log}, append(args, "--out", out)); code != 0 {
			t.Fatalf("%s exits %d:\n%s", name, code, &log)
		}
		for _, width := range []int{390, 1280} {
			for _, problem := range browser.Problems(filepath.Join(out, "report.html"), width) {
				t.Errorf("%s at %d px: %s", name, width, problem)
			}
		}
		return out
	}
	var runs []string
	for _, name := range datasetNames() {
		runs = append(runs, check(name, "demo", name, "--no-cache"))
	}
	check("comparison", "compare", runs[0], runs[len(runs)-1])
}
