package check_test

import (
	"testing"

	"github.com/causal/causal/pipeline/result"
)

func TestASlopeThatLeadsOtherEstimatorsHasNoAustenPlot(t *testing.T) {
	expect(t, confounded().study(t, "estimators=[partial, aiptw]"), "sensitivity", result.Skipped, "not a slope")
}
