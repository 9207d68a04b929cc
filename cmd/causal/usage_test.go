package main

import (
	"strings"
	"testing"
)

func TestHintsSpeakOfFlagsWhereThereIsNoStudyFile(t *testing.T) {
	flags := runCommand(&console{}).Flags()
	for hint, want := range map[string]string{
		"add `missing: drop`":                      "add `--missing drop`",
		"add `first_treated:`, or add `start`":     "add `--first-treated`, or add `--start`",
		"use `folds: 1` or `crossfit: {folds: 2}`": "use `--folds 1` or `--folds 2`",
		"set `estimators: [matching, aiptw]`":      "set `--estimators matching,aiptw`",
		"set `propensity: {trim: 0.01}`":           "set `--set propensity.trim=0.01`",
		"set `read: {sheet: \"Q 1\"}`":             "set `--set 'read.sheet=\"Q 1\"'`",
		"write `event_window: [-4, 6]`":            "write `--set 'event_window=[-4, 6]'`",
		"add `options: [a, b]`, or use `outcome`":  "add `options: [a, b]`, or use `outcome`",
	} {
		if got := hintInFlags(hint, flags); got != want {
			t.Errorf("%s becomes %s, want %s", hint, got, want)
		}
	}
}

func TestAPanicIsNotTheUsersMistake(t *testing.T) {
	var log strings.Builder
	noInput := &console{out: &log, err: &log}
	code := execute(t.Context(), noInput, []string{"identify", "-"})
	if code != exitFailed || !strings.Contains(log.String(), "internal error") {
		t.Errorf("exit %d with %q, want 1 and an internal error", code, log.String())
	}
}
