//go:build unix

package integration

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/causal/causal/internal/dev/slow"
)

const header = "a,y,y2,x1,x2,x3,region\n"

// rows returns lines of a simulated table, with a text covariate and one with gaps.
func rows(count int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, count)
	for i := range lines {
		x1, x2, a := random.NormFloat64(), random.NormFloat64(), 0
		if x1/2+random.NormFloat64() > 0 {
			a = 1
		}
		x3 := fmt.Sprintf("%.3f", random.Float64())
		if i%10 == 0 {
			x3 = ""
		}
		lines[i] = fmt.Sprintf("%d,%.3f,%.3f,%.3f,%.3f,%s,%s\n", a, float64(a)+x1*x2+x1+random.NormFloat64(),
			x2+random.NormFloat64(),
			x1, x2, x3, []string{"north", "south", "east"}[i%3])
	}
	return lines
}

// A study is a study file and its data in a folder of their own.
type study string

// newStudy has 15 fits: two arms and the treatment, in five folds.
func newStudy(t *testing.T, count, rounds int) study {
	t.Helper()
	slow.Test(t)
	s := study(t.TempDir())
	must(t, os.WriteFile(s.path("data.csv"), []byte(header+strings.Join(rows(count), "")), 0o666))
	must(t, os.WriteFile(s.path("study.yaml"), fmt.Appendf(nil, `
data: data.csv
treatment: a
outcome: y
covariates: [x1, x2, x3, region]
learners: {kind: boost, rounds: %d, leaves: 15, rate: 0.01, bins: 255, min_leaf: 20, early_stop: false}
placebo: false
sensitivity: false
thresholds: {calibration: 1} # Few rounds calibrate badly, and a second look at that would add fits.
`, rounds), 0o666))
	return s
}

func (s study) path(name string) string { return filepath.Join(string(s), name) }

// run starts the study, with out as its folder.
func (s study) run(t *testing.T, out string, flags ...string) *process {
	t.Helper()
	return causal(t, append([]string{"run", s.path("study.yaml"), "--out", s.path(out)}, flags...)...)
}

func (s study) fits(t *testing.T, out string) fitCounts {
	t.Helper()
	return parseFits(t, readFile(t, s.path(out), "run.json"))
}

func (s study) expectSameResults(t *testing.T, a, b string) {
	t.Helper()
	if !bytes.Equal(readFile(t, s.path(a), "results.json"), readFile(t, s.path(b), "results.json")) {
		t.Errorf("results.json differs between %q and %q", a, b)
	}
}
