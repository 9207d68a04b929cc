//go:build unix

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestARunOutlivesItsStandardError(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	t.Chdir(t.TempDir())
	run := exec.CommandContext(t.Context(), "causal", "demo", "--set=learners=linear", "--no-cache", "--out", "out")
	run.Stderr = writer
	err = run.Run()
	if _, absent := os.Stat("out/results.json"); err != nil || absent != nil {
		t.Errorf("the run gave %v, and its results %v", err, absent)
	}
}

func TestNoCommandLetsUsersTextSteerTheTerminal(t *testing.T) {
	const odd = "\x1b[31m\u009b\u202e"
	t.Chdir(t.TempDir())
	data := "a@,y@,x@,g\n"
	for i := range 80 {
		data += []string{"no@", "yes@"}[i%2] + "," + "0123456"[i%7:i%7+1] + "," + "01234"[i%5:i%5+1] + "," +
			[]string{"p@", "q@", "r@"}[i%3] + "\n"
	}
	for name, text := range map[string]string{
		"d.csv": data,
		"d.yaml": `{title: "t@", decisions: {"d@": {options: ["n@", y]}}, ` +
			`utilities: {u: {given: ["d@"], table: [1, 0]}}}`,
	} {
		if err := os.WriteFile(name, []byte(strings.ReplaceAll(text, "@", odd)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const study = " d.csv --treatment a@ --treated yes@ --outcome y@ --covariates x@,g --by g --learners linear"
	for _, line := range []string{
		`identify "a@"->"y@";"a@"<-"x@"->"y@" --treatment a@ --outcome y@ --adjust x@ --data d.csv`,
		"inspect d.csv", "init d.csv --out -", "plan" + study, "run" + study + " --no-cache --out o@", "report o@",
		"compare o@ o@", "decide diagram d.yaml --out p@", "decide allocate d.csv --action a@ --reward y@",
		"simulate training --rows 50 --out t@.csv", "inspect none@", "inspect d.csv --json",
	} {
		args := strings.Fields(strings.ReplaceAll(line, "@", odd))
		printed, err := exec.CommandContext(t.Context(), "causal", args...).CombinedOutput()
		if (err != nil) != strings.Contains(line, "none") {
			t.Errorf("%s: %v: %q", line, err, printed)
		}
		if strings.ContainsAny(string(printed), "\x1b\u009b\u202e") || !strings.Contains(string(printed), "[31m") {
			t.Errorf("%s printed %q", line, printed)
		}
	}
}
