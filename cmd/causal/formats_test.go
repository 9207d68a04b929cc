package main

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/causal/causal/datasets"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/pipeline/result"
)

func exitCode(t *testing.T, args ...string) (code int, log string) {
	t.Helper()
	var b strings.Builder
	return execute(t.Context(), &console{out: io.Discard, err: &b}, args), b.String()
}

func succeeds(t *testing.T, args ...string) {
	t.Helper()
	if code, log := exitCode(t, args...); code != 0 {
		t.Fatalf("causal %s exits %d:\n%s", strings.Join(args, " "), code, log)
	}
}

func contents(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decoded[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

var compiled sync.Map

// published compiles one of the published schemas, or after a # a part of one.
func published(name string) *jsonschema.Schema {
	if schema, known := compiled.Load(name); known {
		return schema.(*jsonschema.Schema)
	}
	file, part, _ := strings.Cut(name, "#")
	schema := jsonschema.NewCompiler().MustCompile(filepath.Join(root, "docs", file+".schema.json") + "#" + part)
	compiled.Store(name, schema)
	return schema
}

// violation returns how a YAML or JSON document breaks one of the published schemas, or nil.
func violation(name string, document []byte) (err error) {
	if !json.Valid(document) {
		if document, err = yaml.YAMLToJSON(document); err != nil {
			return err
		}
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return err
	}
	return published(name).Validate(value)
}

// checkFolders holds every output folder under dir to the published schemas.
func checkFolders(t *testing.T, dir string) {
	t.Helper()
	check := func(schema, path string) {
		if document, err := os.ReadFile(path); err == nil {
			if err := violation(schema, document); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == ".causal" {
			folder := filepath.Dir(path)
			check("results", filepath.Join(folder, "results.json"))
			check("study", filepath.Join(folder, "study.yaml"))
		}
		return nil
	})
}

func TestTheSchemasAcceptTheDemosAndRefuseMistakes(t *testing.T) {
	for _, d := range datasets.All() {
		if err := violation("study", []byte(d.Study)); err != nil {
			t.Errorf("%s: %v", d.Name, err)
		}
	}
	mistakes := []string{
		"tretment: a", "crossfit: {folds: 2.5}", "estimand: all", "learners: {outcome: {round: 3}}", "level: 95",
	}
	for _, wrong := range mistakes {
		if violation("study", []byte(wrong)) == nil {
			t.Errorf("the study schema accepts %q", wrong)
		}
	}
	if violation("results", []byte(`{"format": 1}`)) == nil {
		t.Error("the results schema accepts a result with nothing in it")
	}
}

// holds reports whether everything in stored is in read too.
func holds(read, stored any) bool {
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := read.(map[string]any)
		for key, value := range stored {
			if found, present := fields[key]; !present || !holds(found, value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := read.([]any)
		for k, value := range stored {
			if len(items) != len(stored) || !holds(items[k], value) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(read, stored)
}

// The folders in testdata/format1 stand for what users keep. Each was written by the release that brought its design.
func TestStoredStudiesAndRunsOfFormat1StillOpen(t *testing.T) {
	fixtures, err := os.ReadDir(filepath.Join("testdata", "format1"))
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("found %d stored studies (%v)", len(fixtures), err)
	}
	for _, fixture := range fixtures {
		name := fixture.Name()
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format1", name))); err != nil {
				t.Fatal(err)
			}
			old, stored := filepath.Join(dir, "run"), contents(t, dir, "run", "results.json")
			was := decoded[result.Result](t, stored)
			if again, err := json.Marshal(was); err != nil || !holds(decoded[any](t, again), decoded[any](t, stored)) {
				t.Errorf("part of results.json is lost in reading it (%v)", err)
			}
			succeeds(t, "report", old)

			for k, study := range []string{filepath.Join(dir, "study.yaml"), filepath.Join(old, "study.yaml")} {
				out := filepath.Join(dir, "new", string(rune('a'+k)))
				succeeds(t, "run", study, "--out", out, "--no-cache")
				succeeds(t, "compare", old, out, "--out", filepath.Join(dir, "comparison"))
				sameResults(t, decoded[result.Result](t, contents(t, out, "results.json")), was)
			}
			checkFolders(t, dir)
		})
	}
}

// The stored studies use linear learners, whose estimates differ between processors only in the last digits.
func sameResults(t *testing.T, now, was result.Result) {
	t.Helper()
	if now.Data.Hash != was.Data.Hash {
		t.Error("the same data has another hash, so compare would say that it changed")
	}
	if len(now.Estimates) != len(was.Estimates) {
		t.Fatalf("%d estimates, where there were %d", len(now.Estimates), len(was.Estimates))
	}
	for k, e := range now.Estimates {
		old := was.Estimates[k]
		if (e.VarianceMethod == "placebo" || e.VarianceMethod == "small_group") && e.StdError >= old.StdError {
			old.StdError = e.StdError // The first release understated the error of a panel's small cohorts.
		}
		tolerance := 5e-6 * float64(old.StdError)
		if !near.Equal(e.Estimate, old.Estimate, tolerance) || !near.Equal(e.StdError, old.StdError, tolerance) {
			t.Errorf("%s %v is %v ± %v, and was %v ± %v",
				e.Estimator, e.By, e.Estimate, e.StdError, old.Estimate, old.StdError)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	stored := contents(t, "testdata", "format1", "adjustment", "run", "results.json")
	newer := bytes.Replace(stored, []byte(`"format": 1`), []byte(`"format": 2`), 1)
	study := filepath.Join(dir, "study.yaml")
	files := map[string][]byte{filepath.Join(dir, "results.json"): newer, study: []byte("version: 2\n")}
	for path, data := range files {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{
		{"report", dir}, {"compare", dir, dir}, {"decide", "apply", dir, "new.csv"},
		{"run", study}, {"plan", study}, {"inspect", study}, {"decide", "policy", study},
		{
			"run", filepath.Join("testdata", "format1", "iv", "study.yaml"), "--set", "version=2",
			"--out", filepath.Join(dir, "out"), "--no-cache",
		},
	} {
		if code, log := exitCode(t, args...); code != exitInvalid || !strings.Contains(log, "upgrade") {
			t.Errorf("%v exits %d with %q, want 2 and advice to upgrade", args, code, log)
		}
	}
}
