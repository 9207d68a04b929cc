package interpret

import (
	"testing"

	"github.com/causal/causal/pipeline/result"
)

func TestAnEstimateMayStateItsOwnGlossAndThatItIsADetail(t *testing.T) {
	e := result.Estimate{Estimator: "aiptw", By: result.By{"step": result.Num(1)}}
	r := &result.Result{Estimates: []result.Estimate{e}}
	if IsDetail(r, e) {
		t.Error("a group is taken for a detail")
	}
	e.Gloss, e.Detail = "is its own", true
	if !IsDetail(r, e) || Gloss(e) != "is its own" {
		t.Errorf("detail is %v, and the gloss %q", IsDetail(r, e), Gloss(e))
	}
}
