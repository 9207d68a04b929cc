package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/causal/causal/datasets"
	"github.com/causal/causal/internal/dev/chromium"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/reports"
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

func TestThePageDoesNotGrowWithTheRows(t *testing.T) {
	d, size := datasets.All()[0], map[int]int{}
	file, err := studyfile.Parse(d.Name, []byte("data: given\nlearners: linear\n"+d.Study))
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range []int{1000, 10_000} {
		data, _, err := d.Simulate(rows, 1)
		if err != nil {
			t.Fatal(err)
		}
		out, err := pipeline.Run(t.Context(), file.Spec, pipeline.Options{Table: data})
		if err != nil {
			t.Fatal(err)
		}
		files, err := reports.Render(out.Result)
		if err != nil {
			t.Fatal(err)
		}
		size[rows] = len(files[0].Data)
	}
	if size[10_000] > size[1000]*11/10 {
		t.Errorf("report.html has these bytes, by rows: %v", size)
	}
}
