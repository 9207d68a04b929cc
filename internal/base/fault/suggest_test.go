package fault

import (
	"strings"
	"testing"
)

func TestSeveralNamesInOneAreToldFromAMisspelling(t *testing.T) {
	for name, want := range map[string]string{
		"age, educ":   "[age, educ]",
		"age educ":    "age,educ in a flag",
		"body mass":   `"body_mass"?`,
		"age, height": "choose from",
	} {
		if got := Suggest(name, []string{"age", "educ", "body_mass"}); !strings.Contains(got, want) {
			t.Errorf("the hint for %q is %q, want %s", name, got, want)
		}
	}
}
