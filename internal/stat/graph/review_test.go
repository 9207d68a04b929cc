package graph

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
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
			z := make([]float64, n)
			x := make([]float64, n)
			y := make([]string, n)
			k := make([]string, n)
			pair := make([]float64, n)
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
	size, power := rejections(0, 400), rejections(0.4, 30)
	if !near.Between(size, 0.02, 0.085) || !near.AtLeast(power, 0.9) {
		t.Errorf("size %v and power %v, want about 0.05 and 1", size, power)
	}
}

func TestTheTreatmentAndTheOutcomePlayNoOtherRole(t *testing.T) {
	e := effect(t, "A <- X -> Y", "A", "Y")
	for _, name := range []string{"A", "Y"} {
		_, asMediator := e.ReviewMediator(name, nil)
		_, asInstrument := e.ReviewInstruments([]string{name}, nil)
		if !errors.Is(asMediator, fault.ErrInput) || !errors.Is(asInstrument, fault.ErrInput) {
			t.Errorf("%s as the mediator gives %v, and as the instrument %v", name, asMediator, asInstrument)
		}
	}
}

func TestRareValuesThatNeverMeetAreNoEvidence(t *testing.T) {
	// Each is 1 in 20 of 1,000 rows, so 0.4 rows are expected to have both.
	// With none, Pearson's statistic is 1000·(20·20)²/(20·980)², on one degree of freedom.
	const n = 1000
	x := num.Map(n, func(i int) float64 { return num.Indicator(i < 20) })
	y := num.Map(n, func(i int) float64 { return num.Indicator(i >= n-20) })
	data, _ := table.New(table.Numbers("x", x), table.Numbers("y", y))
	implied := []Independence{{X: "x", Y: "y"}}
	if err := TestAll(t.Context(), implied, data.Column, n, nil); err != nil {
		t.Fatal(err)
	}
	want := math.Erfc(math.Sqrt(n / (49.0 * 49) / 2))
	if got := float64(implied[0].Test.PValue); !near.Equal(got, want, 1e-3) {
		t.Errorf("p = %v, want %v", got, want)
	}
}

func TestNoSlipLeavesAHiddenCauseLookingMeasured(t *testing.T) {
	for mark, refused := range map[string]bool{
		"observed=n": false, "observed=OFF": false, "latnt=true": true, "observed=nope": true,
	} {
		g, err := Parse("g", "digraph { U [fixedsize=true, label=yes, "+mark+"] }")
		if (err != nil) != refused || err == nil && len(g.Latent()) != 1 {
			t.Errorf("%s gives %+v, %v", mark, g, err)
		}
	}
}
