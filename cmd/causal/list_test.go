package main

import (
	"slices"
	"testing"
)

func TestAListFlagIsReadAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string][]string{
		"age,educ":         {"age", "educ"},
		" age , educ,":     {"age", "educ"},
		"age\neduc,x":      {"age", "educ", "x"},
		`[age, "x*"]`:      {"age", "x*"},
		"[ab]*,re7[45]":    {"[ab]*", "re7[45]"},
		"[ab]":             {"[ab]"},
		`"pay, net",size"`: {"pay, net", `size"`},
		"'age,x*'":         {"age", "x*"},
		"'a'_b'":           {"'a'_b'"},
		"''":               {},
		"[":                {"["},
		"[]":               {},
		"":                 {},
	} {
		var got nameList
		if err := got.Set(text); err != nil || got == nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q (%v), want %q", text, got, err, want)
		}
	}
}
