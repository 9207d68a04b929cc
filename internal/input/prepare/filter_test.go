package prepare

import (
	"slices"
	"testing"

	"github.com/causal/causal/pipeline/spec"
)

func TestAFilterOnACovariateWithASlashDoesNotReachTheOutcome(t *testing.T) {
	got := FilterReads(spec.Spec{
		Derive:     derive("cost/kg", "site == 'a'", "gain", "after - `cost/kg`"),
		Where:      "`cost/kg` > 0",
		Covariates: []string{"cost*"},
	}, nil)
	if want := []string{"cost/kg", "site"}; !slices.Equal(got, want) {
		t.Errorf("the filter reads %v; want %v", got, want)
	}
}
