package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/caller"
)

func TestAnOptionFromPythonBecomesItsFlagOrElseAKey(t *testing.T) {
	for _, c := range []struct{ command, name, value, want string }{
		{"run", "treatment", `"a, b"`, `--treatment=a, b`},
		{"run", "outcome", `"a, \"b\""`, `--outcome="a, ""b"""`},
		{"run", "outcome", `{"name": "y"}`, `--set=outcome={"name": "y"}`},
		{"run", "covariates", `[]`, `--covariates=`},
		{"run", "mediator", `["m", "n"]`, `--set=mediator=["m", "n"]`},
		{"run", "crossfit", `{"repeats": 2, "folds": 3}`, `--set=crossfit.folds=3 --set=crossfit.repeats=2`},
		{"run", "derive", `{"b": "x", "a": "b"}`, `--set=derive={"b": "x", "a": "b"}`},
		{"run", "cluster", `null`, `--set=cluster=null`},
		{"run", "threads", `null`, ``},
		{"run", "no_cache", `true`, `--no-cache=true`},
		{"run", "not_yet_invented", `1`, `--set=not_yet_invented=1`},
		{"decide evaluate", "target_probs", `{"a": "p", "b": "q"}`, `--target-probs="a=p","b=q"`},
		{"decide diagram", "colour", `2`, `--colour=2`},
	} {
		options := []caller.Option{{Name: c.name, Value: json.RawMessage(c.value)}}
		line := commandLine(rootCommand(&console{}), caller.Call{Command: strings.Fields(c.command), Options: options})
		if got, want := strings.Join(line, " "), strings.TrimSpace(c.command+" "+c.want)+" --"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
