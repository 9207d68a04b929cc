//go:build unix

package integration

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/remote/s3"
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
	delete(got, ".causal/objects.json")
	if !maps.Equal(got, want) {
		t.Errorf("%s holds\n%v, want\n%v", url, got, want)
	}
}

func TestRunsToOnePrefixNeverMixNorTouchOtherObjects(t *testing.T) {
	url := needS3(t)
	t.Parallel()
	must(t, upload(t.Context(), url+"/plots/mine.svg", "mine"))
	out := open(t, url)
	must(t, out.Check(t.Context()))
	must(t, num.Each(t.Context(), 5, 5, func(ctx context.Context, id int) error {
		return out.Write(ctx, asFiles(artifacts(fmt.Sprint(id))))
	}))
	last, err := out.Read(t.Context(), "results.json")
	must(t, err)
	want := artifacts(string(last))
	want["plots/mine.svg"] = "mine"
	expectObjects(t, url, want)

	want["report.md"] = "drawn again"
	redrawn, moves := asFiles(map[string]string{"report.md": want["report.md"]}), ""
	moved := func(from, to string) { moves += from + " to " + to }
	must(t, out.Update(t.Context(), redrawn, moved))
	expectObjects(t, url, want)

	want["report.md"] = "my own words"
	must(t, upload(t.Context(), url+"/report.md", want["report.md"]))
	for _, err := range []error{out.Check(t.Context()), out.Write(t.Context(), asFiles(artifacts("next")))} {
		if !errors.Is(err, fault.ErrInput) {
			t.Errorf("writing over the user's object: %v", err)
		}
	}
	expectObjects(t, url, want)

	must(t, out.Update(t.Context(), redrawn, moved))
	want["report.md"], want["report.old.md"] = "drawn again", "my own words"
	expectObjects(t, url, want)
	if moves != "report.md to report.old.md" {
		t.Errorf("moved %q", moves)
	}
}

func TestAWriteThatDiedHoldingTheLockIsFinishedByTheNextReader(t *testing.T) {
	url := needS3(t)
	t.Parallel()
	for name, contents := range map[string]string{
		".causal/lock":                "dead",
		".causal/staged/results.json": "new",
		".causal/staged/report.md":    "new",
		"report.md":                   "new",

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

func TestAStudyRunsFromS3ToS3(t *testing.T) {
	url := needS3(t)
	t.Parallel()
	const parts = 1100 // A listing gives 1,000 objects at a time.
	s, lines := newStudy(t, 2*parts, 10), rows(2*parts)
	s.run(t, "local", "--no-cache").exits(t, 0)
	must(t, num.Each(t.Context(), parts, 16, func(ctx context.Context, k int) error {
		return upload(ctx, fmt.Sprintf("%s/data/part-%d.csv", url, k), header+lines[2*k]+lines[2*k+1])
	}))
	must(t, upload(t.Context(), url+"/data/_SUCCESS", ""))

	var logs string
	for k, data := range []string{"/data", "/data/part-*.csv"} {
		run := causal(t, "run", s.path("study.yaml"), "--data", url+data, "--out", url+"/out", "--cache", url+"/cache",
			"--log-format", "json").exits(t, 0)
		out := download(t, url+"/out")
		got := parseEstimates(t, []byte(out["results.json"]))
		want := parseEstimates(t, readFile(t, s.path("local"), "results.json"))
		if got != want {
			t.Errorf("%s gave the estimates\n%s, want\n%s", data, got, want)
		}
		if got := parseFits(t, []byte(out["run.json"])); got != (fitCounts{Run: 15 * (1 - k), Cached: 15 * k}) {
			t.Errorf("fits of run %d: %+v", k, got)
		}
		if !strings.Contains(out["study.yaml"], url+data) {
			t.Errorf("study.yaml does not name %s", url+data)
		}
		logs += fmt.Sprint(out, &run.stdout, &run.stderr)
	}
	causal(t, "report", url+"/out").exits(t, 0)
	got := causal(t, "inspect", url+"/out/rows.parquet", "--json").exits(t, 0).stdout.String()
	if !strings.Contains(got, `"rows": 2200`) {
		t.Errorf("inspect of a Parquet object: %s", got)
	}

	causal(t, "inspect", url+"/absent.csv").exits(t, 2, url+"/absent.csv")
	causal(t, "inspect", "s3://no-such-bucket/data.csv").exits(t, 2, "no such bucket")
	causal(t, "run", s.path("study.yaml"), "--out", "s3://no-such-bucket/out").exits(t, 2, "no such bucket")
	s.run(t, "uncached", "--cache", "s3://no-such-bucket/cache").exits(t, 0, "warning: the cache cannot be read")
	causal(t, "inspect", url+"/data?endpoint=http://127.0.0.1:"+freePort()).exits(t, 1, "refused")
	logs += start(t, "env", "AWS_SECRET_ACCESS_KEY=wrong-"+secretKey, binary(t), "inspect", url+"/data").
		exits(t, 1, "refuses access").stderr.String()
	if strings.Contains(logs, secretKey) || strings.Contains(logs, accessKey) {
		t.Error("a key reached a log or an artifact")
	}
}

func TestAnObjectIsReadAsStoredUntilItIsReplaced(t *testing.T) {
	url := needS3(t)
	t.Parallel()
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err := io.WriteString(zipper, strings.Join(rows(5000), ""))
	must(t, errors.Join(err, zipper.Close()))
	want := map[string][]byte{"encoded": packed.Bytes(), "parts": bytes.Repeat([]byte("1,2\n"), 6<<18)}
	for name, options := range map[string]minio.PutObjectOptions{
		"encoded": {ContentEncoding: "gzip"}, "parts": {PartSize: 5 << 20},
	} {
		data, key := want[name], objectKey(url)+"/"+name
		_, err := s3Client.PutObject(t.Context(), bucket, key, bytes.NewReader(data), int64(len(data)), options)
		must(t, err)
		files := open(t, url).Files(t.Context())
		_, err = files.ReadDir(objectKey(url))
		must(t, err)
		got, err := fs.ReadFile(files, key)
		if !bytes.Equal(got, data) {
			t.Errorf("%s: read %d bytes of %d: %v", name, len(got), len(data), err)
		}
		file, err := open(t, url).Files(t.Context()).Open(key)
		must(t, errors.Join(err, upload(t.Context(), url+"/"+name, "new")))
		_, err = io.ReadAll(file)
		if err == nil || !strings.Contains(err.Error(), "changed while it was read") {
			t.Errorf("%s, once replaced: %v", name, err)
		}
	}
}

func parseEstimates(t *testing.T, results []byte) string {
	t.Helper()
	var parsed struct{ Estimates json.RawMessage }
	must(t, json.Unmarshal(results, &parsed))
	return string(parsed.Estimates)
}
