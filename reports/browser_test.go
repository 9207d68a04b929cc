package reports

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/causal/causal/internal/dev/chromium"
	"github.com/causal/causal/pipeline/result"
)

func TestPagesAreQuietOfflineAndFitAPhone(t *testing.T) {
	browser := chromium.Start(t)
	for name, r := range map[string]*result.Result{
		"plain":  rateStudy(),
		"markup": crowded(`<script>console.log(1)</script><img src=x>`, 2, 5),
		"wide":   crowded("household_income_before_taxes_and_transfers_世帯の年間収入_доход_", 20, 200),
	} {
		path := filepath.Join(t.TempDir(), "report.html")
		if err := os.WriteFile(path, []byte(render(t, r)["report.html"]), 0o644); err != nil {
			t.Fatal(err)
		}
		for _, width := range []int{390, 1280} {
			for _, problem := range browser.Problems(path, width) {
				t.Errorf("%s at %d px: %s", name, width, problem)
			}
		}
	}
}
