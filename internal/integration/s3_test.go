//go:build unix

package integration

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/internal/runfolder"
	"github.com/causal/causal/internal/s3"
	"github.com/causal/causal/io/store"
)

func open(t *testing.T, url string) *s3.Location {
	t.Helper()
	location, err := s3.Open(t.Context(), url)
	must(t, err)
	return location
}

func artifacts(id string) map[string]string {
	return map[string]string{"results.json": id, "report.md": id, "plots/" + id + ".svg": id}
}

func asFiles(contents map[string]string) (files []runfolder.File) {
	for name, text := range contents {
		files = append(files, runfolder.Bytes(name, []byte(text)))
	}
	return files
}

func expectObjects(t *testing.T, url string, want map[string]string) {
	t.Helper()
	got := download(t, url)
	if delete(got, ".causal/objects.json"); !maps.Equal(got, want) {
		t.Errorf("%s holds\n%v, want\n%v", url, got, want)
	}
}

func TestRunsToOnePrefixNeverMixNorTouchOtherObjects(t *testing.T) {
	url := needS3(t)
	t.Parallel()
	must(t, upload(t.Context(), url+"/plots/mine.svg", "mine"))
	out := open(t, url)
	must(t, out.Check(t.Context()))
	must(t, num.Each(t.Context(), 5, 5, func(ctx context.Context, id int) error { return out.Write(ctx, asFiles(artifacts(fmt.Sprint(id)))) }))
	last, err := out.Read(t.Context(), "results.json")
	must(t, err)
	want := artifacts(string(last))
	want["plots/mine.svg"] = "mine"
	expectObjects(t, url, want)

	want["report.md"] = "drawn again"
	must(t, out.Update(t.Context(), asFiles(map[string]string{"report.md": want["report.md"]})))
	expectObjects(t, url, want)

	want["report.md"] = "my own words"
	must(t, upload(t.Context(), url+"/report.md", want["report.md"]))
	for _, err := range []error{out.Check(t.Context()), out.Write(t.Context(), asFiles(artifacts("next")))} {
		if !errors.Is(err, fault.ErrInput) {
			t.Errorf("writing over the user's object: %v", err)
		}
	}
	expectObjects(t, url, want)
}

func TestAWriteThatDiedHoldingTheLockIsFinishedByTheNextReader(t *testing.T) {
	url := needS3(t)
	t.Parallel()
	for name, contents := range map[string]string{
		".causal/lock": "dead", ".causal/staged/results.json": "new", ".causal/staged/report.md": "new", "report.md": "new",
		".causal/plan.json": `{"staged": ["report.md", "results.json"], "all": ["report.md", "results.json"]}`,
	} {
		must(t, upload(t.Context(), url+"/"+name, contents))
	}
	if got, err := open(t, url).Read(t.Context(), "results.json"); string(got) != "new" {
		t.Fatalf("Read = %q, %v", got, err)
	}
	expectObjects(t, url, map[string]string{"results.json": "new", "report.md": "new"})
}

func TestACacheInS3MissesOnDamageAndDeletesOnlyItsOwn(t *testing.T) {
	url := needS3(t)
	t.Parallel()
	ctx, cache := t.Context(), open(t, url).Cache()
	must(t, upload(ctx, url+"/notes.txt", "mine"))
	for _, key := range []string{"a", "b", "c"} {
		must(t, cache.Put(ctx, key, []byte(strings.Repeat(key, 88))))
	}
	if got, err := cache.Get(ctx, "b"); string(got) != strings.Repeat("b", 88) {
		t.Errorf("Get = %q, %v", got, err)
	}
	must(t, upload(ctx, url+"/b.causal-entry", strings.Repeat("b", 100)))
	for _, key := range []string{"b", "never put"} {
		if _, err := cache.Get(ctx, key); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("Get(%q): %v", key, err)
		}
	}
	must(t, cache.Trim(ctx, 250))
	if usage, err := cache.Usage(ctx); usage != (store.Usage{Entries: 2, Bytes: 200}) {
		t.Errorf("Usage = %+v, %v", usage, err)
	}
	must(t, cache.Clear(ctx))
	expectObjects(t, url, map[string]string{"notes.txt": "mine"})
}
