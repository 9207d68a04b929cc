package design

import (
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/spec"
)

func TestAStudyThatForgetsItsDesignIsToldOnlyThat(t *testing.T) {
	problems := fault.All(Validate(spec.Spec{
		Treatment: "a", Instrument: []string{"z"}, Outcome: []spec.Outcome{{Name: "y"}}, Estimators: []string{"2sls"},
	}))
	if len(problems) != 1 || !strings.Contains(problems[0].Hint, "design: iv") {
		t.Errorf("got %v", problems)
	}
}
