package suite

import "testing"

// A slice of the suite. Two seeds say little about coverage, but the distance from
// the oracle's estimate on the same sample is steady enough to catch a regression.
func TestAutoStaysNearTheOracle(t *testing.T) {
	var scores []Score
	for _, d := range Designs() {
		if d.Rows > 5000 {
			continue
		}
		s, err := d.Score(t.Context(), "auto", 2001, 2)
		if err != nil {
			t.Fatal(err)
		}
		if s.Gap > 1.5 || s.Width > 1.6 {
			t.Errorf("%s: %+v", d.Name, s)
		}
		scores = append(scores, s)
	}
	if s := Overall(scores); s.Coverage < 0.85 || s.Gap > 0.55 || s.Width > 1.2 {
		t.Errorf("overall: %+v", s)
	}
}

func TestEveryDesignIsConfounded(t *testing.T) {
	for _, d := range Designs() {
		s, err := d.Score(t.Context(), "mean", 2001, 6)
		if err != nil {
			t.Fatal(err)
		}
		if s.Bias > -1 && s.Bias < 1 {
			t.Errorf("%s: ignoring the covariates costs only %.2f standard errors", d.Name, s.Bias)
		}
	}
}
