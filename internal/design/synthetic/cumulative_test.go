package synthetic_test

import (
	"strings"
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

func TestTheSumIsWidenedWithTheMean(t *testing.T) {
	const cells, wild = periods - start + 1, "derive={z: y + 5000*(region == 7 && week == 38)}"
	r := run(t, world{treated: 1}.draw(1), wild, "outcome=z", "estimators=[sdid]")
	if !strings.Contains(strings.Join(r.Notes, " "), "too narrow") {
		t.Fatalf("nothing was widened: %q", r.Notes)
	}
	near.Check(t, "the low end", r.Cumulative[0].CILow, cells*r.Estimates[0].CILow, 1e-8)
	near.Check(t, "the high end", r.Cumulative[0].CIHigh, cells*r.Estimates[0].CIHigh, 1e-8)
}
