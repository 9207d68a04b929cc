package graph

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
)

func TestReviewNamesEachFaultWithItsPath(t *testing.T) {
	e := effect(t, `Z -> A -> M -> Y; A <- X -> Y; A -> C <- Y; M -> D; A <-> B <-> Y; B -> E`, "A", "Y")
	for covariates, want := range map[string]string{
		"X":   "",
		"":    "backdoor: A <- X -> Y",
		"X M": "mediator: A -> M -> Y",
		"X C": "collider: A -> C <- Y",
		"X D": "descendant: A -> M -> D",
		"X B": "collider: A <-> B <-> Y",
		"X E": "collider: A <-> B <-> Y",
		"X Z": "instrument: Z -> A",
		"X Q": "absent: ",
	} {
		findings := e.Review(strings.Fields(covariates))
		if got := join(lines(findings, func(f Finding) string { return f.Kind + ": " + f.Path })); got != want {
			t.Errorf("adjusting for {%s} finds %q, want %q", covariates, got, want)
		}
	}
}

// The common cause acts through a curve and a category, the noise is uneven,
// and rows come in pairs: a plain partial correlation would reject every time.
func TestIndependenceTestHoldsItsLevelAndHasPower(t *testing.T) {
	rejections := func(link float64, draws int) float64 {
		r, rejected := rand.New(rand.NewPCG(5, 6)), 0
		for range draws {
			const n = 600
			z, x, y, k, pair := make([]float64, n), make([]float64, n), make([]string, n), make([]string, n), make([]float64, n)
			for i := 0; i < n; i += 2 {
				level := r.IntN(3)
				z[i], k[i], pair[i] = r.NormFloat64(), "abc"[level:level+1], float64(i)
				x[i] = z[i]*z[i] + float64(level%2) + (0.5+math.Abs(z[i]))*r.NormFloat64()
				choice := int(num.Clamp(z[i]*z[i]/2+float64(level%2)+link*x[i]+r.NormFloat64(), 0, 2))
				y[i] = "pqr"[choice : choice+1]
				z[i+1], x[i+1], y[i+1], k[i+1], pair[i+1] = z[i], x[i], y[i], k[i], pair[i]
			}
			data, _ := table.New(table.Numbers("z", z), table.Numbers("x", x), table.Texts("y", y), table.Texts("k", k))
			implied := []Independence{{X: "x", Y: "y", Given: []string{"k", "z"}}}
			if err := TestAll(context.Background(), implied, data.Column, n, table.Numbers("pair", pair)); err != nil {
				t.Fatal(err)
			}
			if implied[0].Test.Rejected {
				rejected++
			}
		}
		return float64(rejected) / float64(draws)
	}
	if size, power := rejections(0, 400), rejections(0.4, 30); size < 0.02 || size > 0.085 || power < 0.9 {
		t.Errorf("size %v and power %v, want about 0.05 and 1", size, power)
	}
}
