package scaffold_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/command/scaffold"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

func TestOnlyWhatADesignTakesIsOffered(t *testing.T) {
	data, _ := table.New(table.Numbers("y", []float64{1, 2, 3}))
	refused := map[string][]string{
		"discontinuity": {"learners"},
		"synthetic":     {"learners", "covariates"},
		"interrupted":   {"learners", "treatment", "treated"},
	}
	for _, name := range design.Names() {
		text, err := scaffold.Study(spec.Spec{Design: name}, data)
		if err != nil {
			t.Fatal(err)
		}
		for _, key := range []string{"learners", "treatment", "covariates", "outcome"} {
			if !slices.Contains(refused[name], key) && strings.Count(text, key+":") != 1 {
				t.Errorf("%s does not offer %s once:\n%s", name, key, text)
			}
		}
		for _, key := range refused[name] {
			if strings.Contains(text, key+":") || strings.Contains(text, "`"+key+"`") {
				t.Errorf("%s offers %s", name, key)
			}
		}
	}
}
