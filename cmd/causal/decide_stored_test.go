package main

import (
	"bytes"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/command/schema"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/pipeline/result"
)

// The commands by which the first release wrote testdata/decide1.
const (
	evaluateLog = "decide evaluate log.csv --action offer --reward spend --logged-prob prob --target-action new_offer"
	studyOfLog  = "log.csv --treatment offer --treated gift --outcome spend --covariates often,plan " +
		"--set derive.often=visits>4 --learners linear --no-cache"
	allocateLog = "decide allocate log.csv --action offer --reward spend --floor 0.4 --batches 0 " +
		"--apply new.csv --id customer"
)

// amongStoredDecisions moves to a copy of testdata/decide1, and returns a function that runs a command there.
func amongStoredDecisions(t *testing.T) func(line string) (stdout string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "decide1"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("CAUSAL_CACHE", t.TempDir())
	return func(line string) string {
		t.Helper()
		var out, log strings.Builder
		c := &console{out: &out, err: &log, log: slog.New(slog.DiscardHandler)}
		if code := execute(t.Context(), c, strings.Fields(line)); code != 0 {
			t.Fatalf("causal %s exits %d:\n%s", line, code, &log)
		}
		return out.String()
	}
}

func rewrite(t *testing.T, name string, alter func(string) string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(alter(string(contents(t, name)))), 0o600); err != nil {
		t.Fatal(err)
	}
}

func shoutHeader(text string) string {
	header, rows, _ := strings.Cut(text, "\n")
	return strings.ToUpper(strings.ReplaceAll(header, "_", " ")) + "\n" + rows
}

func TestComparingDecisionsClaimsOnlyWhatTheirHashesShow(t *testing.T) {
	causal := amongStoredDecisions(t)
	causal(evaluateLog + " --out now")
	causal(evaluateLog + " --set derive.double=2*spend --where spend>20 --out now-filtered")
	causal("decide policy " + studyOfLog + " --out now-policy")
	rewrite(t, "log.csv", func(text string) string { return strings.Replace(text, ",0.5,", ",0.5,1", 1) })
	causal(evaluateLog + " --out edited")
	rewrite(t, "log.csv", func(text string) string { return text + "3,plus,gift,0.5,20,gift\n" })
	causal(evaluateLog + " --out longer")

	const unknown = "The data cannot be compared"
	for runs, want := range map[string]string{
		"evaluate now":        unknown,
		"now evaluate":        unknown,
		"policy now-policy":   unknown,
		"evaluate edited":     unknown,
		"evaluate derived":    unknown,
		"evaluate filtered":   unknown,
		"evaluate evaluate":   "The data are the same.",
		"filtered filtered":   "The rows that passed the filter are the same.",
		"evaluate longer":     "The data differ in their rows: 240 were read, and then 241.",
		"now now-filtered":    "The same data were read, but other rows were used: 240, and then 172.",
		"now edited":          "The data differ in spend.",
		"now evaluate edited": "not recorded",
	} {
		got := causal("compare --json " + runs)
		if !strings.Contains(got, want) {
			t.Errorf("compare %s does not say %q:\n%s", runs, want, got)
		}
		if want == unknown && strings.Contains(got, `"column `) {
			t.Errorf("compare %s lists a column as changed:\n%s", runs, got)
		}
	}
}

func TestAStoredRuleStillApplies(t *testing.T) {
	causal := amongStoredDecisions(t)
	causal("report policy")
	want := string(contents(t, "applied.csv"))
	if got := causal("decide apply policy new.csv --id customer"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	rewrite(t, "new.csv", shoutHeader)
	if got := causal("decide apply policy new.csv --id customer"); got != want {
		t.Errorf("under a header in capitals, got\n%s\nwant\n%s", got, want)
	}
}

func TestASeedStillDrawsTheSameArms(t *testing.T) {
	amongStoredDecisions(t)(allocateLog + " --out batch")
	got := strings.Split(string(contents(t, "batch", "assignments.csv")), "\n")
	for i, want := range strings.Fields(string(contents(t, "allocated.csv"))) {
		if !strings.HasPrefix(got[i], want+",") {
			t.Errorf("line %d is %s, and was %s", i+1, got[i], want)
		}
	}
}

func TestADecisionReadsAsARunDoes(t *testing.T) {
	causal := amongStoredDecisions(t)
	rewrite(t, "log.csv", shoutHeader)
	read := func(command string) result.Result {
		return decoded[result.Result](t, []byte(causal(command+" "+studyOfLog+" --where spend>15 --json")))
	}
	run, policy := read("run"), read("decide policy")
	if policy.Data.Hash != run.Data.Hash || !slices.Equal(policy.Data.Columns, run.Data.Columns) {
		t.Errorf("policy read %+v, and run %+v", policy.Data, run.Data)
	}
	const renamed = 4 // offer, spend, plan and visits
	if !slices.Equal(policy.Notes[:renamed], run.Notes[:renamed]) || !strings.Contains(run.Notes[0], "taken to be") {
		t.Errorf("policy notes %q, and run %q", policy.Notes, run.Notes)
	}
}

func TestEachDecisionsSchemaListsItsFields(t *testing.T) {
	slow.Test(t)
	t.Setenv("CAUSAL_CACHE", t.TempDir())
	for _, cmd := range decideCommand(&console{}).Commands() {
		name := cmd.Name()
		args := []string{"demo", name, "--json", "--out", t.TempDir()}
		if name == "apply" {
			stored := filepath.Join("testdata", "decide1")
			args = []string{"decide", name, filepath.Join(stored, "policy"), filepath.Join(stored, "new.csv"), "--json"}
		}
		var out bytes.Buffer
		c := &console{out: &out, err: io.Discard, log: slog.New(slog.DiscardHandler)}
		if code := execute(t.Context(), c, args); code != 0 {
			t.Fatalf("%v exits %d", args, code)
		}
		if err := violation("decide#/$defs/"+name, out.Bytes()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		listed := schema.Decide().Definitions[name].Properties
		for field := range maps.Keys(decoded[map[string]any](t, out.Bytes())) {
			if listed[field] == nil {
				t.Errorf("the schema of %s lacks %s", name, field)
			}
		}
	}
	if violation("decide", contents(t, "testdata", "format1", "iv", "run", "results.json")) == nil {
		t.Error("the schema of decisions accepts a study's results")
	}
}
