package prepare

import (
	"slices"
	"testing"

	"github.com/causal/causal/pipeline/spec"
)

func TestAFilterOnACovariateWithASlashDoesNotReachTheOutcome(t *testing.T) {
	got, err := apply(t, spec.Spec{
		Derive:     derive("cost/kg", "site == 'a'", "gain", "after - `cost/kg`"),
		Where:      "`cost/kg` > 0",
		Covariates: []string{"cost*"},
	})
	if want := []string{"cost/kg", "site"}; err != nil || !slices.Equal(got.FilterReads, want) {
		t.Errorf("the filter reads %v, %v; want %v", got.FilterReads, err, want)
	}
}
