package glob

import (
	"slices"
	"testing"
)

func TestPatternsMatchColumnNames(t *testing.T) {
	names := []string{"cost/kg", "cost", "x1", "x2", "x[1]", "dose [mg"}
	for pattern, want := range map[string][]string{
		"cost*":    {"cost/kg", "cost"},
		"cost?kg":  {"cost/kg"},
		"x[12]":    {"x1", "x2"},
		"x[1]":     {"x[1]"}, // The exact name wins over x1.
		"dose [mg": {"dose [mg"},
		"x[":       nil,
		"X*":       nil,
	} {
		if got := Match(pattern, names); !slices.Equal(got, want) {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
}

func TestANameMatchesItself(t *testing.T) {
	for _, name := range []string{"x[1]", "dose [mg", `a\b`} {
		if !Matches(name, name) {
			t.Errorf("%s does not match itself", name)
		}
	}
}

func TestOnlyWildcardsMakeAPattern(t *testing.T) {
	for pattern, want := range map[string]bool{"x*": true, "x?": true, "x[12]": true, "cost/kg": false} {
		if Is(pattern) != want {
			t.Errorf("Is(%q) is not %v", pattern, want)
		}
	}
}
